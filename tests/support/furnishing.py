"""A project with every kind of record, all of it sample data."""

from datetime import timedelta

import time_machine
from django.utils import timezone

from profiles import holdouts
from profiles.models import Project
from review.models import Role
from tests.support.api import USER_ID, ok, run_scheduler, run_worker
from tests.support.erasing import erase, forget
from tests.support.importing import HEADER, imported
from tests.support.people import confide, fail_intake
from tests.support.reviewing import contradict, decide, doubt, object_to, reviews
from tests.support.staff import staff_client
from tests.support.url_arguments import send_test, stored_webhook

# Some of the user's words, which nobody outside the project may see.
WORDS = ["Keeps bees", "Leeds", "olives", "Elm Row", "无糖茶", "walnuts"]
CHAT_FILE = f"{HEADER}lin,s1,2026-03-01T10:00:00Z,user,I live in Leeds.\n"


def furnish(api):
    """Returns a real value for each name of an input that refers to a record."""
    project = api.project
    with time_machine.travel(timezone.now() - timedelta(days=500)):
        api.write("preference.food", "figs")
        doubt(api, "quince")
    run_scheduler()

    webhook = stored_webhook(project)
    Project.objects.filter(id=project.id).update(is_followed=True)
    staff_client(project, Role.REVIEWER)
    memory = api.remember("Keeps bees on the roof", metadata={"hive": 2})
    api.write("basic.home", "Bath")
    contradict(api)
    confide(api)
    object_to(api, api.write("preference.food", "walnuts"), "Not since last year")
    rejected = doubt(api, "liver")
    (item,) = (each for each in reviews(api) if each["memory"]["id"] == rejected["id"])
    ok(decide(api, item, "reject", reason="other", note="Said in jest"))
    doubted = doubt(api)
    (open_item,) = (each for each in reviews(api) if each["memory"]["id"] == doubted["id"])
    api.write("basic.delivery_address", "1 Elm Row")
    api.event("order-1", "order", facts={"preference.food": "dates"}, derived={"hobby": "chess"})
    api.write("preference.food", "plums", user_id="guest")
    ok(api.post("users/merge", user_id="guest", into=USER_ID))

    forget(api, api.remember("Owns a tuba"))
    api.remember("Plays the oboe", user_id="departed")
    erasure = erase(api, "departed")
    recall = api.recall("beekeeping", min_relevance=0)
    ok(api.post("feedback", recall_id=recall["id"], signal="helpful"))
    ok(api.post("portal-links", user_id=USER_ID))
    run_worker()
    project.refresh_from_db()
    holdout = holdouts.start(project, "basic.home", days=14, share=0.1, margin=0.02)
    job = imported(api, CHAT_FILE)
    intake_id = fail_intake(api)
    run_worker()
    ids = {
        "memory_id": memory["id"],
        "item_id": open_item["id"],
        "decided_item_id": item["id"],
        "question_id": api.questions()[0]["id"],
        "intake_id": intake_id,
        "event_id": intake_id,
        "erasure_id": erasure["id"],
        "recall_id": recall["id"],
        "token_id": ok(api.post("mcp-tokens", user_id=USER_ID))["id"],
        "webhook_id": webhook.id,
        "delivery_id": send_test(webhook).id,
        "import_id": job["id"],
        "holdout_id": holdout.id,
        "suggestion_id": project.suggestions.create(week=timezone.now().date()).id,
    }
    return {name: str(value) for name, value in ids.items()}
