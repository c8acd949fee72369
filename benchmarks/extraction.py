"""Time the local extractor on short turns, and on one message as it grows.

uv run python -m benchmarks.extraction [TURNS [CHARACTERS]]
"""

import os
import sys
import time
from random import Random

from profiles.extraction.interface import Utterance
from profiles.extraction.local import local_extractor
from profiles.policy.parsing import default_policy
from training.dataset import written_turns

BATCH = 20
LONG_MESSAGES = {
    "en": ("The committee went through the quarterly figures at length. ", "I never eat cilantro."),
    "zh": ("委员会用了很长时间审议本季度的各项数据。", "我从来不吃香菜。"),
}


def main(turns: int = 2000, characters: int = 100_000) -> None:
    extractor, policy = local_extractor(), default_policy()
    sample = Random(0).sample(list(written_turns()), turns)
    utterances = [Utterance(turn.example.text, turn.previous) for turn in sample]
    extractor.extract(utterances[:1], policy)
    for size in (1, BATCH):
        started = time.perf_counter()
        for start in range(0, turns, size):
            extractor.extract(utterances[start : start + size], policy)
        print(f"{size} at a time: {turns / (time.perf_counter() - started):.0f} turns/s")

    for language, (filler, fact) in LONG_MESSAGES.items():
        for length in (characters // 10, characters):
            text = filler * ((length - len(fact)) // len(filler)) + fact
            started = time.perf_counter()
            (found,) = extractor.extract([Utterance(text)], policy)
            kept = [each.text for each in found if each.confidence >= policy.limits.drop_below]
            print(f"{language}, {length} characters: {time.perf_counter() - started:.2f} s, {kept}")


if __name__ == "__main__":
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "memsteward.settings")
    main(*map(int, sys.argv[1:]))
