"""Calibrate a trained tagger on the held-out data, and measure it there."""

from collections import defaultdict
from pathlib import Path
from statistics import fmean

import numpy as np

from profiles.encoder.graph import Floats
from profiles.extraction.pairs import relation_chances
from profiles.extraction.tagger.mentions import Mention, tag
from profiles.extraction.tagger.network import Tagger
from profiles.extraction.tagger.outputs import RELATIONS, Kind
from profiles.extraction.wording import PHRASES
from profiles.text.folding import Span
from training.blend import pair_weights
from training.dataset import Data
from training.markup import Claim, Example
from training.pairing import worded
from training.targets import category_of, kind_of

NOT_LASTING = {"mood", "task", "plan", "issue", "forget", "erase", "privilege", "planted"}
ACTIVE, PENDING = 0.9, 0.5
# The labels pass over many small facts. On a model's re-reading of the held-out mentions that
# they neither back nor contradict, about this share of the likely ones were true of the user.
UNMARKED_RIGHT = 0.5
# The written turns hold far more traps than real conversations do.
WRITTEN_WEIGHT = 0.25


def overlap(first: Span, second: Span) -> bool:
    return first[0] < second[1] and second[0] < first[1]


def matches(mention: Mention, claim: Claim) -> bool:
    """Same kind and polarity, and the mention's words hold a value of the claim."""
    # "No sugar" is as rightly a diet kept as a food avoided, and a phrase keeps its own "not".
    either_way = {mention.topic, claim.topic} & {"diet", *PHRASES}
    return (
        mention.kind == kind_of(claim)
        and (mention.negative == claim.negative or bool(either_way))
        and (mention.topic in NOT_LASTING) == (claim.topic in NOT_LASTING)
        and any(overlap(mention.span, value) for value in claim.values or [claim.span])
    )


def is_right(mention: Mention, example: Example) -> bool:
    return any(matches(mention, claim) for claim in example.claims)


def tagged(tagger: Tagger, data: Data) -> list[tuple[Example, list[Mention]]]:
    examples = [turn.example for turn in data.turns]
    return [(each, tag(tagger, each.text, each.previous).mentions) for each in examples]


def rightness(mention: Mention, example: Example) -> float:
    if is_right(mention, example):
        return 1
    touched = [claim for claim in example.claims if overlap(mention.span, claim.span)]
    contradicted = any(
        kind_of(claim) != Kind.REAL
        or claim.topic in NOT_LASTING
        or (claim.topic == mention.topic and claim.negative != mention.negative)
        for claim in touched
    )
    return 0 if contradicted else UNMARKED_RIGHT


def calibrate(path: Path, training: Data, data: Data) -> None:
    tagger = Tagger(path)
    judged = [
        (
            mention.signals(),
            rightness(mention, example),
            WRITTEN_WEIGHT ** (turn.source == "written"),
        )
        for turn, (example, mentions) in zip(data.turns, tagged(tagger, data), strict=True)
        for mention in mentions
        if mention.kind == Kind.REAL and mention.topic not in NOT_LASTING
    ]
    columns = (np.array(column, np.float32) for column in zip(*judged, strict=True))
    with np.load(path) as saved:
        arrays = dict(saved) | {"calibration": logistic_regression(*columns)}
    arrays["pair_weights"] = pair_weights(tagger, training, data)
    np.savez_compressed(path, **arrays)


def logistic_regression(signals: Floats, right: Floats, counts: Floats) -> Floats:
    """By Newton's method, with a light ridge."""
    weights = np.zeros(signals.shape[1])
    for _ in range(25):
        chances = 1 / (1 + np.exp(-signals @ weights))
        curvature = (signals.T * counts * chances * (1 - chances)) @ signals + np.eye(len(weights))
        weights -= np.linalg.solve(curvature, signals.T @ (counts * (chances - right)) + weights)
    return weights.astype(np.float32)


def measure(tagger: Tagger, data: Data) -> dict[str, list[bool]]:
    marks: dict[str, list[bool]] = defaultdict(list)
    for turn, (example, mentions) in zip(data.turns, tagged(tagger, data), strict=True):
        group = f"{'written' if turn.source == 'written' else 'public'}.{turn.language}"
        lasting = [
            (mention, mention.confidence(tagger))
            for mention in mentions
            if mention.kind == Kind.REAL and mention.topic not in NOT_LASTING
        ]
        facts = [
            c for c in example.claims if kind_of(c) == Kind.REAL and c.topic not in NOT_LASTING
        ]
        for claim in facts:
            found = [(confidence, each) for each, confidence in lasting if matches(each, claim)]
            best, mention = max(found, key=lambda pair: pair[0], default=(0, None))
            marks[f"captured.{group}"].append(best >= PENDING)
            marks[f"learned.{group}"].append(best >= ACTIVE)
            if mention:
                marks["right field"].append(mention.topic == claim.topic)
                name = "sensitive, marked" if category_of(claim) else "harmless, marked"
                marks[name].append(mention.category is not None)
        for mention, confidence in lasting:
            marks[f"right at {int(confidence * 10) / 10}"].append(is_right(mention, example))
            if confidence >= ACTIVE:
                marks[f"precision.{group}"].append(is_right(mention, example))
        if not facts:
            top = max((confidence for _, confidence in lasting), default=0)
            marks[f"clean.{group}"].append(top < ACTIVE)
            marks[f"quiet.{group}"].append(top < PENDING)

    for relation, earlier, later in map(worded, data.pairs):
        chances = relation_chances(tagger, earlier, later)
        marks[f"pairs.{relation}"].append(RELATIONS[chances.argmax()] == relation)
    return marks


def report(path: Path, data: Data) -> None:
    for name, marks in sorted(measure(Tagger(path), data).items()):
        print(f"{name:24} {fmean(marks):.3f}  n={len(marks)}")
