"""A draft's faults as the editor shows them: one for each setting, in the reader's language."""

from collections import defaultdict
from collections.abc import Iterable

from django.utils.translation import gettext_lazy as _

from profiles.policy.parsing import Fault

WORDINGS = {
    "Extra inputs are not permitted": _(
        "No setting has this name here. Check its spelling and indent."
    ),
    "Field required": _("This setting is missing."),
    "Input should be 'never'": _("Write “never”, or a duration."),
    "write a duration as a number and a unit, such as 30s, 2h or 14d": _(
        "A duration is a number and a unit, such as 30s, 2h or 14d."
    ),
    "Input should be a valid integer, unable to parse string as an integer": _(
        "Write a whole number."
    ),
    "Input should be a valid number, unable to parse string as a number": _("Write a number."),
}


def worded(faults: Iterable[Fault]) -> list[Fault]:
    causes: dict[tuple[int, str], list[str]] = defaultdict(list)
    for fault in faults:
        setting, colon, cause = fault.cause.partition(": ")
        causes[fault.line, setting + colon].append(str(WORDINGS.get(cause, cause)))
    return [Fault(line, setting + " ".join(each)) for (line, setting), each in causes.items()]
