"""The queue and its decisions in the REST API."""

from collections.abc import Sequence
from typing import Any
from uuid import UUID

from django.shortcuts import get_object_or_404
from django.urls import path
from drf_spectacular.utils import extend_schema
from rest_framework import serializers as s
from rest_framework.request import Request
from rest_framework.response import Response

from privacy.models import AccessLog
from profiles.api.base import PAGE_SIZE, ApiView
from profiles.api.fields import Moment, Value, user_id_field
from profiles.api.schema import CURSOR, page_of
from profiles.api.shapes import MemorySerializer
from profiles.models import ApiKey, Conflict, Memory, Proposal
from profiles.presenting import Json, memories_json, user_ids
from profiles.sealing import Keyring
from profiles.vocabulary import MAX_MEMORY_LENGTH, Source
from review.models import Action, Fault, Harm, Kind, Ruling
from review.queue import deciding
from review.queue.lanes import Filters, Stage, lanes
from review.queue.waiting import Item, first_of
from review.revealing import Veil, masked

HARMS = [harm.name.lower() for harm in Harm]
# Audits are blind, which takes the console's card.
KINDS = [kind for kind in Kind.values if kind != Kind.AUDIT]
STAGES = [stage for stage in Stage.values if stage != Stage.SKIPPED]


class ReviewQuerySerializer(s.Serializer[Any]):
    user_id = user_id_field(required=False)
    stage = s.ChoiceField(STAGES, default=Stage.OPEN.value)
    kind = s.ChoiceField(KINDS, required=False)
    harm = s.ChoiceField(HARMS, required=False)
    field = s.CharField(required=False)
    language = s.ChoiceField(["en", "zh"], required=False)
    source = s.ChoiceField(Source.values, required=False)  # type: ignore[assignment]
    extractor = s.CharField(required=False)
    rule_id = s.CharField(required=False)
    overdue = s.BooleanField(required=False)
    reveal = s.ChoiceField(
        AccessLog.Purpose.values,
        required=False,
        help_text="Why sensitive words must be shown. It is logged, and the user can see it.",
    )


class ReviewSerializer(s.Serializer[Any]):
    id = s.UUIDField()
    kind = s.ChoiceField(KINDS)
    version = s.IntegerField()
    user_id = s.CharField()
    harm = s.ChoiceField(HARMS)
    cause = s.CharField(help_text="Why it is here: a hold or a reason.")
    actions = s.ListField(child=s.ChoiceField(Action.values))
    memory_id = s.UUIDField()
    memory = MemorySerializer(help_text="The claim in question: a conflict's newer side.")
    old = MemorySerializer(allow_null=True, help_text="A conflict's older side.")
    comment = s.CharField(allow_null=True, help_text="What the user said in a dispute.")
    proposed_field = s.CharField(allow_null=True, help_text="Where `move` would put the memory.")
    masked = s.BooleanField()
    created_at = s.DateTimeField()
    due_at = s.DateTimeField()


class ChoiceSerializer(s.Serializer[Any]):
    action = s.ChoiceField(
        Action.values, help_text="On a conflict, `approve` is `take_new` and `reject` `keep_old`."
    )
    version = s.IntegerField(help_text="The item's version as last read; 409 if it is stale.")
    reason = s.ChoiceField(Fault.values, required=False, allow_null=True, allow_blank=True)
    note = s.CharField(max_length=MAX_MEMORY_LENGTH, required=False, allow_blank=True)
    text = s.CharField(max_length=MAX_MEMORY_LENGTH, required=False)
    value = Value(required=False)
    field = s.CharField(max_length=60, required=False)
    scene = s.CharField(max_length=100, required=False, allow_blank=True)
    expires_at = Moment(required=False, allow_null=True)
    old_scene = s.CharField(max_length=100, required=False, allow_blank=True)
    new_scene = s.CharField(max_length=100, required=False, allow_blank=True)


class RulingSerializer(s.Serializer[Any]):
    id = s.UUIDField(help_text="The item's id.")
    action = s.ChoiceField(Action.values)
    undone = s.BooleanField()
    memory_id = s.UUIDField(allow_null=True)
    status = s.CharField(allow_null=True, help_text="The memory's status now.")
    hold = s.CharField(allow_null=True, help_text="What it still waits for, if it is pending.")


def ruling_json(ruling: Ruling, *, undone: bool) -> Json:
    stored = Memory.objects.values_list("status", "hold")
    status, hold = (ruling.memory_id and stored.filter(id=ruling.memory_id).first()) or (None, "")
    about = {"id": ruling.item_id, "action": ruling.action, "undone": undone}
    return about | {"memory_id": ruling.memory_id, "status": status, "hold": hold or None}


@extend_schema(tags=["reviews"])
class ReviewList(ApiView):
    scopes = {"GET": ApiKey.Scope.REVIEW}

    @extend_schema(
        operation_id="list_reviews",
        parameters=[ReviewQuerySerializer, CURSOR],
        responses=page_of(ReviewSerializer),
    )
    def get(self, request: Request) -> Response:
        """What is waiting for a reviewer, by harm and then due date."""
        given = self.query(ReviewQuerySerializer)
        purpose = given.pop("reveal", "")
        if "harm" in given:
            given["harm"] = Harm[given["harm"].upper()]
        if "user_id" in given:
            subject = self.subject(given.pop("user_id"))
            if subject is None:
                return Response({"results": [], "next": None})
            given["subject_id"] = subject.id
        chosen = [lane for lane in lanes(self.project, Filters(**given)) if lane.kind in KINDS]
        items = first_of(self.project, chosen, PAGE_SIZE + 1, self.after)
        return self.page_from(
            items, lambda shown: self.present(shown, purpose), lambda item: item.position
        )

    def present(self, items: Sequence[Item], purpose: str) -> list[Json]:
        ring, ids, policy = Keyring(), [item.id for item in items], self.project.policy
        older = dict(Conflict.objects.filter(id__in=ids).values_list("id", "old"))
        proposals = Proposal.objects.in_bulk(ids)
        comments = {each.id: each.content["comment"] for each in ring.open_all(proposals.values())}
        users = user_ids({item.subject_id for item in items})
        wanted = [*(item.memory_id for item in items if item.memory_id), *older.values()]
        stored = list(Memory.objects.visible().filter(id__in=wanted))
        memories = {memory["id"]: memory for memory in memories_json(stored, policy)}
        sensitive = {memory.id: memory.subject_id for memory in stored if memory.sensitivity}
        if purpose:
            Veil(self.project, self.actor).lift(sensitive.values(), purpose)

        def one(item: Item) -> Json:
            sides = [memories[item.memory_id], memories.get(older.get(item.id))]
            covered = not purpose and any(side and side["id"] in sensitive for side in sides)
            words = {"comment": comments[item.id]} if item.id in comments else {}
            proposal = proposals.get(item.id)
            return {
                "id": item.id,
                "kind": item.kind,
                "version": item.version,
                "user_id": users[item.subject_id],
                "harm": item.harm.name.lower(),
                "cause": item.cause,
                "actions": deciding.actions_for(item, policy),
                "memory_id": item.memory_id,
                "memory": without_words(sides[0]) if covered else sides[0],
                "old": without_words(sides[1]) if covered else sides[1],
                "comment": (masked(words) if covered else words).get("comment"),
                "proposed_field": (proposal and proposal.field) or None,
                "masked": covered,
                "created_at": item.created_at,
                "due_at": item.due_at,
            }

        return [one(i) for i in items if i.memory_id in memories and i.subject_id in users]


def without_words(memory: Json | None) -> Json | None:
    return memory and masked(memory) | {"evidence": [masked(each) for each in memory["evidence"]]}


@extend_schema(tags=["reviews"])
class ReviewDecision(ApiView):
    scopes = {"POST": ApiKey.Scope.REVIEW}

    @extend_schema(
        operation_id="decide_review", request=ChoiceSerializer, responses=RulingSerializer
    )
    def post(self, request: Request, item_id: UUID) -> Response:
        """409 if the item is decided, has changed, or is open in front of a reviewer."""
        given = self.body(ChoiceSerializer)
        choice = deciding.Choice(
            action=given.pop("action"),
            version=given.pop("version"),
            reason=given.pop("reason", None) or "",
            note=given.pop("note", ""),
            changes=given,
        )
        senior = ApiKey.Scope.ADMIN in self.key.scopes
        ruling = deciding.decide(self.project, item_id, choice, self.actor, senior=senior)
        return Response(ruling_json(ruling, undone=False))


@extend_schema(tags=["reviews"])
class ReviewUndo(ApiView):
    scopes = {"POST": ApiKey.Scope.REVIEW}

    @extend_schema(operation_id="undo_review", request=None, responses=RulingSerializer)
    def post(self, request: Request, item_id: UUID) -> Response:
        """Take back the item's latest decision. 409 if something newer depends on it."""
        ruling = get_object_or_404(self.project.rulings.filter(item_id=item_id).order_by("-at")[:1])
        deciding.undo(ruling, self.actor)
        return Response(ruling_json(ruling, undone=True))


urlpatterns = [
    path("reviews", ReviewList.as_view()),
    path("reviews/<uuid:item_id>/decision", ReviewDecision.as_view()),
    path("reviews/<uuid:item_id>/undo", ReviewUndo.as_view()),
]
