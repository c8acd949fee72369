"""Upload a file, and follow its import."""

from collections.abc import Mapping
from typing import Any, cast
from uuid import UUID

from django.http.multipartparser import MultiPartParser, MultiPartParserError
from django.shortcuts import get_object_or_404
from django.urls import path
from drf_spectacular.utils import extend_schema
from rest_framework import serializers as s
from rest_framework.exceptions import ParseError
from rest_framework.parsers import BaseParser
from rest_framework.request import Request
from rest_framework.response import Response

from profiles.api.base import ApiView
from profiles.api.problems import TooLarge
from profiles.errors import NotAllowed
from profiles.models import ApiKey
from transfers import jobs
from transfers.faults import OPTIONS, UNITS, Problem, Unreadable
from transfers.models import COUNTS, Import
from transfers.options import OptionsForm
from transfers.uploads import Receiver

ADMIN = ApiKey.Scope.ADMIN


class ImportProblemSerializer(s.Serializer[Any]):
    code = s.CharField()
    detail = s.CharField()
    unit = s.ChoiceField(list(UNITS), allow_null=True)
    number = s.IntegerField(allow_null=True, help_text="Of the line, list item or sheet row.")
    option = s.CharField(allow_null=True, help_text="The option that settles it, if one does.")


class ImportSerializer(s.Serializer[Any]):
    id = s.UUIDField()
    status = s.ChoiceField(Import.Status.values)
    dry_run = s.BooleanField()
    format = s.CharField(allow_null=True)
    total = s.IntegerField(help_text="The messages, memories or records read so far.")
    settled = s.IntegerField(help_text="How many of them have been dealt with.")
    counts = s.DictField(child=s.IntegerField())
    error = ImportProblemSerializer(allow_null=True, help_text="Why the import failed.")
    problems = ImportProblemSerializer(many=True, help_text="The first 1,000 rows left out.")
    created_at = s.DateTimeField()
    updated_at = s.DateTimeField()


class ImportPageSerializer(s.Serializer[Any]):
    results = ImportSerializer(many=True)
    next = s.URLField(allow_null=True)


class ImportActionSerializer(s.Serializer[Any]):
    action = s.ChoiceField(list(jobs.ACTIONS))


UPLOAD = {
    "type": "object",
    "required": ["file"],
    "properties": {"file": {"type": "string", "format": "binary"}}
    | {
        name: {
            "type": "boolean" if name == "dry_run" else "string",
            "description": str(f.help_text),
        }
        for name, f in OptionsForm.base_fields.items()
    },
}


def problem_json(problem: Problem) -> dict[str, Any]:
    unit, number = problem.place[:2] if problem.place else (None, None)
    named = {"code": problem.code, "option": OPTIONS.get(problem.code)}
    return named | {"detail": str(problem), "unit": unit, "number": number}


def import_json(job: Import) -> dict[str, Any]:
    plain = ("id", "status", "dry_run", "total", "settled", "created_at", "updated_at")
    return {name: getattr(job, name) for name in plain} | {
        "format": job.format or None,
        "counts": dict.fromkeys(COUNTS, 0) | job.counts,
        "error": problem_json(job.failure) if job.failure else None,
        "problems": list(map(problem_json, job.problems)),
    }


class UploadParser(BaseParser):
    """Gives the file's hash in its place, which is what an Idempotency-Key compares."""

    media_type = "multipart/form-data"

    def parse(
        self,
        stream: Any,
        media_type: str | None = None,
        parser_context: Mapping[str, Any] | None = None,
    ) -> Any:
        assert parser_context is not None
        view = parser_context["view"]
        view.receiver = Receiver(view.project, view.actor)
        try:
            fields, files = MultiPartParser(view.request.META, stream, [view.receiver]).parse()
        except MultiPartParserError:
            raise ParseError("The body is not valid multipart/form-data.") from None
        except Unreadable as refused:
            error = TooLarge if refused.problem.code == "too_large" else NotAllowed
            raise error(str(refused.problem)) from None
        given = {name: ",".join(values) for name, values in fields.lists()}
        return given | {"file": files["file"].name if files else None}  # type: ignore[union-attr]


class Imports(ApiView):
    scopes = {"GET": ADMIN, "POST": ADMIN}
    parser_classes = [UploadParser]  # type: ignore[list-item]
    receiver: Receiver | None = None

    def dispatch(self, *args: Any, **kwargs: Any) -> Any:
        try:
            return super().dispatch(*args, **kwargs)
        finally:
            if self.receiver:
                self.receiver.close()

    @extend_schema(operation_id="list_imports", tags=["imports"], responses=ImportPageSerializer)
    def get(self, request: Request) -> Response:
        return self.page(self.project.imports.all(), lambda page: list(map(import_json, page)))

    @extend_schema(
        operation_id="start_import",
        tags=["imports"],
        request={UploadParser.media_type: UPLOAD},
        responses={202: ImportSerializer},
    )
    def post(self, request: Request) -> Response:
        """Upload chats, a mem0 export or a project export of up to 2 GB, for a worker to import."""
        form = OptionsForm(cast("dict[str, Any]", request.data))
        if self.receiver is None or not form.data.get("file"):
            raise s.ValidationError({"file": "Send the file as a multipart part of this name."})
        if not form.is_valid():
            raise s.ValidationError({name: list(map(str, e)) for name, e in form.errors.items()})
        try:
            return Response(import_json(self.receiver.submit(form.options())), status=202)
        except Unreadable as refused:
            raise NotAllowed(str(refused.problem)) from None


class ImportDetail(ApiView):
    scopes = {"GET": ADMIN, "POST": ADMIN}

    @extend_schema(operation_id="get_import", tags=["imports"], responses=ImportSerializer)
    def get(self, request: Request, import_id: UUID) -> Response:
        return Response(import_json(get_object_or_404(self.project.imports, id=import_id)))

    @extend_schema(
        operation_id="steer_import",
        tags=["imports"],
        request=ImportActionSerializer,
        responses=ImportSerializer,
    )
    def post(self, request: Request, import_id: UUID) -> Response:
        """Pause, resume or cancel it. What has been imported stays."""
        job = get_object_or_404(self.project.imports, id=import_id)
        jobs.ACTIONS[self.body(ImportActionSerializer)["action"]](job)
        return Response(import_json(job))


urlpatterns = [
    path("imports", Imports.as_view()),
    path("imports/<uuid:import_id>", ImportDetail.as_view()),
]
