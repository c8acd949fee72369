"""Queries of the hot path: written with the ORM, but compiled once and planned once.

Building and compiling a queryset costs several times what Postgres takes to answer it.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cache, cached_property
from typing import Any, TypeVar

import orjson
import psycopg
from django.db import DEFAULT_DB_ALIAS, connection, connections
from django.db.models import Model, QuerySet
from django.db.models.base import ModelState
from django.db.models.expressions import RawSQL
from django.utils import timezone
from psycopg.abc import Buffer
from psycopg.adapt import Loader
from psycopg.pq import Format
from psycopg.sql import quote

Made = TypeVar("Made", bound=Model)
Row = tuple[Any, ...]


@dataclass(frozen=True)
class Slot:
    name: str


def slot(name: str, sql: str = "%s") -> RawSQL:
    """Stands in a filter for the value that `Prepared.rows` will be given under this name."""
    return RawSQL(sql, [Slot(name)])


def run(sql: str, parameters: Sequence[Any], *, prepare: bool = True) -> list[Row]:
    """`sql` numbers its parameters from $1."""
    database = connections[DEFAULT_DB_ALIAS]
    if database.connection is None:
        database.ensure_connection()
    # A cursor remembers how to convert its statement's columns, so each statement keeps one.
    cursors = vars(database).setdefault("prepared_cursors", {})
    with database.wrap_database_errors:
        cursor = cursors.get(sql)
        if cursor is None or cursor.connection is not database.connection:
            cursor = cursors[sql] = psycopg.RawCursor(database.connection)
            cursor.adapters.register_loader("jsonb", QuickJsonLoader)
        rows: list[Row] = cursor.execute(sql, parameters, prepare=prepare, binary=True).fetchall()
        if not prepare:
            # Such statements take too many forms to keep a cursor for each.
            del cursors[sql]
        return rows


class QuickJsonLoader(Loader):
    format = Format.BINARY

    def load(self, data: Buffer) -> Any:
        return orjson.loads(data[1:])


class Prepared:
    """Any moment in the querysets stands for the time of each run.

    Of several querysets, each later one adds its columns to the first's, or nulls.
    Without `keep_plan`, Postgres plans each run for its own values.
    """

    def __init__(self, *builders: Callable[[], QuerySet[Any, Any]], keep_plan: bool = True) -> None:
        self.builders, self.keep_plan = builders, keep_plan

    @cached_property
    def compiled(self) -> tuple[str, list[Any]]:
        parts = [
            build().query.get_compiler(connection=connection).as_sql() for build in self.builders
        ]
        first, *others = (f"({sql}) AS part{index}" for index, (sql, _) in enumerate(parts))
        joins = "".join(f" LEFT JOIN {other} ON true" for other in others)
        given = (value for _, values in parts for value in values)
        slots = [Slot("now") if isinstance(value, datetime) else value for value in given]
        sql = f"SELECT * FROM {first}{joins}" if joins else parts[0][0]
        if not self.keep_plan:
            return sql % tuple(f"${number + 1}" for number in range(len(slots))), slots
        # Postgres plans every run afresh if knowing the values would let it do better. So it is
        # given the constants outright, and the others inside subqueries, where it does not look.
        named = list(dict.fromkeys(each for each in slots if type(each) is Slot))
        marks = (
            f"(SELECT ${named.index(each) + 1})" if type(each) is Slot else quote(each)
            for each in slots
        )
        return sql % tuple(marks), named

    def rows(self, **values: Any) -> list[Row]:
        sql, slots = self.compiled
        values["now"] = timezone.now()
        parameters = [values[each.name] if type(each) is Slot else each for each in slots]
        return run(sql, parameters, prepare=self.keep_plan)


@cache
def columns_of(model: type[Model]) -> tuple[str, ...]:
    return tuple(field.attname for field in model._meta.concrete_fields)


def instance(model: type[Made], row: Sequence[Any], columns: Sequence[str] = ()) -> Made:
    """From a row that starts with `columns`, or all the model's. Skips `__init__`'s signals."""
    made, state = object.__new__(model), ModelState()
    state.adding, state.db = False, DEFAULT_DB_ALIAS
    made.__dict__.update(zip(columns or columns_of(model), row, strict=False), _state=state)
    return made


def instances(row: Sequence[Any], *models: type[Model]) -> list[Any]:
    """One for each queryset of a row, or None where that one found nothing."""
    made = []
    for model in models:
        made.append(None if row[0] is None else instance(model, row))
        row = row[len(columns_of(model)) :]
    return made
