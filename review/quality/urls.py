from django.urls import path

from review.models import Kind
from review.quality import views
from review.queue.desk import desk

urlpatterns = [
    path("", views.quality, name="quality"),
    path("audits/", desk, {"kind": Kind.AUDIT}, name="audits"),
]
