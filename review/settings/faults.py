"""A draft's faults as the editor shows them: one for each setting, in the reader's language."""

from collections import defaultdict
from collections.abc import Iterable

from django.utils.translation import gettext_lazy as _

from profiles.policy.parsing import Fault

# By pydantic's types of error. Several share a wording.
WORDINGS = {
    kind: wording
    for kinds, wording in {
        "extra_forbidden invalid_key": _(
            "No setting has this name here. Check its spelling and indent."
        ),
        "missing": _("This setting is missing."),
        "duration": _("A duration is a number and a unit, such as 30s, 2h or 14d."),
        "int_parsing int_type int_from_float": _("Write a whole number."),
        "float_parsing float_type finite_number": _("Write a number."),
        "bool_parsing bool_type": _("Write true or false."),
        "string_type": _("Write text, in quotes if need be."),
        "string_too_short too_short": _("This needs at least one valid entry."),
        "string_pattern_mismatch": _(
            "A name has up to 40 small letters, digits and underscores, and starts with a letter."
        ),
        "tuple_type": _("Write a list, such as [a, b]."),
        "dict_type model_type": _("Write settings here, each as “name: value”."),
        "enum literal_error": _("Write one of these: %(expected)s."),
        # Only durations have a bound that they may not reach.
        "greater_than": _("This must be more than zero."),
        "greater_than_equal": _("This must be at least %(ge)g."),
        "less_than_equal": _("This must be at most %(le)g."),
        "yaml": _("YAML cannot be read here. Check the indents, colons, quotes and brackets."),
        "unreadable": _(
            "The draft is not readable as YAML. Look for a control character, an impossible "
            "date or very deep nesting."
        ),
    }.items()
    for kind in kinds.split()
}
NEVER = _("Write “never”, or a duration.")
TAB = _("Indent with spaces. YAML takes no tabs.")
ANY_OTHER = _("This setting cannot take this value.")


def worded(faults: Iterable[Fault]) -> list[Fault]:
    causes: dict[tuple[int, str], list[str]] = defaultdict(list)
    for fault in faults:
        causes[fault.line, fault.setting].append(cause_of(fault))
    return [Fault(line, " ".join(each), setting) for (line, setting), each in causes.items()]


def cause_of(fault: Fault) -> str:
    if not fault.kind:
        return fault.cause
    details = dict(fault.details or {})
    if details.get("expected") == "'never'":
        return str(NEVER)
    if fault.kind == "yaml" and r"'\t'" in fault.cause:
        return str(TAB)
    if "expected" in details:
        details["expected"] = str(details["expected"]).replace(" or ", ", ").replace("'", "")
    return str(WORDINGS.get(fault.kind, ANY_OTHER)) % details
