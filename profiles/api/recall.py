from typing import Any, ClassVar

from django.core.exceptions import RequestDataTooBig
from drf_spectacular.utils import extend_schema
from rest_framework import serializers as s
from rest_framework.exceptions import APIException
from rest_framework.request import Request
from rest_framework.response import Response

from profiles.api.authentication import ApiKeyAuthentication, find_key, find_key_and_subject
from profiles.api.base import ApiView
from profiles.api.fields import Probability, UserQuerySerializer, optional_text
from profiles.api.recall_shapes import GraphSerializer, ProfileSerializer, RecalledSerializer
from profiles.models import ApiKey, Subject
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
    with_questions = s.BooleanField(default=True, help_text="Turn it off if you cannot ask them.")
    language = s.ChoiceField(["en", "zh"], required=False, allow_null=True)
    limit = s.IntegerField(min_value=0, max_value=MAX_LIMIT, default=5, allow_null=True)
    max_tokens = s.IntegerField(min_value=0, max_value=100_000, default=500, allow_null=True)
    min_relevance = Probability(
        required=False, allow_null=True, help_text="The policy's by default; 0 turns it off."
    )
    include_pending = s.BooleanField(default=False, help_text="Also return unconfirmed guesses.")


class SubjectView(ApiView):
    """A view of the hot path. It finds its key and its subject in one query.

    Its serializer is built once, which takes DRF longer than checking a request does.
    """

    inputs: ClassVar[s.Serializer[Any]]

    def perform_authentication(self, request: Request) -> None:
        secret = ApiKeyAuthentication().secret_in(request)
        self.found: Subject | None = None
        try:
            sent = request.data if request.method == "POST" else request.query_params.dict()
            checked = self.inputs.run_validation(sent)
        except (APIException, RequestDataTooBig) as error:
            # As in every view, a wrong key, scope or method is reported before wrong input.
            self.checked: dict[str, Any] | Exception = error
            request.auth = find_key(secret)
        else:
            self.checked = {name: value for name, value in checked.items() if value is not None}
            request.auth, self.found = find_key_and_subject(secret, self.checked.pop("user_id"))
            self.read_version = self.found.version if self.found else None

    @property
    def given(self) -> dict[str, Any]:
        if isinstance(self.checked, Exception):
            raise self.checked
        return self.checked


class RecallView(SubjectView):
    inputs = RecallSerializer()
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
        self.answers_about = self.found.id if self.found else None
        return Response(recall_for(self.project, self.found, Ask(**self.given)))


class ProfileView(SubjectView):
    inputs = ProfileQuerySerializer()
    scopes = {"GET": ApiKey.Scope.READ}

    @extend_schema(
        operation_id="get_profile",
        tags=["recall"],
        parameters=[ProfileQuerySerializer],
        responses=ProfileSerializer,
    )
    def get(self, request: Request) -> Response:
        """A user's always-on profile, with session state over the lasting values."""
        return Response(profile_of(self.project, self.found, **self.given))


class GraphView(SubjectView):
    inputs = GraphQuerySerializer()
    scopes = {"GET": ApiKey.Scope.READ}

    @extend_schema(
        operation_id="get_graph",
        tags=["recall"],
        parameters=[GraphQuerySerializer],
        responses=GraphSerializer,
    )
    def get(self, request: Request) -> Response:
        """A user's preference graph, whole or pruned to a query."""
        return Response(graph_of(self.project, self.found, **self.given))
