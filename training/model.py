"""The encoder in PyTorch, with its upper layers and a linear head to train."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any, TypeVar

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from profiles.encoder.graph import EPSILON, HEADS, WIDTH, Weights
from profiles.encoder.tuned import tuned_weights

T = TypeVar("T")

BATCH_TOKENS = 640
HEAD_RATE = 1e-3
LAYER_DECAY = 0.85  # lower layers learn more slowly, and so keep what they know of words
WARM_UP = 0.05

# Some weights, and the highest rate at which they learn.
Paced = tuple[Iterable[Tensor], float]


class Model(nn.Module):
    def __init__(
        self, frozen: int, layers: int, outputs: int, *changes: Weights, dropout: float = 0.1
    ) -> None:
        """It starts from the published weights, after any `changes` that `arrays` gave."""
        super().__init__()
        self.frozen, self.layers, self.dropout = frozen, layers, dropout
        self.start = {name: torch.tensor(each) for name, each in tuned_weights(*changes).items()}
        self.tuned = {
            name: nn.Parameter(weight.clone())
            for name, weight in self.start.items()
            if name.startswith("encoder.layer.") and frozen <= depth(name) < layers
        }
        self.registered = nn.ParameterList(self.tuned.values())
        self.weights = self.start | self.tuned
        self.head = nn.Linear(WIDTH, outputs)
        if changes:
            self.head.load_state_dict({p: self.start[f"head.{p}"] for p in ("weight", "bias")})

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
        with torch.autocast(states.device.type, enabled=False):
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

    @torch.no_grad()
    def move_towards(self, saved: Weights, share: float, head_share: float) -> None:
        """Go this share of the way to the weights that `arrays` gave earlier."""
        for name in self.tuned.keys() & set(saved):
            change = torch.as_tensor(saved[name] * saved[f"{name}.step"])
            self.tuned[name].lerp_(self.start[name] + change, share)
        for name, weight in self.head.named_parameters():
            weight.lerp_(torch.as_tensor(saved[f"head.{name}"]), head_share)

    @torch.no_grad()
    def undo(self, share: float) -> None:
        """Go this share of the way back to where a model made from `changes` started."""
        for name, weight in (self.tuned | dict(self.head.named_parameters("head"))).items():
            weight.lerp_(self.start[name], share)

    def paced(self, rate: float, head_rate: float = HEAD_RATE) -> list[Paced]:
        return [
            (
                [weight for name, weight in self.tuned.items() if depth(name) == layer],
                rate * LAYER_DECAY ** (self.layers - 1 - layer),
            )
            for layer in range(self.frozen, self.layers)
        ] + [(self.head.parameters(), head_rate)]

    def arrays(self, rounding: float = 0.6) -> dict[str, Any]:
        """What profiles.encoder.tuned reads.

        A matrix's change is rounded to a share of its spread: 0.6 zips to three bits a weight.
        """
        arrays: dict[str, Any] = {
            f"head.{name}": weight.numpy(force=True)
            for name, weight in self.head.named_parameters()
        }
        for name, weight in self.tuned.items():
            change = (weight - self.start[name]).numpy(force=True)
            step = max(
                change.std() * rounding * (change.ndim > 1), np.abs(change).max() / 127, 1e-9
            )
            arrays[name] = np.rint(change / step).astype(np.int8)
            arrays[f"{name}.step"] = np.float32(step)
        return arrays | {"layers": self.layers}


class Learner:
    """Takes a model's steps, at a rate that rises briefly and then falls to nothing."""

    def __init__(self, *paced: Paced) -> None:
        groups = [{"params": list(weights), "peak": peak} for weights, peak in paced]
        self.optimiser = torch.optim.AdamW(groups, betas=(0.9, 0.98), weight_decay=0, fused=True)
        self.weights = [weight for group in groups for weight in group["params"]]

    def step(self, done: float, loss_of: Callable[[], Tensor]) -> float:
        """`done` is the share of the training that is over."""
        for group in self.optimiser.param_groups:
            group["lr"] = group["peak"] * min(done / WARM_UP, (1 - done) / (1 - WARM_UP))
        with half_precision():
            loss = loss_of()
        torch.autograd.backward(loss)
        torch.nn.utils.clip_grad_norm_(self.weights, 1.0, foreach=True)
        self.optimiser.step()
        self.optimiser.zero_grad()
        return loss.item()

    def learn(self, batches: Sequence[T], loss_of: Callable[[T], Tensor]) -> None:
        for step, batch in enumerate(batches):
            self.step(step / len(batches), partial(loss_of, batch))


def half_precision() -> torch.autocast:
    """Several times faster where the processor has bfloat16, and slower where it has not."""
    device = torch.get_default_device().type
    return torch.autocast(
        device, torch.bfloat16, enabled=device != "cpu" or torch.cpu._is_avx512_bf16_supported()
    )


def depth(name: str) -> int:
    return int(name.split(".")[2])


def filled(states: Tensor) -> Tensor:
    """A multiple of BATCH_TOKENS tokens, as PyTorch compiles a kernel for each new shape."""
    tokens = states.reshape(-1, WIDTH)
    return functional.pad(tokens, (0, 0, 0, -len(tokens) % BATCH_TOKENS))
