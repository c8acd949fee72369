"""Load the shipped weights, and score rows of tokens."""

import hashlib
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file

from profiles.encoder.download import ensure_encoder
from profiles.encoder.graph import Floats, build_graph
from profiles.encoder.runtime import Network, encoder, once_per_process
from profiles.extraction.tagger.outputs import OUTPUTS

WEIGHTS = Path(__file__).with_name("weights.npz")


class Tagger:
    """A fine-tuned copy of the encoder, stored as its coarsely rounded difference from it."""

    def __init__(self, path: Path) -> None:
        self.version = hashlib.sha256(path.read_bytes()).hexdigest()[:8]
        weights = load_file(ensure_encoder() / "layers.safetensors")
        with np.load(path) as saved:
            for name in weights.keys() & set(saved.files):
                weights[name] = weights[name] + saved[name] * saved[f"{name}.step"]
            self._network = Network(build_graph(weights, int(saved["layers"])))
            self._head, self._bias = saved["head.weight"].T, saved["head.bias"]
            self.calibration: Floats = saved["calibration"]

    def scores(self, rows: Sequence[Sequence[int]]) -> Iterator[tuple[int, Floats]]:
        """Each row's index, and for each of its tokens the probabilities of every output."""
        for index, states in encoder().token_states(rows, self._network):
            odds = np.exp(states @ self._head + self._bias)
            for output in OUTPUTS:
                odds[:, output] /= odds[:, output].sum(axis=1, keepdims=True)
            yield index, odds


@once_per_process
def tagger() -> Tagger:
    return Tagger(WEIGHTS)
