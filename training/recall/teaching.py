"""Tune the teacher on the labelled English conversations."""

import torch
from torch import Tensor

from training.model import Learner
from training.recall.course import Course
from training.recall.examples import Batch
from training.recall.ranking import Ranking
from training.recall.readers import Teacher

EPOCHS = 2
RATE, RANKING_RATE = 3e-5, 5e-4
# The price of leaving its first topics, which hold what it knows beyond our conversations.
FORGETTING = 0.3
STRAYING, STRANGERS = 0.25, 0.15


def tuned_teacher(course: Course) -> Teacher:
    teacher, ranking = Teacher(), Ranking(STRAYING, STRANGERS)
    teacher.narrow_to([both.english for both in course.sentences if both.english])
    batches = [batch for _ in range(EPOCHS) for batch in course.for_teacher()]
    first_topics = teacher.tabled(batches)

    def loss_of(batch: Batch) -> Tensor:
        topics = [teacher.read(some) for some in (batch.turns, batch.memories)]
        forgotten = torch.cat(topics) - first_topics(batch.turns + batch.memories)
        return ranking.loss(batch, *topics) + FORGETTING * forgotten.square().sum(1).mean()

    teacher.model.embeddings.requires_grad_(False)
    paced = (teacher.model.encoder.parameters(), RATE), (ranking.parameters(), RANKING_RATE)
    Learner(*paced).learn(batches, loss_of)
    return teacher
