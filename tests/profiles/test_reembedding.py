"""After a change of models, no vector of the earlier ones is ever compared with a new one."""

from contextlib import contextmanager

import numpy as np
import pytest
from django.db import connection

from profiles import reembedding, tasks, vectors
from profiles.encoder.runtime import encoder
from profiles.keystore.models import Key
from profiles.models import Memory, SealedVector
from profiles.recall import offers
from profiles.recall.ranker import ranker
from profiles.sealing import Keyring
from tests.support.api import run_scheduler

TEXTS = ["Keeps bees on the roof", "Plays the cello", "不吃辣", "Commutes by bicycle", "Has a cat"]


@contextmanager
def earlier_models():
    """As good as today's, in spaces that have nothing to do with theirs."""
    embed, offer = encoder().embed, ranker().offer
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(encoder(), "name", "earlier")
        patch.setattr(encoder(), "embed", lambda texts: np.roll(embed(texts), 101, axis=1))
        patch.setattr(offers, "edition", lambda: 1)
        patch.setattr(ranker(), "offer", lambda text: np.roll(offer(text), 101))
        yield


@pytest.fixture
def upgraded(api):
    """Ada's memories predate the change. Her twin has the same ones, written since."""
    with earlier_models():
        for text in TEXTS[:-1]:
            api.remember(text)
    api.remember(TEXTS[-1])
    for text in TEXTS:
        api.remember(text, user_id="twin")
    return api


def scores(api, user_id):
    recalled = api.recall("Which instrument do I practise?", user_id, min_relevance=0)
    return {memory["text"]: memory["score"] for memory in recalled["memories"]}


def cosines(api, user_id):
    subject = api.subject(user_id)
    ids = list(subject.memories.order_by("created_at").values_list("id", flat=True))
    return list(vectors.similarities(Keyring(), subject.id, ids, vectors.embed("music")).values())


def outdated():
    return reembedding.outdated().count()


def test_recall_and_matching_are_right_before_any_vector_is_replaced(upgraded):
    assert scores(upgraded, "ada") == pytest.approx(scores(upgraded, "twin"), abs=0.03)
    assert cosines(upgraded, "ada") == pytest.approx(cosines(upgraded, "twin"), abs=0.03)
    assert outdated() == 4


def test_the_sweep_replaces_both_copies_in_bounded_batches(upgraded, monkeypatch):
    monkeypatch.setattr(reembedding, "BATCH_SIZE", 3)
    cursor = reembedding.reembed()
    assert outdated() == 1
    assert (reembedding.reembed(cursor), outdated()) == (None, 0)
    opened = Keyring().open_all(Memory.objects.all())
    assert [offers.is_current(memory.offer, memory.text) for memory in opened] == [True] * 10

    with connection.cursor() as rows:
        rows.execute(f"SELECT encoder, count(*) FROM {vectors.TABLE} GROUP BY 1")
        assert rows.fetchall() == [(vectors.tag(vectors.models()), 10)]
    assert scores(upgraded, "ada") == pytest.approx(scores(upgraded, "twin"), abs=0.03)


def test_a_new_ranker_alone_starts_the_sweep(api, monkeypatch):
    api.remember(TEXTS[0])
    assert outdated() == 0
    monkeypatch.setattr(vectors, "edition", lambda: 1)
    assert outdated() == 1


def test_a_subject_in_use_goes_ahead_of_the_sweep(upgraded, monkeypatch):
    sent = []
    monkeypatch.setattr(vectors, "send", lambda *task: sent.append(task))
    scores(upgraded, "twin")
    scores(upgraded, "ada")
    assert sent == [(tasks.reembed_subject.name, upgraded.subject().id)]
    tasks.reembed_subject(str(upgraded.subject().id))
    assert outdated() == 0


def test_vectors_whose_keys_are_gone_do_not_hold_the_sweep_up(upgraded, monkeypatch):
    monkeypatch.setattr(reembedding, "BATCH_SIZE", 2)
    SealedVector.objects.update(encoder="earlier")
    first = min(upgraded.subject().id, upgraded.subject("twin").id)
    Key.objects.filter(subject_id=first, purpose__startswith="memory:").delete()
    run_scheduler()
    assert outdated() == len(TEXTS)
