"""search and get_all."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from django.db.models import QuerySet
from rest_framework import serializers as s
from rest_framework.request import Request
from rest_framework.response import Response

from memsteward.integrations.mem0.base import MAX_PAGE_SIZE, OWNERS, Mem0View, Scope, refuse_options
from memsteward.integrations.mem0.filters import Filter, parse_filters
from memsteward.integrations.mem0.shapes import as_mem0
from profiles.api.base import validated
from profiles.api.fields import BoundedList, Probability
from profiles.api.recall import MAX_QUERY_LENGTH
from profiles.models import Memory, Project, Subject
from profiles.models.subjects import subject_lookup
from profiles.presenting import Json, conflict_partners, memory_json
from profiles.recall.answering import Ask, recall_for
from profiles.sealing import Keyring
from profiles.vocabulary import Status


class ListingSerializer(s.Serializer[Any]):
    fields = BoundedList(child=s.CharField(), default=list)  # type: ignore[assignment]
    show_expired = s.BooleanField(default=False)


class SearchSerializer(ListingSerializer):
    query = s.CharField(max_length=MAX_QUERY_LENGTH)
    top_k = s.IntegerField(min_value=1, max_value=MAX_PAGE_SIZE, default=10)
    threshold = Probability(default=None)


def filter_in(options: Json) -> Filter:
    """`filters`, with the options that are shorthand for more of them."""
    parts = [options["filters"]] if "filters" in options else []
    parts += [{name: options[name]} for name in (*OWNERS, "metadata") if name in options]
    parts += [{name: options[name]} for name in ("categories", "keywords") if options.get(name)]
    for name, bound in (("start_date", "gte"), ("end_date", "lte")):
        if name in options:
            parts.append({"created_at": {bound: options[name]}})
    return parse_filters({"AND": parts} if parts else {})


def only_fields(results: list[Json], fields: Sequence[str]) -> list[Json]:
    if not fields:
        return results
    return [{key: each[key] for key in each if key == "id" or key in fields} for each in results]


class Listing:
    """The memories that a filter admits, newest first."""

    def __init__(self, project: Project, wanted: Filter, among: QuerySet[Memory]) -> None:
        self.project, self.wanted = project, wanted
        names = {subject_lookup(project.id, name): name for name in wanted.user_ids}
        subjects = Subject.objects.in_use().filter(lookup__in=names).values_list("id", "lookup")
        self.users = {subject_id: names[bytes(lookup)] for subject_id, lookup in subjects}
        self.stored = among.filter(subject__in=self.users).order_by("-created_at", "id")

    def rows(self) -> QuerySet[Memory] | list[Memory]:
        """Only a filter that looks inside memories needs them all opened."""
        if not self.wanted.narrows:
            return self.stored
        opened = Keyring().open_all(self.stored)
        return [m for m in opened if self.wanted.admits(self.users[m.subject_id], m)]

    def present(self, rows: list[Memory]) -> list[Json]:
        opened = rows if self.wanted.narrows else Keyring().open_all(rows)
        policy, rivals = self.project.policy, conflict_partners(opened)
        return [
            as_mem0(
                memory_json(memory, policy, conflicts_with=rivals[memory.id]),
                self.users[memory.subject_id],
                self.wanted.pinned,
            )
            for memory in opened
        ]


def list_memories(view: Mem0View, options: Json, *, paged: bool) -> Json | list[Json]:
    """Hosts put this list into prompts, so it holds only what recall may show."""
    given, wanted = validated(ListingSerializer, options), filter_in(options)
    among = Memory.objects.recallable()
    if given["show_expired"]:
        usable = Memory.objects.visible().consented().filter(subject__use_paused=False)
        among |= usable.in_status([Status.EXPIRED]).filter(valid_until__isnull=False)
    listing = Listing(view.project, wanted, among.open_to(wanted.pinned.get("agent_id", "")))

    def present(rows: list[Memory]) -> list[Json]:
        return only_fields(listing.present(rows), given["fields"])

    asked = options | view.request.query_params.dict()
    if paged or "page" in asked:
        return view.numbered_page(listing.rows(), present, asked)
    return present(list(listing.rows()))


def search(view: Mem0View) -> list[Json]:
    options = view.options_given
    chosen = [name for name, value in options.items() if value]
    refuse_options(chosen, ("reference_date", "show_expired"))
    if "limit" in options:
        options.setdefault("top_k", options["limit"])
    given, wanted = validated(SearchSerializer, options), filter_in(options)
    results = []
    for user_id in wanted.user_ids:
        ask = Ask(
            query=given["query"],
            session_id=wanted.pinned.get("run_id"),
            agent=wanted.pinned.get("agent_id", ""),
            limit=given["top_k"],
            max_tokens=0,
            min_relevance=given["threshold"],
            with_questions=False,
            only=partial(wanted.admits, user_id) if wanted.narrows else None,
        )
        results += [
            as_mem0(memory, user_id, wanted.pinned) | {"score": memory["score"]}
            for memory in recall_for(view.project, view.subject(user_id), ask).memories
        ]
    results.sort(key=lambda result: -result["score"])
    return only_fields(results[: given["top_k"]], given["fields"])


class Query(Mem0View):
    """A POST that only reads. Its answer can span users, so no copy is kept for a repeat."""

    scopes = {"POST": Scope.READ}
    # Before version 3 the answer is a bare list.
    is_v3 = False

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        request.META.pop("HTTP_IDEMPOTENCY_KEY", None)
        super().initial(request, *args, **kwargs)


class Search(Query):
    def post(self, request: Request) -> Response:
        results = search(self)
        wrapped = self.is_v3 or self.options_given.get("output_format") == "v1.1"
        return Response({"results": results} if wrapped else results)


class GetAll(Query):
    def post(self, request: Request) -> Response:
        return Response(list_memories(self, self.options_given, paged=self.is_v3))
