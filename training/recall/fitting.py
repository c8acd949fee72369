"""From text to the file that profiles.recall.ranker reads."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from random import Random
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from profiles.recall.keywords import terms_of
from profiles.recall.ranker import row_of, wordiness
from training.model import Model
from training.recall import examples
from training.recall.bend import Bend
from training.recall.distilling import TOPIC_WIDTH, Lessons, fit_reader, read, topics_to_learn
from training.recall.ranking import Ranking, Topics, fit_ranking, fit_together
from training.recall.teacher import stored_vectors
from training.recall.texts import HERE, blocks, conversations

READER_LAYERS = 6
# What a memory offers for its field, beside the 1 that it offers for its words.
FIELD_SHARE = 0.3
# The share of conversations' openings that are taken for follow-ups, having too little say.
MISTAKEN_OPENINGS = 0.25


def distil(texts: Sequence[str], steps: int) -> tuple[Bend, Model, Lessons]:
    lens, topics = topics_to_learn(texts)
    reader, lessons = Model(0, READER_LAYERS, TOPIC_WIDTH, dropout=0), Lessons(texts, topics)
    fit_reader(reader, lessons, steps)
    return lens, reader, lessons


def fit(texts: Sequence[str], lens: Bend, reader: Model, lessons: Lessons, out: Path) -> None:
    random, common = Random(0), examples.common_terms(texts)
    written = list(conversations(held_out=False))
    batches = examples.batches_of([*written, *examples.made_up(random)], common, random)
    memories = {text for batch in batches for text in batch.memories}
    memories |= {text for facet in blocks(HERE / "facets.txt") for text in facet.texts}
    memory_topics = tabled(memories, lambda some: functional.normalize(lens(stored_vectors(some))))

    def turn_topics(turns: Sequence[str]) -> Tensor:
        return read(reader, [row_of(turn) for turn in turns])

    turns = {turn for batch in batches for turn in batch.turns}
    ranking = fit_ranking(batches, tabled(turns, turn_topics), memory_topics)
    fit_together(ranking, reader, batches, lessons, memory_topics)
    with torch.no_grad():
        openings = [conversation.turns[0] for conversation in written[::5]]
        np.savez_compressed(
            out,
            **reader.arrays(),
            **lens.arrays("lens"),
            **ranking.arrays(least_say(ranking, openings, turn_topics(openings))),
            **field_offers(ranking, memory_topics),
            common_terms=list(common),
            common_worths=np.array(list(common.values()), np.float16),
        )


@torch.no_grad()
def tabled(texts: set[str], topics_of: Topics) -> Topics:
    listed = sorted(texts)
    table = dict(zip(listed, topics_of(listed), strict=True))
    return lambda wanted: torch.stack([table[text] for text in wanted])


def least_say(ranking: Ranking, openings: Sequence[str], topics: Tensor) -> float:
    words = torch.tensor([wordiness(len(terms_of(turn))) for turn in openings])
    log_says = ranking.leanings(ranking.wanting(topics), words)[1]
    return log_says.quantile(MISTAKEN_OPENINGS).exp().item()


def field_offers(ranking: Ranking, memory_topics: Topics) -> dict[str, Any]:
    """A field offers what its typical memory does, beyond what any memory does."""
    facets, typical = blocks(HERE / "facets.txt"), defaultdict(list)
    offers = torch.stack([ranking.offering(memory_topics(f.texts)).mean(0) for f in facets])
    for facet, offer in zip(facets, offers - offers.mean(0), strict=True):
        for field in facet.heading.split():
            typical[field].append(offer)
    means = torch.stack([torch.stack(each).mean(0) for each in typical.values()])
    return {"fields": list(typical), "field_offers": (FIELD_SHARE * means).half().numpy()}
