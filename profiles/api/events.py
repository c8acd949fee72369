from typing import Any

from drf_spectacular.utils import extend_schema, extend_schema_field, inline_serializer
from rest_framework import serializers as s
from rest_framework.request import Request
from rest_framework.response import Response

from profiles.api.base import ApiView, validated
from profiles.api.fields import (
    BoundedList,
    Choice,
    Moment,
    Probability,
    Value,
    optional_text,
    user_id_field,
)
from profiles.api.intakes import ArrivalSerializer, IntakeSerializer, accepted
from profiles.api.schema import CURSOR, page_of
from profiles.intake import reconciliation
from profiles.intake.events import Happening, Item, accept_event
from profiles.models import ApiKey, Event, Intake, Reconciliation
from profiles.reasons import Reason
from profiles.sealing import Keyring
from profiles.vocabulary import Polarity

MAX_ITEMS = 50
DERIVED_CONFIDENCE = 0.6


class ItemSerializer(s.Serializer[Any]):
    field = s.CharField(max_length=60)
    value = Value()
    confidence = Probability(required=False)
    polarity = Choice(Polarity.values, default=Polarity.POSITIVE.value)


@extend_schema_field(
    {"oneOf": [{"type": "object"}, {"type": "array", "items": {"type": "object"}}]}
)
class Items(s.Field[Any, Any, Any, Any]):
    """`{key: value}`, where a value may be a list or `{value, confidence}`; or a list of items."""

    def to_internal_value(self, data: Any) -> list[dict[str, Any]]:
        if isinstance(data, dict):
            data = [
                {"field": key, **(each if isinstance(each, dict) else {"value": each})}
                for key, given in data.items()
                for each in (given if isinstance(given, list) else [given])
                if each not in (None, "")
            ]
        if not isinstance(data, list) or len(data) > MAX_ITEMS:
            raise s.ValidationError(f"Give an object or a list, with at most {MAX_ITEMS} values.")
        return [validated(ItemSerializer, item) for item in data]


class EventSerializer(ArrivalSerializer):
    id = s.CharField(max_length=255, help_text="A second delivery of an id has no effect.")
    type = s.RegexField(
        r"^[\w.:-]+$",
        max_length=60,
        error_messages={"invalid": "It may hold only letters, digits and _ . : -"},
    )
    at = Moment(required=False, allow_null=True)
    facts = Items(required=False, allow_null=True, help_text="What is so; it is written.")
    derived = Items(required=False, allow_null=True, help_text="Guesses; they go to the pool.")
    activity = optional_text(100, help_text='What the user was doing, such as "plans trips".')
    for_someone_else = s.BooleanField(default=False)
    gift_session = s.BooleanField(default=False, help_text="The whole session is for others.")
    sequence = s.IntegerField(
        min_value=0, max_value=2**62, required=False, help_text="Lets gaps be found."
    )


class EventQuerySerializer(s.Serializer[Any]):
    user_id = user_id_field(required=False)
    since = Moment(required=False, help_text="Received at or after.")


class ReceivedEventSerializer(s.Serializer[Any]):
    id = s.CharField()
    type = s.CharField()
    sequence = s.IntegerField(allow_null=True)
    status = s.ChoiceField(Intake.Status.values)
    intake_id = s.UUIDField()
    at = s.DateTimeField()
    received_at = s.DateTimeField()


class SentIdsSerializer(s.Serializer[Any]):
    ids = BoundedList(child=s.CharField(max_length=255), max_length=1000)


def items_of(given: dict[str, Any]) -> list[Item]:
    return [
        Item(item["field"], item["value"], derived, item.get("confidence", usual), item["polarity"])
        for key, derived, usual in (("facts", False, 1.0), ("derived", True, DERIVED_CONFIDENCE))
        for item in given.get(key) or ()
    ]


def events_json(events: list[Event]) -> list[dict[str, Any]]:
    return [
        {
            "id": event.content["id"],
            "type": event.type,
            "sequence": event.sequence,
            "status": event.intake.status,
            "intake_id": event.intake_id,
            "at": event.at,
            "received_at": event.received_at,
        }
        for event in Keyring().open_all(events)
    ]


@extend_schema(tags=["intake"])
class Events(ApiView):
    scopes = {"GET": ApiKey.Scope.WRITE, "POST": ApiKey.Scope.WRITE}

    @extend_schema(
        operation_id="list_events",
        parameters=[EventQuerySerializer, CURSOR],
        responses=page_of(ReceivedEventSerializer),
    )
    def get(self, request: Request) -> Response:
        """The ids received, in order of arrival."""
        given = self.query(EventQuerySerializer)
        events = self.project.events.filter(subject__erased_at=None).select_related("intake")
        if "user_id" in given:
            events = events.filter(subject=self.subject(given["user_id"]))
        if "since" in given:
            events = events.filter(received_at__gte=given["since"])
        return self.page(events, events_json, by="received_at")

    @extend_schema(
        operation_id="send_event",
        request=EventSerializer,
        responses={200: IntakeSerializer, 202: IntakeSerializer},
    )
    def post(self, request: Request) -> Response:
        """Take a business or behaviour event. Deliver it at least once; it takes effect once."""
        given = self.body(EventSerializer)
        event = Happening(
            id=given["id"],
            type=given["type"],
            items=items_of(given),
            at=given.get("at"),
            sequence=given.get("sequence"),
            activity=given.get("activity") or "",
            for_someone_else=given["for_someone_else"],
            gift_session=given["gift_session"],
        )
        intake = accept_event(
            self.project,
            given["user_id"],
            event,
            session_id=given.get("session_id"),
            scene=given.get("scene") or "",
            caller_waits=given["wait"],
        )
        if any(Reason.UNKNOWN_FIELD in outcome["reasons"] for outcome in intake.outcomes):
            self.answers_about = intake.subject_id  # The answer names the key.
        return accepted(intake, wait=given["wait"])


@extend_schema(tags=["intake"])
class EventReconciliation(ApiView):
    scopes = {"GET": ApiKey.Scope.WRITE, "POST": ApiKey.Scope.WRITE}

    @extend_schema(
        operation_id="get_reconciliation",
        responses=inline_serializer(
            "Reconciliation",
            {
                "checked_at": s.DateTimeField(),
                "gaps": s.ListField(child=s.ListField(child=s.IntegerField())),
                "unapplied_intakes": s.ListField(child=s.UUIDField()),
            },
        ),
    )
    def get(self, request: Request) -> Response:
        """The latest check: ranges of `sequence` that never arrived, and events not yet applied."""
        latest = Reconciliation.objects.filter(project=self.project).first()
        report = latest or reconciliation.reconcile(self.project)
        keys = ("checked_at", "gaps", "unapplied_intakes")
        return Response({key: getattr(report, key) for key in keys})

    @extend_schema(
        operation_id="find_missing_events",
        request=SentIdsSerializer,
        responses=inline_serializer(
            "MissingEvents",
            {key: s.ListField(child=s.CharField()) for key in ("missing", "queued", "failed")},
        ),
    )
    def post(self, request: Request) -> Response:
        """Of the ids that you sent, those that have not taken effect."""
        statuses = reconciliation.statuses(self.project, self.body(SentIdsSerializer)["ids"])
        return Response(
            {
                wanted: [event_id for event_id, status in statuses.items() if status == wanted]
                for wanted in ("missing", "queued", "failed")
            }
        )
