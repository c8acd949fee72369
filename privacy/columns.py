"""How a model says what its columns hold. The declarations are in `privacy.catalogue`."""

from collections.abc import Collection
from dataclasses import dataclass
from enum import StrEnum
from typing import Any
from uuid import UUID

from django.apps import apps
from django.db.models import Model, QuerySet

from profiles.models import Subject
from profiles.sealing import Sealed


class Partial(StrEnum):
    """What becomes of a subject's remaining rows when only some memories are erased."""

    REDACT = "redact"  # the erased words are taken out of their sealed content
    DELETE = "delete"  # made from memories, or a cache: all of the subject's rows go
    LEAVE = "leave"  # their content never comes from a conversation


@dataclass(frozen=True)
class Entry:
    model: type[Model]
    # Columns in clear that say something about the subject; these are exported.
    personal: tuple[str, ...] = ()
    # Keyed hashes, counters and the like, which go with their row.
    plain: tuple[str, ...] = ()
    # The lookup from a row to its subject's id; empty if rows belong to no subject.
    owner: str = ""
    partial: Partial = Partial.REDACT
    # The keys of the sealed content that hold words; empty for all of them.
    words: tuple[str, ...] = ()
    # The lookups of a row's times: if all are after an erasure's cut-off, the row is new.
    dated: tuple[str, ...] = ()
    # Why its rows outlive an erasure, as receipts will say; empty if they do not.
    kept: str = ""
    exported: bool = True
    # Columns under the master key, each with the attribute that gives what it is bound to.
    wrapped: tuple[tuple[str, str], ...] = ()

    @property
    def table(self) -> str:
        return self.model._meta.db_table

    @property
    def is_sealed(self) -> bool:
        return issubclass(self.model, Sealed)

    def rows_of(self, subject_ids: Collection[UUID]) -> QuerySet[Any]:
        return self.model._base_manager.filter(**{f"{self.owner}__in": subject_ids})

    def has_column(self, name: str) -> bool:
        return name in {field.attname for field in self.model._meta.concrete_fields}

    def unclassified(self) -> set[str]:
        """Keys and a Sealed row's `sealed` speak for themselves."""
        fields = self.model._meta.concrete_fields
        own = {field.name for field in fields if not field.is_relation and field.name != "id"}
        return own - {*self.personal, *self.plain, *(["sealed"] if self.is_sealed else [])}


DECLARED: dict[type[Model], Entry] = {}


def declare(
    label: str,
    personal: str = "",
    *,
    plain: str = "",
    owner: str | None = None,
    partial: Partial = Partial.REDACT,
    words: str = "",
    dated: str = "",
    kept: str = "",
    exported: bool = True,
    wrapped: dict[str, str] | None = None,
) -> None:
    """Names are separated by spaces. `owner` is needed only where there is no `subject_id`."""
    model = apps.get_model(label)
    DECLARED[model] = Entry(
        model,
        personal=tuple(personal.split()),
        plain=tuple(plain.split()),
        owner=owner_of(model) if owner is None else owner,
        partial=partial,
        words=tuple(words.split()),
        dated=tuple(dated.split()),
        kept=kept,
        exported=exported,
        wrapped=tuple((wrapped or {}).items()),
    )


def owner_of(model: type[Model]) -> str:
    if model is Subject:
        return "id"
    return "subject_id" if Entry(model).has_column("subject_id") else ""
