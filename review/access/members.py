"""Inviting people to a project, changing their role and removing them."""

from datetime import timedelta

from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.db import transaction
from django.utils.translation import gettext as _

from profiles.models import Project
from review.models import Invitation, Membership, Role
from review.signin import create_account

INVITATION_LIFETIME = timedelta(days=7)


@transaction.atomic
def invite(*, project: Project, email: str, role: Role, by: User) -> str:
    """The link to send. It replaces any earlier invitation to that address."""
    email = email.lower()
    lock_members(project)
    if project.memberships.filter(user__email=email).exists():
        raise ValidationError(_("%(email)s is already a member.") % {"email": email})
    project.invitations.filter(email=email).delete()
    return Invitation.issue(
        INVITATION_LIFETIME, project=project, email=email, role=role, invited_by=by
    )


def invitee(invitation: Invitation) -> User | None:
    """The account that already has the invited address."""
    return User.objects.filter(username=invitation.email).first()


@transaction.atomic
def accept(
    invitation: Invitation, *, user: User | None, password: str | None = None
) -> User | None:
    """Adds the member, with a new account if `user` is None. None if the link was just used."""
    if not invitation.use():
        return None
    user = user or create_account(invitation.email, password)
    Membership.objects.get_or_create(
        project=invitation.project, user=user, defaults={"role": invitation.role}
    )
    return user


@transaction.atomic
def change_role(membership: Membership, role: Role, *, by: User) -> None:
    if role != Role.ADMIN:
        step_down(membership, by=by)
    Membership.objects.filter(pk=membership.pk).update(role=role)


@transaction.atomic
def remove(membership: Membership, *, by: User) -> None:
    step_down(membership, by=by)
    membership.delete()


def step_down(membership: Membership, *, by: User) -> None:
    project = membership.project
    lock_members(project)
    # A superuser stays an admin whatever happens here, and must be able to remove one who left.
    if not by.is_superuser and list(project.memberships.filter(role=Role.ADMIN)) == [membership]:
        raise ValidationError(_("A project needs an admin. Make somebody else an admin first."))
    # Otherwise a departing admin could invite themselves back under another address.
    project.invitations.filter(invited_by=membership.user).delete()


def lock_members(project: Project) -> None:
    """Two admins removing each other at once must not both succeed."""
    Project.objects.select_for_update(no_key=True).get(pk=project.pk)
