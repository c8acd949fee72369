"""Turn a profile into the named strategies that the policy attaches to it."""

import re
from collections.abc import Mapping, Sequence

from profiles.models import Memory
from profiles.policy.schema import Condition, Policy
from profiles.policy.values import typed_value
from profiles.text.topics import mentions_topic
from profiles.vocabulary import Polarity

# "Non-vegetarian" holds the word, and means its opposite.
DENIED = re.compile(r"(?:\b(?:non|not|ex|former|no longer)[- ](?:an? )?|[非不])\w+", re.IGNORECASE)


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
        spec = policy.spec(condition.field)
        if spec.type != "string":
            wanted = {typed_value(spec, word) for word in condition.any_of}
            return any(typed_value(spec, value) in wanted for value in values)
        return any(mentions_topic(DENIED.sub("", value), condition.any_of) for value in values)

    names = (
        directive.name
        for directive in policy.directives
        if all(map(holds, directive.when)) and not any(map(holds, directive.unless))
    )
    return list(dict.fromkeys(names))
