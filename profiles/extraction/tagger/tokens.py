"""Turn text into the network's input rows, remembering where each token came from."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Protocol

from profiles.encoder.runtime import END, START, encoder
from profiles.text.folding import Span
from profiles.vocabulary import Polarity

CONTEXT_TOKENS = 32
WINDOW_TOKENS = 96
OPENING_TOKENS = 20
PAIR_TOKENS = 48
WORD_START = "▁"
SENTENCE_ENDS = frozenset(".!?。！？\n")
CLAUSE_ENDS = frozenset(",;，；")
# Stands where the assistant's turn would, before a memory that an application wrote.
STATEMENT_CONTEXT = "Profile:"
LINK = re.compile(r"https?://\S+")


class Claim(Protocol):
    @property
    def field(self) -> str: ...
    @property
    def value(self) -> str: ...
    @property
    def text(self) -> str: ...
    @property
    def polarity(self) -> str: ...


@dataclass(frozen=True, slots=True)
class Window:
    """A row whose tokens from `first` on lie at `spans` in the text."""

    row: list[int]
    first: int
    spans: list[Span]


def windows(text: str, context: str = "") -> Iterator[Window]:
    """Cut the text at sentence ends. Later windows see its opening, which often frames the rest."""
    ids, spans = locate_tokens(text)
    lead = [START]
    if before := encoder().token_ids(LINK.sub("", context[-400:]))[-CONTEXT_TOKENS:]:
        lead += [*before, END, END]
    start = 0
    while start < len(ids):
        end = window_end(text, spans, start)
        yield Window([*lead, *ids[start:end], END], len(lead), spans[start:end])
        lead, start = [START, *ids[:OPENING_TOKENS], *encoder().token_ids("...")], end


def own_turn_context(user_before: str) -> str:
    """The context for a turn that may correct the user's own last one."""
    return f"{user_before} (me)"


def window_end(text: str, spans: list[Span], start: int) -> int:
    limit = start + WINDOW_TOKENS
    if limit >= len(spans):
        return len(spans)
    for marks in (SENTENCE_ENDS, CLAUSE_ENDS, " "):
        for end in range(limit, start + WINDOW_TOKENS // 3, -1):
            last = spans[end - 1][1] - 1
            inside_number = text[last] in ".," and text[last + 1 : last + 2].isdigit()
            if not inside_number and any(char in marks for char in text[last : spans[end][0]]):
                return end
    return limit


def pair_row(earlier: Claim, later: Claim) -> list[int]:
    return [START, START, *claim_ids(earlier), END, START, *claim_ids(later), END]


def claim_ids(claim: Claim) -> list[int]:
    name = re.split("[._]", claim.field)[-1]
    sign = "-" if claim.polarity == Polarity.NEGATIVE else "+"
    return encoder().token_ids(f"{name} {sign} {claim.text}")[:PAIR_TOKENS]


def locate_tokens(text: str) -> tuple[list[int], list[Span]]:
    """The tokenizer gives no offsets, so find each piece in the text as it normalises it."""
    ids = encoder().token_ids(text)
    letters, origins = [], []
    for index, char in enumerate(text):
        for letter in unicodedata.normalize("NFKD", char):
            if not letter.isspace():
                letters.append(letter)
                origins.append(index)
    plain = "".join(letters)
    origins.append(len(text))

    spans, cursor = [], 0
    for piece in map(encoder().tokenizer.id_to_piece, ids):
        piece = unicodedata.normalize("NFKD", piece.lstrip(WORD_START))
        # Characters that the tokenizer dropped or did not know may lie in between.
        found = plain.find(piece, cursor, cursor + len(piece) + 200) if piece else -1
        if found < 0:
            spans.append((origins[cursor], origins[cursor] + (piece == "<unk>")))
        else:
            cursor = found + len(piece)
            spans.append((origins[found], origins[cursor - 1] + 1))
    return ids, spans
