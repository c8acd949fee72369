from django.urls import path

from review.playground import views

urlpatterns = [path("", views.playground, name="playground")]
