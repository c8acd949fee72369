"""Teach a pupil to give a text's topic as the teacher would."""

from collections.abc import Sequence
from functools import partial
from random import Random

import numpy as np
import torch
from torch import Tensor

from profiles.encoder.graph import LAYERS, Weights
from profiles.encoder.runtime import PADDING
from profiles.recall.network import TOPIC_WIDTH
from training.model import Learner
from training.recall.course import Course
from training.recall.readers import Pupil, Rows, Teacher, rows_of
from training.recall.teaching import tuned_teacher
from training.recall.texts import Both
from training.recall.variations import Varier

READER_LAYERS = 6
READER_RATE, INTERPRETER_RATE = 1.2e-3, 3e-4
STEP_TOKENS = 20_480
VARIATIONS_PER_STEP = 130
# How often a written text counts among the variations.
REPEATS = 2
# Of the reader's weights in the file: about five bits each.
ROUNDING = 0.15


class Lessons:
    """Texts and their topics, dealt out in batches without end."""

    def __init__(self) -> None:
        self.rows, self.topics = Rows([], PADDING), torch.empty(0, TOPIC_WIDTH)
        self.random, self.waiting = Random(0), []

    def add(self, texts: Sequence[str], topics: Tensor) -> None:
        self.rows = Rows([*self.rows.rows, *rows_of(texts)], PADDING)
        self.topics, self.waiting = torch.cat([self.topics, topics]), []

    def next_loss(self, pupil: Pupil) -> Tensor:
        self.waiting = self.waiting or self.rows.shuffled(STEP_TOKENS, self.random)
        batch = self.waiting.pop()
        return 1 - (pupil(*self.rows.padded(batch)) * self.topics[batch]).sum(1).mean()


def distil(course: Course, steps: int) -> Weights:
    lessons, reader = lessons_of(course, tuned_teacher(course), steps), Pupil(READER_LAYERS)
    fit_pupil(reader, lessons, steps, READER_RATE)
    return reader.model.arrays(ROUNDING)


def lessons_of(course: Course, teacher: Teacher, steps: int) -> Lessons:
    """Chinese with no English beside it takes its topics from the whole encoder, briefly taught."""
    vary = Varier(course.sentences, course.categories, course.random)
    varied = [vary() for _ in range(steps * VARIATIONS_PER_STEP)]
    lessons, interpreter = Lessons(), Pupil(LAYERS)
    lessons.add(*taught(teacher, (course.sentences + vary.terms) * REPEATS + varied))
    fit_pupil(interpreter, lessons, steps // 10, INTERPRETER_RATE)
    chinese = [both.chinese for both in course.sentences if not both.english] * 2 * REPEATS
    with torch.no_grad():
        lessons.add(chinese, interpreter.read(chinese))
    return lessons


@torch.no_grad()
def taught(teacher: Teacher, texts: Sequence[Both]) -> tuple[list[str], Tensor]:
    """The teacher knows no Chinese, so a translation takes the topic of its English."""
    english = list(dict.fromkeys(each.english for each in texts if each.english))
    places = {text: place for place, text in enumerate(english)}
    pairs = [
        (text, places[each.english]) for each in texts if each.english for text in each if text
    ]
    return [text for text, _ in pairs], teacher.read(english)[[place for _, place in pairs]]


def fit_pupil(pupil: Pupil, lessons: Lessons, steps: int, rate: float) -> None:
    learner, losses = Learner(*pupil.model.paced(rate)), []
    for step in range(steps):
        losses.append(learner.step(step / steps, partial(lessons.next_loss, pupil)))
        if len(losses) % 1000 == 0:
            print(f"Step {len(losses)} of {steps}: loss {np.mean(losses[-500:]):.3f}", flush=True)
