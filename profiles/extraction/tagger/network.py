"""Load the shipped weights, and score rows of tokens."""

import hashlib
from collections.abc import Sequence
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
