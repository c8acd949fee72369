from django.urls import path

from review.people import views

urlpatterns = [
    path("", views.people, name="people"),
    path("<uuid:subject_id>/", views.profile, name="person"),
    path("<uuid:subject_id>/graph/", views.graph, name="person_graph"),
    path("<uuid:subject_id>/timeline/", views.timeline, name="person_timeline"),
    path("<uuid:subject_id>/timeline/<uuid:memory_id>/", views.timeline, name="person_memory"),
]
