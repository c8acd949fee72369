from django.urls import path

from review.erasures import requests, rules, subjects

urlpatterns = [
    path("", requests.erasures, name="erasures"),
    path("rules/", rules.erasure_rules, name="erasure_rules"),
    path("holds/", subjects.legal_holds, name="legal_holds"),
    path("subjects/<uuid:subject_id>/", subjects.erase_subject, name="erase_subject"),
    path("subjects/<uuid:subject_id>/hold/", subjects.place_hold, name="place_hold"),
    path("subjects/<uuid:subject_id>/release/", subjects.release_hold, name="release_hold"),
    path("subjects/<uuid:subject_id>/export/", subjects.export, name="export_subject"),
    path("<uuid:erasure_id>/", requests.erasure, name="erasure"),
    path("<uuid:erasure_id>/withdraw/", requests.withdraw, name="withdraw_erasure"),
    path("<uuid:erasure_id>/retry/", requests.retry, name="retry_erasure"),
    path("<uuid:erasure_id>/verify/", requests.verify_again, name="verify_erasure"),
]
