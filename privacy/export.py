"""Everything that is held about one subject, as the catalogue lists it."""

from collections.abc import Collection
from typing import Any
from uuid import UUID

import orjson
from django.utils import timezone

from privacy import catalogue
from privacy.columns import Entry
from privacy.erasure import hooks
from profiles import session_state
from profiles.models import Memory, Subject
from profiles.presenting import memories_json, memory_json
from profiles.sealing import Keyring

FORMAT = "memsteward-subject-export/1"


def export_subject(subject: Subject) -> dict[str, Any]:
    """Plain JSON types only. `memories` is as the API gives them; `records` is table by table.

    A guest's export leaves out the account it was merged into: whoever holds a guest id, on a
    shared device perhaps, has not shown that the account is theirs.
    """
    hooks.flush_buffers()
    ring, policy = Keyring(), subject.project.policy
    ids = [subject.id, *subject.guests.filter(erased_at=None).values_list("id", flat=True)]
    memories = Memory.objects.visible().filter(subject__in=ids).order_by("created_at")
    slots = session_state.load(ring, subject.id) if subject.session_state_until else {}
    export = {
        "format": FORMAT,
        "exported_at": timezone.now(),
        "project": subject.project.name,
        "user_id": ring.open(subject).user_id,
        "consents": subject.consents,
        "memories": memories_json(memories, policy),
        "session_state": [
            memory_json(e.memory, policy) for e in session_state.of_kind(slots, session_state.SAID)
        ],
        "records": {
            str(entry.model._meta.model_name): records(ring, entry, ids)
            for entry in catalogue.owned()
            if entry.exported
        },
    }
    return dict(orjson.loads(orjson.dumps(export, option=orjson.OPT_UTC_Z, default=str)))


def records(ring: Keyring, entry: Entry, subject_ids: Collection[UUID]) -> list[dict[str, Any]]:
    """What is hidden for erasure is left out: it is no longer to be shown to anybody."""
    rows = entry.rows_of(subject_ids).order_by(*entry.dated, "pk")
    hidden = Memory.objects.filter(subject__in=subject_ids).exclude(hidden_at=None).values("id")
    if entry.model is Memory:
        rows = rows.exclude(id__in=hidden)
    elif entry.has_column("memory_id"):
        rows = rows.exclude(memory_id__in=hidden)
    links = [
        field.attname
        for field in entry.model._meta.concrete_fields
        if field.related_model in {each.model for each in catalogue.owned()}
    ]
    listed = list(rows)
    opened = {row.pk: row.content for row in ring.open_all(listed)} if entry.is_sealed else {}
    return [
        {"id": row.pk}
        | {column: getattr(row, column) for column in (*links, *entry.personal)}
        | ({"content": opened.get(row.pk)} if entry.is_sealed else {})
        for row in listed
    ]
