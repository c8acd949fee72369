"""All that there is to learn from."""

from pathlib import Path
from random import Random

from profiles.vocabulary import HAN
from training.recall import examples
from training.recall.texts import Both, conversations, sentences, translated

# How often crowded/ counts for the heads. The reader never sees it, so its topics are as rough as
# those of users' text, and not learned by heart.
CROWDED_REPEATS = 4


class Course:
    def __init__(self, corpus: Path) -> None:
        self.random = random = Random(0)
        self.sentences, self.categories = sentences(corpus), translated("terms")
        self.common = examples.common_terms([t for both in self.sentences for t in both if t])
        self.written = list(conversations("conversations", held_out=False))
        self.labelled = [*self.written, *examples.made_up(random)]
        for language in Both._fields:
            self.labelled += examples.pooled(language, random)

    def for_teacher(self) -> list[examples.Batch]:
        english = [c for c in self.labelled if not HAN.search("".join(c.turns + c.memories))]
        return examples.batches_of(english, self.common, self.random)

    def for_heads(self) -> list[examples.Batch]:
        crowded = list(conversations("crowded", held_out=False)) * CROWDED_REPEATS
        bare = list(examples.followed_up(self.written, self.random))
        return examples.batches_of(self.labelled + crowded + bare, self.common, self.random)
