"""Fit the small networks over a finished reader, and write the file that the ranker reads."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from profiles.encoder.graph import Weights
from profiles.recall.keywords import terms_of
from profiles.recall.ranker import wordiness
from training.model import Learner
from training.recall.course import Course
from training.recall.examples import Batch
from training.recall.ranking import Ranking
from training.recall.readers import Pupil, Topics
from training.recall.texts import HERE, blocks

EPOCHS, RATE = 6, 1e-3
STRAYING, STRANGERS = 1.0, 0.0
# What a memory offers for its field, beside the 1 that it offers for its words.
FIELD_SHARE = 0.3
# The share of conversations' openings that are taken for follow-ups, having too little say.
MISTAKEN_OPENINGS = 0.25


def fit(course: Course, saved: Weights, out: Path) -> None:
    """Of `saved`, all but the reader is replaced."""
    reader = Pupil(int(saved["layers"]))
    reader.model.move_towards(saved, 1, 1)
    batches = [batch for _ in range(EPOCHS) for batch in course.for_heads()]
    ranking = fit_ranking(batches, reader.tabled(batches))
    openings = [conversation.turns[0] for conversation in course.written[::5]]
    with torch.no_grad():
        fitted = ranking.arrays(least_say(reader.read, ranking, openings))
        fitted |= field_offers(reader.read, ranking)
    fitted["common_terms"] = list(course.common)
    fitted["common_worths"] = np.array(list(course.common.values()), np.float16)
    np.savez_compressed(out, **(dict(saved) | fitted))


def fit_ranking(batches: Sequence[Batch], topics: Topics) -> Ranking:
    ranking = Ranking(STRAYING, STRANGERS)

    def loss_of(batch: Batch) -> Tensor:
        return ranking.loss(batch, topics(batch.turns), topics(batch.memories))

    Learner((ranking.parameters(), RATE)).learn(batches, loss_of)
    return ranking.eval()


def least_say(topics: Topics, ranking: Ranking, openings: Sequence[str]) -> float:
    words = torch.tensor([wordiness(len(terms_of(turn))) for turn in openings])
    log_says = ranking.leanings(ranking.wanting(topics(openings)), words)[1]
    return log_says.quantile(MISTAKEN_OPENINGS).exp().item()


def field_offers(topics: Topics, ranking: Ranking) -> dict[str, Any]:
    """A field offers what its typical memory does, beyond what any memory does."""
    facets, typical = blocks(HERE / "facets.txt"), defaultdict(list)
    offers = torch.stack([ranking.offering(topics(f.texts)).mean(0) for f in facets])
    for facet, offer in zip(facets, offers - offers.mean(0), strict=True):
        for field in facet.heading.split():
            typical[field].append(offer)
    means = FIELD_SHARE * torch.stack([torch.stack(each).mean(0) for each in typical.values()])
    return {"fields": list(typical), "field_offers": means.half().numpy(force=True)}
