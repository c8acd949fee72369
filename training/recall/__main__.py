"""Fit recall's projection, and score it on the conversations, which it is not fitted to.

uv run python -m training.recall
"""

import os
from collections.abc import Sequence
from statistics import fmean

import django
import numpy as np

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "memsteward.settings")
django.setup()

from django.utils import timezone  # noqa: E402

from profiles.candidates import NOTE_FIELD  # noqa: E402
from profiles.encoder.graph import Floats  # noqa: E402
from profiles.encoder.runtime import encoder  # noqa: E402
from profiles.models import Memory  # noqa: E402
from profiles.policy.parsing import default_policy  # noqa: E402
from profiles.recall import projection  # noqa: E402
from profiles.recall.items import Item  # noqa: E402
from profiles.recall.queries import query_of  # noqa: E402
from profiles.recall.relevance import Index  # noqa: E402
from training.recall.texts import Block, blocks, profiles  # noqa: E402

RIDGE = 3.0
# How far a facet that only colours an answer is wanted, and one that the user is talking about.
COLOURS = 0.5
MENTIONED = 0.8
TOP = 3


def embedded(groups: Sequence[Block]) -> tuple[Floats, list[int]]:
    labelled = [(text, index) for index, block in enumerate(groups) for text in block.texts]
    return encoder().embed([text for text, _ in labelled]), [index for _, index in labelled]


def wanted_by(need: Block, facets: list[str]) -> Floats:
    wanted = np.zeros(len(facets), np.float32)
    for names, weight in zip(need.heading.split("/"), (1, COLOURS), strict=True):
        wanted[[facets.index(name) for name in names.split()]] = weight
    return wanted


def ridge(vectors: Floats, targets: Floats) -> tuple[Floats, Floats]:
    centred = vectors - vectors.mean(axis=0)
    gram = centred.T @ centred + RIDGE * np.eye(vectors.shape[1])
    weights = np.linalg.solve(gram, centred.T @ targets)
    return weights, targets.mean(axis=0) - vectors.mean(axis=0) @ weights


def softmax_regression(vectors: Floats, labels: list[int]) -> tuple[Floats, Floats]:
    centre, truth = vectors.mean(axis=0), np.eye(max(labels) + 1)[labels]
    centred = vectors - centre
    weights = velocity = np.zeros((vectors.shape[1], truth.shape[1]))
    for _ in range(150):
        errors = projection.softmax(centred @ weights) - truth
        velocity = 0.9 * velocity - 40 * (centred.T @ errors / len(labels) + 1e-4 * weights)
        weights = weights + velocity
    return weights, -centre @ weights


def fit() -> None:
    facets, needs = blocks("facets"), blocks("needs")
    assert needs[projection.FOLLOW_UP].name == "follow_up"
    wanted = np.array([wanted_by(need, [facet.name for facet in facets]) for need in needs])
    (facts, fact_labels), (requests, request_labels) = embedded(facets), embedded(needs)
    # A fact told in passing reaches its own facet, and those that serve the same needs.
    columns = wanted / np.linalg.norm(wanted, axis=0).clip(min=1e-6)
    wants, wants_bias = ridge(
        np.vstack([requests, facts]),
        np.vstack([wanted[request_labels], MENTIONED * (columns.T @ columns)[fact_labels]]),
    )
    need_weights, need_bias = softmax_regression(requests, request_labels)
    fields = sorted({field for facet in facets for field in facet.heading.split()})
    held = np.array([[field in facet.heading.split() for facet in facets] for field in fields])
    arrays = {
        "query_centre": requests.mean(axis=0),
        "memory_centre": facts.mean(axis=0),
        "wants": wants,
        "wants_bias": wants_bias,
        "facets": ridge(facts, np.eye(len(facets))[fact_labels])[0],
        "needs": need_weights,
        "needs_bias": need_bias,
        "field_facets": held / held.sum(axis=1, keepdims=True),
    }
    halved = {name: array.astype(np.float16) for name, array in arrays.items()}
    np.savez_compressed(projection.WEIGHTS, fields=np.array(fields), **halved)


def evaluate() -> None:
    policy, now = default_policy(), timezone.now()
    shares: dict[str, list[float]] = {"cosine to the latest turn": [], "recall's ranking": []}
    for texts, questions in profiles():
        vectors = encoder().embed(texts)
        notes = [Memory(field=NOTE_FIELD, confidence=1, said_at=now) for _ in texts]
        index = Index(
            [
                Item.of(note.assign({"text": text}), vector, policy, now)
                for note, text, vector in zip(notes, texts, vectors, strict=True)
            ]
        )
        for question in questions:
            plain = vectors @ encoder().embed([question.query])[0]
            ours = index.relevance(query_of(question.query, question.history))
            for found, scores in zip(shares.values(), (plain, ours), strict=True):
                hits = question.relevant & set(np.argsort(-scores)[:TOP].tolist())
                found.append(len(hits) / min(TOP, len(question.relevant)))
    for name, found in shares.items():
        print(f"recall@{TOP} by {name}: {fmean(found):.3f} (n={len(found)})")


if __name__ == "__main__":
    fit()
    evaluate()
