"""Carry what is left of a subject through a partial erasure.

Backups and the WAL hold old ciphertext, so redacting a row is not enough: the key that sealed it
has to go. Whatever else that key sealed moves to a new one first. The old keys are only listed
here, and destroyed after this has been committed.
"""

from collections.abc import Sequence
from typing import Any
from uuid import UUID

from django.db.models import QuerySet

from privacy import catalogue
from privacy.columns import Entry, Partial
from privacy.erasure.redaction import MASK, Redactor
from privacy.models import Erasure
from profiles import vectors
from profiles.edits import Edit
from profiles.keystore.models import Key
from profiles.models import Intake, Memory, Subject, Turn
from profiles.reasons import Reason
from profiles.sealing import Sealed, day_key, key_id_of, memory_key
from profiles.vocabulary import language_of

# A key's subject and purpose.
Slot = tuple[UUID, str]


class Survivors:
    def __init__(self, erasure: Erasure, edits: Sequence[Edit], redactor: Redactor) -> None:
        self.erasure, self.redactor, self.ring = erasure, redactor, edits[0].ring
        self.edits = {edit.subject.id: edit for edit in edits}
        keys = Key.objects.filter(subject_id__in=self.edits)
        self.slots: dict[bytes, Slot] = {
            bytes(key_id): (subject_id, purpose)
            for key_id, subject_id, purpose in keys.values_list("id", "subject_id", "purpose")
        }
        self.retired = set(map(bytes.fromhex, erasure.retired_keys))
        self.erased = {memory_key(memory_id) for memory_id in erasure.memory_ids}
        # Every day's key goes: it also sealed answers and session state that are no longer here.
        self.tainted = {
            slot
            for key_id, slot in self.slots.items()
            if slot[1].startswith("day:") or slot[1] in self.erased or key_id in self.retired
        }

    def delete(self, rows: QuerySet[Any]) -> None:
        if issubclass(rows.model, Sealed):
            for sealed in rows.values_list("sealed", flat=True):
                self._taint(sealed)
        rows.delete()

    def redact_and_reseal(self) -> None:
        entries = [entry for entry in catalogue.erasable() if entry.is_sealed]
        self._drop_the_unopenable(entries)
        opened = {entry: self._open(entry) for entry in entries}
        values = {row.id: row.value for row in opened[catalogue.entry_of(Memory)]}
        reworded = [
            row for entry, rows in opened.items() for row in self._redact(entry, rows, values)
        ]
        doomed = {key_id for key_id, slot in self.slots.items() if slot in self.tainted}
        self._reseal(opened, doomed)
        for memory in reworded:
            self._reembed(memory)
        self.erasure.retired_keys = sorted(key_id.hex() for key_id in doomed | self.retired)
        alike = sum(self.redactor.text(value) != value for value in values.values())
        self.erasure.counts["memories_alike"] = alike

    def _taint(self, sealed: bytes | memoryview) -> None:
        if slot := self.slots.get(key_id_of(sealed)):
            self.tainted.add(slot)

    def _open(self, entry: Entry) -> list[Any]:
        if entry.model is Subject:
            # The edit's own instance, which is the one that gets saved.
            return self.ring.open_all(edit.subject for edit in self.edits.values())
        return self.ring.open_all(entry.rows_of(self.edits))

    def _drop_the_unopenable(self, entries: Sequence[Entry]) -> None:
        """A restored database holds rows under keys that this erasure destroyed long ago."""
        if not (gone := self.retired - self.slots.keys()):
            return
        for entry in sorted(entries, key=lambda entry: entry.model is not Memory):
            rows = entry.rows_of(self.edits)
            lost = rows.filter(pk__in=[row.pk for row in rows if key_id_of(row.sealed) in gone])
            if entry.model is Memory:
                for subject_id, edit in self.edits.items():
                    edit.discard(lost.filter(subject=subject_id), Reason.ERASURE, destroy=False)
            elif entry.model is Turn:
                lost.update(sealed=b"")
            elif entry.model is not Subject:
                lost.delete()

    def _redact(self, entry: Entry, rows: list[Any], values: dict[UUID, str]) -> list[Memory]:
        """Changes the opened rows. Returns the memories among them whose sentence changed."""
        if entry.partial != Partial.REDACT:
            return []
        after = {f"{lookup}__gt": self.erasure.cutoff for lookup in entry.dated}
        newer = entry.rows_of(self.edits).filter(**after).values_list("pk", flat=True)
        exempt, reworded = set(newer if after else ()), []
        for row in rows:
            own_value = values.get(getattr(row, "memory_id", row.pk), "")
            content = self.redactor.content(row.content, entry.words, own_value)
            if row.pk in exempt or content == row.content:
                continue
            if isinstance(row, Memory) and content["text"] != row.text:
                content["text"] = self._plain_sentence(row)
                reworded.append(row)
            elif isinstance(row, Turn):
                content = self._tidy_turn(row, content)
            row.content = content
            self._taint(row.sealed)
            self.erasure.count("redacted", 1)
        return reworded

    def _plain_sentence(self, memory: Memory) -> str:
        spec = self.edits[memory.subject_id].policy.spec(memory.field)
        return spec.sentence(memory.value, memory.polarity, language_of(memory.text))

    def _tidy_turn(self, turn: Turn, content: dict[str, Any]) -> dict[str, Any]:
        """A queued event must not teach the mask, and outcomes no longer point at their words."""
        if turn.role == Turn.Role.EVENT:
            content["items"] = [item for item in content["items"] if MASK not in item["value"]]
            content["activity"] = "" if MASK in content["activity"] else content["activity"]
        intake = Intake.objects.get(id=turn.intake_id)
        for outcome in intake.outcomes:
            if outcome.get("turn_id") == str(turn.id):
                outcome["span"] = None
        intake.save(update_fields=["outcomes"])
        return content

    def _reseal(self, opened: dict[Entry, list[Any]], doomed: set[bytes]) -> None:
        moving = {
            entry: [row for row in rows if key_id_of(row.sealed) in doomed]
            for entry, rows in opened.items()
        }
        # Today's too, or the next turn would be sealed under a key that is about to go.
        today = {(subject_id, day_key(edit.now)) for subject_id, edit in self.edits.items()}
        needed = {(row.subject_id, row.key_purpose) for rows in moving.values() for row in rows}
        in_use = {slot for slot in self.tainted if ":" not in slot[1]}
        for slot in needed | in_use | (today & self.tainted):
            self.ring.new_key(*slot)
        for entry, rows in moving.items():
            sealed = [self.ring.seal(row) for row in rows]
            entry.model._base_manager.bulk_update(sealed, ["sealed"], batch_size=200)

    def _reembed(self, memory: Memory) -> None:
        """No change is logged, as its payload would hold the old sentence."""
        memory.version += 1
        memory.profile_version = self.edits[memory.subject_id].subject.version
        memory.save(update_fields=["version", "profile_version"])
        vectors.store(self.ring, memory, vectors.embed(memory.text))
