"""Load the shipped weights, and score rows of tokens."""

import hashlib
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from profiles.encoder.graph import Floats
from profiles.encoder.runtime import once_per_process
from profiles.encoder.tuned import Tuned
from profiles.extraction.tagger.outputs import OUTPUTS

WEIGHTS = Path(__file__).with_name("weights.npz")


class Tagger:
    def __init__(self, path: Path) -> None:
        self.version = hashlib.sha256(path.read_bytes()).hexdigest()[:8]
        with np.load(path) as saved:
            self._tuned = Tuned(saved)
            self.calibration: Floats = saved["calibration"]
            self.pair_weights: Floats = saved["pair_weights"]

    def scores(self, row: Sequence[int]) -> Floats:
        """For each of the row's tokens, the probabilities of every output.

        Rows run one at a time. A batch shares its int8 scales, so a turn's confidence would
        depend on the turns beside it, and it would save only a fifth of the time.
        """
        odds: Floats = np.exp(self._tuned.head(self._tuned.states(row)))
        for output in OUTPUTS:
            odds[:, output] /= odds[:, output].sum(axis=1, keepdims=True)
        return odds


@once_per_process
def tagger() -> Tagger:
    return Tagger(WEIGHTS)
