"""Extract with a project's own LLM, and keep only what the user's words bear out."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from profiles.candidates import Candidate
from profiles.extraction.interface import ExtractionError, Utterance
from profiles.extraction.llm_claims import OwnWords, candidate_from
from profiles.extraction.llm_client import Failure, ask
from profiles.extraction.llm_prompt import (
    PROMPT_VERSION,
    Claim,
    Claims,
    instructions_for,
    schema_for,
)
from profiles.extraction.llm_second_opinion import asks_for_deletion, reconcile
from profiles.extraction.llm_summary import polish_summary
from profiles.extraction.local import local_extractor, may_correct, without_repeats
from profiles.models import LlmEndpoint
from profiles.policy.schema import Policy
from profiles.text.folding import Span, fold
from profiles.text.pasted import blank_pasted
from profiles.text.secrets import mask_secrets

__all__ = ["LlmExtractor", "polish_summary"]

REQUEST_CHARACTERS = 4000
REQUEST_PIECES = 10
CONTEXT_CHARACTERS = 400
# A piece shorter than this is not what made a request too long.
SHORTEST_HALVED = 500
QUESTION = re.compile(r"(?<![^.!?。！？])[^.!?。！？]+(?:[?？]|[吗呢]$)")
BREAKS = [re.compile(r"(?s).*(?:[.!?]\s|[。！？\n])"), re.compile(r"(?s).*[\s，；]")]


@dataclass(frozen=True, slots=True)
class Piece:
    """A turn, or a part of a long one, as one entry of a request."""

    index: int
    turn: OwnWords
    span: Span
    user_before: str

    @property
    def entry(self) -> dict[str, str]:
        opens_turn = self.span[0] == 0
        words = {
            "user_before": self.user_before if opens_turn else "",
            "assistant_before": self.turn.asked if opens_turn else "",
            "user": re.sub(r" {5,}", "\n", self.turn.text[slice(*self.span)]).strip(),
        }
        return {name: text for name, text in words.items() if text}

    def parts(self, longest: int) -> Iterator["Piece"]:
        """Cut at the ends of sentences where there are any, and leave out what is blank."""
        start, last = self.span
        while start < last:
            end = min(start + longest, last)
            cuts = (each.match(self.turn.text, start + longest // 2, end) for each in BREAKS)
            if end < last and (cut := next(filter(None, cuts), None)):
                end = cut.end()
            if not self.turn.text[start:end].isspace():
                yield Piece(self.index, self.turn, (start, end), self.user_before)
            start = end


class LlmExtractor:
    def __init__(self, endpoint: LlmEndpoint) -> None:
        self.endpoint = endpoint

    @property
    def version(self) -> str:
        return f"llm-{PROMPT_VERSION}-{self.endpoint.model}"[:100]

    def extract(self, utterances: Sequence[Utterance], policy: Policy) -> list[list[Candidate]]:
        local = local_extractor().extract(utterances, policy)
        # What a user asks to have deleted is not sent out, nor made to wait for a provider.
        held_back = [asks_for_deletion(candidates) for candidates in local]
        sent = [
            Utterance("") if held else each
            for each, held in zip(utterances, held_back, strict=True)
        ]
        return [
            own if held else reconcile(claimed, own, policy)
            for claimed, own, held in zip(self.claimed(sent, policy), local, held_back, strict=True)
        ]

    def claimed(self, utterances: Sequence[Utterance], policy: Policy) -> list[list[Candidate]]:
        """The model's own claims that pass the check of their quotes."""
        found: list[list[Candidate]] = [[] for _ in utterances]
        pieces = [part for each in enumerate(utterances) for part in pieces_of(*each)]
        dropped = 0
        for batch in batches(pieces):
            for piece, claim in self.claims_in(batch, policy):
                if piece and (candidate := candidate_from(claim, piece.turn, piece.span, policy)):
                    found[piece.index].append(candidate)
                else:
                    dropped += 1
        self.endpoint.count_dropped(dropped)
        return [without_repeats(candidates) for candidates in found]

    def claims_in(self, batch: list[Piece], policy: Policy) -> list[tuple[Piece | None, Claim]]:
        try:
            answer = ask(
                self.endpoint,
                instructions=instructions_for(policy),
                data={"turns": [{"turn": at, **piece.entry} for at, piece in enumerate(batch)]},
                schema=schema_for(policy),
                answer=Claims,
            )
        except ExtractionError as error:
            # The same request would fail the same way again; a smaller one may not.
            halves = halved(batch) if error.code in (Failure.TRUNCATED, Failure.TOO_LONG) else []
            if not halves:
                raise
        else:
            numbered = dict(enumerate(batch))
            return [(numbered.get(claim.turn), claim) for claim in answer.claims]
        return [found for half in halves for found in self.claims_in(half, policy)]


def pieces_of(index: int, utterance: Utterance) -> Iterator[Piece]:
    # Intake has masked these already. Nothing leaves the server on trust, though.
    text = blank_pasted(mask_secrets(utterance.text, utterance.assistant_before).text)
    # Earlier turns may repeat what has since been deleted, so only what is needed goes along.
    questions = QUESTION.findall(context(utterance.assistant_before))
    corrected = context(utterance.user_before) if may_correct(utterance) else ""
    turn = OwnWords(text, fold(text), " ".join(each.strip() for each in questions))
    whole = Piece(index, turn, (0, len(text)), corrected)
    return whole.parts(REQUEST_CHARACTERS)


def context(text: str) -> str:
    return " ".join(blank_pasted(mask_secrets(text).text).split())[-CONTEXT_CHARACTERS:]


def batches(pieces: list[Piece]) -> Iterator[list[Piece]]:
    batch: list[Piece] = []
    size = 0
    for piece in pieces:
        length = sum(map(len, piece.entry.values()))
        if batch and (len(batch) == REQUEST_PIECES or size + length > REQUEST_CHARACTERS):
            yield batch
            batch, size = [], 0
        batch.append(piece)
        size += length
    if batch:
        yield batch


def halved(batch: list[Piece]) -> list[list[Piece]]:
    if len(batch) > 1:
        return [batch[: len(batch) // 2], batch[len(batch) // 2 :]]
    start, end = batch[0].span
    if end - start < SHORTEST_HALVED:
        return []
    return [[part] for part in batch[0].parts((end - start) * 2 // 3)]
