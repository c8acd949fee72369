"""The one place where an experiment keeps memory from a user's recalls.

settings.RECALL_HOLDOUT is the dotted path of a function `(project, subject_id)` that returns the
fields to withhold, or `EVERYTHING` among them. It runs on every recall of a known user, so it
must not query each time. Hard limits are given whatever it says.
"""

from functools import cache
from uuid import UUID

from django.conf import settings
from django.utils.module_loading import import_string

from profiles.candidates import ALLERGY_FIELD, AVOID_FIELD
from profiles.models import Project
from profiles.policy.schema import Policy

EVERYTHING = "*"
imported = cache(import_string)


def withheld_from(project: Project, subject_id: UUID) -> frozenset[str]:
    if not settings.RECALL_HOLDOUT:
        return frozenset()
    return frozenset(imported(settings.RECALL_HOLDOUT)(project, subject_id))


def is_hard_limit(field: str, policy: Policy) -> bool:
    return field in (ALLERGY_FIELD, AVOID_FIELD) or policy.spec(field).hard_limit


def is_withheld(field: str, withheld: frozenset[str], policy: Policy) -> bool:
    return (field in withheld or EVERYTHING in withheld) and not is_hard_limit(field, policy)
