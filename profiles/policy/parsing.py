"""Turn YAML into a policy, or say on which line it is wrong and why."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import yaml
from django.utils.translation import gettext as _
from pydantic import ValidationError
from pydantic_core import ErrorDetails

from profiles.candidates import NOTE_FIELD
from profiles.policy.schema import FieldSpec, Policy, Rule
from profiles.policy.values import typed_value
from profiles.vocabulary import Trigger

Place = tuple[int | str, ...]
TYPE_TRIED = re.compile(r"[\w-]+\[")
DEFAULT_SOURCE = Path(__file__).with_name("default.yaml").read_text(encoding="utf-8")


@dataclass(frozen=True)
class Fault:
    """A cause in a library's words has a `kind`, and maybe `details`, to word it afresh from."""

    line: int
    cause: str
    setting: str = ""
    kind: str = ""
    details: Mapping[str, object] | None = None

    @property
    def text(self) -> str:
        return f"{self.setting}: {self.cause}" if self.setting else self.cause

    def __str__(self) -> str:
        return f"Line {self.line}: {self.text}"


class PolicyError(Exception):
    def __init__(self, faults: list[Fault]) -> None:
        super().__init__("; ".join(map(str, faults)))
        self.faults = faults


class StrictLoader(yaml.SafeLoader):
    """Refuses a repeated key, which would silently drop a field, and aliases, which can explode."""

    def compose_node(self, parent: yaml.Node | None, index: yaml.Node | int | None) -> yaml.Node:
        if self.check_event(yaml.AliasEvent):
            raise PolicyError([Fault(self.line + 1, _("aliases are not allowed"))])
        node = super().compose_node(parent, index)
        if isinstance(node, yaml.MappingNode):
            seen = set()
            for key, _value in node.value:
                if str(key.value) in seen:
                    cause = _("%s is repeated") % str(key.value)
                    raise PolicyError([Fault(key.start_mark.line + 1, cause)])
                seen.add(str(key.value))
        return node


def parse_policy(source: str) -> Policy:
    try:
        policy = Policy.model_validate(yaml.load(source, StrictLoader))
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise PolicyError([Fault(line, str(error.problem), kind="yaml")]) from None
    except ValidationError as error:
        root = yaml.compose(source, yaml.SafeLoader)
        raise PolicyError([schema_fault(root, item) for item in error.errors()]) from None
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        raise PolicyError([Fault(1, f"not readable as YAML: {error}", kind="unreadable")]) from None
    if causes := list(broken_references(policy)):
        root = yaml.compose(source, yaml.SafeLoader)
        raise PolicyError([locate(root, place, cause) for place, cause in causes])
    return policy


@cache
def default_policy() -> Policy:
    return parse_policy(DEFAULT_SOURCE)


def schema_fault(root: yaml.Node | None, error: ErrorDetails) -> Fault:
    fault = locate(root, error["loc"], error["msg"].removeprefix("Value error, "))
    if error["type"] == "value_error":
        return fault  # One of the schema's own checks.
    return replace(fault, kind=error["type"], details=error.get("ctx"))


def locate(node: yaml.Node | None, place: Place, cause: str) -> Fault:
    line = 1
    for step in place:
        if isinstance(node, yaml.MappingNode):
            for key, value in node.value:
                if key.value == step:
                    node, line = value, key.start_mark.line + 1
        elif isinstance(node, yaml.SequenceNode) and isinstance(step, int):
            node = node.value[step]
            line = node.start_mark.line + 1
    # A setting that takes one of several types fails once for each, under pydantic's name for it.
    path = ".".join(step for step in map(str, place) if not TYPE_TRIED.match(step))
    return Fault(line, cause, setting=path or "policy")


def broken_references(policy: Policy) -> Iterator[tuple[Place, str]]:
    if NOTE_FIELD not in policy.fields:
        yield ("profile_schema",), _("%s is needed for facts that fit no other field") % NOTE_FIELD
    for field, spec in policy.fields.items():
        if spec.sensitivity and spec.sensitivity not in policy.categories:
            cause = _("%s is not among sensitive_categories") % spec.sensitivity
            yield ("profile_schema", *field.split("."), "sensitivity"), cause
    yield from recall_faults(policy)
    seen = set()
    for index, rule in enumerate(policy.profile_update_rules):
        for place, cause in rule_faults(rule, policy):
            yield ("profile_update_rules", index, *place), cause
        if rule.rule_id in seen:
            yield ("profile_update_rules", index, "rule_id"), _("%s is used twice") % rule.rule_id
        seen.add(rule.rule_id)


def rule_faults(rule: Rule, policy: Policy) -> Iterator[tuple[Place, str]]:
    for field in rule.trigger.fields:
        if field not in policy.fields:
            yield ("trigger", "fields"), not_in_schema(field)
    for name in rule.action.field_mapping:
        if rule.target(name) not in policy.fields:
            yield ("action", "field_mapping", name), not_in_schema(rule.target(name))
    if rule.trigger.event_type and rule.trigger.type != Trigger.EXTERNAL_EVENT:
        yield ("trigger", "event_type"), _("only an external_event trigger has an event_type")
    if rule.trigger.type == Trigger.USER_REQUEST and rule.action.write_mode != "delete":
        cause = _("no rule outranks a user's request, so this must be delete")
        yield ("action", "write_mode"), cause


def recall_faults(policy: Policy) -> Iterator[tuple[Place, str]]:
    """The fields and values that directives and the cold start name must exist."""
    named: list[tuple[Place, str, tuple[str, ...]]] = [
        (("directives", index, part, position), condition.field, condition.any_of)
        for index, directive in enumerate(policy.directives)
        for part, conditions in (("when", directive.when), ("unless", directive.unless))
        for position, condition in enumerate(conditions)
    ]
    cold_start = policy.cold_start
    named += [(("cold_start", "defaults", f), f, (v,)) for f, v in cold_start.defaults.items()]
    named += [(("cold_start", "questions", field), field, ()) for field in cold_start.questions]
    for place, field, values in named:
        if field not in policy.fields:
            yield place, not_in_schema(field)
        elif any(typed_value(policy.fields[field], value) is None for value in values):
            yield place, misfit(field, policy.fields[field])


def not_in_schema(field: str) -> str:
    return _("%s is not in profile_schema") % field


def misfit(field: str, spec: FieldSpec) -> str:
    names = {"field": field, "options": ", ".join(spec.enum), "type": spec.type}
    if spec.enum:
        return _("a value of %(field)s must be one of %(options)s") % names
    return _("a value of %(field)s must be of type %(type)s") % names
