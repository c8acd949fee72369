"""Pairs of memories, worded as the extractor words them: the written ones, and ones that follow
from the labelled turns."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from random import Random

from profiles.candidates import NOTE_FIELD
from profiles.extraction.tagger.outputs import TOPIC_FIELDS
from profiles.extraction.wording import Item, items, sentence
from profiles.policy.parsing import default_policy
from profiles.vocabulary import Language, Polarity, language_of
from training.dataset import Data, Pair
from training.markup import Example

TASTES = ("food", "media", "hobby", "likes", "brand")
ONE_AT_A_TIME = ("name", "home", "employer")
MANY_AT_A_TIME = (*TASTES, "allergy", "languages", "health")
PLAIN_FLAGS = {"health", "finance", "religion", "politics", "sexuality", "ethnicity"}


@dataclass(frozen=True)
class Fact:
    item: Item
    topic: str
    polarity: Polarity
    language: Language
    misfiled: bool = False

    @property
    def field(self) -> str:
        return NOTE_FIELD if self.misfiled else TOPIC_FIELDS[self.topic]

    @property
    def value(self) -> str:
        return self.item.value

    @property
    def text(self) -> str:
        spec = default_policy().spec(TOPIC_FIELDS[self.topic])
        return sentence(self.item, self.topic, spec, self.polarity, self.language)

    def about(self, value: str) -> "Fact":
        return replace(self, item=replace(self.item, value=value))


Related = tuple[str, Fact, Fact]


def facts(example: Example, *, plain_only: bool = False) -> Iterator[Fact]:
    for claim in example.claims:
        if not plain_only or (claim.values and PLAIN_FLAGS.issuperset(claim.flags)):
            polarity = Polarity.NEGATIVE if claim.negative else Polarity.POSITIVE
            for item in items(example.text, claim.span, claim.values, claim.topic):
                yield Fact(item, claim.topic, polarity, language_of(example.text))


def worded(pair: Pair) -> Related:
    return pair.relation, next(facts(pair.earlier)), list(facts(pair.later))[-1]


class Pairer:
    def __init__(self, data: Data, random: Random) -> None:
        self.random = random
        self.written = [worded(pair) for pair in data.pairs]
        self.facts = [
            fact
            for turn in data.turns
            if turn.source == "written"
            for fact in facts(turn.example, plain_only=True)
        ]
        self.alike: dict[tuple[str, Language], list[Fact]] = defaultdict(list)
        for fact in self.facts:
            self.alike[fact.topic, fact.language].append(fact)

    def epoch(self) -> Iterator[Related]:
        for relation, *both in self.written:
            # The tagger does not always choose the field that the label does.
            earlier, later = (replace(each, misfiled=self.random.random() < 0.08) for each in both)
            yield relation, earlier, later
            if relation != "change" and self.random.random() < 0.5:
                # Less detail than is known already adds nothing.
                yield "same" if relation == "refines" else relation, later, earlier
        for fact in self.random.sample(self.facts, min(len(self.facts), len(self.written))):
            yield from self.derived(fact)

    def derived(self, fact: Fact) -> Iterator[Related]:
        other = self.random.choice(self.alike[fact.topic, fact.language])
        unrelated = set(fact.item.value.lower().split()).isdisjoint(
            other.item.value.lower().split()
        )
        both_hold = fact.polarity == other.polarity == Polarity.POSITIVE
        if fact.topic in TASTES + ONE_AT_A_TIME and self.random.random() < 0.5:
            if fact.polarity != other.polarity:
                yield "change", fact, other.about(fact.item.value)
            elif self.random.random() < 0.6:
                yield "same", fact, other.about(fact.item.value)
        elif fact.topic in ONE_AT_A_TIME:
            if unrelated and both_hold:
                yield "change", fact, other
        elif fact.topic in MANY_AT_A_TIME and unrelated:
            yield "coexist", fact, other
        else:
            other = self.random.choice(self.facts)
            if other.language == fact.language and other.topic != fact.topic:
                yield "coexist", fact, other
