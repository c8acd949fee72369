"""Conversations as tensors, and some more of them made up from single requests."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from math import log
from random import Random

import numpy as np
import torch
from torch import Tensor

from profiles.recall.keywords import Postings, numbered, terms_of
from profiles.recall.ranker import wordiness
from profiles.vocabulary import HAN
from training.recall.texts import HERE, Conversation, blocks, translated

# What a memory that an earlier turn called for still counts, for each turn since.
CARRIED = 0.5
PROFILE_SIZE = 12
POOLED_REQUESTS = 5
BATCH_TURNS = 100
# A term in fewer texts than one in this many counts in full.
RARE = 3000


@dataclass(frozen=True)
class Batch:
    """Conversations padded to one shape. Most tensors go by conversation, turn and memory."""

    turns: list[str]
    memories: list[str]
    # For each conversation's each memory, its place in `memories`.
    held: Tensor
    is_turn: Tensor
    is_memory: Tensor
    wordiness: Tensor
    shared: Tensor
    covered: Tensor
    relevant: Tensor
    # With what is carried over from earlier turns.
    lingering: Tensor


def batch_of(conversations: Sequence[Conversation], common: Mapping[str, float]) -> Batch:
    turn_counts = np.array([len(each.turns) for each in conversations])
    memory_counts = np.array([len(each.memories) for each in conversations])
    is_turn, is_memory = (np.arange(n.max()) < n[:, None] for n in (turn_counts, memory_counts))
    shared, covered, relevant = np.zeros((3, *is_turn.shape, is_memory.shape[1]), "f")
    words = np.ones(is_turn.shape, "f")
    for row, conversation in enumerate(conversations):
        held = Postings([numbered(terms_of(memory)).tobytes() for memory in conversation.memories])
        for place, terms in enumerate(map(terms_of, conversation.turns)):
            words[row, place] = wordiness(len(terms))
            relevant[row, place, conversation.relevant[place]] = 1
            found = held.matches(dict.fromkeys(terms, 1), terms, common)
            shared[row, place, : held.count], covered[row, place, : held.count] = found
    lingering = relevant.copy()
    for place in range(1, is_turn.shape[1]):
        lingering[:, place] = np.maximum(relevant[:, place], CARRIED * lingering[:, place - 1])
    turns = [turn for each in conversations for turn in each.turns]
    numbers: dict[str, int] = {}
    held_by = [numbers.setdefault(m, len(numbers)) for each in conversations for m in each.memories]
    arrays = held_by, is_turn, is_memory, words, shared, covered, relevant, lingering
    return Batch(turns, list(numbers), *map(torch.as_tensor, arrays))


def batches_of(
    conversations: Sequence[Conversation], common: Mapping[str, float], random: Random
) -> list[Batch]:
    """A profile's conversations stay together, so that its memories are read once."""
    profiles = [list(talks) for _, talks in groupby(conversations, lambda each: each.memories)]
    groups: list[list[Conversation]] = [[]]
    for talks in random.sample(profiles, len(profiles)):
        if sum(len(each.turns) for each in groups[-1]) >= BATCH_TURNS:
            groups.append([])
        groups[-1] += talks
    return [batch_of(group, common) for group in groups]


def pooled(language: str, random: Random) -> Iterator[Conversation]:
    """The lines of requests/, a few at a time, each put to the memories of them all."""
    lines = [[getattr(both, language) for both in line] for line in translated("requests")]
    random.shuffle(lines)
    for start in range(0, len(lines), POOLED_REQUESTS):
        some = lines[start : start + POOLED_REQUESTS]
        memories = [memory for _, *own in some for memory in own]
        for request, *own in some:
            yield Conversation(memories, [request], [[*map(memories.index, own)]])


def made_up(random: Random) -> Iterator[Conversation]:
    """Each request of needs.txt, put to a profile that has some of the facets that it needs."""
    facets = {facet.name: facet.texts for facet in blocks(HERE / "facets.txt")}
    for need in blocks(HERE / "needs.txt"):
        deciding, colouring = (names.split() for names in need.heading.split("/"))
        others = [name for name in facets if name not in deciding + colouring]
        for request in need.texts:
            wanted = random.sample(deciding, min(len(deciding), 3))
            held = wanted + random.sample(others, PROFILE_SIZE - len(wanted))
            memories = [random.choice(facets[name]) for name in held]
            yield Conversation(memories, [request], [list(range(len(wanted)))])


def followed_up(written: Sequence[Conversation], random: Random) -> Iterator[Conversation]:
    """A turn of bare.txt needs what the turn before it did, and nothing if there was none."""
    english, chinese = (block.texts for block in blocks(HERE / "bare.txt"))
    for each in random.sample(written, len(written) // 4):
        bare = random.choice(chinese if HAN.search(each.turns[0]) else english)
        end = random.randint(1, min(len(each.turns), 2))
        labels = each.relevant[:end]
        yield Conversation(each.memories, [*each.turns[:end], bare], [*labels, labels[-1]])
        yield Conversation(each.memories, [bare], [[]])


def common_terms(texts: Sequence[str]) -> dict[str, float]:
    """What a match on each common term is worth, from 0 to 1, by the texts of its own script."""
    sizes = Counter(bool(HAN.search(text)) for text in texts)
    counts = Counter(term for text in texts for term in terms_of(text))
    one_in = {term: sizes[bool(HAN.search(term))] / count for term, count in counts.items()}
    return {term: log(odds, RARE) ** 1.5 for term, odds in one_in.items() if odds < RARE}
