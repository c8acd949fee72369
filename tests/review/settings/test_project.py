from io import BytesIO

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from PIL import Image

from privacy.models import Logo
from profiles.models import Project
from tests.support.staff import console_url


def picture(size, kind="JPEG", mode="RGB"):
    Image.new(mode, size).save(data := BytesIO(), kind, comment=b"taken at home")
    return data.getvalue()


def upload(admin, project, data):
    fields = {"name": project.name, "image": SimpleUploadedFile("logo.png", data)}
    return admin.post(console_url(project, "settings"), fields, follow=True)


def test_only_a_superuser_creates_a_project(superuser, admin):
    assert admin.post("/console/new/", {"name": "青禾"}).status_code == 403

    superuser.post("/console/new/", {"name": " 青禾 "})
    assert "basic.note" in Project.objects.get(name="青禾").policy.fields


def test_a_taken_name_is_refused(project, superuser, outsider):
    assert "Another project has this name" in superuser.post("/console/new/", {"name": "Shop"}).text
    theirs = outsider.user.memberships.get().project
    page = outsider.post(console_url(theirs, "settings"), {"name": "Shop"})
    assert "Another project has this name" in page.text


def test_the_switcher_lists_only_ones_own_projects_and_marks_sample_data(project, admin, outsider):
    assert "Sample data" not in admin.get(console_url(project, "home")).text
    Project.objects.update(is_sample=True)
    page = admin.get(console_url(project, "home"))

    assert "Sample data" in page.text
    assert "Somebody else" not in page.text


def test_the_console_reopens_on_the_last_project(project, superuser, outsider):
    other = outsider.user.memberships.get().project
    assert superuser.get("/console/").url == console_url(project, "home")
    superuser.get(console_url(other, "settings"))
    assert superuser.get("/console/").url == console_url(other, "home")


def test_markup_in_a_name_shows_as_text(project, admin):
    page = admin.post(console_url(project, "settings"), {"name": "<b>Shop</b>"}, follow=True)

    assert "&lt;b&gt;Shop" in page.text
    assert "<b>Shop" not in page.text


@pytest.mark.parametrize(("kind", "mode"), [("JPEG", "CMYK"), ("GIF", "P"), ("WEBP", "RGBA")])
def test_a_logo_is_redrawn_small_and_without_its_metadata(project, admin, kind, mode):
    page = upload(admin, project, picture((800, 800), kind, mode))

    logo = Logo.objects.get()
    assert logo.url in page.text
    assert Image.open(BytesIO(logo.png)).size == (96, 96)
    assert b"taken at home" not in bytes(logo.png)
    admin.post(console_url(project, "remove_logo"))
    assert not Logo.objects.exists()


@pytest.mark.parametrize(
    "data",
    [
        b"<svg xmlns='http://www.w3.org/2000/svg'/>",
        picture((400, 400))[:900],
        picture((6000, 5000), "PNG", "1"),
    ],
    ids=["svg", "cut short", "huge"],
)
def test_a_file_that_is_no_usable_image_is_refused(project, admin, data):
    assert upload(admin, project, data).context["form"].has_error("image")
    assert not Logo.objects.exists()
