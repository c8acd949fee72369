"""The default extractor: a small trained tagger, with no key and no network."""

import re
from collections.abc import Sequence
from dataclasses import replace

from profiles.candidates import Candidate, Flag
from profiles.extraction.claims import candidates_of
from profiles.extraction.interface import Extractor, Utterance
from profiles.extraction.operator_fields import fit_policy, unmarked_clauses
from profiles.extraction.tagger.mentions import tag
from profiles.extraction.tagger.network import tagger
from profiles.extraction.tagger.tokens import own_turn_context
from profiles.policy.schema import Policy
from profiles.text.pasted import blank_pasted
from profiles.vocabulary import Source

CORRECTING = re.compile(
    r"\W{0,3}(?:\*|(?:oh,? |ah,? |um,? )?(?:sorry|w?h?oops|wait|no,? wait|no,|i mean|i meant"
    r"|actually|typo|my bad|my mistake|correction|make that|scratch that)(?![a-z])"
    r"|[哦啊呃额噢]?[，, ]?"
    r"(?:不对|不好意思|抱歉|对不起|[说打写记]?错了|哦不|我是说|更正|纠正|口误|手滑))",
    re.IGNORECASE,
)
# An apology for writing to the wrong place takes back nothing.
MISDIRECTED = re.compile(
    r"\bwrong (?:window|tab|chat|conversation|thread|channel|group|person)\W*$"
    r"|发错(?:群|人|窗口|地方|对话框?)",
    re.IGNORECASE,
)
LONGEST_CORRECTION = 120


class LocalExtractor:
    @property
    def version(self) -> str:
        return f"local-{tagger().version}"

    def extract(self, utterances: Sequence[Utterance], policy: Policy) -> list[list[Candidate]]:
        return [read_utterance(utterance, policy) for utterance in utterances]


def local_extractor() -> Extractor:
    return LocalExtractor()


def read_utterance(utterance: Utterance, policy: Policy) -> list[Candidate]:
    found = read(utterance.text, utterance.assistant_before, policy)
    return with_corrections(found, utterance, policy) if may_correct(utterance) else found


def read(turn: str, said_before: str, policy: Policy) -> list[Candidate]:
    text = blank_pasted(turn)
    mentions = tag(tagger(), text, said_before).mentions
    found = [each for mention in mentions for each in candidates_of(mention, text, policy)]
    found += unmarked_clauses(text, [mention.span for mention in mentions], policy)
    return fit_policy(without_repeats(found), policy)


def without_repeats(candidates: list[Candidate]) -> list[Candidate]:
    """Of claims that a turn makes more than once, keep the surest."""
    best: dict[object, Candidate] = {}
    for each in candidates:
        key = (each.field, each.value.casefold(), each.polarity, each.lifetime, each.flags)
        if key not in best or each.confidence > best[key].confidence:
            best[key] = each
    return list(best.values())


def may_correct(utterance: Utterance) -> bool:
    text = utterance.text
    is_brief_reply = len(text) <= LONGEST_CORRECTION and utterance.user_before
    return bool(is_brief_reply and CORRECTING.match(text) and not MISDIRECTED.search(text))


def with_corrections(
    found: list[Candidate], utterance: Utterance, policy: Policy
) -> list[Candidate]:
    """Read "sorry, L" again in the light of "I wear size M"."""
    before = blank_pasted(utterance.user_before)[-LONGEST_CORRECTION:]
    earlier = [c for c in read(before, "", policy) if not c.flags and c.source == Source.STATED]
    for later in read(utterance.text, own_turn_context(before), policy) if earlier else ():
        bare = later.quote == later.value or later.quote.isdigit()
        same_field = [each for each in earlier if each.field == later.field]
        targets = same_field or (earlier if bare and len(earlier) == 1 else [])
        if later.flags or not targets:
            continue
        target = targets[-1]
        # "Actually I also like jazz" adds to a list and corrects nothing.
        if bare or policy.spec(later.field).values == "single" or later.field == "preference.size":
            others = [each for each in found if not overlaps(each, later)]
            return [*others, corrected(target, later) if bare else flagged(later)]
    return found


def corrected(target: Candidate, later: Candidate) -> Candidate:
    """The earlier claim with its value replaced."""
    reworded = target.value in target.text
    return replace(
        flagged(later),
        field=target.field,
        text=target.text.replace(target.value, later.value) if reworded else later.text,
        polarity=target.polarity,
        lifetime=target.lifetime,
        language=target.language,
        sensitivity=target.sensitivity or later.sensitivity,
    )


def flagged(candidate: Candidate) -> Candidate:
    return replace(candidate, flags=frozenset({Flag.CORRECTION}))


def overlaps(first: Candidate, second: Candidate) -> bool:
    return first.quote in second.quote or second.quote in first.quote
