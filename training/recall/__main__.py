"""Train recall's ranker, write its weights into the package, and score it on held-out text."""

import argparse
import os
from pathlib import Path

import django
import torch

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "memsteward.settings")
django.setup()

from profiles.recall.ranker import WEIGHTS  # noqa: E402
from training.recall import evaluate, fitting, texts  # noqa: E402

parser = argparse.ArgumentParser(prog="python -m training.recall", description=__doc__)
parser.add_argument("corpus", type=Path, help="the folder of public chat text")
parser.add_argument(
    "--steps", type=int, default=7000, help="of the reader; 0 only scores the shipped weights"
)
options = parser.parse_args()

torch.manual_seed(0)
if options.steps:
    every_text = texts.every_text(options.corpus)
    fitting.fit(every_text, *fitting.distil(every_text, options.steps), WEIGHTS)
evaluate.report(list(texts.conversations(held_out=True)))
