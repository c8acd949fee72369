import torch
from torch import Tensor, nn
from torch.nn import functional

from profiles.recall.network import SPREAD, TOPIC_WIDTH


class Bend(nn.Module):
    """profiles.recall.network.bent, to train. It starts by passing its input on."""

    def __init__(self, hidden: int, width: int) -> None:
        super().__init__()
        self.hidden = nn.Linear(TOPIC_WIDTH, hidden)
        self.out, self.drop = nn.Linear(TOPIC_WIDTH + hidden, width), nn.Dropout(0.2)
        nn.init.zeros_(self.out.weight)
        nn.init.zeros_(self.out.bias)

    def forward(self, topics: Tensor) -> Tensor:
        spread = self.drop(topics * SPREAD)
        change = self.out(torch.cat([spread, self.drop(self.hidden(spread).relu())], -1))
        return change / SPREAD + functional.pad(topics, (0, change.shape[-1] - TOPIC_WIDTH))
