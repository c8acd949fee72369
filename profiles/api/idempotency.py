"""Give a POST that is sent again with the same Idempotency-Key the answer that it first got."""

from collections.abc import Callable
from contextlib import suppress
from uuid import UUID

import orjson
from rest_framework.request import Request
from rest_framework.response import Response

from profiles import ciphers, locks
from profiles.api.encoding import dump_json
from profiles.api.problems import problem
from profiles.edits import PIPELINE, editing
from profiles.errors import Gone
from profiles.models import Project, StoredAnswer
from profiles.sealing import Keyring

HEADER = "Idempotency-Key"


def answer_once(
    request: Request,
    project: Project,
    handle: Callable[[], Response],
    about: Callable[[], UUID | None],
    *,
    only_reads: bool,
    read_version: Callable[[], int | None] = lambda: None,
) -> Response:
    """`about` names the subject whose words the answer holds, once it has been made.

    A call that `only_reads` is run again instead, if that subject has changed since the
    `read_version` at which the call found it.
    """
    lookup = ciphers.keyed_hash("idempotency", project.id, request.path, request.headers[HEADER])
    digest = ciphers.keyed_hash(orjson.dumps(request.data, option=orjson.OPT_SORT_KEYS))
    with locks.holding(f"idempotency:{lookup.hex()}"):
        stored = StoredAnswer.objects.select_related("subject").filter(lookup=lookup).first()
        if stored and bytes(stored.request_digest) != digest:
            return problem(422, "key_reused", f"This {HEADER} was used with a different body.")
        if stored and (replayed := replay(stored, only_reads=only_reads)):
            return replayed
        response = handle()
        if stored:
            stored.delete()
        if response.status_code < 300:
            answer = StoredAnswer(project=project, lookup=lookup, request_digest=digest)
            keep(answer, response, about(), read_version())
        return response


def keep(
    answer: StoredAnswer, response: Response, subject_id: UUID | None, read_version: int | None
) -> None:
    answer.status_code, body = response.status_code, dump_json(response.data)
    if subject_id is None:
        answer.sealed = ciphers.wrap(body, answer.id.bytes)
        answer.save(force_insert=True)
        return
    with suppress(Gone), editing(subject_id, PIPELINE) as edit:
        if read_version not in (None, edit.subject.version):
            return  # It may hold words that were deleted while it was being made.
        answer.subject = edit.subject
        content = {"body": orjson.Fragment(body), "version": edit.subject.version}
        edit.ring.seal(answer, content).save(force_insert=True)


def replay(stored: StoredAnswer, *, only_reads: bool) -> Response | None:
    subject = stored.subject
    if subject is None:
        body = orjson.loads(ciphers.unwrap(bytes(stored.sealed), stored.id.bytes))
    elif subject.erased_at or not Keyring().open_all([stored]):
        gone = "This request was carried out, and what it answered has since been erased."
        return None if only_reads else problem(410, "erased", gone)
    elif only_reads and (subject.due_at or stored.content["version"] != subject.version):
        return None
    else:
        body = stored.content["body"]
    return Response(body, status=stored.status_code, headers={"Idempotent-Replayed": "true"})
