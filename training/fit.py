"""The tagger's training loop."""

import time
from functools import partial
from random import Random

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from profiles.encoder.runtime import batches, encoder
from profiles.extraction.tagger.outputs import OUTPUTS
from training.augment import Augmenter
from training.dataset import Data
from training.model import BATCH_TOKENS, Learner, Model
from training.pairing import Pairer
from training.targets import UNLABELLED, Row, relation_row, turn_rows

# One for each of OUTPUTS. A pair has one labelled token where a turn has dozens.
LOSS_WEIGHTS = (1.0, 0.7, 0.7, 0.6, 0.7, 0.3, 0.7, 8.0)


def fit(model: Model, data: Data, *, epochs: int, rate: float, seed: int, minutes: float) -> None:
    """Train for `epochs`, or for `minutes` if they pass first."""
    began = time.monotonic()
    random = Random(seed)
    augmenter, pairer = Augmenter(data, random), Pairer(data, random)
    learner = Learner(*model.paced(rate))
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
            loss_of = partial(batch_loss, model, [rows[index] for index in batch])
            losses.append(learner.step(done, loss_of))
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
