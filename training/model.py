"""The encoder in PyTorch, with its upper layers and a linear head to train."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional

from profiles.encoder.download import ensure_encoder
from profiles.encoder.graph import EPSILON, HEADS, WIDTH

BATCH_TOKENS = 640
HEAD_RATE = 1e-3
LAYER_DECAY = 0.85  # lower layers learn more slowly, and so keep what they know of words
WARM_UP = 0.05
# A matrix's change is rounded to this share of its spread: about three bits a weight, zipped.
ROUNDING = 0.6


class Model(nn.Module):
    def __init__(self, frozen: int, layers: int, outputs: int, dropout: float = 0.1) -> None:
        super().__init__()
        self.frozen, self.layers, self.dropout = frozen, layers, dropout
        self.published = load_file(ensure_encoder() / "layers.safetensors")
        self.tuned = {
            name: nn.Parameter(weight.clone())
            for name, weight in self.published.items()
            if name.startswith("encoder.layer.") and frozen <= depth(name) < layers
        }
        self.registered = nn.ParameterList(self.tuned.values())
        self.weights = self.published | self.tuned
        self.head = nn.Linear(WIDTH, outputs)

    def forward(self, words: Tensor, lengths: Tensor) -> Tensor:
        """The head's outputs for every token of the padded rows, one row after another."""
        padding = torch.arange(words.shape[1]) >= lengths[:, None]
        positions = self.weights["embeddings.position_embeddings.weight"][: words.shape[1]]
        segment = self.weights["embeddings.token_type_embeddings.weight"][0]
        states = filled(self.normalise("embeddings", words + positions + segment))
        for layer in range(self.layers):
            if layer == self.frozen:
                states = self.drop(states)
            states = self.layer(f"encoder.layer.{layer}", states, padding)
        logits: Tensor = self.head(self.drop(states))
        return logits[: padding.numel()].float()

    def layer(self, name: str, states: Tensor, padding: Tensor) -> Tensor:
        query, key, value = (
            self.dense(f"{name}.attention.self.{part}", states)[: padding.numel()]
            .view(*padding.shape, HEADS, -1)
            .transpose(1, 2)
            .float()
            for part in ("query", "key", "value")
        )
        # Spelled out: on a CPU, the fused operator's backward pass is slow for short rows.
        with torch.autocast("cpu", enabled=False):
            affinity = query @ key.mT * (WIDTH / HEADS) ** -0.5 - 1e4 * padding[:, None, None]
            attended = filled((affinity.softmax(-1) @ value).transpose(1, 2))
        attended = self.dense(f"{name}.attention.output.dense", attended)
        states = self.normalise(f"{name}.attention.output", states + attended)
        widened = functional.gelu(self.dense(f"{name}.intermediate.dense", states))
        narrowed = self.dense(f"{name}.output.dense", widened)
        return self.normalise(f"{name}.output", states + self.drop(narrowed))

    def drop(self, states: Tensor) -> Tensor:
        return functional.dropout(states, self.dropout, self.training)

    def dense(self, name: str, states: Tensor) -> Tensor:
        weight, bias = self.weights[f"{name}.weight"], self.weights[f"{name}.bias"]
        return functional.linear(states, weight, bias)

    def normalise(self, name: str, states: Tensor) -> Tensor:
        gain, bias = (self.weights[f"{name}.LayerNorm.{part}"] for part in ("weight", "bias"))
        return functional.layer_norm(states, (WIDTH,), gain, bias, EPSILON)

    def move_towards(self, path: Path, share: float, head_share: float) -> None:
        """Go this share of the way to the weights that `save` wrote earlier."""
        with np.load(path) as saved, torch.no_grad():
            for name in self.tuned.keys() & set(saved.files):
                change = torch.from_numpy(saved[name] * saved[f"{name}.step"])
                self.tuned[name].lerp_(self.published[name] + change, share)
            for name, weight in self.head.named_parameters():
                weight.lerp_(torch.from_numpy(saved[f"head.{name}"]), head_share)

    def arrays(self) -> dict[str, Any]:
        """What profiles.encoder.tuned reads."""
        arrays: dict[str, Any] = {
            f"head.{name}": weight.numpy() for name, weight in self.head.state_dict().items()
        }
        for name, weight in self.tuned.items():
            change = (weight.detach() - self.published[name]).numpy()
            step = max(
                change.std() * ROUNDING * (change.ndim > 1), np.abs(change).max() / 127, 1e-9
            )
            arrays[name] = np.rint(change / step).astype(np.int8)
            arrays[f"{name}.step"] = np.float32(step)
        return arrays | {"layers": self.layers}


class Learner:
    """Takes a model's steps, at a rate that rises briefly and then falls to nothing."""

    def __init__(
        self, model: Model, rate: float, *beside: nn.Parameter, head_rate: float = HEAD_RATE
    ) -> None:
        self.weights = [*model.parameters(), *beside]
        groups = [
            {"params": [weight], "peak": rate * LAYER_DECAY ** (model.layers - 1 - depth(name))}
            for name, weight in model.tuned.items()
        ] + [{"params": [*model.head.parameters(), *beside], "peak": head_rate}]
        self.optimiser = torch.optim.AdamW(groups, betas=(0.9, 0.98), weight_decay=0, fused=True)
        # Several times faster where the processor has bfloat16, and slower where it has not.
        self.bfloat16 = torch.cpu._is_avx512_bf16_supported()

    def step(self, done: float, loss_of: Callable[[], Tensor]) -> float:
        """`done` is the share of the training that is over."""
        for group in self.optimiser.param_groups:
            group["lr"] = group["peak"] * min(done / WARM_UP, (1 - done) / (1 - WARM_UP))
        with torch.autocast("cpu", torch.bfloat16, enabled=self.bfloat16):
            loss = loss_of()
        torch.autograd.backward(loss)
        torch.nn.utils.clip_grad_norm_(self.weights, 1.0, foreach=True)
        self.optimiser.step()
        self.optimiser.zero_grad()
        return loss.item()


def depth(name: str) -> int:
    return int(name.split(".")[2])


def filled(states: Tensor) -> Tensor:
    """Always BATCH_TOKENS tokens, as PyTorch compiles a kernel for each new shape."""
    tokens = states.reshape(-1, WIDTH)
    return functional.pad(tokens, (0, 0, 0, BATCH_TOKENS - len(tokens)))
