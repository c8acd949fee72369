"""An erasure's counts, checks and steps in words, for the receipt page and the console."""

from collections.abc import Mapping
from datetime import datetime
from typing import Any

from django.utils.translation import gettext_lazy as _

from privacy.erasure import receipts
from privacy.erasure.tokens import Claims
from privacy.models import Erasure
from profiles.policy.schema import Policy
from profiles.vocabulary import page_language

TABLES = {
    "profiles_memory": _("Memories"),
    "profiles_evidence": _("Quotes"),
    "profiles_changepayload": _("Earlier versions"),
    "profiles_sealedvector": _("Search vectors"),
    "profiles_turn": _("Messages and events"),
    "profiles_recall": _("Records of use"),
}
STORES = {
    "redacted_records": _("Other records with the words taken out"),
    "key_store": _("Encryption keys destroyed"),
    "redis": _("Cache entries"),
    "files": _("Files cleared"),
    "vector_partitions": _("Vector files emptied"),
}
CHECKED = {"postgres": _("Database"), "redis": _("Cache"), "key_store": _("Key store")}

Rows = list[tuple[Any, int]]


def table_rows(counts: Mapping[str, int]) -> Rows:
    other = sum(number for table, number in counts.items() if table not in TABLES)
    rows = [(label, counts.get(table, 0)) for table, label in TABLES.items()]
    return [row for row in (*rows, (_("Other records"), other)) if row[1]]


def check_rows(checks: list[Claims]) -> list[Claims]:
    return [check | {"label": CHECKED[check["store"]]} for check in checks]


def target_label(policy: Policy, scope: str, name: str | None) -> str:
    wording = policy.categories.get(name or "")
    if scope == Erasure.Scope.FIELD and name in policy.fields:
        wording = policy.fields[name].label
    return wording.in_language(page_language()) if wording else name or ""


def steps(erasure: Erasure) -> list[dict[str, Any]]:
    names = Erasure.Step.values
    reached = names.index(erasure.step) if erasure.step else len(names)
    started = erasure.status not in (Erasure.Status.UNCONFIRMED, Erasure.Status.WITHDRAWN)
    return [
        {"label": step.label, "done": place < reached, "current": started and place == reached}
        for place, step in enumerate(Erasure.Step)
    ]


def receipt_context(claims: Claims) -> dict[str, Any]:
    counts = claims["counts"]
    elsewhere = [(label, counts[store]) for store, label in STORES.items() if counts.get(store)]
    return {
        "claims": claims,
        "scope": Erasure.Scope(claims["scope"]["kind"]).label,
        "requested_at": moment(claims["requested_at"]),
        "completed_at": moment(claims["completed_at"]),
        "backups_expire_at": moment(claims["backups"]["key_backups_expire_by"]),
        "counts": table_rows(counts["postgres"]) + elsewhere,
        "checks": check_rows(claims["checks"]),
        "kept": [
            {"why": receipts.KEPT.get(each["what"], each["why"]), "until": moment(each["until"])}
            for each in claims["kept"]
        ],
    }


def moment(text: str | None) -> datetime | None:
    return datetime.fromisoformat(text) if text else None
