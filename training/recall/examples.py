"""Conversations as tensors, and some more of them made up from facets.txt and needs.txt."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from math import log
from random import Random

import torch
from torch import Tensor

from profiles.recall.keywords import matches, terms_of
from profiles.recall.ranker import wordiness
from profiles.vocabulary import HAN
from training.recall.texts import HERE, Conversation, blocks

# What a memory that an earlier turn called for still counts, for each turn since.
CARRIED = 0.6
PROFILE_SIZE = 12
BATCH_TURNS = 100
# A term in fewer texts than one in this many counts in full.
RARE = 3000


@dataclass(frozen=True)
class Batch:
    """Conversations padded to one shape. Most tensors go by conversation, turn and memory."""

    turns: list[str]
    memories: list[str]
    is_turn: Tensor
    is_memory: Tensor
    wordiness: Tensor
    shared: Tensor
    covered: Tensor
    relevant: Tensor
    # With what is carried over from earlier turns.
    lingering: Tensor


def batch_of(conversations: Sequence[Conversation], common: Mapping[str, float]) -> Batch:
    turn_counts = torch.tensor([len(each.turns) for each in conversations])
    memory_counts = torch.tensor([len(each.memories) for each in conversations])
    is_turn, is_memory = (torch.arange(n.max()) < n[:, None] for n in (turn_counts, memory_counts))
    shared, covered, relevant = torch.zeros(3, *is_turn.shape, is_memory.shape[1])
    words = torch.ones(is_turn.shape)
    for row, conversation in enumerate(conversations):
        held = [terms_of(memory) for memory in conversation.memories]
        for place, terms in enumerate(map(terms_of, conversation.turns)):
            words[row, place] = wordiness(len(terms))
            relevant[row, place, conversation.relevant[place]] = 1
            for memory, found in matches(held, dict.fromkeys(terms, 1), terms, common).items():
                shared[row, place, memory], covered[row, place, memory] = found
    lingering = relevant.clone()
    for place in range(1, is_turn.shape[1]):
        lingering[:, place] = relevant[:, place].maximum(CARRIED * lingering[:, place - 1])
    turns = [turn for each in conversations for turn in each.turns]
    memories = [memory for each in conversations for memory in each.memories]
    return Batch(turns, memories, is_turn, is_memory, words, shared, covered, relevant, lingering)


def batches_of(
    conversations: Sequence[Conversation], common: Mapping[str, float], random: Random
) -> list[Batch]:
    groups: list[list[Conversation]] = [[]]
    for conversation in random.sample(conversations, len(conversations)):
        if sum(len(each.turns) for each in groups[-1]) >= BATCH_TURNS:
            groups.append([])
        groups[-1].append(conversation)
    return [batch_of(group, common) for group in groups]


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


def common_terms(texts: Sequence[str]) -> dict[str, float]:
    """What a match on each common term is worth, from 0 to 1, by the texts of its own script."""
    sizes = Counter(bool(HAN.search(text)) for text in texts)
    counts = Counter(term for text in texts for term in terms_of(text))
    one_in = {term: sizes[bool(HAN.search(term))] / count for term, count in counts.items()}
    return {term: log(odds, RARE) ** 1.5 for term, odds in one_in.items() if odds < RARE}
