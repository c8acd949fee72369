"""The training loop."""

import time
from random import Random

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from profiles.encoder.runtime import batches, encoder
from profiles.extraction.tagger.outputs import OUTPUTS
from training.augment import Augmenter
from training.dataset import Data
from training.model import BATCH_TOKENS, Model, depth
from training.pairing import Pairer
from training.targets import UNLABELLED, Row, relation_row, turn_rows

HEAD_RATE = 1e-3
LAYER_DECAY = 0.85  # lower layers learn more slowly, and so keep what they know of words
WARM_UP = 0.05
# One for each of OUTPUTS. A pair has one labelled token where a turn has dozens.
LOSS_WEIGHTS = (1.0, 0.7, 0.7, 0.6, 0.7, 0.3, 0.7, 8.0)


def fit(model: Model, data: Data, *, epochs: int, rate: float, seed: int, minutes: float) -> None:
    """Train for `epochs`, or for `minutes` if they pass first."""
    began = time.monotonic()
    random = Random(seed)
    augmenter, pairer = Augmenter(data, random), Pairer(data, random)
    groups = [
        {"params": [weight], "peak": rate * LAYER_DECAY ** (model.layers - 1 - depth(name))}
        for name, weight in model.tuned.items()
    ] + [{"params": list(model.head.parameters()), "peak": HEAD_RATE}]
    optimiser = torch.optim.AdamW(groups, betas=(0.9, 0.98), weight_decay=0, fused=True)
    # Several times faster where the processor has bfloat16, and slower where it has not.
    bfloat16 = torch.cpu._is_avx512_bf16_supported()
    for epoch in range(epochs):
        started, losses = time.monotonic(), []
        rows = [row for turn in augmenter.epoch() for row in turn_rows(turn.example)]
        rows += [relation_row(*pair) for pair in pairer.epoch()]
        random.shuffle(rows)
        steps = list(batches([row.ids for row in rows], BATCH_TOKENS))
        random.shuffle(steps)
        for step, batch in enumerate(steps):
            elapsed = (time.monotonic() - began) / 60
            done = max((epoch + step / len(steps)) / epochs, elapsed / minutes)
            if done >= 1:
                print(f"Time is up at step {step} of epoch {epoch + 1}")
                return
            for group in optimiser.param_groups:
                group["lr"] = group["peak"] * min(done / WARM_UP, (1 - done) / (1 - WARM_UP))
            with torch.autocast("cpu", torch.bfloat16, enabled=bfloat16):
                loss = batch_loss(model, [rows[index] for index in batch])
            torch.autograd.backward(loss)
            torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0, foreach=True)
            optimiser.step()
            optimiser.zero_grad()
            losses.append(loss.item())
        print(
            f"Epoch {epoch + 1}: {len(rows)} rows, {len(steps)} steps, "
            f"loss {np.mean(losses):.3f}, {time.monotonic() - started:.0f} s",
            flush=True,
        )


def batch_loss(model: Model, rows: list[Row]) -> Tensor:
    words, lengths = encoder().word_vectors([row.ids for row in rows])
    logits = model(torch.from_numpy(words), torch.from_numpy(lengths))
    answers = torch.nn.utils.rnn.pad_sequence(
        [torch.from_numpy(row.answers) for row in rows], True, UNLABELLED
    ).flatten(0, 1)
    losses = [
        weight * functional.cross_entropy(logits[:, output], answers[:, column], reduction="sum")
        for column, (output, weight) in enumerate(zip(OUTPUTS, LOSS_WEIGHTS, strict=True))
    ]
    return torch.stack(losses).sum() / BATCH_TOKENS
