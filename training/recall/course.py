"""All that there is to learn from."""

from pathlib import Path
from random import Random

from profiles.vocabulary import HAN
from training.recall import examples
from training.recall.texts import Both, Conversation, conversations, sentences, translated

# How often crowded/ counts for the heads. Distilling never sees it, so its topics are as rough as
# those of users' text, and not learned by heart.
CROWDED_REPEATS = 4
# Beside crowded/, the reader goes over one in so many of the other batches, so as to keep them.
REVISED = 4


class Course:
    def __init__(self, corpus: Path) -> None:
        self.random = random = Random(0)
        self.sentences, self.categories = sentences(corpus), translated("terms")
        self.common = examples.common_terms([t for both in self.sentences for t in both if t])
        self.written = list(conversations("conversations", held_out=False))
        self.crowded = list(conversations("crowded", held_out=False))
        self.labelled = [*self.written, *examples.made_up(random)]
        for language in Both._fields:
            self.labelled += examples.pooled(language, random)

    def for_teacher(self) -> list[examples.Batch]:
        english = [c for c in self.labelled if not HAN.search("".join(c.turns + c.memories))]
        return self.batched(english)

    def for_heads(self) -> list[examples.Batch]:
        return self.batched(self.with_follow_ups() + self.crowded * CROWDED_REPEATS)

    def for_reader(self) -> list[examples.Batch]:
        batches = self.batched(self.crowded) + self.batched(self.with_follow_ups())[::REVISED]
        return self.random.sample(batches, len(batches))

    def with_follow_ups(self) -> list[Conversation]:
        return [*self.labelled, *examples.followed_up(self.written, self.random)]

    def batched(self, some: list[Conversation]) -> list[examples.Batch]:
        return examples.batches_of(some, self.common, self.random)
