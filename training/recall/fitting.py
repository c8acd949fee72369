"""Fit the heads over a distilled reader, and then tune its upper layers along with them."""

from collections import defaultdict
from collections.abc import Sequence
from functools import partial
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
from training.recall.ranking import Ranking, anchored_loss
from training.recall.readers import Pupil, Topics
from training.recall.texts import HERE, blocks

HEAD_EPOCHS, HEAD_RATE = 3, 1e-3
JOINT_EPOCHS, JOINT_HEAD_RATE, READER_RATE = 2, 1e-4, 2e-4
FROZEN_LAYERS = 2
FORGETTING = 1.0
# Keeping all that the reader learns here would make it worse on chat unlike ours.
UNDONE = 0.5
STRAYING, STRANGERS = 1.0, 0.0
# What a memory offers for its field, beside the 1 that it offers for its words.
FIELD_SHARE = 0.3
# The share of conversations' openings that are taken for follow-ups, having too little say.
MISTAKEN_OPENINGS = 0.25


def fit(course: Course, distilled: Weights) -> Weights:
    """The heads learn alone first, so that their early mistakes do not move the reader."""
    reader = Pupil(int(distilled["layers"]), distilled, frozen=FROZEN_LAYERS)
    for_heads = [batch for _ in range(HEAD_EPOCHS) for batch in course.for_heads()]
    for_both = [batch for _ in range(JOINT_EPOCHS) for batch in course.for_reader()]
    first_topics = reader.tabled(for_heads + for_both)
    ranking = fit_heads(for_heads, first_topics)
    loss_of = partial(anchored_loss, ranking, reader, first_topics, FORGETTING)
    paced = (reader.parameters(), READER_RATE), (ranking.parameters(), JOINT_HEAD_RATE)
    Learner(*paced).learn(for_both, loss_of)
    reader.model.undo(UNDONE)
    return finished(course, reader, ranking.eval())


def finished(course: Course, reader: Pupil, ranking: Ranking) -> Weights:
    openings = [conversation.turns[0] for conversation in course.written[::5]]
    with torch.no_grad():
        fitted = ranking.arrays(least_say(reader.read, ranking, openings))
        fitted |= field_offers(reader.read, ranking)
    fitted["common_terms"] = list(course.common)
    fitted["common_worths"] = np.array(list(course.common.values()), np.float16)
    return reader.model.arrays() | fitted


def fit_heads(batches: Sequence[Batch], topics: Topics) -> Ranking:
    ranking = Ranking(STRAYING, STRANGERS)

    def loss_of(batch: Batch) -> Tensor:
        return ranking.loss(batch, topics(batch.turns), topics(batch.memories))

    Learner((ranking.parameters(), HEAD_RATE)).learn(batches, loss_of)
    return ranking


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
