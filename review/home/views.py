from django.http import HttpResponse
from django.shortcuts import render

from review.access.permissions import ConsoleRequest, Permission, console_view


@console_view(Permission.VIEW_PROJECT)
def home(request: ConsoleRequest) -> HttpResponse:
    return render(request, "home/home.html")
