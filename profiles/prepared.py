"""Queries of the hot path: written with the ORM, but compiled once and planned once.

Building and compiling a queryset costs several times what Postgres takes to answer it.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cache, cached_property
from typing import Any, TypeVar

from django.db import connection
from django.db.models import Model, QuerySet
from django.db.models.base import ModelState
from django.db.models.expressions import RawSQL
from django.utils import timezone

Row = TypeVar("Row", bound=Model)


@dataclass(frozen=True)
class Slot:
    name: str


def slot(name: str, sql: str = "%s") -> RawSQL:
    """Stands in a filter for the value that `Prepared.rows` will be given under this name."""
    return RawSQL(sql, [Slot(name)])


def run(sql: str, parameters: Sequence[Any], *, prepare: bool = True) -> list[tuple[Any, ...]]:
    connection.ensure_connection()
    with connection.wrap_database_errors:
        cursor = connection.connection.execute(sql, parameters, prepare=prepare, binary=True)
        return list(cursor.fetchall())


class Prepared:
    """Any moment in the querysets stands for the time of each run.

    Of several querysets, each later one adds its columns to the first's, or nulls.
    """

    def __init__(self, *builders: Callable[[], QuerySet[Any, Any]]) -> None:
        self.builders = builders

    @cached_property
    def compiled(self) -> tuple[str, list[Any]]:
        parts = [
            build().query.get_compiler(connection=connection).as_sql() for build in self.builders
        ]
        first, *others = (f"({sql}) AS part{index}" for index, (sql, _) in enumerate(parts))
        joins = "".join(f" LEFT JOIN {other} ON true" for other in others)
        given = (value for _, values in parts for value in values)
        slots = [Slot("now") if isinstance(value, datetime) else value for value in given]
        return f"SELECT * FROM {first}{joins}" if joins else parts[0][0], slots

    def rows(self, **values: Any) -> list[tuple[Any, ...]]:
        sql, slots = self.compiled
        values["now"] = timezone.now()
        return run(sql, [values[each.name] if type(each) is Slot else each for each in slots])


@cache
def columns_of(model: type[Model]) -> tuple[str, ...]:
    return tuple(field.attname for field in model._meta.concrete_fields)


def instance(model: type[Row], row: Sequence[Any]) -> Row:
    """From a row that starts with all the model's columns. Skips the signals of `__init__`."""
    made, state = object.__new__(model), ModelState()
    state.adding, state.db = False, connection.alias
    made.__dict__.update(zip(columns_of(model), row, strict=False), _state=state)
    return made


def instances(row: Sequence[Any], *models: type[Model]) -> list[Any]:
    """One for each queryset of a row, or None where that one found nothing."""
    made = []
    for model in models:
        made.append(None if row[0] is None else instance(model, row))
        row = row[len(columns_of(model)) :]
    return made
