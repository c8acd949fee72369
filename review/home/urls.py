from django.urls import path

from review.home import views

urlpatterns = [
    path("", views.home, name="home"),
    path("intakes/retry/", views.retry_intakes, name="retry_intakes"),
    path("intakes/<uuid:intake_id>/retry/", views.retry_intake, name="retry_intake"),
]
