"""The change log as rows of a sheet. Its heads and codes are the same in every language."""

from collections.abc import Iterator

from review.changes.entries import Entry, entries_of
from review.changes.search import Search
from review.revealing import Veil

HEADS = (
    *("id", "at", "user_id", "subject_id", "memory_id", "edit_id", "action", "field"),
    *("old_text", "new_text", "old_value", "new_value", "old_status", "new_status", "confidence"),
    *("source", "actor_kind", "actor_id", "actor", "rule_id", "policy_version", "reasons"),
)


def rows_of(search: Search, veil: Veil) -> Iterator[list[object]]:
    yield list(HEADS)
    for chunk in search.chunks():
        yield from map(row_of, entries_of(search.project, chunk, veil))


def row_of(entry: Entry) -> list[object]:
    change = entry.change
    cells: dict[str, object] = {
        "at": change.at.isoformat(timespec="seconds"),
        "user_id": entry.user_id,
        "actor": entry.actor,
        "reasons": " ".join(change.reasons),
    }
    for side, state in (("old", entry.former), ("new", entry.new)):
        cells |= {f"{side}_{part}": state[part] if state else "" for part in ("text", "value")}
    return [cells[head] if head in cells else getattr(change, head) for head in HEADS]
