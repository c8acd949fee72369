"""Score the shipped ranker, through recall's own code, on the held-out conversations."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from statistics import fmean

import numpy as np
from django.utils import timezone

from profiles.candidates import NOTE_FIELD
from profiles.encoder.runtime import encoder
from profiles.models import Memory
from profiles.policy.parsing import default_policy
from profiles.recall.items import items_of
from profiles.recall.queries import combined, hear, turns_of
from profiles.recall.table import Table
from profiles.vocabulary import HAN
from training.recall.texts import Conversation

TOP = 3


def report(held_out: Sequence[Conversation]) -> None:
    policy, now, heard = default_policy(), timezone.now(), cache(hear)
    texts = list({text for each in held_out for text in (*each.memories, *each.turns)})
    vectors = dict(zip(texts, encoder().embed(texts), strict=True))
    figures: dict[str, list[float]] = defaultdict(list)
    for each in held_out:
        stored = np.array([vectors[text] for text in each.memories])
        notes = [
            Memory(field=NOTE_FIELD, confidence=1, said_at=now).assign({"text": text})
            for text in each.memories
        ]
        index = Table.of(items_of(notes, policy, now)).index
        for place, (turn, relevant) in enumerate(zip(each.turns, each.relevant, strict=True)):
            query = combined([heard(text) for text in turns_of(turn, each.turns[:place])])
            scores = index.relevance(query)
            passes = scores >= policy.recall.min_relevance
            if relevant:
                language = "Chinese" if HAN.search(turn) else "English"
                for way, ranked in (("ranker", scores), ("cosine", stored @ vectors[turn])):
                    hits = set(relevant) & set(np.argsort(-ranked)[:TOP].tolist())
                    share = len(hits) / min(TOP, len(relevant))
                    figures[f"recall@{TOP} in {language}, by {way}"].append(share)
                figures["Turns with a relevant memory over the cut-off"].append(
                    passes[relevant].any()
                )
            elif place == 0:
                figures["Openings that need no memory and get none"].append(not passes.any())
    for name, marks in sorted(figures.items()):
        print(f"{name}: {fmean(marks):.3f} (n={len(marks)})")
