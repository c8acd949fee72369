"""Load the shipped weights, and score rows of tokens."""

import hashlib
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from profiles.encoder.graph import Floats, build_graph
from profiles.encoder.runtime import Network, encoder, once_per_process
from profiles.encoder.tuned import tuned_weights
from profiles.extraction.tagger.outputs import OUTPUTS

WEIGHTS = Path(__file__).with_name("weights.npz")


class Tagger:
    def __init__(self, path: Path) -> None:
        self.version = hashlib.sha256(path.read_bytes()).hexdigest()[:8]
        with np.load(path) as saved:
            self._network = Network(build_graph(tuned_weights(saved), int(saved["layers"])))
            self._head, self._bias = saved["head.weight"].T.copy(), saved["head.bias"]
            self.calibration: Floats = saved["calibration"]
            self.pair_weights: Floats = saved["pair_weights"]

    def scores(self, row: Sequence[int]) -> Floats:
        """For each of the row's tokens, the probabilities of every output.

        Rows run one at a time. A batch shares its int8 scales, so a turn's confidence would
        depend on the turns beside it, and it would save only a fifth of the time.
        """
        states = self._network(*encoder().word_vectors([row]))[0]
        odds: Floats = np.exp(states @ self._head + self._bias)
        for output in OUTPUTS:
            odds[:, output] /= odds[:, output].sum(axis=1, keepdims=True)
        return odds


@once_per_process
def tagger() -> Tagger:
    return Tagger(WEIGHTS)
