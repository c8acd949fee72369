"""Erase subjects whom a project has not heard from for as long as it keeps them."""

from datetime import timedelta

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from privacy.erasure.requests import Channel, request_erasure
from privacy.models import Erasure, ErasureRules, LegalHold
from profiles.edits import SCHEDULER
from profiles.models import Change, Intake, Project, Recall, Subject

# At most this many wait at once, so that a backlog never holds up a user's own request for long.
BATCH_SIZE = 50
UNATTENDED = [Change.ActorKind.SCHEDULER, Change.ActorKind.STAFF]


def inactive(project: Project, days: int) -> QuerySet[Subject]:
    """A message, event, recall or write, under the account's id or a guest's, is activity."""
    since, me = timezone.now() - timedelta(days=days), OuterRef("id")
    changes = Change.objects.filter(subject_id=me, at__gt=since).exclude(actor_kind__in=UNATTENDED)
    staying = (
        Q(last_seen_at__gt=since)
        | Q(Exists(changes))
        | Q(Exists(Intake.objects.filter(subject=me, received_at__gt=since)))
        | Q(Exists(Recall.objects.filter(subject=me, at__gt=since)))
        | Q(Exists(LegalHold.objects.filter(subject=me)))
    )
    subjects = Subject.objects.in_use().filter(project=project)
    guests = subjects.filter(staying, merged_into=me)
    return subjects.filter(~staying, ~Exists(guests), merged_into=None)


def erase_inactive() -> int:
    waiting = Erasure.objects.runnable().filter(channel=Channel.RETENTION).count()
    room, started = max(BATCH_SIZE - waiting, 0), 0
    for rules in ErasureRules.objects.select_related("project").order_by("?"):
        if not rules.inactive_days:
            continue
        overdue = inactive(rules.project, rules.inactive_days)
        for subject in overdue.order_by("last_seen_at")[: room - started]:
            # They may have come back while the others were being started.
            if overdue.filter(id=subject.id).exists():
                request_erasure(
                    rules.project,
                    subject,
                    actor=SCHEDULER,
                    channel=Channel.RETENTION,
                    identity=Erasure.Identity.NOT_NEEDED,
                )
                started += 1
    return started
