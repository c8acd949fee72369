"""What an erasure would delete, without deleting it."""

from privacy import catalogue
from privacy.erasure import deletion, scopes
from privacy.models import Erasure
from profiles.models import Memory
from profiles.sealing import Keyring


def preview(erasure: Erasure) -> tuple[list[Memory], dict[str, int]]:
    """The memories, opened, and the rows by table: for a part, those that belong to it outright."""
    memories = scopes.with_twins(Keyring(), erasure)
    if erasure.is_whole:
        return memories, deletion.row_counts(erasure)
    ids = [memory.id for memory in memories]
    counts = {
        entry.table: deletion.rows_in_part(entry, erasure, ids).count()
        for entry in catalogue.erasable()
    }
    return memories, counts | {Memory._meta.db_table: len(ids)}
