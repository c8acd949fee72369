"""Weigh the network's reading of a pair against how alike the two claims are."""

from collections.abc import Callable
from random import Random

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from profiles.encoder.graph import Floats
from profiles.extraction.pairs import likeness_signals, network_chances
from profiles.extraction.tagger.network import Tagger
from profiles.extraction.tagger.outputs import RELATIONS
from profiles.vocabulary import Relation
from training.dataset import Data
from training.pairing import Pairer, Related

RIDGE = 0.02


def pair_weights(tagger: Tagger, training: Data, held_out: Data) -> Floats:
    """The network knows its training pairs by heart, so only held-out ones can set its share."""
    signals, answers = signals_and_answers(pairs_of(training))
    alike = torch.zeros(signals.shape[1], len(RELATIONS), requires_grad=True)
    minimise(alike, lambda: loss(signals @ alike, answers) + RIDGE * alike.square().sum())

    pairs = pairs_of(held_out)
    signals, answers = signals_and_answers(pairs)
    read = [network_chances(tagger, earlier, later) for _, earlier, later in pairs]
    opinions = torch.stack([torch.tensor(np.log(read)), signals @ alike.detach()], dim=-1)
    shares = torch.full((2,), 0.5, requires_grad=True)
    minimise(shares, lambda: loss(opinions @ shares, answers))
    weights: Floats = (
        torch.cat([shares[0] * torch.eye(len(RELATIONS)), shares[1] * alike]).detach().numpy()
    )
    return weights


def pairs_of(data: Data) -> list[Related]:
    pairer = Pairer(data, Random(0))
    facts = pairer.random.sample(pairer.facts, len(pairer.written) // 2)
    return pairer.written + [pair for fact in facts for pair in pairer.derived(fact)]


def signals_and_answers(pairs: list[Related]) -> tuple[Tensor, Tensor]:
    signals = np.array([likeness_signals(earlier, later) for _, earlier, later in pairs])
    answers = [RELATIONS.index(Relation(relation)) for relation, _, _ in pairs]
    return torch.tensor(signals), torch.tensor(answers)


def loss(logits: Tensor, answers: Tensor) -> Tensor:
    return functional.cross_entropy(logits, answers, reduction="sum")


def minimise(weights: Tensor, objective: Callable[[], Tensor]) -> None:
    optimiser = torch.optim.LBFGS([weights], max_iter=500, line_search_fn="strong_wolfe")

    def step() -> Tensor:
        optimiser.zero_grad()
        value = objective()
        torch.autograd.backward(value)
        return value

    optimiser.step(step)
