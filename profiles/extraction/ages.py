"""Read an age as people give it, and find its band."""

import re
from collections.abc import Sequence

from django.utils import timezone

from profiles.text.date_phrases import COUNTS, number
from profiles.text.folding import fold

ADULT = 18
TEENS = ["thirteen", "fourteen", "fifteen", "sixteen", "seventeen", "eighteen", "nineteen"]
TENS = ["twent", "thirt", "fort", "fift", "sixt", "sevent", "eight", "ninet"]
SMALL = [*COUNTS, *TEENS]


def age_in(words: str) -> int | None:
    folded, this_year = fold(words), timezone.now().year
    if year := re.search(r"(?<!\d)(?:19|20)\d\d(?!\d)", folded):
        return this_year - int(year[0])
    if short_year := re.search(r"(?<!\d)(\d\d)(?:年|(后))|(?<=')(\d\d)\b", folded):
        # "90后" names a decade of birth.
        middle = int(short_year[1] or short_year[3]) + 4 * bool(short_year[2])
        return (this_year - middle) % 100
    if digits := re.search(
        r"(?<!\d)\d{1,3}(?!\d)|[二三四五六七八九]?十[一二三四五六七八九]?|[六七八九](?=岁)", folded
    ):
        return number(digits[0]) + within_decade(folded)
    if tens := re.search(
        rf"\b({'|'.join(TENS)})(?:y|ies)\b[ -]?({'|'.join(COUNTS[1:10])})?", folded
    ):
        return (
            20 + 10 * TENS.index(tens[1]) + SMALL.index(tens[2] or "zero") + within_decade(folded)
        )
    return next((SMALL.index(word) for word in re.findall(r"\w+", folded) if word in SMALL), None)


def within_decade(folded: str) -> int:
    return 8 if re.search(r"\blate\b", folded) else 5 if re.search(r"\bmid", folded) else 0


def band_of(age: int, bands: Sequence[str]) -> str | None:
    """Bands are written "25-34" or "65+"."""
    for band in bands:
        bounds = re.fullmatch(r"(\d+)(?:-(\d+)|\+)", band)
        if bounds and int(bounds[1]) <= age <= int(bounds[2] or 120):
            return band
    return None
