"""Seal an upload as it arrives, and read it back. No part of it touches a disk in clear."""

import hashlib
import io
from dataclasses import asdict
from typing import IO, Any
from uuid import UUID

import orjson
from django.core.files.uploadedfile import UploadedFile
from django.core.files.uploadhandler import FileUploadHandler, SkipFile
from django.db import transaction
from django.utils import timezone

from profiles.edits import Actor
from profiles.models import Project
from profiles.sealing import KeyDestroyed, Keyring
from transfers import holdings
from transfers.dispatch import wake_worker
from transfers.faults import Unreadable
from transfers.models import Import, Piece
from transfers.options import Options
from transfers.readers.sources import Source

PIECE_SIZE = 2**20
MAX_UPLOAD = 2 * 2**30


def binding(job_id: UUID, part: object) -> bytes:
    return job_id.bytes + str(part).encode()


class Receiver(FileUploadHandler):
    """Stands in for Django's handlers, which would write a large upload to a temporary file."""

    def __init__(self, project: Project, actor: Actor) -> None:
        super().__init__()
        self.job = Import(project=project, actor_kind=actor.kind, actor_id=actor.id)
        self.ring, self.hash, self.buffer = Keyring(), hashlib.sha256(), bytearray()
        self.pieces = 0
        self.has_begun = False

    def new_file(self, field_name: str, *args: Any, **kwargs: Any) -> None:
        if field_name != "file" or self.has_begun:
            raise SkipFile
        self.has_begun = True
        self.job.save()
        self.ring.new_key(self.job.id, holdings.FILE_KEY)
        self.ring.commit()

    def receive_data_chunk(self, raw_data: bytes, start: int) -> None:
        self.job.size += len(raw_data)
        if self.job.size > MAX_UPLOAD:
            raise Unreadable("too_large")
        self.hash.update(raw_data)
        self.buffer += raw_data
        while len(self.buffer) >= PIECE_SIZE:
            self.store_piece()

    def file_complete(self, file_size: int) -> "UploadedFile[Any]":
        """Its name, which may be a person's, gives way to its hash."""
        self.store_piece()
        return UploadedFile(io.BytesIO(), name=self.hash.hexdigest(), size=file_size)

    def store_piece(self) -> None:
        clear, self.buffer = bytes(self.buffer[:PIECE_SIZE]), self.buffer[PIECE_SIZE:]
        with transaction.atomic():
            self.advance()
            self.job.pieces.create(number=self.pieces, ciphertext=self.seal(clear, self.pieces))
        self.pieces += 1

    def seal(self, clear: bytes, part: object) -> bytes:
        job_id = self.job.id
        return self.ring.seal_bytes(job_id, holdings.FILE_KEY, clear, binding(job_id, part))

    def advance(self, **columns: Any) -> None:
        receiving = Import.objects.filter(id=self.job.id, status=Import.Status.RECEIVING)
        if not receiving.update(size=self.job.size, updated_at=timezone.now(), **columns):
            raise Unreadable("erasure")

    def submit(self, options: Options) -> Import:
        sealed = self.seal(orjson.dumps(asdict(options)), "options")
        self.advance(status=Import.Status.READING, options=sealed, dry_run=options.dry_run)
        transaction.on_commit(wake_worker)
        self.job.refresh_from_db()
        return self.job

    def close(self) -> None:
        """Call it however the request ends: an upload that was not submitted leaves nothing."""
        if self.has_begun and self.job.status == Import.Status.RECEIVING:
            holdings.destroy(self.job)
            self.job.delete()


class StoredFile(io.RawIOBase):
    """Seekable, as a zip's directory is at its end."""

    def __init__(self, job: Import) -> None:
        self.job, self.ring, self.position = job, Keyring(), 0
        self.held: tuple[int, bytes] = (-1, b"")

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self.position = max(0, offset + (0, self.position, self.job.size)[whence])
        return self.position

    def readinto(self, buffer: Any) -> int:
        if self.position >= self.job.size:
            return 0
        number, start = divmod(self.position, PIECE_SIZE)
        if self.held[0] != number:
            piece = Piece.objects.filter(job=self.job, number=number).first()
            if piece is None:
                raise KeyDestroyed
            bound_to = binding(self.job.id, number)
            self.held = number, self.ring.open_bytes(piece.ciphertext, bound_to)
        clear = self.held[1][start : start + len(buffer)]
        buffer[: len(clear)] = clear
        self.position += len(clear)
        return len(clear)


def source_of(job: Import) -> Source:
    def opened() -> IO[bytes]:
        return io.BufferedReader(StoredFile(job), 2**16)

    options = Keyring().open_bytes(job.options, binding(job.id, "options"))
    return Source(opened, Options(**orjson.loads(options)))
