"""Every table as a list, and the same actions as the pages."""

from dataclasses import asdict, fields
from typing import Any, ClassVar
from uuid import UUID

from django.shortcuts import get_object_or_404
from django.urls import path
from drf_spectacular.utils import extend_schema, extend_schema_view
from rest_framework import serializers as s
from rest_framework.request import Request
from rest_framework.response import Response

from profiles import holdouts
from profiles.api.base import ApiView
from profiles.api.schema import CURSOR, page_of
from profiles.errors import Refusal
from profiles.models import ApiKey, Holdout
from review.insights import experiments, suggestions
from review.insights.cells import DEFAULT_DAYS, Scope
from review.insights.reports.holdouts import HOLDOUTS, holdout_row
from review.insights.reports.listing import TABLES
from review.insights.tables import Table, Unit
from review.models import Suggestion

TAGS = ["insights"]
TYPES: dict[Unit, Any] = {
    Unit.TEXT: s.CharField,
    Unit.FLAG: s.BooleanField,
    Unit.DATE: s.DateField,
    Unit.COUNT: s.IntegerField,
}


class InsightsQuerySerializer(s.Serializer[Any]):
    start = s.DateField(
        required=False, help_text=f"In UTC. By default, {DEFAULT_DAYS} days in all."
    )
    end = s.DateField(required=False, help_text="The last day counted; by default, today.")
    scene = s.CharField(required=False, allow_blank=True, max_length=100)
    language = s.ChoiceField(["en", "zh"], required=False, allow_blank=True)
    field = s.CharField(
        required=False,
        allow_blank=True,
        help_text="Narrows `fields`, `field-trend`, `calibration` and `thresholds`.",
    )


class HoldoutDesignSerializer(s.Serializer[Any]):
    field = s.CharField(max_length=60, help_text="A field, or `*` for all but hard limits.")
    event_type = s.CharField(
        max_length=60, allow_blank=True, default="", help_text="Without it, the helpful rate."
    )
    share = s.FloatField(
        min_value=experiments.MIN_SHARE,
        max_value=experiments.MAX_SHARE,
        default=0.2,
        help_text="Of users, who go without.",
    )
    margin = s.FloatField(
        min_value=experiments.MIN_MARGIN,
        max_value=experiments.MAX_MARGIN,
        default=0.05,
        help_text="The smallest difference that matters; 0.05 is five points.",
    )


class NewHoldoutSerializer(HoldoutDesignSerializer):
    days = s.IntegerField(min_value=experiments.MIN_DAYS, max_value=experiments.MAX_DAYS)
    fewer_is_better = s.BooleanField(default=False, help_text="For events such as returns.")


class HoldoutPlanSerializer(s.Serializer[Any]):
    users_needed = s.IntegerField(allow_null=True)
    days_needed = s.IntegerField(allow_null=True)
    baseline = s.FloatField(allow_null=True)


class AdviceSerializer(s.Serializer[Any]):
    setting = s.CharField(help_text="A dotted path into the policy.")
    current = s.FloatField()
    proposed = s.FloatField()
    evidence = s.IntegerField(help_text="The verdicts or ratings behind it.")
    rate = s.FloatField(help_text="Right, or helpful, at the current value.")
    low = s.FloatField()
    high = s.FloatField()


class SuggestionSerializer(s.Serializer[Any]):
    id = s.UUIDField()
    week = s.DateField()
    changes = AdviceSerializer(many=True)
    applied_version = s.IntegerField(allow_null=True)


def shape_of(table: Table) -> type[s.Serializer[Any]]:
    columns = {
        column.name: TYPES.get(column.unit, s.FloatField)(allow_null=True, help_text=column.label)
        for column in table.columns
    }
    why = "The columns that are null because they rest on fewer than 10 users."
    columns["hidden"] = s.ListField(child=s.CharField(), help_text=why)
    name = table.name.title().replace("-", "")
    return type(f"Insights{name}RowSerializer", (s.Serializer,), columns)


SHAPES = {name: shape_of(table) for name, table in TABLES.items()}


class TableView(ApiView):
    scopes = {"GET": ApiKey.Scope.INSIGHTS}
    table: ClassVar[Table]

    def get(self, request: Request) -> Response:
        scope = Scope.of(self.project, **self.query(InsightsQuerySerializer))
        if scope.field not in ("", *self.project.policy.fields):
            raise Refusal("The policy has no such field.", field="field", code="unknown_field")
        rows = list(enumerate(self.table.rows(scope), 1))
        return self.page_from(
            rows[self.after[0] if self.after else 0 :],
            lambda shown: [self.table.plain(row) for _place, row in shown],
            lambda entry: [entry[0]],
        )


class HoldoutsView(TableView):
    scopes = {"GET": ApiKey.Scope.INSIGHTS, "POST": ApiKey.Scope.ADMIN}

    @extend_schema(
        operation_id="start_holdout",
        tags=TAGS,
        request=NewHoldoutSerializer,
        responses={201: SHAPES[HOLDOUTS.name]},
    )
    def post(self, request: Request) -> Response:
        """Withhold a field, or all memory, from a random share of users for a fixed time."""
        design = self.body(NewHoldoutSerializer)
        holdout = holdouts.start(self.project, **design, by=self.key.name)
        return Response(HOLDOUTS.plain(holdout_row(holdout)), status=201)


def view_of(table: Table) -> Any:
    schema = extend_schema(
        operation_id=f"insights_{table.name.replace('-', '_')}",
        tags=TAGS,
        description=table.description,
        parameters=[InsightsQuerySerializer, CURSOR],
        responses=page_of(SHAPES[table.name]),
    )
    base = HoldoutsView if table is HOLDOUTS else TableView
    view: Any = extend_schema_view(get=schema)(type(base.__name__, (base,), {"table": table}))
    return view.as_view()


class HoldoutPlanView(ApiView):
    scopes = {"GET": ApiKey.Scope.INSIGHTS}

    @extend_schema(
        operation_id="plan_holdout",
        tags=TAGS,
        parameters=[HoldoutDesignSerializer],
        responses=HoldoutPlanSerializer,
    )
    def get(self, request: Request) -> Response:
        """How long a holdout would need, going by the last 14 days. Null with too few users."""
        design = self.query(HoldoutDesignSerializer)
        holdouts.check_field(design["field"], self.project.policy)
        plan = experiments.plan(self.project, **design)
        return Response(asdict(plan) if plan else {f.name: None for f in fields(experiments.Plan)})


class HoldoutStopView(ApiView):
    scopes = {"POST": ApiKey.Scope.ADMIN}

    @extend_schema(
        operation_id="stop_holdout", tags=TAGS, request=None, responses=SHAPES[HOLDOUTS.name]
    )
    def post(self, request: Request, holdout_id: UUID) -> Response:
        """Stop withholding at once. A holdout that is stopped early gives no verdict."""
        holdout: Holdout = get_object_or_404(self.project.holdouts, id=holdout_id)
        holdouts.stop(holdout)
        return Response(HOLDOUTS.plain(holdout_row(holdout)))


class SuggestionsView(ApiView):
    scopes = {"GET": ApiKey.Scope.INSIGHTS}

    @extend_schema(
        operation_id="list_suggestions",
        tags=TAGS,
        parameters=[CURSOR],
        responses=page_of(SuggestionSerializer),
    )
    def get(self, request: Request) -> Response:
        """Each week's suggested thresholds and recall cut-off, oldest first."""
        return self.page(self.project.suggestions.all(), suggestions_json, by="week")


def suggestions_json(found: list[Suggestion]) -> list[Any]:
    return [SuggestionSerializer(each).data for each in found]


class SuggestionApplyView(ApiView):
    scopes = {"POST": ApiKey.Scope.ADMIN}

    @extend_schema(
        operation_id="apply_suggestion", tags=TAGS, request=None, responses=SuggestionSerializer
    )
    def post(self, request: Request, suggestion_id: UUID) -> Response:
        """Publish it as a new policy version. 409 if its settings have changed since."""
        suggestions.apply(self.project, suggestion_id, author=self.key.name)
        return Response(SuggestionSerializer(self.project.suggestions.get(id=suggestion_id)).data)


urlpatterns = [
    *(path(f"insights/{name}", view_of(table)) for name, table in TABLES.items()),
    path("insights/holdouts/plan", HoldoutPlanView.as_view()),
    path("insights/holdouts/<uuid:holdout_id>/stop", HoldoutStopView.as_view()),
    path("insights/suggestions", SuggestionsView.as_view()),
    path("insights/suggestions/<uuid:suggestion_id>/apply", SuggestionApplyView.as_view()),
]
