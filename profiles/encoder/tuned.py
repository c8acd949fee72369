"""A fine-tuned copy of the encoder, stored as its coarsely rounded difference from it."""

from collections.abc import Sequence

from safetensors.numpy import load_file

from profiles.encoder.download import ensure_encoder
from profiles.encoder.graph import Floats, Weights, build_graph
from profiles.encoder.runtime import Network, encoder


class Tuned:
    """It may have fewer layers than the encoder, and it ends in a linear head."""

    def __init__(self, saved: Weights) -> None:
        weights = load_file(ensure_encoder() / "layers.safetensors")
        for name in weights.keys() & saved.keys():
            weights[name] = weights[name] + saved[name] * saved[f"{name}.step"]
        self._network = Network(build_graph(weights, int(saved["layers"])))
        self._head, self._bias = saved["head.weight"].T.copy(), saved["head.bias"]
        self._word_vectors = encoder().word_vectors

    def states(self, row: Sequence[int]) -> Floats:
        """One for each token."""
        states: Floats = self._network(*self._word_vectors([row]))[0]
        return states

    def head(self, states: Floats) -> Floats:
        outputs: Floats = states @ self._head + self._bias
        return outputs
