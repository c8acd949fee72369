"""Tune the teacher on the labelled English conversations."""

from functools import partial

from training.model import Learner
from training.recall.course import Course
from training.recall.ranking import Ranking, anchored_loss
from training.recall.readers import Teacher

EPOCHS = 2
RATE, RANKING_RATE = 3e-5, 5e-4
FORGETTING = 0.3
STRAYING, STRANGERS = 0.25, 0.15


def tuned_teacher(course: Course) -> Teacher:
    teacher, ranking = Teacher(), Ranking(STRAYING, STRANGERS)
    teacher.narrow_to([both.english for both in course.sentences if both.english])
    batches = [batch for _ in range(EPOCHS) for batch in course.for_teacher()]
    loss_of = partial(anchored_loss, ranking, teacher, teacher.tabled(batches), FORGETTING)
    teacher.model.embeddings.requires_grad_(False)
    paced = (teacher.model.encoder.parameters(), RATE), (ranking.parameters(), RANKING_RATE)
    Learner(*paced).learn(batches, loss_of)
    return teacher
