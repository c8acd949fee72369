"""Build a query's SQL once. For the head of the queue that costs more than running it."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any, Self

from django.db import connection
from django.db.models import QuerySet
from django.utils import timezone


@dataclass(frozen=True)
class Prepared:
    """Only for a query in which every moment is relative to now: each run moves them on."""

    sql: str
    parameters: tuple[Any, ...]
    built_at: datetime

    @classmethod
    def of(cls, query: QuerySet[Any, Any], built_at: datetime) -> Self:
        return cls(*query.query.sql_with_params(), built_at)

    def rows(self) -> list[Any]:
        elapsed = timezone.now() - self.built_at
        moved = [each + elapsed if isinstance(each, datetime) else each for each in self.parameters]
        with connection.cursor() as cursor:
            cursor.execute(self.sql, moved)
            return list(cursor.fetchall())
