"""Train recall's ranker, write its weights into the package, and score it on held-out text."""

import argparse
import os
from pathlib import Path

import django
import numpy as np
import torch

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "memsteward.settings")
django.setup()

from profiles.recall.ranker import READER, WEIGHTS  # noqa: E402
from training.recall import distilling, evaluate, fitting, texts  # noqa: E402
from training.recall.course import Course  # noqa: E402

parser = argparse.ArgumentParser(prog="python -m training.recall", description=__doc__)
parser.add_argument("corpus", type=Path, help="the folder of public chat text")
parser.add_argument(
    "--train",
    choices=["all", "ranker", "nothing"],
    default="ranker",
    help="`all` first distils a new reader, and needs a GPU to finish in minutes",
)
parser.add_argument("--steps", type=int, default=10_000, help="of the reader")
options = parser.parse_args()

torch.manual_seed(0)
torch.set_float32_matmul_precision("high")
if options.train != "nothing":
    with torch.device("cuda" if torch.cuda.is_available() else "cpu"):
        course, is_all = Course(options.corpus), options.train == "all"
        reader = distilling.distil(course, options.steps) if is_all else dict(np.load(READER))
        np.savez_compressed(WEIGHTS, **fitting.fit(course, reader))
        if is_all:
            np.savez_compressed(READER, **reader)
evaluate.report(texts.every_conversation(held_out=True))
