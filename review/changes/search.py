"""Page through the change log, newest first, at the same cost however long it is.

Filters go together unevenly: a common field and a common actor may never meet, and an index on
either would then read millions of rows to fill one page. So one index holds all the facets. Their
combinations are few, and a page is merged from the newest rows of those that match.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from typing import Any, Self
from uuid import UUID

from django.db import connection
from django.db.models import Q, QuerySet

from profiles.models import Change, Project
from profiles.models.changes import FACETS

Combination = dict[str, str]
EARLIEST, LATEST = datetime.min.replace(tzinfo=UTC), datetime.max.replace(tzinfo=UTC)
EXPORT_CHUNK = 500

COLUMNS = ", ".join(FACETS)
KNOWN = ", ".join(f"known.{name}" for name in FACETS)
OURS = "FROM profiles_change WHERE project_id = %(project)s"
# Each step jumps to the next combination in the index, over all the rows of this one.
COMBINATIONS = f"""
    WITH RECURSIVE known AS (
        (SELECT {COLUMNS} {OURS} ORDER BY {COLUMNS} LIMIT 1)
        UNION ALL
        SELECT next.* FROM known, LATERAL (
            SELECT {COLUMNS} {OURS} AND ({COLUMNS}) > ({KNOWN}) ORDER BY {COLUMNS} LIMIT 1
        ) next
    )
    SELECT * FROM known
"""
NEWEST = f"""
    SELECT at, id {OURS} AND ({COLUMNS}) = ({KNOWN})
        AND at >= %(since)s AND (at, id) < (%(at)s, %(id)s)
    ORDER BY at DESC, id DESC
"""
# The newest N rows all belong to the N combinations whose own newest rows are the newest.
MERGED = f"""
    WITH freshest AS (
        SELECT known.*
        FROM unnest({", ".join(f"%({name})s::text[]" for name in FACETS)}) known({COLUMNS}),
            LATERAL ({NEWEST} LIMIT 1) head
        ORDER BY head.at DESC, head.id DESC LIMIT %(size)s
    )
    SELECT id FROM freshest known, LATERAL ({NEWEST} LIMIT %(size)s) found
    ORDER BY at DESC, id DESC LIMIT %(size)s
"""


def combinations(project: Project) -> list[Combination]:
    with connection.cursor() as cursor:
        cursor.execute(COMBINATIONS, {"project": project.id})
        return [dict(zip(FACETS, row, strict=True)) for row in cursor]


@dataclass(frozen=True)
class Search:
    project: Project
    facets: Combination = field(default_factory=dict)
    subject_id: UUID | None = None
    since: datetime = EARLIEST
    # The position, by time and then id, that every row comes before.
    before: tuple[datetime, int] = (LATEST, 0)

    def older_than(self, change: Change) -> Self:
        return replace(self, before=min(self.before, (change.at, change.id)))

    def page(self, size: int, known: Sequence[Combination]) -> list[Change]:
        if self.subject_id or not self.facets:
            return list(self._rows()[:size])
        wanted = [each for each in known if self.facets.items() <= each.items()]
        given: dict[str, Any] = {"project": self.project.id, "since": self.since, "size": size}
        given |= {"at": self.before[0], "id": self.before[1]}
        with connection.cursor() as cursor:
            cursor.execute(MERGED, given | {name: [w[name] for w in wanted] for name in FACETS})
            ids = [change_id for (change_id,) in cursor]
        return list(Change.objects.filter(id__in=ids).order_by("-at", "-id"))

    def chunks(self) -> Iterator[list[Change]]:
        """Everything that matches, with no transaction or cursor held open in between."""
        rest = self
        while chunk := list(rest._rows()[:EXPORT_CHUNK]):
            yield chunk
            rest = self.older_than(chunk[-1])

    def _rows(self) -> QuerySet[Change]:
        at, change_id = self.before
        rows = Change.objects.filter(
            Q(at__lt=at) | Q(id__lt=change_id),
            at__range=(self.since, at),
            project_id=self.project.id,
            **self.facets,
        )
        if self.subject_id:
            rows = rows.filter(subject_id=self.subject_id)
        return rows.order_by("-at", "-id")
