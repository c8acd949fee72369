"""Show which events are missing: never received, or received and not applied."""

from collections.abc import Sequence
from datetime import timedelta

from django.db.models import F, Window
from django.db.models.functions import Lag
from django.utils import timezone

from profiles.intake.events import event_lookup
from profiles.models import Event, Intake, Project, Reconciliation

LOOK_BACK = timedelta(days=7)
GRACE = timedelta(minutes=5)
MOST_LISTED = 1000


def reconcile(project: Project) -> Reconciliation:
    now = timezone.now()
    events = project.events.filter(received_at__gte=now - LOOK_BACK)
    numbered = events.exclude(sequence=None).annotate(
        previous=Window(Lag("sequence"), order_by="sequence")
    )
    jumps = numbered.filter(sequence__gt=F("previous") + 1).values_list(
        F("previous") + 1, F("sequence") - 1
    )
    unapplied = project.intakes.exclude(status=Intake.Status.DONE).filter(
        event__isnull=False, received_at__lte=now - GRACE
    )
    found = {
        "checked_at": now,
        "gaps": [list(gap) for gap in jumps[:MOST_LISTED]],
        "unapplied_intakes": [
            str(id_) for id_ in unapplied.values_list("id", flat=True)[:MOST_LISTED]
        ],
    }
    return Reconciliation.objects.update_or_create(project=project, defaults=found)[0]


def statuses(project: Project, event_ids: Sequence[str]) -> dict[str, str]:
    """For each id that the host has sent: `missing`, or its intake's status."""
    lookups = {event_id: event_lookup(project, event_id) for event_id in event_ids}
    received = Event.objects.filter(lookup__in=lookups.values())
    found = {bytes(key): status for key, status in received.values_list("lookup", "intake__status")}
    return {event_id: found.get(lookup, "missing") for event_id, lookup in lookups.items()}
