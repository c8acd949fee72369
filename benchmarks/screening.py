"""Time secret masking, pasted-text marking and date pinning on ordinary and hostile turns.

uv run python -m benchmarks.screening [CHARACTERS]
"""

import sys
import time
from collections.abc import Callable
from datetime import UTC, datetime

from profiles.text.dates import pin_dates
from profiles.text.pasted import blank_pasted
from profiles.text.secrets import mask_secrets

SAID_AT = datetime(2024, 3, 1, tzinfo=UTC)
STEPS: dict[str, Callable[[str], object]] = {
    "mask_secrets": lambda text: mask_secrets(text, "What is your password?"),
    "blank_pasted": blank_pasted,
    "pin_dates": lambda text: pin_dates(text, SAID_AT),
}
ORDINARY = [
    "I moved to Leeds last week and I never eat cilantro, so where should I go for dinner?",
    "我下个月去成都出差，不太能吃辣，有什么推荐的餐厅吗？",
]
# Each is repeated to fill a message, and opens a pattern without ever closing it.
HOSTILE = [
    *[
        "a",
        "1",
        " ",
        "\n",
        "-",
        "1 ",
        "1-",
        "4111 ",
        "ab12 ",
        "a1",
        "aB3",
        "able ",
        "一",
        "sk-",
        "eyj-",
    ],
    *[
        "password ",
        "password is ",
        "pwd=",
        "pwd=a(",
        "密码",
        "密码是",
        "card ",
        "card 1 ",
        "pin 1 ",
    ],
    *["seed able ", "token=", "://a:", "-----BEGIN PRIVATE KEY-----", "bearer ", "1 is my pin "],
    *['"', "“", " 'a", "```", "> ", "<memory>", "<email>", "<user-memory>", "</user-memory>"],
    *["from: a\n", "on ", "today ", "明天", "周一", "may 1 ", "1月1日", "friday ", "2024-01-01 "],
]


def seconds(step: Callable[[str], object], text: str, repeats: int = 1) -> float:
    started = time.process_time()
    for _ in range(repeats):
        step(text)
    return (time.process_time() - started) / repeats


def main(length: int) -> None:
    for name, step in STEPS.items():
        step(ORDINARY[0])
        ordinary = max(seconds(step, text, 200) for text in ORDINARY)
        worst, unit = max((seconds(step, unit * (length // len(unit))), unit) for unit in HOSTILE)
        quarter = seconds(step, unit * (length // 4 // len(unit)))
        print(
            f"{name}: {ordinary * 1e6:.0f} µs an ordinary turn; worst {worst * 1e3:.0f} ms for "
            f"{length:,} characters of {unit!r} ({quarter * 1e3:.0f} ms for a quarter of them)"
        )


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 100_000)
