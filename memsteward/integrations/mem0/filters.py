"""mem0's filters, as tests of an opened memory. A shape that is not honoured is refused by name."""

import operator
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, date, datetime
from typing import Any

from memsteward.integrations.mem0.shapes import ENTITIES, MAX_AGENT_LENGTH, categories_of, tagged
from profiles.errors import Refusal
from profiles.models import Memory

# Each takes a user's id and one of their memories.
Test = Callable[[str, Memory], bool]
Values = Callable[[str, Memory], Sequence[Any]]

MAX_USERS = 100
MAX_CONDITIONS = 200
MAX_CHOICES = 1000
WILDCARD = "*"
TIMES = {"created_at": "created_at", "updated_at": "updated_at", "timestamp": "said_at"}
FIELDS: dict[str, Values] = {
    "user_id": lambda user_id, _: [user_id],
    "memory_ids": lambda _, memory: [str(memory.id)],
    "categories": lambda _, memory: categories_of(memory.field),
    "keywords": lambda _, memory: [memory.text],
}
OPERATORS: dict[str, Callable[[Any, Any], bool]] = {
    **{name: getattr(operator, name) for name in ("eq", "gt", "lt")},
    "gte": operator.ge,
    "lte": operator.le,
    "in": lambda value, choices: value in choices,
    "contains": lambda value, part: isinstance(value, str) and part in value,
    "icontains": lambda value, part: isinstance(value, str) and part.lower() in value.lower(),
}
NEGATIONS = {"ne": "eq", "nin": "in"}


class BadFilter(Refusal):
    status = 400
    code = "unsupported_filter"

    def __init__(self, message: str) -> None:
        super().__init__(f"filters: {message}", field="filters")


@dataclass(frozen=True)
class Filter:
    admits: Test
    # No other user's memory can pass; None if any user's might.
    users: frozenset[str] | None = None
    # It asks for more than whose memory it is.
    narrows: bool = True
    # The agent, app and run that whatever passes must have.
    pinned: dict[str, str] = field(default_factory=dict)
    conditions: int = 1

    @property
    def user_ids(self) -> list[str]:
        return sorted(self.users or ())


def parse_filters(given: Any) -> Filter:
    parsed = parse(given)
    if parsed.users is None:
        raise BadFilter("name a `user_id`, in every branch of an OR. Memories are kept by user.")
    if len(parsed.users) > MAX_USERS or parsed.conditions > MAX_CONDITIONS:
        raise BadFilter(f"use at most {MAX_USERS} users and {MAX_CONDITIONS} conditions.")
    return parsed


def parse(given: Any) -> Filter:
    if not isinstance(given, dict):
        raise BadFilter('each must be an object, such as {"user_id": "ada"}.')
    return all_of([clause(key, value) for key, value in given.items()])


def clause(key: str, given: Any) -> Filter:
    if key in ("AND", "OR", "NOT"):
        parts = [parse(each) for each in (given if isinstance(given, list) else [given])]
        if not parts:
            raise BadFilter(f"`{key}` is empty.")
        if key == "AND":
            return all_of(parts)
        either = any_of(parts)
        if key == "OR":
            return either
        return Filter(lambda *asked: not either.admits(*asked), conditions=either.conditions)
    if key == "metadata":
        if not isinstance(given, dict):
            raise BadFilter("`metadata` must be an object.")
        return all_of([on_metadata(name, wanted) for name, wanted in given.items()])
    if key.startswith("metadata."):
        return on_metadata(key.removeprefix("metadata."), given)
    if key not in (*FIELDS, *ENTITIES, *TIMES):
        known = ", ".join([*FIELDS, *ENTITIES, *TIMES, "metadata", "AND", "OR", "NOT"])
        raise BadFilter(f"`{key[:60]}` is not supported. Use one of: {known}.")
    if not isinstance(given, dict):
        plain = "icontains" if key == "keywords" else "eq"
        given = {"in" if isinstance(given, list) else plain: given}
    if not given:
        raise BadFilter(f"`{key}` has no condition.")
    return all_of([on_field(key, name, wanted) for name, wanted in given.items()])


def all_of(parts: Sequence[Filter]) -> Filter:
    if len(parts) == 1:
        return parts[0]
    limits = [part.users for part in parts if part.users is not None]
    return Filter(
        lambda user_id, memory: all(part.admits(user_id, memory) for part in parts),
        users=frozenset.intersection(*limits) if limits else None,
        narrows=any(part.narrows for part in parts),
        pinned={entity: name for part in parts for entity, name in part.pinned.items()},
        conditions=sum(part.conditions for part in parts) or 1,
    )


def any_of(parts: Sequence[Filter]) -> Filter:
    if len(parts) == 1:
        return parts[0]
    limits = [part.users for part in parts if part.users is not None]
    return Filter(
        lambda user_id, memory: any(part.admits(user_id, memory) for part in parts),
        users=frozenset.union(*limits) if len(limits) == len(parts) else None,
        narrows=len(limits) < len(parts) or any(part.narrows for part in parts),
        conditions=sum(part.conditions for part in parts),
    )


def on_field(key: str, name: str, wanted: Any) -> Filter:
    if key in TIMES:
        return on_time(key, name, wanted)
    if key in ENTITIES and wanted is None and name in ("eq", "ne"):
        return Filter(lambda _, memory: bool(tagged(memory.metadata, key)) == (name == "ne"))
    choices = wanted if isinstance(wanted, list) and name in ("in", "nin") else [wanted]
    if not all(type(each) in (str, int) and is_plain(str(each)) for each in choices):
        raise BadFilter(f"`{key}` is compared with text of 1 to 255 characters.")
    texts = list(map(str, choices))
    wanted = texts if choices is wanted else texts[0]
    if key == "agent_id" and max(map(len, texts), default=0) > MAX_AGENT_LENGTH:
        raise BadFilter(f"an `agent_id` has at most {MAX_AGENT_LENGTH} characters.")
    values = FIELDS.get(key, lambda _, memory: tagged(memory.metadata, key))
    test = comparison(key, values, name, wanted)
    # Ahead of the wildcard: `*` is one user's id.
    if key == "user_id" and name in ("eq", "in"):
        return replace(test, users=frozenset(texts), narrows=False)
    if (name, wanted) == ("eq", WILDCARD):
        return Filter(lambda *asked: bool(values(*asked)))
    return replace(test, pinned={key: wanted}) if key in ENTITIES and name == "eq" else test


def is_plain(text: str) -> bool:
    return 0 < len(text) <= 255 and "\0" not in text


def on_time(key: str, name: str, wanted: Any) -> Filter:
    if name in ("in", "nin", "contains", "icontains"):
        raise BadFilter(f"`{name}` is not supported on `{key}`.")
    point = point_in_time(key, wanted)

    def values(_: str, memory: Memory) -> list[date]:
        moment: datetime = getattr(memory, TIMES[key]) or memory.said_at
        # A bare date stands for its whole day.
        return [moment if isinstance(point, datetime) else moment.astimezone(UTC).date()]

    return comparison(key, values, name, point)


def point_in_time(key: str, given: Any) -> date:
    try:
        if type(given) in (int, float):
            return datetime.fromtimestamp(given, UTC)
        moment = datetime.fromisoformat(given)
    except (TypeError, ValueError, OverflowError, OSError):
        raise BadFilter(f"`{key}` is compared with an ISO 8601 date or a Unix time.") from None
    if len(given) <= len("2026-01-31"):
        return moment.date()
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


def on_metadata(key: str, given: Any) -> Filter:
    def values(_: str, memory: Memory) -> list[Any]:
        if key not in (metadata := memory.metadata):
            return []
        value = metadata[key]
        return [value, *value] if isinstance(value, list) else [value]

    if given == WILDCARD:
        return Filter(lambda *asked: bool(values(*asked)))
    conditions = given if isinstance(given, dict) and given else {"eq": given}
    return all_of([comparison("metadata", values, *each) for each in conditions.items()])


def comparison(key: str, values: Values, name: str, wanted: Any) -> Filter:
    """It holds if it does for any of the memory's values; a negation, if it does for none."""
    compare = OPERATORS.get(NEGATIONS.get(name, name))
    if compare is None:
        known = ", ".join([*OPERATORS, *NEGATIONS])
        raise BadFilter(f"`{name[:60]}` on `{key}` is not supported. Use one of: {known}.")
    if name in ("in", "nin") and not (isinstance(wanted, list) and len(wanted) <= MAX_CHOICES):
        raise BadFilter(f"`{name}` takes a list of at most {MAX_CHOICES}.")
    if name.endswith("contains") and not isinstance(wanted, str):
        raise BadFilter(f"`{name}` takes text.")

    def holds(value: Any) -> bool:
        try:
            return compare(value, wanted)
        except TypeError:  # A number has no order against text.
            return False

    return Filter(lambda *asked: any(map(holds, values(*asked))) != (name in NEGATIONS))
