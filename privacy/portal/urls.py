from django.urls import include, path

from privacy.portal import controls, memories, visits

app_name = "portal"

pages = [
    path("", memories.page, name="memories"),
    path("open/<str:secret>", visits.open_link, name="open"),
    path("add", memories.add, name="add"),
    path("memories/<uuid:memory_id>", memories.act, name="act"),
    path("questions/<uuid:question_id>", memories.answer, name="answer"),
    path("privacy", controls.page, name="privacy"),
    path("pause", controls.pause, name="pause"),
    path("consent", controls.consent, name="consent"),
    path("block", controls.block, name="block"),
    path("unblock", controls.unblock, name="unblock"),
    path("my-memories.json", controls.download_json, name="download_json"),
    path("my-memories.html", controls.download_page, name="download_page"),
    path("erase", controls.erase, name="erase"),
    path("leave", controls.leave, name="leave"),
]
urlpatterns = [path("<uuid:visit_id>/", include(pages))]
