"""Seal personal content under keys that can be destroyed one by one.

Sealed bytes start with their key's id, so any rows open with one query to the key store.
"""

import os
from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import Any, TypeVar
from uuid import UUID, uuid4

import orjson
from django.db import connections, models

from profiles import ciphers
from profiles.keystore.models import Key
from profiles.keystore.routing import KEYS

KEY_ID_SIZE = 16
KEYS_PER_QUERY = 900
SUBJECT_KEY = "subject"


def memory_key(memory_id: UUID) -> str:
    return f"memory:{memory_id}"


def day_key(moment: datetime) -> str:
    return f"day:{moment.date()}"


class KeyDestroyed(Exception):
    """The content was erased: its key is gone."""


class Sealed(models.Model):
    """A row whose personal content is in `sealed`; a Keyring opens that into `content`."""

    id = models.UUIDField(primary_key=True, default=uuid4)
    sealed = models.BinaryField()

    content: dict[str, Any]
    subject_id: UUID

    class Meta:
        abstract = True

    @property
    def key_purpose(self) -> str:
        raise NotImplementedError

    @property
    def binding(self) -> bytes:
        return row_binding(type(self), self.subject_id, self.id)

    def encode(self) -> bytes:
        return orjson.dumps(self.content)

    def decode(self, clear: bytes) -> None:
        self.content = orjson.loads(clear)


def row_binding(model: type[Sealed], subject_id: UUID, row_id: UUID) -> bytes:
    """What a ciphertext is bound to, so that it opens in no other row."""
    return model._meta.db_table.encode() + subject_id.bytes + row_id.bytes


Row = TypeVar("Row", bound=Sealed)


class Keyring:
    """The keys that one request or task has needed.

    Keys get destroyed, so only recall's cache keeps a ring longer, for one version of a subject.
    """

    def __init__(self) -> None:
        self._secrets: dict[bytes, bytes] = {}
        self._sealing_keys: dict[tuple[UUID, str], bytes] = {}
        self._uncommitted: list[Key] = []

    def seal(self, row: Row, content: dict[str, Any] | None = None) -> Row:
        if content is not None:
            row.content = content
        row.sealed = self.seal_bytes(row.subject_id, row.key_purpose, row.encode(), row.binding)
        return row

    def open(self, row: Row) -> Row:
        row.decode(self.open_bytes(row.sealed, row.binding))
        return row

    def open_all(self, rows: Iterable[Row]) -> list[Row]:
        """Open the rows that still can be: erased ones, as in an old backup, are left out."""
        listed = [(key_id_of(row.sealed), row) for row in rows]
        self.fetch([key_id for key_id, _ in listed])
        opened = []
        for key_id, row in listed:
            if secret := self._secrets.get(key_id):
                row.decode(ciphers.decrypt(secret, bytes(row.sealed[KEY_ID_SIZE:]), row.binding))
                opened.append(row)
        return opened

    def seal_bytes(self, subject_id: UUID, purpose: str, clear: bytes, binding: bytes) -> bytes:
        key_id = self._sealing_keys.get((subject_id, purpose)) or self._find(subject_id, purpose)
        return key_id + ciphers.encrypt(self._secrets[key_id], clear, binding)

    def open_bytes(self, sealed: bytes | memoryview, binding: bytes) -> bytes:
        key_id = key_id_of(sealed)
        if key_id not in self._secrets:
            self.fetch([sealed])
        if key_id not in self._secrets:
            raise KeyDestroyed
        return ciphers.decrypt(self._secrets[key_id], bytes(sealed[KEY_ID_SIZE:]), binding)

    def fetch(self, sealed: Iterable[bytes | memoryview]) -> None:
        """Any start of sealed bytes that holds the key's id will do."""
        missing = sorted({key_id_of(blob) for blob in sealed if blob}.difference(self._secrets))
        for start in range(0, len(missing), KEYS_PER_QUERY):
            some = missing[start : start + KEYS_PER_QUERY]
            self._unwrap(f"id IN ({', '.join(['%s'] * len(some))})", some)

    def new_key(self, subject_id: UUID, purpose: str) -> bytes:
        """Seal this purpose under a fresh key from now on. Returns the key's id."""
        key_id, secret = new_key_id(subject_id), os.urandom(32)
        wrapped = ciphers.wrap(secret, key_id)
        self._uncommitted.append(
            Key(id=key_id, subject_id=subject_id, purpose=purpose, wrapped=wrapped)
        )
        self._secrets[key_id] = secret
        self._sealing_keys[subject_id, purpose] = key_id
        return key_id

    def commit(self) -> None:
        """Store new keys. This must come before the commit of anything they sealed."""
        if self._uncommitted:
            Key.objects.bulk_create(self._uncommitted)
            self._uncommitted = []

    def _find(self, subject_id: UUID, purpose: str) -> bytes:
        newest = "subject_id = %s AND purpose = %s ORDER BY created_at DESC LIMIT 1"
        found = self._unwrap(newest, [subject_id.hex, purpose])
        if not found:
            return self.new_key(subject_id, purpose)
        self._sealing_keys[subject_id, purpose] = found[0]
        return found[0]

    def _unwrap(self, where: str, parameters: Sequence[Any]) -> list[bytes]:
        """Returns the ids. Recall comes this way, and the ORM would take longer than the query."""
        with connections[KEYS].cursor() as cursor:
            cursor.execute(
                f"SELECT id, wrapped FROM {Key._meta.db_table} WHERE {where}", parameters
            )
            found = {bytes(key_id): bytes(wrapped) for key_id, wrapped in cursor.fetchall()}
        self._secrets.update(ciphers.unwrap_all(found))
        return list(found)


def new_key_id(subject_id: UUID) -> bytes:
    """A subject's keys start alike, so that they are neighbours in the key store's index."""
    return subject_id.bytes[:4] + os.urandom(KEY_ID_SIZE - 4)


def key_id_of(sealed: bytes | memoryview) -> bytes:
    return bytes(sealed[:KEY_ID_SIZE])


def destroy_keys(subject_id: UUID, purposes: Iterable[str]) -> int:
    return Key.objects.filter(subject_id=subject_id, purpose__in=list(purposes)).delete()[0]
