"""Find the rule that governs a candidate, and the field that it sends it to."""

from profiles.candidates import Candidate
from profiles.policy.schema import Policy, Rule


def route(policy: Policy, candidate: Candidate, event_type: str = "") -> tuple[str, Rule | None]:
    """The candidate's own `field` may be an event's key. An unknown one is returned as it came."""
    named = policy.field_named(candidate.field)
    for rule in policy.rules:
        trigger = rule.trigger
        if trigger.type != candidate.trigger or trigger.event_type not in (None, event_type):
            continue
        if trigger.sources and candidate.source not in trigger.sources:
            continue
        field = destination(policy, rule, candidate.field)
        if field and (not trigger.fields or {named, field} & set(trigger.fields)):
            return field, rule
    return named or candidate.field, None


def destination(policy: Policy, rule: Rule, key: str) -> str | None:
    """A rule with a field mapping applies to the mapped keys alone."""
    bare = key.rpartition(".")[2]
    if mapping := rule.action.field_mapping:
        names = (key,) if rule.trigger.event_type else (key, bare)
        return next((rule.target(name) for name in names if name in mapping), None)
    moved = rule.target(bare)
    return moved if moved in policy.fields else policy.field_named(key)
