"""Create projects, publish their policies, and issue their API keys."""

import hashlib
import secrets
from collections.abc import Sequence
from datetime import timedelta

from django.db import transaction
from django.utils import timezone

from profiles.errors import Stale
from profiles.models import ApiKey, PolicyVersion, Project
from profiles.policy.parsing import DEFAULT_SOURCE, parse_policy


@transaction.atomic
def ensure_project(name: str, *, is_sample: bool = False) -> Project:
    project, created = Project.objects.get_or_create(name=name, defaults={"is_sample": is_sample})
    if created:
        PolicyVersion.objects.create(project=project, number=1, source=DEFAULT_SOURCE)
    return project


@transaction.atomic
def publish_policy(
    project: Project, source: str, *, author: str = "", expected_version: int | None = None
) -> PolicyVersion:
    """Make `source` the next version, or raise PolicyError. No memory is touched."""
    parse_policy(source)
    locked = Project.objects.select_for_update(no_key=True).get(id=project.id)
    if expected_version not in (None, locked.policy_version):
        raise Stale("policy", locked.policy_version)
    project.policy_version = locked.policy_version + 1
    project.save(update_fields=["policy_version"])
    return PolicyVersion.objects.create(
        project=project, number=project.policy_version, source=source, author=author
    )


def key_digest(secret: str) -> bytes:
    # The secret is 256 random bits, so a slow hash would add nothing.
    return hashlib.sha256(secret.encode()).digest()


def issue_key(
    project: Project, *, name: str, scopes: Sequence[str] = tuple(ApiKey.Scope.values)
) -> tuple[ApiKey, str]:
    """Return the key and its secret, which is not stored and cannot be shown again."""
    secret = f"msk_{secrets.token_hex(32)}"
    key = ApiKey.objects.create(
        project=project, name=name, prefix=secret[:12], digest=key_digest(secret), scopes=[*scopes]
    )
    return key, secret


def revoke_key(key: ApiKey, *, after: timedelta = timedelta(0)) -> None:
    ends_at = timezone.now() + after
    key.expires_at = min(ends_at, key.expires_at or ends_at)
    key.save(update_fields=["expires_at"])
