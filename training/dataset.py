"""Load the labelled turns and pairs, and set a fixed share of them aside."""

import hashlib
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from profiles.vocabulary import Language, language_of
from training.markup import Example, parse_marked, parse_turn

DATA = Path(__file__).with_name("data")
HELD_OUT_ONE_IN = 10
REQUEST_FILES = ("banking77.en", "clinc150.en", "crosswoz.zh")
# An unlabelled request is taken to hold no claim only if it has none of these.
MAY_HOLD_A_CLAIM = re.compile(
    r"\bi(?:'?m|'ve| am| was| have| had| like| love| hate| prefer| live| work| use| own| just"
    r"| moved| go by| usually| always| never| don'?t| do not| can'?t| will|'ll)\b|\bname|call me"
    r"|\bmy (?:wife|husband|son|daughter|kid|child|m[ou]m|mother|dad|father|sister|brother|dog|cat"
    r"|partner|\w+friend|fav|birthday|\d)|from now|always|never|forget|delete|speak|still|\bwe\b"
    r"|喜欢|爱|讨厌|不吃|孩子|爸|妈|父母|老[婆公人]|[男女]朋友|儿|我是|想吃|想去|打算|准备|住在",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Turn:
    """A turn in the markup of LABELS.md, which is easier to vary than offsets are."""

    marked: str
    previous: str = ""
    source: str = "written"

    @property
    def example(self) -> Example:
        return parse_marked(self.marked, self.previous)

    @property
    def language(self) -> Language:
        return language_of(re.sub(r"\[\[\S+ ", "", self.marked))


@dataclass(frozen=True)
class Pair:
    relation: str
    earlier: Example
    later: Example


@dataclass(frozen=True)
class Data:
    turns: list[Turn]
    pairs: list[Pair]
    requests: list[Turn]


def load(corpus: Path) -> tuple[Data, Data]:
    """Return the data to train on, and the data held out."""
    public = {
        digest(f"{row.get('previous', '')}\n{row['text']}"): row | {"source": path.stem}
        for path in sorted(corpus.glob("*.jsonl"))
        for row in map(json.loads, lines(path))
        if not re.search(r"\[\[|\]\]|\{\{|\}\}", row["text"] + row.get("previous", ""))
    }
    if not public:
        raise SystemExit(f"{corpus} holds no .jsonl files; docs/extraction.md describes them.")
    turns = list(written_turns())
    for path in sorted(DATA.glob("corpus-*.jsonl")):
        for labels in map(json.loads, lines(path)):
            if row := public.pop(labels["sha"], None):
                marked = mark(row["text"], labels["claims"])
                turns.append(Turn(marked, row.get("previous", ""), row["source"]))
    requests = [
        Turn(row["text"], row.get("previous", ""), row["source"])
        for row in public.values()
        if row["source"] in REQUEST_FILES and not MAY_HOLD_A_CLAIM.search(row["text"])
    ]
    pairs = [
        Pair(relation, parse_turn(earlier), parse_turn(later))
        for path in sorted(DATA.glob("pairs-*.txt"))
        for relation, earlier, later in (line.split(" | ") for line in lines(path))
    ]
    training, held_out = (
        Data(
            [turn for turn in turns if is_held_out(turn.example.text) == held],
            [pair for pair in pairs if is_held_out(pair.later.text) == held],
            [turn for turn in requests if is_held_out(turn.marked) == held],
        )
        for held in (False, True)
    )
    return training, held_out


def written_turns() -> Iterator[Turn]:
    for path in sorted(DATA.glob("turns-*.txt")):
        for line in lines(path):
            previous, _, marked = line.replace("\\n", "\n").rpartition(" >> ")
            yield Turn(marked, previous)


def lines(path: Path) -> list[str]:
    rows = path.read_text(encoding="utf-8").split("\n")
    return [row for row in rows if row.strip() and not row.startswith("#")]


def digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def is_held_out(text: str) -> bool:
    return int(digest(re.sub(r"\W", "", text.lower())), 16) % HELD_OUT_ONE_IN == 0


def mark(text: str, claims: list[dict[str, Any]]) -> str:
    for claim in sorted(claims, key=lambda claim: claim["span"], reverse=True):
        start, end = claim["span"]
        text = f"{text[:end]}]]{text[end:]}"
        for first, last in sorted(claim["values"], reverse=True):
            text = f"{text[:first]}{{{{{text[first:last]}}}}}{text[last:]}"
        text = f"{text[:start]}[[{claim['label']} {text[start:]}"
    return text
