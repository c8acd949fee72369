"""Wrap everything that an older master key wraps under the newest one."""

from collections.abc import Iterator
from typing import Any

from cryptography.exceptions import InvalidTag
from django.conf import settings
from django.db import transaction
from django.db.models import QuerySet

from privacy import catalogue
from profiles import ciphers

# Small, because a SQLite key store has one writer at a time.
BATCH_SIZE = 200


def rewrap_all() -> int:
    """Safe while serving, and to repeat. Returns how many values were rewrapped."""
    return sum(
        rewrap(entry.model._base_manager.all(), column, binding)
        for entry in catalogue.entries()
        for column, binding in entry.wrapped
    )


def rewrap(rows: QuerySet[Any], column: str, binding: str) -> int:
    rewrapped = 0
    for batch in _batches(rows.exclude(**{column: b""})):
        with transaction.atomic(using=rows.db):
            for row in batch:
                old, bound_to = bytes(getattr(row, column)), getattr(row, binding)
                if bound_to is not None and not _is_current(old, bytes(bound_to)):
                    new = ciphers.wrap(ciphers.unwrap(old, bytes(bound_to)), bytes(bound_to))
                    # Not if it has been destroyed or replaced since it was read.
                    rewrapped += rows.filter(pk=row.pk, **{column: old}).update(**{column: new})
    return rewrapped


def _batches(rows: QuerySet[Any]) -> Iterator[list[Any]]:
    rest = ordered = rows.order_by("pk")
    while batch := list(rest[:BATCH_SIZE]):
        yield batch
        rest = ordered.filter(pk__gt=batch[-1].pk)


def _is_current(wrapped: bytes, bound_to: bytes) -> bool:
    try:
        ciphers.decrypt(settings.MASTER_KEYS[0], wrapped, bound_to)
    except InvalidTag:
        return False
    return True
