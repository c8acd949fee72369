"""The ranker's network as one graph, which runs without holding the interpreter."""

import numpy as np

from profiles.encoder.graph import Graph, Weights
from profiles.encoder.tuned import tuned_weights

TOPIC_WIDTH = 256
# A direction, and then the turn's openness, say and keep.
WANT_WIDTH = TOPIC_WIDTH + 3
# A direction, and then what the memory offers whatever is wanted.
OFFER_WIDTH = TOPIC_WIDTH + 1
# Brings a unit vector's entries to about 1.
SPREAD = TOPIC_WIDTH**0.5


def build_network(reader: Weights, saved: Weights) -> bytes:
    """From one text's word vectors to its want, followed by its offer."""
    graph = Graph(tuned_weights(reader, saved), quantised=True)
    mean = graph.node("ReduceMean", graph.states(int(saved["layers"])), axes=[1], keepdims=0)
    topic = graph.node("LpNormalization", graph.dense("head", mean))
    want = bent(graph, "wanting", topic, WANT_WIDTH)
    offer = bent(graph, "offering", topic, OFFER_WIDTH)
    return graph.of_words(graph.node("Concat", want, offer, axis=1))


def bent(graph: Graph, name: str, topic: str, width: int) -> str:
    """The topic, changed by a linear map beside one hidden layer."""
    spread = graph.node("Mul", topic, np.array(SPREAD, "f"))
    hidden = graph.node("Relu", graph.dense(f"{name}.hidden", spread))
    change = graph.dense(f"{name}.out", graph.node("Concat", spread, hidden, axis=1))
    passed = graph.node("Pad", topic, np.array([0, 0, 0, width - TOPIC_WIDTH]))
    return graph.node("Add", passed, graph.node("Div", change, np.array(SPREAD, "f")))
