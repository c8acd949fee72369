"""Turn a profile into the named strategies that the policy attaches to it."""

from collections.abc import Mapping, Sequence

from profiles.models import Memory
from profiles.policy.schema import Condition, Policy
from profiles.text.topics import mentions_topic
from profiles.vocabulary import Polarity


def directives_for(
    by_field: Mapping[str, Sequence[Memory]], defaults: Mapping[str, str], policy: Policy
) -> list[str]:
    def holds(condition: Condition) -> bool:
        memories = by_field.get(condition.field, ())
        values = [memory.value for memory in memories if memory.polarity == condition.polarity]
        if condition.field in defaults and condition.polarity == Polarity.POSITIVE:
            values.append(defaults[condition.field])
        if not condition.any_of:
            return any(value.lower() not in ("false", "no", "否") for value in values)
        return any(mentions_topic(value, condition.any_of) for value in values)

    names = (
        directive.name
        for directive in policy.directives
        if all(map(holds, directive.when)) and not any(map(holds, directive.unless))
    )
    return list(dict.fromkeys(names))
