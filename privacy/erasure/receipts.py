"""What a receipt says."""

from datetime import datetime, timedelta

import orjson
from django.conf import settings
from django.db import connections
from django.utils import translation
from django.utils.functional import Promise
from django.utils.translation import gettext_lazy as _

from privacy import catalogue
from privacy.erasure import ledger, recipients, tokens
from privacy.erasure.tokens import Claims
from privacy.models import Erasure
from profiles import tombstones

# Expired key backups are looked for once an hour.
BACKUP_SWEEP = timedelta(hours=1)

KEPT: dict[str, Promise] = {
    "change_headers": _(
        "The change log's headers: when a memory changed, in which field, and by what rule. They "
        "hold no words and no user id, and show that the log has not been cut."
    ),
    "staff_actions": _(
        "Records that a member of staff looked at a profile or decided a review. They hold no "
        "words, and once a user is erased they no longer say whose."
    ),
    "tombstones": _(
        "Keyed hashes of the erased messages and facts, so that they are not learned again if "
        "they are sent again."
    ),
    "ledger": _(
        "This request, with a keyed hash of the user id and a cut-off time, so that it can be "
        "carried out again on a restored backup and old conversations can be refused."
    ),
    "user_id": _(
        "The user id, sealed, until every downstream recipient has been told whom to erase."
    ),
    "memories_alike": _(
        "Other memories whose own value uses the same words. They are separate facts, and can be "
        "erased in turn."
    ),
    "key_store_log": _(
        "The key store is a Postgres database, which keeps deleted keys in its files and its log "
        "until it reuses that space."
    ),
}


def issue(erasure: Erasure, now: datetime) -> str:
    intent = ledger.entry_of(erasure, ledger.Kind.INTENT)
    assert intent is not None
    tables = {entry.table for entry in catalogue.erasable()}
    counts = erasure.counts
    claims = {
        "iss": settings.BASE_URL,
        "jti": erasure.id,
        "iat": int(now.timestamp()),
        "project": {"id": erasure.project_id, "name": erasure.project.name},
        "scope": {"kind": erasure.scope, "name": erasure.target or None},
        "matched": erasure.matched,
        "channel": erasure.channel,
        "requested_at": erasure.requested_at,
        "completed_at": now,
        "counts": {
            "postgres": {name: counts[name] for name in sorted(counts) if name in tables},
            "redacted_records": counts.get("redacted", 0) + counts.get("emptied_turns", 0),
            "key_store": counts.get("keys", 0),
            "redis": counts.get("redis", 0),
            "files": counts.get("files", 0),
            "vector_partitions": counts.get("partitions", 0),
        },
        "checks": erasure.checks,
        "kept": kept(erasure, now),
        "recipients": list(erasure.recipients.values("label", "acknowledged_at")),
        "backups": {
            "key_backups_expire_by": now + timedelta(days=settings.KEY_BACKUP_DAYS) + BACKUP_SWEEP,
            "note": "Until then, a backup of the data can be read with a backup of the keys and "
            "the master key. Afterwards backups of the data hold only ciphertext and content-free "
            "columns. Copies of key backups that the operator keeps elsewhere do not expire by "
            "themselves.",
        },
        "ledger": {"sequence": intent.sequence, "digest": tokens.digest(intent.token)},
    }
    plain = orjson.loads(orjson.dumps(claims, option=orjson.OPT_UTC_Z))
    return ledger.signing_key().sign(plain, tokens.RECEIPT)


def kept(erasure: Erasure, now: datetime) -> list[Claims]:
    until: dict[str, datetime | None] = {e.kept: None for e in catalogue.entries() if e.kept}
    until["tombstones"] = erasure.cutoff + tombstones.KEPT_FOR
    if erasure.sealed_user_ids:
        until["user_id"] = now + recipients.USER_IDS_KEPT_FOR
    if erasure.counts.get("memories_alike"):
        until["memories_alike"] = None
    if connections["keys"].vendor != "sqlite":
        until["key_store_log"] = None
    with translation.override("en"):
        return [
            {"what": what, "why": str(KEPT.get(what, what)), "until": moment}
            for what, moment in until.items()
        ]
