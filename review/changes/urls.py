from django.urls import path

from review.changes import views

urlpatterns = [
    path("", views.change_log, name="changes"),
    path("export/", views.export, name="export_changes"),
    path("<uuid:edit_id>/", views.edit, name="edit"),
    path("<uuid:edit_id>/revert/", views.revert, name="revert"),
]
