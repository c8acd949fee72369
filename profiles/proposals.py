"""Put an active memory before a reviewer. It stays in use until they decide."""

from django.utils.translation import gettext as _

from profiles.edits import Edit
from profiles.errors import NotAllowed
from profiles.models import Memory, Proposal
from profiles.reasons import Reason
from profiles.text.secrets import mask_secrets
from profiles.vocabulary import MAX_MEMORY_LENGTH, Status


def dispute(edit: Edit, memory: Memory, comment: str = "") -> Proposal:
    """The user says that the memory is wrong. Disputing it again replaces the comment."""
    if memory.status_at(edit.now) != Status.ACTIVE:
        raise NotAllowed(_("This memory is no longer in use."))
    proposal = call_into_doubt(edit, memory, Reason.DISPUTED)
    if comment := comment.strip():
        content = {"comment": mask_secrets(comment).text[:MAX_MEMORY_LENGTH]}
        edit.ring.seal(proposal, content).save(update_fields=["sealed"])
    return proposal


def call_into_doubt(edit: Edit, memory: Memory, reason: Reason) -> Proposal:
    """The open proposal for this reason, made if there is none."""
    proposal, _is_new = Proposal.objects.get_or_create(
        memory=memory,
        reason=reason,
        field="",
        closed_at=None,
        defaults={"project_id": memory.project_id, "subject": edit.subject, "created_at": edit.now},
    )
    return proposal
