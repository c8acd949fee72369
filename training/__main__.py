"""Train the tagger, calibrate it on held-out data, and write its weights into the package."""

import argparse
import math
import os
from pathlib import Path

import numpy as np
import torch

from profiles.extraction.tagger.network import WEIGHTS
from profiles.extraction.tagger.outputs import SIZES
from training import dataset, evaluate
from training.fit import fit
from training.model import Model

parser = argparse.ArgumentParser(prog="python -m training", description=__doc__)
parser.add_argument("corpus", type=Path, help="the folder of public chat text")
parser.add_argument("--out", type=Path, default=WEIGHTS)
parser.add_argument("--start-from", type=Path, help="weights to go on training")
parser.add_argument(
    "--epochs", type=int, default=6, help="0 only calibrates and measures the weights at --out"
)
parser.add_argument("--minutes", type=float, default=math.inf, help="finish within this time")
parser.add_argument("--rate", type=float, default=2.5e-4)
parser.add_argument("--frozen", type=int, default=2, help="lower layers left as published")
parser.add_argument("--layers", type=int, default=9, help="layers used")
parser.add_argument("--threads", type=int, default=torch.get_num_threads())
parser.add_argument("--seed", type=int, default=0)
options = parser.parse_args()

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "memsteward.settings")
torch.set_num_threads(options.threads)
torch.manual_seed(options.seed)
training, held_out = dataset.load(options.corpus)
print(f"{len(training.turns)} turns and {len(training.pairs)} pairs to train on", flush=True)
if options.epochs:
    model = Model(options.frozen, options.layers, sum(SIZES))
    if options.start_from:
        # Not all the way: the published weights know more words than any tuned ones.
        model.move_towards(dict(np.load(options.start_from)), 0.85, head_share=1)
    fit(
        model,
        training,
        epochs=options.epochs,
        rate=options.rate,
        seed=options.seed,
        minutes=options.minutes,
    )
    if options.start_from:
        # The mean of two runs is wrongly sure less often than either.
        model.move_towards(dict(np.load(options.start_from)), 0.5, head_share=0.5)
    np.savez_compressed(options.out, calibration=[], pair_weights=[], **model.arrays())
evaluate.calibrate(options.out, training, held_out)
evaluate.report(options.out, held_out)
