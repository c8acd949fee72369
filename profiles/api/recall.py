from typing import Any, ClassVar

from django.core.exceptions import RequestDataTooBig
from django.db import DatabaseError, InterfaceError
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from drf_spectacular.utils import extend_schema
from rest_framework import serializers as s
from rest_framework.exceptions import APIException, PermissionDenied
from rest_framework.request import Request
from rest_framework.response import Response

from profiles.api.authentication import find_key_and_subject, secret_in
from profiles.api.base import ApiView
from profiles.api.encoding import JsonParser, dump_json, parse_json
from profiles.api.fields import BoundedList, Choice, Probability, UserQuerySerializer, optional_text
from profiles.api.recall_shapes import GraphSerializer, ProfileSerializer, RecalledSerializer
from profiles.models import ApiKey, Project, Subject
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
    history = BoundedList(
        child=s.CharField(max_length=MAX_QUERY_LENGTH, allow_blank=True),
        max_length=MAX_HISTORY,
        required=False,
        allow_null=True,
        help_text="Earlier user turns, oldest first. Without it, the session's are used.",
    )
    with_questions = s.BooleanField(default=True, help_text="Turn it off if you cannot ask them.")
    language = Choice(["en", "zh"], required=False, allow_null=True)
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

    def answer(self, project: Project, subject: Subject | None, given: dict[str, Any]) -> object:
        raise NotImplementedError

    def dispatch(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:
        """A sound request skips DRF's machinery. Any other goes through it, for the same errors."""
        scope = self.scopes.get(request.method or "")
        if scope is None or "HTTP_IDEMPOTENCY_KEY" in request.META:
            return super().dispatch(request, *args, **kwargs)
        try:
            is_json = request.content_type == JsonParser.media_type
            sent = (
                request.GET.dict()
                if request.method == "GET"
                else is_json and parse_json(request.body)
            )
            given = self.check(sent)
            key, subject = find_key_and_subject(secret_in(request), given.pop("user_id"))
            if scope not in key.scopes:
                raise PermissionDenied
        except (APIException, RequestDataTooBig, DatabaseError, InterfaceError):
            return super().dispatch(request, *args, **kwargs)
        try:
            return HttpResponse(
                dump_json(self.answer(key.project, subject, given)), JsonParser.media_type
            )
        except Exception as error:
            self.args, self.kwargs, self.headers = args, kwargs, {}
            self.request = self.initialize_request(request)
            return self.finalize_response(self.request, self.handle_exception(error))

    def check(self, sent: object) -> dict[str, Any]:
        return {k: v for k, v in self.inputs.run_validation(sent).items() if v is not None}

    def respond(self, sent: object) -> Response:
        given = self.check({} if sent is None else sent)
        subject = self.subject(given.pop("user_id"))
        if subject:
            self.answers_about, self.read_version = subject.id, subject.version
        return Response(self.answer(self.project, subject, given))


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
        return self.respond(request.data)

    def answer(self, project: Project, subject: Subject | None, given: dict[str, Any]) -> object:
        return recall_for(project, subject, Ask(**given))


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
        return self.respond(request.query_params.dict())

    def answer(self, project: Project, subject: Subject | None, given: dict[str, Any]) -> object:
        return profile_of(project, subject, **given)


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
        return self.respond(request.query_params.dict())

    def answer(self, project: Project, subject: Subject | None, given: dict[str, Any]) -> object:
        return graph_of(project, subject, **given)
