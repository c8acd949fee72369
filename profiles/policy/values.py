"""Fit a value to its field's type."""

import math
import re
from datetime import date

from profiles.policy.schema import FieldSpec
from profiles.vocabulary import normalised

BOOLEANS = {
    "true": "true",
    "yes": "true",
    "是": "true",
    "false": "false",
    "no": "false",
    "否": "false",
}
BAND = re.compile(r"(\d+)(?:-(\d+)|\+)")


def typed_value(spec: FieldSpec, value: str) -> str | None:
    """The value's one spelling, or None where it does not fit."""
    plain = normalised(value)
    try:
        match spec.type:
            case "enum":
                return next((option for option in spec.enum if means(spec, option, plain)), None)
            case "integer":
                return str(int(plain))
            case "number":
                return f"{float(plain):.15g}" if math.isfinite(float(plain)) else None
            case "boolean":
                return BOOLEANS.get(plain)
            case "date":
                return date.fromisoformat(plain).isoformat()
    except ValueError:
        return None
    return value.strip() or None


def means(spec: FieldSpec, option: str, plain: str) -> bool:
    """By its name, by one of its labels or, for a band such as 25-34, by a number inside it."""
    label = spec.enum_labels.get(option)
    if plain in map(normalised, [option, label.en, label.zh] if label else [option]):
        return True
    band = BAND.fullmatch(option)
    return bool(
        band and plain.isdecimal() and int(band[1]) <= int(plain) <= float(band[2] or "inf")
    )


def expectation(spec: FieldSpec) -> str:
    return f"one of {', '.join(spec.enum)}" if spec.enum else f"of type {spec.type}"
