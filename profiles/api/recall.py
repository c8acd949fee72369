from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers as s
from rest_framework.request import Request
from rest_framework.response import Response

from profiles.api.base import ApiView
from profiles.api.fields import Probability, UserQuerySerializer, optional_text
from profiles.api.recall_shapes import GraphSerializer, ProfileSerializer, RecalledSerializer
from profiles.models import ApiKey
from profiles.recall.answering import Ask, profile_of, recall_for
from profiles.recall.graph import graph_of

MAX_QUERY_LENGTH = 100_000
MAX_HISTORY = 200
MAX_LIMIT = 100


class ProfileQuerySerializer(UserQuerySerializer):
    session_id = optional_text(255, trim_whitespace=False)
    scene = optional_text(100, help_text="Without it, every scene's memories count.")
    agent = optional_text(100, help_text="Needed for memories that only some agents may see.")


class GraphQuerySerializer(ProfileQuerySerializer):
    query = optional_text(2000, help_text="Prunes the graph to what bears on this.")


class RecallSerializer(ProfileQuerySerializer):
    query = s.CharField(max_length=MAX_QUERY_LENGTH, allow_blank=True)
    history = s.ListField(
        child=s.CharField(max_length=MAX_QUERY_LENGTH, allow_blank=True),
        max_length=MAX_HISTORY,
        required=False,
        allow_null=True,
        help_text="Earlier user turns, oldest first. Without it, the session's are used.",
    )
    language = s.ChoiceField(["en", "zh"], required=False, allow_null=True)
    limit = s.IntegerField(min_value=0, max_value=MAX_LIMIT, default=5, allow_null=True)
    max_tokens = s.IntegerField(min_value=0, max_value=100_000, default=500, allow_null=True)
    min_relevance = Probability(
        required=False, allow_null=True, help_text="The policy's by default; 0 turns it off."
    )
    include_pending = s.BooleanField(default=False, help_text="Also return unconfirmed guesses.")


def present(given: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in given.items() if value is not None}


class RecallView(ApiView):
    scopes = {"POST": ApiKey.Scope.READ}
    only_reads = True

    @extend_schema(
        operation_id="recall",
        tags=["recall"],
        request=RecallSerializer,
        responses=RecalledSerializer,
    )
    def post(self, request: Request) -> Response:
        """The memories that bear on a query, and a block of context for the reply's prompt."""
        given = present(self.body(RecallSerializer))
        subject = self.subject(given.pop("user_id"))
        self.answers_about = subject.id if subject else None
        return Response(recall_for(self.project, subject, Ask(**given)))


class ProfileView(ApiView):
    scopes = {"GET": ApiKey.Scope.READ}

    @extend_schema(
        operation_id="get_profile",
        tags=["recall"],
        parameters=[ProfileQuerySerializer],
        responses=ProfileSerializer,
    )
    def get(self, request: Request) -> Response:
        """A user's always-on profile, with session state over the lasting values."""
        given = present(self.query(ProfileQuerySerializer))
        return Response(profile_of(self.project, self.subject(given.pop("user_id")), **given))


class GraphView(ApiView):
    scopes = {"GET": ApiKey.Scope.READ}

    @extend_schema(
        operation_id="get_graph",
        tags=["recall"],
        parameters=[GraphQuerySerializer],
        responses=GraphSerializer,
    )
    def get(self, request: Request) -> Response:
        """A user's preference graph, whole or pruned to a query."""
        given = present(self.query(GraphQuerySerializer))
        return Response(graph_of(self.project, self.subject(given.pop("user_id")), **given))
