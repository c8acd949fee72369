"""What a blind verdict does, besides being counted."""

from django.utils.translation import gettext as _

from profiles import decisions, proposals
from profiles.edits import Edit
from profiles.errors import NotAllowed
from profiles.models import ChangePayload
from profiles.reasons import Reason
from profiles.vocabulary import Source, Status
from review.models import Audited, Ruling, Sample


def record(edit: Edit, ruling: Ruling) -> None:
    """A wrong automatic accept goes out of use. Where two people differ, a third look decides."""
    sample = Sample.objects.select_related("ruling").get(id=ruling.item_id)
    if sample.ruling and ruling.reviewer_id and sample.ruling.reviewer_id == ruling.reviewer_id:
        raise NotAllowed(_("You cannot audit your own decision."))
    sample.closed_at = edit.now
    sample.save(update_fields=["closed_at"])
    ruling.audited, ruling.agrees = sample.audited, ruling.claim_right == sample.admitted
    ruling.original = sample.ruling
    if ruling.agrees or not sample.admitted or sample.memory_id is None:
        return
    memory = edit.memory(sample.memory_id)
    judged = edit.ring.open(ChangePayload.objects.get(change=sample.change_id)).content["new"]
    as_judged = memory.status_at(edit.now) == Status.ACTIVE and memory.text == judged["text"]
    if not as_judged or memory.source == Source.CONFIRMED:
        return
    if sample.audited == Audited.ACCEPT:
        decisions.reject(edit, memory, Reason.AUDIT_DISAGREED)
    else:
        proposals.call_into_doubt(edit, memory, Reason.AUDIT_DISAGREED)
