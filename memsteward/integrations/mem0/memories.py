"""The calls that name memories by id, and delete_all."""

import ast
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from typing import Any
from uuid import UUID

import orjson
from django.db import transaction
from rest_framework import serializers as s
from rest_framework.request import Request
from rest_framework.response import Response

from memsteward.integrations.mem0 import shapes
from memsteward.integrations.mem0.base import (
    INCIDENTAL,
    OWNERS,
    Mem0View,
    Scope,
    as_uuid,
    refuse_options,
)
from memsteward.integrations.mem0.filters import BadFilter
from memsteward.integrations.mem0.reading import Listing, filter_in, list_memories
from memsteward.integrations.mem0.writing import UpdateSerializer, add, update
from privacy.erasure import requests as erasures
from profiles.edits import Actor
from profiles.errors import Gone
from profiles.forgetting import delete_memories
from profiles.models import Change, Memory
from profiles.presenting import Json, changes_json, memories_json, user_ids
from profiles.previews import write_previewed
from profiles.vocabulary import Status

MAX_BATCH = 1000
MAX_FILTER_LENGTH = 8000


class BatchEntrySerializer(s.Serializer[Any]):
    memory_id = s.CharField()


class BatchChangeSerializer(BatchEntrySerializer, UpdateSerializer):
    pass


class BatchDeleteSerializer(s.Serializer[Any]):
    memories = s.ListSerializer[Any](child=BatchEntrySerializer(), max_length=MAX_BATCH)


class BatchUpdateSerializer(s.Serializer[Any]):
    memories = s.ListSerializer[Any](child=BatchChangeSerializer(), max_length=MAX_BATCH)


def owner_of(memory: Memory) -> str:
    if (user_id := user_ids([memory.subject_id]).get(memory.subject_id)) is None:
        raise Gone
    return user_id


@transaction.atomic
def delete(memories: Sequence[Memory], actor: Actor) -> None:
    by_subject = defaultdict(list)
    for memory in memories:
        by_subject[memory.subject_id].append(memory.id)
    for subject_id in sorted(by_subject):
        delete_memories(subject_id, by_subject[subject_id], actor=actor)


def with_predecessors(memory: Memory) -> list[Memory]:
    """It, and the older memories that it or they replaced."""
    ids: set[UUID] = set()
    replaced = Change.objects.filter(subject_id=memory.subject_id, action=Change.Action.SUPERSEDED)
    newer = {memory.id}
    while newer:
        ids |= newer
        newer = {*replaced.filter(related_id__in=newer).values_list("memory_id", flat=True)} - ids
    older = Memory.objects.visible().filter(id__in=ids - {memory.id}, status=Status.SUPERSEDED)
    return [memory, *older]


class OneMemory(Mem0View):
    scopes = {"GET": Scope.READ, "PUT": Scope.WRITE, "DELETE": Scope.WRITE}

    def get(self, request: Request, memory_id: str) -> Response:
        memory = self.memory(memory_id)
        if not (found := memories_json([memory], self.project.policy)):
            raise Gone
        return Response(shapes.as_mem0(found[0], owner_of(memory)))

    def put(self, request: Request, memory_id: str) -> Response:
        refuse_options(self.options_given, ["timestamp"])
        update([(self.memory(memory_id), self.body(UpdateSerializer))], self.actor)
        return self.get(request, memory_id)

    def delete(self, request: Request, memory_id: str) -> Response:
        memory = self.memory(memory_id)
        linked = request.query_params.get("delete_linked", "").lower() == "true"
        delete(with_predecessors(memory) if linked else [memory], self.actor)
        return Response({"message": "Memory deleted successfully!"})


class History(Mem0View):
    scopes = {"GET": Scope.READ}

    def get(self, request: Request, memory_id: str) -> Response:
        memory = self.memory(memory_id)
        changes = changes_json(list(Change.objects.filter(memory_id=memory.id).order_by("id")))
        return Response(shapes.history(changes, owner_of(memory)))


class Batch(Mem0View):
    scopes = {"PUT": Scope.WRITE, "DELETE": Scope.WRITE}

    def put(self, request: Request) -> Response:
        entries = self.body(BatchUpdateSerializer)["memories"]
        update(list(zip(self.named_in(entries), entries, strict=True)), self.actor)
        return Response({"message": f"Successfully updated {len(entries)} memories"})

    def delete(self, request: Request) -> Response:
        memories = list({*self.named_in(self.body(BatchDeleteSerializer)["memories"])})
        delete(memories, self.actor)
        return Response({"message": f"Successfully deleted {len(memories)} memories"})

    def named_in(self, entries: Sequence[Json]) -> list[Memory]:
        ids = [as_uuid(entry["memory_id"]) for entry in entries]
        write_previewed(self.project.id, ids)
        found = Memory.objects.visible().filter(project=self.project).in_bulk(ids)
        if missing := [memory_id for memory_id in ids if memory_id not in found]:
            raise s.ValidationError({"memories": [f"{missing[0]} is unknown; nothing was done."]})
        return [found[memory_id] for memory_id in ids]


def options_in_query(request: Request) -> Json:
    if repeated := [name for name, values in request.query_params.lists() if len(values) > 1]:
        raise s.ValidationError({repeated[0][:60]: ["Give it once."]})
    options: Json = request.query_params.dict()
    for name in {"filters", "metadata"} & options.keys():
        options[name] = object_in(name, options[name])
    return options


def object_in(name: str, text: str) -> Json:
    """JSON, or the `repr` that the Python client sends for a dict."""
    if len(text) <= MAX_FILTER_LENGTH:
        for read in (orjson.loads, ast.literal_eval):
            with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
                if isinstance(found := orjson.loads(orjson.dumps(read(text))), dict):
                    return found
    raise BadFilter(f"`{name}` cannot be read. Pass `user_id` by itself, or send JSON.")


class Memories(Mem0View):
    """Version 1's collection, of which the current clients still use DELETE."""

    scopes = {"GET": Scope.READ, "POST": Scope.WRITE, "DELETE": Scope.PRIVACY}

    def get(self, request: Request) -> Response:
        return Response(list_memories(self, options_in_query(request), paged=False))

    def post(self, request: Request) -> Response:
        answer = add(self)
        wrapped = self.options_given.get("output_format") == "v1.1"
        return Response(answer if wrapped else answer["results"])

    def delete(self, request: Request) -> Response:
        """With only a user named, all of the user is erased; otherwise what the filter admits."""
        options = options_in_query(request)
        # Ignoring a condition would erase more than was asked.
        refuse_options(options, options.keys() - {*OWNERS, *INCIDENTAL, "filters", "metadata"})
        wanted = filter_in(options)
        if not wanted.users:
            raise BadFilter("no user can match them.")
        listing = Listing(self.project, wanted, Memory.objects.visible())
        doomed = listing.rows() if wanted.narrows else []
        is_whole_run = wanted.pinned.keys() == {"run_id"} and wanted.conditions == 2
        started = []
        for user_id in wanted.user_ids:
            ids = [memory.id for memory in doomed if listing.users[memory.subject_id] == user_id]
            chosen = erasures.Scope(erasures.Kind.MEMORY, ids=ids)
            started.append(self.erase(user_id, chosen if wanted.narrows else erasures.EVERYTHING))
            if is_whole_run:
                session = erasures.Scope(erasures.Kind.SESSION, wanted.pinned["run_id"])
                started.append(self.erase(user_id, session))
        message = "Use has stopped, and the erasure is under way."
        return Response({"message": message, "event_id": started[-1], "erasure_ids": started})
