import numpy as np
import torch
from torch import Tensor, nn


class Bend(nn.Module):
    """profiles.recall.ranker.Bend, to train. With `residual`, it starts by passing its input on."""

    def __init__(
        self, inputs: int, hidden: int, outputs: int, dropout: float, *, residual: bool = False
    ) -> None:
        super().__init__()
        self.hidden, self.out = nn.Linear(inputs, hidden), nn.Linear(inputs + hidden, outputs)
        self.drop, self.scale = nn.Dropout(dropout), inputs**0.5
        self.residual = residual
        self.passed = torch.eye(inputs, outputs) * residual
        nn.init.zeros_(self.out.weight)
        nn.init.zeros_(self.out.bias)

    def forward(self, vectors: Tensor) -> Tensor:
        # Unit vectors are scaled to entries of about 1, as the optimiser expects, and back.
        spread = vectors * self.scale
        if self.residual:
            spread = self.drop(spread)
        change = self.out(torch.cat([spread, self.drop(self.hidden(spread).relu())], -1))
        return change / self.scale + vectors @ self.passed

    def arrays(self, name: str) -> dict[str, np.ndarray]:
        inputs = len(self.passed)
        out = self.out.weight.T
        parts = {
            "hidden": self.hidden.weight.T * self.scale,
            "hidden_bias": self.hidden.bias,
            "out": torch.cat([out[:inputs] + self.passed, out[inputs:] / self.scale]),
            "bias": self.out.bias / self.scale,
        }
        return {f"{name}.{part}": w.detach().half().numpy() for part, w in parts.items()}
