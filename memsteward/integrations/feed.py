"""Every change to a project's memories, in order, for those who poll.

A change takes its id before its transaction commits, so a lower id can turn up after a higher one.
The feed therefore reads only up to an id that no open transaction can still go below.
"""

import re
from typing import Any

from django.db.models import QuerySet
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers as s
from rest_framework.request import Request
from rest_framework.response import Response

from profiles.api.base import PAGE_SIZE, ApiView
from profiles.api.problems import Unavailable
from profiles.errors import Refusal
from profiles.late_commits import wait_for_writers
from profiles.models import ApiKey, Change
from profiles.presenting import change_header_json, user_ids
from profiles.vocabulary import Status

START, NOW = "start", "now"
PATIENCE_SECONDS = 1.0


class LostCursor(Refusal):
    status = 410
    code = "lost_cursor"


def settled_after(changes: QuerySet[Change], position: int, count: int) -> list[Change] | None:
    """None while a slow transaction may still add a change among them."""
    later = changes.filter(id__gt=position).order_by("id")
    if not (seen := list(later.values_list("id", flat=True)[:count])):
        return []
    return (
        list(later.filter(id__lte=seen[-1])[:count]) if wait_for_writers(PATIENCE_SECONDS) else None
    )


def cursor_at(change: Change | None) -> str:
    return f"{change.id}-{change.edit_id.hex[:8]}" if change else START


def position_of(changes: QuerySet[Change], cursor: str) -> int:
    if cursor == START:
        return 0
    if not (parts := re.fullmatch(r"([0-9]{1,18})-[0-9a-f]{8}", cursor)):
        raise s.ValidationError({"cursor": ["Give `start`, `now`, or an answer's `cursor`."]})
    # A restore hands the ids after its backup out again, to other changes.
    if cursor_at(changes.filter(id=int(parts[1])).first()) != cursor:
        message = "The cursor is another project's, or newer than a restored backup. Start again."
        raise LostCursor(message, field="cursor")
    return int(parts[1])


class FeedEntrySerializer(s.Serializer[Any]):
    id = s.IntegerField()
    user_id = s.CharField(allow_null=True, help_text="Null once the user has been erased.")
    subject_id = s.UUIDField()
    memory_id = s.UUIDField()
    action = s.ChoiceField(Change.Action.values)
    status = s.ChoiceField(Status.values, allow_null=True, help_text="Null when it was deleted.")
    version = s.IntegerField()
    at = s.DateTimeField()


class FeedSerializer(s.Serializer[Any]):
    results = FeedEntrySerializer(many=True)
    cursor = s.CharField(help_text="Keep it, and poll with it. It does not expire.")
    next = s.URLField(allow_null=True, help_text="Null when the reader has caught up.")


class ChangeFeed(ApiView):
    scopes = {"GET": ApiKey.Scope.READ}

    @extend_schema(
        operation_id="list_changes",
        tags=["webhooks"],
        parameters=[
            OpenApiParameter("cursor", str, description="`start` (default), `now`, or an answer's.")
        ],
        responses=FeedSerializer,
    )
    def get(self, request: Request) -> Response:
        """The project's changes after a cursor, each exactly once: ids, and no content."""
        changes = Change.objects.filter(project_id=self.project.id)
        cursor = request.query_params.get("cursor") or START
        if cursor == NOW:
            cursor = cursor_at(changes.order_by("-id").first())
            if not wait_for_writers(PATIENCE_SECONDS):
                raise Unavailable("A slow transaction is still logging changes; try again shortly.")
        found = settled_after(changes, position_of(changes, cursor), PAGE_SIZE + 1)
        shown = (found or [])[:PAGE_SIZE]
        cursor = cursor_at(shown[-1]) if shown else cursor
        names = user_ids({change.subject_id for change in shown})
        results = [
            change_header_json(c) | {"user_id": names.get(c.subject_id), "subject_id": c.subject_id}
            for c in shown
        ]
        more = found is None or len(found) > PAGE_SIZE
        following = request.build_absolute_uri(f"{request.path}?cursor={cursor}") if more else None
        return Response({"results": results, "cursor": cursor, "next": following})
