"""Teach the lens and the reader to give a text's topic as the teacher would."""

from collections.abc import Sequence
from random import Random

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from profiles.encoder.graph import WIDTH
from profiles.encoder.runtime import batches, encoder
from profiles.recall.ranker import row_of
from profiles.vocabulary import HAN
from training.model import BATCH_TOKENS, Learner, Model
from training.recall.bend import Bend
from training.recall.teacher import stored_vectors, taught_vectors

TOPIC_WIDTH = 256
# How much of the encoder's own embedding is mixed into the teacher's.
OWN_SHARE = 0.6
READER_RATE = 5e-4
# In texts.
TYPICAL_BATCH = 40


def topics_to_learn(texts: Sequence[str]) -> tuple[Bend, Tensor]:
    """The teacher knows no Chinese. The encoder does, so the lens carries its lessons over."""
    stored, english = stored_vectors(texts), torch.tensor([not HAN.search(t) for t in texts])
    taught = taught_vectors([text for text in texts if not HAN.search(text)])
    both = torch.cat([taught, OWN_SHARE * stored[english]], 1)
    both -= both.mean(0)
    axes = torch.linalg.eigh(both.T @ both).eigenvectors[:, -TOPIC_WIDTH:]
    wanted = functional.normalize(both @ axes)
    lens = fit_lens(stored[english], wanted)
    with torch.no_grad():
        topics = functional.normalize(lens(stored))
    # Half way: memories go through the lens, and a query must meet them where they land.
    topics[english] += wanted
    return lens, functional.normalize(topics)


def fit_lens(stored: Tensor, wanted: Tensor, steps: int = 6000) -> Bend:
    lens = Bend(WIDTH, 512, TOPIC_WIDTH, dropout=0.05)
    optimiser = torch.optim.AdamW(lens.parameters(), 3e-3, weight_decay=0.05)
    schedule = torch.optim.lr_scheduler.LinearLR(optimiser, 1, 0, steps)
    for _ in range(steps):
        batch = torch.randint(len(stored), (256,))
        loss = functional.mse_loss(lens(stored[batch]), wanted[batch]) * TOPIC_WIDTH
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        schedule.step()
    return lens.eval()


def read(reader: Model, rows: Sequence[list[int]]) -> Tensor:
    """Each row's topic."""
    topics = torch.empty(len(rows), TOPIC_WIDTH)
    for batch in batches(rows, BATCH_TOKENS):
        words, lengths = map(torch.from_numpy, encoder().word_vectors([rows[i] for i in batch]))
        outputs = reader(words, lengths).view(*words.shape[:2], -1)
        is_token = torch.arange(words.shape[1]) < lengths[:, None]
        topics[batch] = functional.normalize((outputs * is_token[..., None]).sum(1))
    return topics


class Lessons:
    """Texts and their topics, dealt out in batches without end."""

    def __init__(self, texts: Sequence[str], topics: Tensor) -> None:
        self.rows, self.topics = [row_of(text) for text in texts], topics
        self.random, self.waiting = Random(0), []

    def next_loss(self, reader: Model) -> Tensor:
        if not self.waiting:
            order = self.random.sample(range(len(self.rows)), len(self.rows))
            steps = batches([self.rows[index] for index in order], BATCH_TOKENS)
            self.waiting = [[order[place] for place in step] for step in steps]
            self.random.shuffle(self.waiting)
        batch = self.waiting.pop()
        found = read(reader, [self.rows[index] for index in batch])
        return (1 - (found * self.topics[batch]).sum(1)).sum() / TYPICAL_BATCH


def fit_reader(reader: Model, lessons: Lessons, steps: int) -> None:
    learner, losses = Learner(reader, READER_RATE), []
    for step in range(steps):
        losses.append(learner.step(step / steps, lambda: lessons.next_loss(reader)))
        if len(losses) % 1000 == 0:
            print(f"Reader: step {len(losses)}, loss {np.mean(losses[-1000:]):.3f}", flush=True)
