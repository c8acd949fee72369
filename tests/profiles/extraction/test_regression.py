"""The shipped weights against turns that they were never trained on."""

from pathlib import Path
from statistics import fmean

import pytest

from profiles.extraction.interface import Utterance
from profiles.extraction.local import local_extractor
from profiles.policy.parsing import default_policy
from profiles.vocabulary import Lifetime, Source, language_of
from training.dataset import lines, written_turns
from training.markup import parse_turn

EXAMPLES = [parse_turn(line) for line in lines(Path(__file__).with_name("regression.txt"))]


def facts(example):
    return [
        (example.text[slice(*value)], claim.negative)
        for claim in example.claims
        if not claim.flags and claim.topic != "mood"
        for value in claim.values
    ]


def states(candidate, fact):
    value, negative = fact
    return (
        value.lower() in candidate.text.lower() and (candidate.polarity == "negative") == negative
    )


@pytest.fixture(scope="module", params=["en", "zh"])
def results(request):
    """Each turn's labelled facts, and the lasting candidates that the gate would keep."""
    examples = [each for each in EXAMPLES if language_of(each.text) == request.param]
    utterances = [Utterance(each.text, each.previous) for each in examples]
    found = local_extractor().extract(utterances, default_policy())
    return [
        (facts(example), [each for each in candidates if is_kept(each)])
        for example, candidates in zip(examples, found, strict=True)
    ]


def is_kept(candidate):
    lasting = candidate.lifetime == Lifetime.LASTING and candidate.source == Source.STATED
    return lasting and not candidate.flags and candidate.confidence >= 0.5


@pytest.mark.parametrize(("confidence", "share"), [(0.5, 0.88), (0.9, 0.7)])
def test_most_facts_are_found(results, confidence, share):
    found = [
        any(states(each, fact) and each.confidence >= confidence for each in kept)
        for wanted, kept in results
        for fact in wanted
    ]
    assert fmean(found) >= share


def test_confident_candidates_are_right(results):
    right = [
        any(states(each, fact) for fact in wanted)
        for wanted, kept in results
        for each in kept
        if each.confidence >= 0.9
    ]
    assert fmean(right) >= 0.9


def test_turns_without_a_fact_leave_almost_nothing_for_a_reviewer(results):
    assert fmean(not kept for wanted, kept in results if not wanted) >= 0.88


def test_the_regression_set_is_not_training_data():
    trained = {(turn.previous, turn.example.text) for turn in written_turns()}
    assert not trained & {(each.previous, each.text) for each in EXAMPLES}
