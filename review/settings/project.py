"""Creating a project, and the name and logo that its users see."""

from io import BytesIO

from django import forms
from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.core.exceptions import PermissionDenied
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext_lazy as _
from django.views.decorators.http import require_POST
from PIL import Image, ImageOps

from privacy.models import Logo
from profiles.models import Project
from profiles.projects import ensure_project
from review.access.permissions import ConsoleRequest, Permission, StaffRequest, console_view

LOGO_SIZE = (384, 96)
MAX_LOGO_PIXELS = 25_000_000
NOT_AN_IMAGE = _("Choose a PNG, JPEG, WebP or GIF image of at most 25 megapixels.")


class NameForm(forms.ModelForm[Project]):
    class Meta:
        model = Project
        fields = ["name"]
        labels = {"name": _("Project name")}
        help_texts = {"name": _("Users see it on their my-memories page.")}
        error_messages = {"name": {"unique": _("Another project has this name.")}}


class GeneralForm(NameForm):
    image = forms.FileField(
        label=_("Logo"),
        required=False,
        help_text=NOT_AN_IMAGE,
        widget=forms.FileInput({"accept": "image/png,image/jpeg,image/webp,image/gif"}),
    )

    def clean_image(self) -> bytes | None:
        """Redrawn as a small PNG, so that nothing but its pixels reaches users."""
        if not (upload := self.cleaned_data["image"]):
            return None
        try:
            original = Image.open(upload, formats=["PNG", "JPEG", "WEBP", "GIF"])
            if original.width * original.height > MAX_LOGO_PIXELS:
                raise forms.ValidationError(NOT_AN_IMAGE)
            image = ImageOps.exif_transpose(original).convert("RGBA")
        except (OSError, ValueError, SyntaxError, Image.DecompressionBombError):
            raise forms.ValidationError(NOT_AN_IMAGE) from None
        image.thumbnail(LOGO_SIZE)
        image.info.clear()
        image.save(png := BytesIO(), "PNG", optimize=True)
        return png.getvalue()


@login_required
def new_project(request: StaffRequest) -> HttpResponse:
    if not request.user.is_superuser:
        raise PermissionDenied
    form = NameForm(request.POST or None)
    if not form.is_valid():
        return render(request, "settings/new_project.html", {"form": form})
    project = ensure_project(form.cleaned_data["name"])
    messages.success(request, _("The project is ready. Create an API key to connect your chatbot."))
    return redirect("console:api_keys", project.pk)


@console_view(Permission.MANAGE)
def general(request: ConsoleRequest) -> HttpResponse:
    # A copy, so that a refused name does not show in the sidebar.
    project = Project.objects.get(pk=request.project.pk)
    form = GeneralForm(request.POST or None, request.FILES or None, instance=project)
    if not form.is_valid():
        return render(request, "settings/general.html", {"form": form})
    project.save(update_fields=["name"])
    if png := form.cleaned_data["image"]:
        Logo.objects.update_or_create(project=project, defaults={"png": png})
    messages.success(request, _("Saved."))
    return redirect("console:settings", project.pk)


@console_view(Permission.MANAGE)
@require_POST
def remove_logo(request: ConsoleRequest) -> HttpResponse:
    Logo.objects.filter(project=request.project).delete()
    return redirect("console:settings", request.project.pk)
