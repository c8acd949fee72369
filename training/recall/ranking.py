"""Learn from labelled conversations what a turn wants and what a memory offers."""

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from profiles.recall.keywords import saturated
from profiles.recall.network import OFFER_WIDTH, SPREAD, TOPIC_WIDTH, WANT_WIDTH
from profiles.recall.ranker import EARLIER_TURNS, Dials
from training.recall.bend import Bend
from training.recall.examples import BATCH_TURNS, Batch
from training.recall.readers import Reader, Topics

FIRST_DIALS = Dials(wordiness=0.2, keywords=0.15, every_keyword=0.3, slope=7)
# The conversations were written to share few words with their memories, so they teach too little
# trust in keywords. These replace what they teach.
KEYWORD_DIALS = {"keywords": 0.4, "every_keyword": 0.4}
# The dials, and a turn's openness, say and keep, would otherwise move too slowly.
DIAL_PACE, PACES = 10, (16, 8, 16)
FIRST_LEANINGS = (-3, 0, 0.5)
# The price of a memory's offering much to all turns.
PUSHING = 3
# In the odds of being relevant, missing a memory counts as this many needless ones.
MISSING = 1.7


class Ranking(nn.Module):
    """What profiles.recall.queries and relevance work out, in a form that can be trained."""

    def __init__(self, straying: float, strangers: float) -> None:
        """`straying` is the price of leaving the reader's topics, and `strangers` is how far a
        relevant memory must also beat those of other profiles."""
        super().__init__()
        self.straying, self.strangers = straying, strangers
        self.wanting = Bend(256, WANT_WIDTH)
        self.offering = Bend(128, OFFER_WIDTH)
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
        with torch.autocast(turn_topics.device.type, enabled=False):
            return self.exact_loss(batch, turn_topics, memory_topics)

    def exact_loss(self, batch: Batch, turn_topics: Tensor, memory_topics: Tensor) -> Tensor:
        wants, offers, dials = self.wanting(turn_topics), self.offering(memory_topics), self.dials
        straying = sum(
            (made[:, :TOPIC_WIDTH] - topics).square().sum(1).mean()
            for made, topics in ((wants, turn_topics), (offers, memory_topics))
        )
        prices = self.straying * straying + PUSHING * offers[:, -1].square().mean()

        wants = padded(wants, batch.is_turn)
        openness, say, odds_to_keep = self.leanings(wants, batch.wordiness)
        kept = functional.logsigmoid(odds_to_keep).cumsum(1)
        places = torch.arange(say.shape[1])
        age = places[:, None] - places
        unheard = (age < 0) | (age > EARLIER_TURNS)
        shares = ((say - kept)[:, None] - 1e4 * unheard).softmax(-1)
        direction = functional.normalize(shares @ wants[..., :TOPIC_WIDTH], dim=-1)
        query = functional.pad(direction, (0, 1), value=1)
        evidence = query @ padded(offers[batch.held], batch.is_memory).mT
        evidence = evidence + dials.keywords * saturated(shares @ batch.shared)
        emphasis = shares.diagonal(dim1=1, dim2=2)[..., None]
        evidence = evidence + dials.every_keyword * emphasis * batch.covered**3
        odds = dials.slope * evidence - 1e4 * ~batch.is_memory[:, None]

        strangers = (dials.slope * query @ offers.T).logsumexp(-1)
        rivals = odds.logsumexp(-1).lerp(strangers, self.strangers)
        earned = (functional.normalize(batch.lingering, p=1, dim=-1) * odds).sum(-1)
        order = (rivals - earned)[batch.relevant.any(-1)].sum()
        level = functional.binary_cross_entropy_with_logits(
            odds.detach() + shares @ openness[..., None],
            batch.relevant,
            pos_weight=torch.tensor(MISSING),
            reduction="none",
        )
        return (order + 0.1 * level[batch.is_turn].sum()) / BATCH_TURNS + prices

    def arrays(self, least_say: float) -> dict[str, Any]:
        """With the paces folded in, and says counted in `least_say`."""
        bends = (item for item in self.named_parameters() if item[0] != "turned")
        arrays = {name: weight.half().numpy(force=True) for name, weight in bends}
        for part in ("weight", "bias"):
            arrays[f"wanting.out.{part}"].T[..., -3:] *= PACES
        leanings = np.subtract(FIRST_LEANINGS, (0, np.log(least_say), 0))
        arrays["wanting.out.bias"][-3:] += SPREAD * leanings
        learned = Dials(*(dial.item() for dial in self.dials))
        return arrays | {"dials": np.array(learned._replace(**KEYWORD_DIALS))}


def anchored_loss(
    ranking: Ranking, reader: Reader, first_topics: Topics, forgetting: float, batch: Batch
) -> Tensor:
    """For a reader that learns too. `forgetting` is the price of leaving its first topics, which
    hold what it knows beyond our conversations."""
    texts, count = batch.turns + batch.memories, len(batch.turns)
    topics = reader.read(texts)
    forgotten = (topics - first_topics(texts)).square().sum(1).mean()
    return ranking.loss(batch, topics[:count], topics[count:]) + forgetting * forgotten


def padded(rows: Tensor, is_row: Tensor) -> Tensor:
    return rows.new_zeros(*is_row.shape, rows.shape[-1]).index_put((is_row,), rows)
