from typing import Any, cast
from uuid import UUID

from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema, inline_serializer
from rest_framework import serializers as s
from rest_framework.request import Request
from rest_framework.response import Response

from profiles import questions
from profiles.api.base import ApiView
from profiles.api.fields import UserQuerySerializer
from profiles.api.schema import CURSOR, page_of
from profiles.models import ApiKey, Question
from profiles.vocabulary import Language


class OptionSerializer(s.Serializer[Any]):
    id = s.CharField()
    text = s.CharField()


class QuestionSerializer(s.Serializer[Any]):
    id = s.UUIDField()
    kind = s.ChoiceField(Question.Kind.values)
    text = s.CharField()
    options = OptionSerializer(many=True)
    memory_ids = s.ListField(child=s.UUIDField())


class AnswerSerializer(s.Serializer[Any]):
    answer = s.CharField(max_length=20, help_text="`yes`, `no`, or an option's id.")


class QuestionList(ApiView):
    scopes = {"GET": ApiKey.Scope.READ}

    @extend_schema(
        operation_id="list_questions",
        tags=["questions"],
        parameters=[UserQuerySerializer, CURSOR],
        responses=page_of(QuestionSerializer),
    )
    def get(self, request: Request) -> Response:
        """A user's open questions, asked or not. Recall hands each one out only once."""
        subject = self.subject(self.query(UserQuerySerializer)["user_id"])
        language = cast("Language", subject.language if subject else "en")
        unsettled = questions.with_sides(Question.objects.open().filter(subject=subject))
        return self.page(
            unsettled, lambda rows: questions.word(rows, self.project.policy, language)
        )


class QuestionAnswer(ApiView):
    scopes = {"POST": ApiKey.Scope.WRITE}

    @extend_schema(
        operation_id="answer_question",
        tags=["questions"],
        request=AnswerSerializer,
        responses=inline_serializer("Answered", {"id": s.UUIDField(), "answer": s.CharField()}),
    )
    def post(self, request: Request, question_id: UUID) -> Response:
        """Pass on the user's answer."""
        question = get_object_or_404(Question, id=question_id, subject__project=self.project)
        answer = self.body(AnswerSerializer)["answer"].lower()
        questions.answer_question(question.subject_id, question.id, answer)
        return Response({"id": question.id, "answer": answer})
