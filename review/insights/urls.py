from django.urls import path

from review.insights import actions, pages

urlpatterns = [
    path("", pages.fields_page, name="insights"),
    path("fields/<str:field>/", pages.field_page, name="insights_field"),
    path("holdouts/", pages.holdouts_page, name="insights_holdouts"),
    path("holdouts/new/", actions.new_holdout, name="new_holdout"),
    path("holdouts/<uuid:holdout_id>/stop/", actions.stop_holdout, name="stop_holdout"),
    path("health/", pages.health_page, name="insights_health"),
    path("drift/", pages.drift_page, name="insights_drift"),
    path("learning/", pages.learning_page, name="insights_learning"),
    path("learning/<uuid:suggestion_id>/apply/", actions.apply_suggestion, name="apply_suggestion"),
    path("<slug:table>.csv", pages.download, name="insights_csv"),
]
