"""Learn from labelled conversations what a turn wants and what a memory offers."""

from collections.abc import Callable, Sequence
from functools import partial
from random import Random
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from profiles.recall.queries import EARLIER_TURNS
from profiles.recall.ranker import Dials, row_of
from profiles.recall.relevance import saturated
from training.model import Learner, Model
from training.recall.bend import Bend
from training.recall.distilling import TOPIC_WIDTH, Lessons, read
from training.recall.examples import BATCH_TURNS, Batch

Topics = Callable[[Sequence[str]], Tensor]

FIRST_DIALS = Dials(wordiness=0.2, keywords=0.15, every_keyword=0.3, slope=7)
# The conversations were written to share few words with their memories, so they teach too little
# trust in keywords. These replace what they teach.
KEYWORD_DIALS = {"keywords": 0.75, "every_keyword": 0.4}
# The dials, and a turn's openness, say and keep, would otherwise move too slowly.
DIAL_PACE, PACES = 10, (16, 8, 16)
FIRST_LEANINGS = (-3, 0, 0.5)
# The price of straying from the teacher's topics, and of a memory's offering much to all turns.
STRAYING, PUSHING = 0.25, 3
# How far a relevant memory must also beat other profiles' memories, which keeps it to its topic.
STRANGERS = 0.15
# In the odds of being relevant, missing a memory counts as this many needless ones.
MISSING = 2.0
TOGETHER_RATE = 1.5e-4
# The weight of a batch of lessons, beside one of labelled turns.
LESSONS = 1.0


class Ranking(nn.Module):
    """What profiles.recall.queries and relevance work out, in a form that can be trained."""

    def __init__(self) -> None:
        super().__init__()
        self.wanting = Bend(TOPIC_WIDTH, 256, TOPIC_WIDTH + 3, dropout=0.2, residual=True)
        self.offering = Bend(TOPIC_WIDTH, 128, TOPIC_WIDTH + 1, dropout=0.2, residual=True)
        self.turned = nn.Parameter(torch.zeros(len(FIRST_DIALS)))

    @property
    def dials(self) -> Dials:
        return Dials(*torch.tensor(FIRST_DIALS) * (DIAL_PACE * self.turned).exp())

    def leanings(self, wants: Tensor, wordiness: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Each turn's openness, the logarithm of its say, and the log odds of its keep."""
        paced = wants[..., -3:] * torch.tensor(PACES) + torch.tensor(FIRST_LEANINGS)
        openness, say, keep = paced.unbind(-1)
        return openness, say + self.dials.wordiness * wordiness.log(), keep

    def loss(self, batch: Batch, turn_topics: Tensor, memory_topics: Tensor) -> Tensor:
        wants, offers, dials = self.wanting(turn_topics), self.offering(memory_topics), self.dials
        straying = sum(
            (made[:, :TOPIC_WIDTH] - topics).square().sum(1).mean()
            for made, topics in ((wants, turn_topics), (offers, memory_topics))
        )
        prices = STRAYING * straying + PUSHING * offers[:, -1].square().mean()

        wants = padded(wants, batch.is_turn)
        openness, say, odds_to_keep = self.leanings(wants, batch.wordiness)
        kept = functional.logsigmoid(odds_to_keep).cumsum(1)
        places = torch.arange(say.shape[1])
        age = places[:, None] - places
        unheard = (age < 0) | (age > EARLIER_TURNS)
        shares = ((say - kept)[:, None] - 1e4 * unheard).softmax(-1)
        direction = functional.normalize(shares @ wants[..., :TOPIC_WIDTH], dim=-1)
        query = functional.pad(direction, (0, 1), value=1)
        evidence = query @ padded(offers, batch.is_memory).mT
        evidence = evidence + dials.keywords * saturated(shares @ batch.shared)
        emphasis = shares.diagonal(dim1=1, dim2=2)[..., None]
        evidence = evidence + dials.every_keyword * emphasis * batch.covered**3
        odds = dials.slope * evidence - 1e4 * ~batch.is_memory[:, None]

        rivals = odds.logsumexp(-1).lerp((dials.slope * query @ offers.T).logsumexp(-1), STRANGERS)
        earned = (functional.normalize(batch.lingering, p=1, dim=-1) * odds).sum(-1)
        order = (rivals - earned)[batch.relevant.any(-1)].sum()
        level = functional.binary_cross_entropy_with_logits(
            odds.detach() + shares.detach() @ openness[..., None],
            batch.relevant,
            pos_weight=torch.tensor(MISSING),
            reduction="none",
        )
        return (order + 0.1 * level[batch.is_turn].sum()) / BATCH_TURNS + prices

    def arrays(self, least_say: float) -> dict[str, Any]:
        """With the paces folded in, and says counted in `least_say`."""
        arrays = self.wanting.arrays("wanting") | self.offering.arrays("offering")
        for part in ("wanting.out", "wanting.bias"):
            arrays[part][..., -3:] *= PACES
        arrays["wanting.bias"][-3:] += np.subtract(FIRST_LEANINGS, (0, np.log(least_say), 0))
        learned = Dials(*(dial.item() for dial in self.dials))
        return arrays | {"dials": np.array(learned._replace(**KEYWORD_DIALS))}


def padded(rows: Tensor, is_row: Tensor) -> Tensor:
    return rows.new_zeros(*is_row.shape, rows.shape[-1]).index_put((is_row,), rows)


def fit_ranking(
    batches: Sequence[Batch], turn_topics: Topics, memory_topics: Topics, epochs: int = 4
) -> Ranking:
    ranking, random = Ranking(), Random(0)
    optimiser = torch.optim.AdamW(ranking.parameters(), 1e-3, weight_decay=0.1)
    schedule = torch.optim.lr_scheduler.LinearLR(optimiser, 1, 0, epochs * len(batches))
    for _ in range(epochs):
        for batch in random.sample(batches, len(batches)):
            loss = ranking.loss(batch, turn_topics(batch.turns), memory_topics(batch.memories))
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
            schedule.step()
    return ranking.eval()


def fit_together(
    ranking: Ranking,
    reader: Model,
    batches: Sequence[Batch],
    lessons: Lessons,
    memory_topics: Topics,
) -> None:
    """Let the labels reach the reader too. The teacher's lessons go on, or it would forget them."""

    def loss_of(batch: Batch) -> Tensor:
        topics = read(reader, [row_of(turn) for turn in batch.turns])
        with torch.autocast("cpu", enabled=False):
            loss = ranking.loss(batch, topics, memory_topics(batch.memories))
        return loss + LESSONS * (lessons.next_loss(reader) + lessons.next_loss(reader))

    learner = Learner(reader, TOGETHER_RATE, *ranking.parameters(), head_rate=3e-4)
    ranking.train()
    for step, batch in enumerate(batches):
        learner.step(step / len(batches), partial(loss_of, batch))
    ranking.eval()
