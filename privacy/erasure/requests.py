"""The one way to start an erasure, from the API, the user's page, a chat or the console.

    request_erasure(project, "ada", actor=USER, channel=Channel.PORTAL)
    request_erasure(project, subject, Scope(Kind.FIELD, "basic.home"), actor=…, channel=…)
    request_erasure(project, subject, Scope(Kind.MEMORY, ids=[memory.id]), actor=…, channel=…)

These take the subject's lock themselves, so call them outside `editing`.
"""

from collections.abc import Collection, Sequence
from datetime import datetime, timedelta
from typing import Any

from dateutil.relativedelta import relativedelta
from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from privacy.erasure import ledger, recipients, scopes
from privacy.erasure.scopes import EVERYTHING, Kind, Scope
from privacy.models import Erasure, ErasureRules
from profiles import consents
from profiles.dispatch import send_on_commit
from profiles.edits import Actor, editing_user
from profiles.errors import Refusal
from profiles.extraction.local import local_extractor
from profiles.intake.processing import process_queue
from profiles.intake.sessions import session_lookup
from profiles.models import Memory, Project, Session, Subject, Tombstone
from profiles.models.subjects import subject_lookup
from profiles.previews import write_previewed

__all__ = ["EVERYTHING", "Channel", "Kind", "Scope", "change_consents", "request_erasure"]

Channel = Erasure.Channel


def request_erasure(
    project: Project,
    user: str | Subject,
    scope: Scope = EVERYTHING,
    *,
    actor: Actor,
    channel: Channel,
    **columns: Any,
) -> Erasure:
    """Use has stopped when this returns; the intent is in the ledger once that is committed."""
    if scope.kind == Kind.MEMORY:
        write_previewed(project.id, scope.ids)
    erasure = draft(project, user, scope, actor=actor, channel=channel, **columns)
    if scope.kind in (Kind.FIELD, Kind.CATEGORY):
        # Only reading them tells whether queued turns hold something in scope.
        for subject_id in erasure.subject_ids:
            process_queue(subject_id, local_extractor())
    start(erasure, user if isinstance(user, str) else "")
    return erasure


def draft(
    project: Project, user: str | Subject, scope: Scope, *, actor: Actor, **columns: Any
) -> Erasure:
    """The request as it would be made, unsaved."""
    subject = user if isinstance(user, Subject) else Subject.objects.named(project, user).first()
    family = list(subject.with_merged().in_use()) if subject else []
    erasure = Erasure(
        project=project,
        lookup=subject_lookup(project.id, user) if isinstance(user, str) else bytes(user.lookup),
        scope=scope.kind,
        subject_ids=[each.id for each in family],
        matched=bool(family),
        actor_kind=actor.kind,
        actor_id=actor.id,
        **columns,
    )
    erasure.due_at = due_date(project, erasure.requested_at)
    if scope.kind == Kind.MEMORY:
        theirs = Memory.objects.filter(subject__in=family, id__in=scope.ids)
        erasure.memory_ids = list(theirs.values_list("id", flat=True))
        erasure.matched = bool(erasure.memory_ids)
    elif scope.kind == Kind.SESSION:
        sessions = Session.objects.filter(subject__in=family)
        named = sessions.filter(lookup__in=[session_lookup(each, scope.name) for each in family])
        found = named | sessions.filter(id__in=scope.ids)
        erasure.session_ids = list(found.values_list("id", flat=True))
        erasure.matched = bool(erasure.session_ids)
    elif scope.kind != Kind.SUBJECT:
        erasure.target = known_target(project, scope, family)
    return erasure


def due_date(project: Project, requested_at: datetime) -> datetime:
    days = ErasureRules.of(project).due_days
    return requested_at + (timedelta(days=days) if days else relativedelta(months=1))


def known_target(project: Project, scope: Scope, family: Sequence[Subject]) -> str:
    """A name that the policy has dropped still counts while the user has memories under it."""
    policy, memories = project.policy, Memory.objects.filter(subject__in=family)
    if scope.kind == Kind.FIELD:
        if memories.filter(field=scope.name).exists():
            return scope.name
        if field := policy.field_named(scope.name):
            return field
        raise Refusal(_("The policy has no such field."), field="field", code="unknown_field")
    in_use = scope.name and memories.filter(sensitivity=scope.name).exists()
    if not in_use:
        consents.check_categories(policy, [scope.name], "category")
    return scope.name


def start(erasure: Erasure, user_id: str = "", *, keep_cutoff: bool = False) -> None:
    with scopes.editing_all(erasure.subject_ids, erasure.actor) as edits:
        if not keep_cutoff:
            erasure.cutoff = timezone.now()
        scopes.stop_use(erasure, edits)
        if erasure.is_whole and not edits:
            # Their history may be on its way, in an import or a host's retry queue.
            scopes.bury(erasure, Tombstone.Kind.SUBJECT, [erasure.lookup])
        erasure.status = Erasure.Status.QUEUED
        erasure.save()
        subjects = edits[0].ring.open_all(edit.subject for edit in edits) if edits else []
        recipients.enlist(erasure, [each.user_id for each in subjects] or [user_id])
        dispatch(erasure)


def dispatch(erasure: Erasure) -> None:
    # If the ledger cannot be written now, the worker's first step does it.
    transaction.on_commit(lambda: ledger.record(erasure), robust=True)
    send_on_commit("privacy.tasks.run_erasure", erasure.id, queue="erasure")


def change_consents(
    project: Project,
    user_id: str,
    *,
    grant: Collection[str] = (),
    withdraw: Collection[str] = (),
    actor: Actor,
) -> list[Erasure]:
    """Withdrawing a category erases it, whether or not it had been granted."""
    consents.check_categories(project.policy, grant, "grant")
    consents.check_categories(project.policy, withdraw, "withdraw")
    if {*grant} & {*withdraw}:
        raise Refusal(_("A category cannot be both granted and withdrawn."), field="withdraw")
    if grant:
        with editing_user(project, user_id, actor) as edit:
            consents.grant(edit, grant)
    return [
        request_erasure(
            project, user_id, Scope(Kind.CATEGORY, category), actor=actor, channel=Channel.CONSENT
        )
        for category in dict.fromkeys(withdraw)
    ]
