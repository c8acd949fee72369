"""Apply one parcel of a project export: the policy, or some of one user's records."""

from collections import Counter
from collections.abc import Callable
from datetime import datetime

from django.core.exceptions import ValidationError
from django.db import DataError, IntegrityError, transaction

from profiles.errors import Refusal
from profiles.intake.processing import process_queue
from profiles.models import (
    Project,
)
from profiles.policy.parsing import PolicyError
from profiles.projects import publish_policy
from transfers.applying import Result, editing_as_of
from transfers.exporting import Json
from transfers.faults import Place, Problem
from transfers.models import Import, Parcel
from transfers.parcels import Contents
from transfers.restoring import ADDED, KNOWN, WITHHELD, Restorer

MALFORMED = (
    *(KeyError, TypeError, ValueError, AttributeError),
    *(ValidationError, DataError, IntegrityError, PolicyError),
)


def apply_records(job: Import, parcel: Parcel, contents: Contents) -> Result:
    result = Result()
    if not contents.user_id:
        each_record(contents, result, lambda header: restore_policy(job.project, header, result))
        return result
    since = datetime.fromisoformat(contents.entries[0]["user_since"])
    try:
        with editing_as_of(since, job, contents.user_id) as edit:
            each_record(contents, result, Restorer(job, edit, contents).restore)
    except Refusal:
        return Result(Counter({WITHHELD: parcel.size}))
    process_queue(edit.subject.id)
    return result


def each_record(contents: Contents, result: Result, restore: Callable[[Json], str]) -> None:
    for record in contents.entries:
        try:
            with transaction.atomic():
                outcome = restore(record)
        except MALFORMED:
            result.problems.append(Problem("bad_record", Place(*record["place"])))
        else:
            result.counts[outcome] += 1


def restore_policy(project: Project, header: Json, result: Result) -> str:
    """An unused project takes every version, so that the history's numbers stay true."""
    policies = header["policies"]
    project.refresh_from_db()
    sources = list(project.policy_versions.order_by("number").values_list("source", flat=True))
    if policies[-1]["source"] in (sources if len(sources) > 1 or len(policies) == 1 else ()):
        return KNOWN
    if len(sources) > 1 or project.subjects.exists():
        result.problems.append(Problem("policy_kept"))
        return KNOWN
    for policy in policies[1:] or policies:
        version = publish_policy(project, policy["source"], author=policy["author"])
        version.created_at = policy["created_at"]
        version.save()
    return ADDED
