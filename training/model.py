"""The encoder in PyTorch, with its upper layers and a linear head to train."""

from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional

from profiles.encoder.download import ensure_encoder
from profiles.encoder.graph import EPSILON, HEADS, WIDTH
from profiles.extraction.tagger.outputs import SIZES

BATCH_TOKENS = 640
DROPOUT = 0.1
# A matrix's change is rounded to this share of its spread: about three bits a weight, zipped.
ROUNDING = 0.6


class Model(nn.Module):
    def __init__(self, frozen: int, layers: int) -> None:
        super().__init__()
        self.frozen, self.layers = frozen, layers
        self.published = load_file(ensure_encoder() / "layers.safetensors")
        self.tuned = {
            name: nn.Parameter(weight.clone())
            for name, weight in self.published.items()
            if name.startswith("encoder.layer.") and frozen <= depth(name) < layers
        }
        self.registered = nn.ParameterList(self.tuned.values())
        self.weights = self.published | self.tuned
        self.head = nn.Linear(WIDTH, sum(SIZES))

    def forward(self, words: Tensor, lengths: Tensor) -> Tensor:
        """The logits of every token of the padded rows, one row after another."""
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
        return functional.dropout(states, DROPOUT, self.training)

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

    def save(self, path: Path) -> None:
        """Write the file that profiles.extraction.tagger.network reads, not yet calibrated."""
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
        np.savez_compressed(path, layers=self.layers, calibration=[], pair_weights=[], **arrays)


def depth(name: str) -> int:
    return int(name.split(".")[2])


def filled(states: Tensor) -> Tensor:
    """Always BATCH_TOKENS tokens, as PyTorch compiles a kernel for each new shape."""
    tokens = states.reshape(-1, WIDTH)
    return functional.pad(tokens, (0, 0, 0, BATCH_TOKENS - len(tokens)))
