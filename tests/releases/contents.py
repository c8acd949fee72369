"""What a release's data set holds, and how it is read back. Both run inside its own home."""

import json
import shutil
from datetime import datetime
from pathlib import Path

import time_machine
from allauth.mfa.models import Authenticator
from allauth.mfa.totp.internal.auth import TOTP
from allauth.mfa.utils import decrypt
from django.apps import apps
from django.conf import settings
from django.contrib.auth.models import User
from django.test import Client
from django.test.utils import setup_test_environment
from django.utils import timezone

from memsteward import backups
from memsteward.integrations.models import Webhook
from privacy.erasure import audit, holds
from profiles.edits import USER
from profiles.extraction.llm_endpoints import set_endpoint
from profiles.models import LlmEndpoint, Memory, SealedVector
from profiles.projects import ensure_project
from profiles.sealing import Keyring
from profiles.vocabulary import Status
from review.access.members import invite
from review.changes import chain, verifying
from review.insights.upkeep import keep_current
from review.models import Role
from review.quality import sampling
from tests.support.api import EVERY_STATUS, Api, ok
from tests.support.erasing import claims_of, erasures, sealed_rows
from tests.support.furnishing import furnish
from tests.support.people import reveal
from tests.support.reviewing import reviews
from tests.support.staff import PASSWORD, staff_client


def write(folder):
    setup_test_environment()
    folder, api = Path(folder), Api(ensure_project("Sample"))
    furnish(api)
    add_staff_work(api)
    chain.extend()
    assert set(Memory.objects.values_list("status", flat=True)) == set(Status.values)

    shutil.copytree(settings.LEDGER_DIR, folder / "ledger")
    shutil.copy(settings.HOME / "secrets.env", folder / "test-only-secrets.env")
    for file, name in zip(backups.back_up(), ("data.dump", "keys.sqlite3"), strict=True):
        shutil.copy(file, folder / name)
    made = {"at": timezone.now().isoformat(), "key": api.secret, "rows": row_counts()}
    save(folder / "expected.json", made | {"read": read_all(api)})


def add_staff_work(api):
    project, admin = api.project, staff_client(api.project, Role.ADMIN)
    TOTP.activate(admin.user, "JBSWY3DPEHPK3PXP")
    invite(project=project, email="new@example.com", role=Role.ANALYST, by=admin.user)
    reveal(admin, project, api.subject())
    holds.place(api.subject("lin"), "A sample dispute", actor=USER)
    ok(api.post("memories", {"Idempotency-Key": "once"}, user_id="lin", text="Swims at dawn"))
    sampling.draw_daily(project)
    keep_current(project)
    # In a project that nothing is sent to, so that it is never called.
    set_endpoint(ensure_project("Other"), base_url="https://llm.test/v1", model="m", api_key="k")


def read(folder):
    """As of when the set was made, because memories expire."""
    setup_test_environment()
    made = json.loads((Path(folder) / "expected.json").read_text())
    rows, api = row_counts(), Api(ensure_project("Sample"))
    api.client = Client(headers={"Authorization": f"Bearer {made['key']}"})
    with time_machine.travel(datetime.fromisoformat(made["at"])):
        found = {"rows": rows, "read": read_all(api)}
        found["recalled"] = [memory["text"] for memory in api.recall("bees")["memories"]]
        found["written"] = api.write("preference.food", "pears")["status"]
    save(Path(folder) / "found.json", found)


def row_counts():
    return {model._meta.label: model.objects.count() for model in apps.get_models()}


def read_all(api):
    memories = api.memories(EVERY_STATUS)
    return {
        "sealed": {
            f"{row._meta.label} {row.id}": len(row.vector) > 0
            if isinstance(row, SealedVector)
            else row.content
            for row in Keyring().open_all(sealed_rows())
        },
        "memories": {memory["id"]: memory for memory in memories},
        "history": {memory["id"]: api.history(memory) for memory in memories},
        "reviews": sorted(item["id"] for item in reviews(api)),
        "consents": ok(api.get("consents", user_id="ada")),
        "receipts": [claims_of(erasure) for erasure in erasures(api)],
        "erased": api.memories(EVERY_STATUS, "departed"),
        "webhook_secrets": [webhook.secrets for webhook in Webhook.objects.all()],
        "llm_keys": [endpoint.api_key for endpoint in LlmEndpoint.objects.all()],
        "second_factors": [decrypt(each.data["secret"]) for each in Authenticator.objects.all()],
        "staff": {user.email: user.check_password(PASSWORD) for user in User.objects.all()},
        "ledger_entries": audit.audit(),
        "change_log_faults": verifying.verify().findings,
    }


def save(file, content):
    file.write_text(json.dumps(content, ensure_ascii=False, indent=1, sort_keys=True))
