"""Users, their profiles, and events."""

from rest_framework import serializers as s
from rest_framework.exceptions import NotFound
from rest_framework.request import Request
from rest_framework.response import Response

from memsteward.integrations.mem0 import shapes
from memsteward.integrations.mem0.base import MAX_PAGE_SIZE, Mem0View, Scope, as_uuid
from memsteward.integrations.mem0.writing import STATUSES
from privacy.erasure.requests import EVERYTHING
from privacy.models import Erasure
from profiles.errors import Gone
from profiles.models import Intake, Subject
from profiles.presenting import Json
from profiles.recall.answering import profile_of
from profiles.sealing import Keyring

MAX_UNPAGED = 10 * MAX_PAGE_SIZE


def users_json(subjects: list[Subject]) -> list[Json]:
    return [
        {
            "id": subject.id,
            "name": subject.user_id,
            "type": "user",
            "created_at": subject.created_at,
            "updated_at": subject.last_seen_at,
        }
        for subject in Keyring().open_all(subjects)
    ]


class Entities(Mem0View):
    scopes = {"GET": Scope.READ}

    def get(self, request: Request) -> Response:
        # Guests go with the account that they were merged into.
        users = self.project.subjects.in_use().filter(merged_into=None).order_by("created_at", "id")
        if request.query_params.keys() & {"page", "page_size"}:
            return Response(self.numbered_page(users, users_json, request.query_params.dict()))
        # `reset` deletes this one answer's users, and then reports that it deleted everybody.
        if len(everybody := list(users[: MAX_UNPAGED + 1])) > MAX_UNPAGED:
            raise s.ValidationError({"page": [f"There are over {MAX_UNPAGED} users; give a page."]})
        results = users_json(everybody)
        return Response({"count": len(results), "next": None, "previous": None, "results": results})


class Entity(Mem0View):
    """One view for both calls, because a user's id may itself end in `/profile`."""

    scopes = {"GET": Scope.READ, "DELETE": Scope.PRIVACY}

    def get(self, request: Request, kind: str, rest: str) -> Response:
        user_id = rest.removesuffix("/profile")
        if kind != "user" or user_id == rest:
            raise NotFound("Only a user's profile can be read here.")
        subject = self.subject(user_id)
        profile = profile_of(self.project, subject)
        return Response(
            {
                "profile": profile,
                "status": "succeeded" if profile["summary"] else "insufficient_data",
                "entity_type": "user",
                "entity_id": user_id,
                "updated_at": subject.last_seen_at if subject else None,
            }
        )

    def delete(self, request: Request, kind: str, rest: str) -> Response:
        if kind != "user":
            advice = "Only users can be deleted. Use delete_all with a user_id and the other id."
            raise s.ValidationError({"entity_type": [advice]})
        erasure_id = self.erase(rest, EVERYTHING)
        return Response({"message": "Entity deleted successfully.", "event_id": erasure_id})


def intake_event(intake: Intake) -> Json:
    return {
        "id": intake.id,
        "event_type": "ADD",
        "status": STATUSES[intake.status],
        "error": intake.error or None,
        "created_at": intake.received_at,
        "completed_at": intake.finished_at,
    }


def erasure_event(erasure: Erasure) -> Json:
    return {
        "id": erasure.id,
        "event_type": "DELETE",
        "status": {"complete": "SUCCEEDED", "failed": "FAILED"}.get(erasure.status, "PENDING"),
        "error": erasure.error or None,
        "results": [],
        "receipt": erasure.receipt or None,
        "created_at": erasure.requested_at,
        "completed_at": erasure.completed_at,
    }


class Event(Mem0View):
    scopes = {"GET": Scope.READ}

    def get(self, request: Request, event_id: str) -> Response:
        if intake := self.project.intakes.filter(id=as_uuid(event_id)).first():
            return Response(intake_event(intake) | shapes.added(self.project, intake.outcomes))
        if erasure := Erasure.objects.filter(project=self.project, id=as_uuid(event_id)).first():
            return Response(erasure_event(erasure))
        raise Gone


class Events(Mem0View):
    scopes = {"GET": Scope.READ}

    def get(self, request: Request) -> Response:
        intakes, asked = self.project.intakes.order_by("-received_at"), request.query_params.dict()
        return Response(self.numbered_page(intakes, lambda rows: [*map(intake_event, rows)], asked))
