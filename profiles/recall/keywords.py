"""The terms that keyword search compares: English stems, Chinese words and rare tokens."""

import re
import threading
import unicodedata
import zlib
from collections.abc import Iterable, Mapping, Sequence
from math import log

import numpy as np
import Stemmer
from numpy.typing import NDArray

from profiles.encoder.graph import Floats

Terms = frozenset[str]
Numbers = NDArray[np.uint32]

NUMBER = np.dtype("<u4")
# Memories store their terms, and make them again if this differs. Raise it when `terms_of` changes.
EDITION = f"1, stemmed by {Stemmer.version()}"

HAN_RUN = re.compile(r"[\u3400-\u9fff]+")
WORD = re.compile(r"[^\W_\u3400-\u9fff]+")
# A code such as K-4471 is also one term, however it is punctuated.
CODE = re.compile(r"(?<![a-z\d])[a-z\d]++(?:[-_./][a-z\d]++)+")
JOINT = re.compile(r"[-_./][a-z\d]")
STOP_WORDS = frozenset(
    """a about after again all also am an and any are as at be because been before being both but
    by can could d did didn do does doesn doing don for from get give good great had has have having
    he hello her here hey hi him his how i if in into is isn it its just know let like likes ll m me
    more most much my need no not now of off oh ok okay on one only or other our out over please re
    really s shall she should so some something such t tell than thank thanks that the their them
    then there these they this those to too up us user ve very want was we well were what when where
    which while who why will with would yes you your""".split()
)
STOP_CHARACTERS = re.compile(
    "喜欢|什么|怎么样?|可以|一[个些下点]|觉得|知道|[我你您他她它们的了是吗呢吧啊呀哦嗯很也都就和在有不这那]"
)

_local = threading.local()


def terms_of(text: str) -> Terms:
    folded = unicodedata.normalize("NFKC", text).casefold()
    try:
        stemmer = _local.stemmer
    except AttributeError:
        # A stemmer is not safe to share between threads, and its cache would keep users' words.
        stemmer = _local.stemmer = Stemmer.Stemmer("english", 0)
    terms: list[str] = stemmer.stemWords([w for w in WORD.findall(folded) if w not in STOP_WORDS])
    if JOINT.search(folded):
        terms += ["".join(WORD.findall(code)) for code in CODE.findall(folded)]
    if not folded.isascii():
        # Most Chinese words are one or two characters long, so pairs find them with no dictionary.
        for run in HAN_RUN.findall(STOP_CHARACTERS.sub(" ", folded)):
            terms += run
            terms += map(str.__add__, run, run[1:])
    return frozenset(terms)


def rarity(term: str) -> float:
    """What a match says before any memory is counted: little for one character, much for a code."""
    if len(term) == 1:
        return 0.4
    return 1 if term.isalpha() or len(term) < 3 else 3


def number_of(term: str) -> int:
    return zlib.crc32(term.encode())


def numbered(terms: Iterable[str]) -> Numbers:
    return np.fromiter(map(number_of, terms), NUMBER)


class Postings:
    """Which rows hold each term. A row is given as the bytes of its `numbered` terms."""

    def __init__(self, held: Sequence[bytes]) -> None:
        numbers = np.frombuffer(b"".join(held), NUMBER)
        sizes = np.fromiter(map(len, held), int, len(held)) // NUMBER.itemsize
        order = numbers.argsort()
        self.count, self.numbers = len(held), numbers[order]
        self.rows = np.arange(self.count, dtype=np.int32).repeat(sizes)[order]

    def matches(
        self, asked: Mapping[str, float], latest: Terms, common: Mapping[str, float]
    ) -> tuple[Floats, Floats]:
        """For each row: the weight of the asked terms in it, and its share of the `latest` ones.

        Terms count by how few rows hold them, and those `common` in chat count only so much.
        """
        wanted = numbered(asked)
        starts = self.numbers.searchsorted(wanted).tolist()
        ends = self.numbers.searchsorted(wanted, "right").tolist()
        worth = {term: rarity(term) * common.get(term, 1) for term in asked}
        whole = sum(worth[term] for term in latest)
        # Even in a tiny profile, a term that two memories share is still a telling one.
        count = max(self.count, 10)
        shared, covered = np.zeros((2, self.count), np.float32)
        for (term, share), start, end in zip(asked.items(), starts, ends, strict=True):
            if start < end:
                rows = self.rows[start:end]
                shared[rows] += share * worth[term] * log(1 + count / len(rows), 1 + count)
                if term in latest:
                    covered[rows] += worth[term] / whole
        return shared, covered


def saturated(shared: Floats) -> Floats:
    """Each further keyword says less."""
    return 2 * shared / (2 + shared)
