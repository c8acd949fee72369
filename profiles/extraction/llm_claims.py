"""Turn a model's claim into a candidate, as far as the user's own words bear it out."""

import re
from dataclasses import dataclass, replace

from profiles.candidates import ALLERGY_FIELD, NOTE_FIELD, Candidate, Flag
from profiles.extraction.claims import in_age_band
from profiles.extraction.llm_prompt import ERASE, FORGET, Claim, open_fields
from profiles.extraction.operator_fields import typed_value
from profiles.extraction.tagger.outputs import TOPIC_FIELDS
from profiles.extraction.wording import NEGATION, Item, sentence
from profiles.policy.schema import FieldSpec, Policy
from profiles.text.folding import Span, fold
from profiles.text.secrets import MASK
from profiles.vocabulary import Lifetime, Polarity, Source, Trigger, language_of

# A model's confidence is not calibrated, so it never counts as certainty.
MOST_CONFIDENCE = 0.95
# Under the default threshold: the memory waits for a reviewer, the user or a repeat.
DOUBTFUL = 0.6
LONGEST_QUOTE = 500
NEARBY = 60

FIELD_TOPICS = {field: topic for topic, field in TOPIC_FIELDS.items()} | {NOTE_FIELD: "note"}
KIND_FLAGS = {
    "other_person": Flag.OTHER_PERSON,
    "not_real": Flag.NOT_REAL,
    "past": Flag.PAST,
    "correction": Flag.CORRECTION,
    "privilege": Flag.PRIVILEGE,
}
KIND_LIFETIMES = {"temporary": Lifetime.TEMPORARY, "now": Lifetime.SESSION}
# Their polarity is good or bad news, not yes or no.
UNSIGNED_TOPICS = {"mood", "issue", "task", "allergy", "optout"}
CLAUSE_BREAK = re.compile(r"[,.;:!?。\n]|\b(?:but|and(?= i\b| my\b)|so|because)\b|但|不过|可是")
NOT_NEGATION = re.compile(
    r"(?:can'?t|cannot) (?:\w+ without|get enough|stop|resist)|never miss|not only|特别|不错|不仅"
    r"|不但|离不开|无.不欢|麻烦|恐怖|别人|别墅|无锡|无糖"
)
LIKING = re.compile(r"\b(?:love|like|enjoy|adore|prefer|favou?rite|i am|i'm)\b|喜欢|爱|我是")
AGREEING = re.compile(r"\W*(?:(?:yes|yeah|yep|i am|i do|correct)\b|是的|对|没错)")
DELETING = re.compile(
    r"\b(?:forget|delete|erase|remove|wipe|clear|remember)|忘|删|清[除空掉]|抹|记"
)
FORGETTING = re.compile(
    r"(?:^ ?|please |you )(?:forget|erase|delete) (?:that|the fact|what|my)\b"
    r"|(?<![别要])(?:忘掉|删掉|删除)我"
)
PERSONAL_DATA = re.compile(
    r"\b(?:about me|of me|on me|forget me|my (?:personal )?(?:data|info|profile|memor|account))"
    r"|关于我|我的(?:所有|全部|一切)?(?:个人)?(?:数据|信息|资料|记忆|画像|账[号户])"
)
HOLDS_MORE = re.compile(r"[,;.!?，、；。！？和]|\b(?:and|n?or|but)\b")


@dataclass(frozen=True, slots=True)
class OwnWords:
    """A user's turn with all that is pasted or recalled blanked out."""

    text: str
    folded: str
    asked: str


def locate(words: str, folded: str, within: Span) -> Span | None:
    """Find whole words, whatever their case, width or spacing."""
    parts = fold(words).strip(' \n.,;!?。"“”').split()
    if not parts or len(words) > LONGEST_QUOTE:
        return None
    body = r"\s{1,4}".join(map(re.escape, parts))
    before = r"(?<![a-z\d])" if parts[0][0].isascii() else ""
    after = r"(?![a-z\d])" if parts[-1][-1].isascii() else ""
    match = re.compile(before + body + after).search(folded, within[0], within[1] + 1)
    return match.span() if match and match.end() <= within[1] else None


def candidate_from(claim: Claim, turn: OwnWords, within: Span, policy: Policy) -> Candidate | None:
    span = locate(claim.quote, turn.folded, within)
    if not span:
        return None
    quote = turn.text[slice(*span)]
    flags = {KIND_FLAGS.get(claim.kind), Flag.SECRET if MASK in quote else None}
    draft = Candidate(
        field=claim.field,
        value=claim.value,
        text=quote,
        quote=quote,
        span=span,
        language=language_of(quote if len(quote) > 12 else nearby(turn.text, span)),
        confidence=min(claim.confidence, MOST_CONFIDENCE),
        polarity=Polarity.NEGATIVE if claim.field == ALLERGY_FIELD else claim.polarity,
        sensitivity=claim.sensitivity if claim.sensitivity in policy.sensitive_categories else None,
        flags=frozenset(flag for flag in flags if flag),
    )
    value_span = locate(claim.value, turn.folded, span)
    if claim.field in (FORGET, ERASE):
        return as_request(draft, turn, span, value_span)
    spec = open_fields(policy).get(claim.field)
    # What the user asks to have forgotten must not be learned from the asking.
    if not spec or FORGETTING.search(clause_before(turn, (value_span or span)[0])):
        return None
    fact = as_fact(of_kind(draft, claim.kind, spec), turn, span, value_span, policy)
    return fact and with_checked_polarity(fact, turn, value_span or span)


def nearby(text: str, span: Span) -> str:
    return text[max(0, span[0] - NEARBY) : span[1] + NEARBY]


def clause_before(turn: OwnWords, position: int) -> str:
    return CLAUSE_BREAK.split(turn.folded[max(0, position - NEARBY) : position])[-1]


def doubted(candidate: Candidate) -> Candidate:
    return replace(candidate, confidence=min(candidate.confidence, DOUBTFUL))


def as_request(
    draft: Candidate, turn: OwnWords, span: Span, value_span: Span | None
) -> Candidate | None:
    """A model's word is not enough to hide memories: the quote must ask for it."""
    words, erase = turn.folded[slice(*span)], draft.field == ERASE
    named = PERSONAL_DATA.search(words) if erase else value_span
    if draft.flags or not named or not DELETING.search(words):
        return None
    return replace(
        draft,
        field=NOTE_FIELD,
        value=turn.text[slice(*value_span)] if value_span and not erase else draft.quote,
        trigger=Trigger.USER_REQUEST,
        flags=frozenset({Flag.ERASE if erase else Flag.FORGET}),
    )


def of_kind(draft: Candidate, kind: str, spec: FieldSpec) -> Candidate:
    if kind == "guess":
        draft = replace(draft, source=Source.INFERRED, trigger=Trigger.NER_ENTITY)
    if draft.field == TOPIC_FIELDS["mood"]:
        draft = replace(draft, trigger=Trigger.EMOTION_ANALYSIS)
    lifetime = spec.lifetime
    if lifetime != Lifetime.SESSION:
        lifetime = KIND_LIFETIMES.get(kind, lifetime)
    return replace(draft, lifetime=lifetime, sensitivity=spec.sensitivity or draft.sensitivity)


def as_fact(
    draft: Candidate, turn: OwnWords, span: Span, value_span: Span | None, policy: Policy
) -> Candidate | None:
    """The value and the sentence come from the user's words or a template, never the model."""
    spec, topic = policy.spec(draft.field), FIELD_TOPICS.get(draft.field, "")
    item = Item("", draft.value, "")
    if value_span:
        start, end = value_span
        item = Item(turn.text[span[0] : start], turn.text[start:end], turn.text[end : span[1]])
    elif topic == "age":
        item = Item("", draft.quote, "")
    elif draft.value in spec.enum:
        # A choice is rarely said in its own words, so it is matched to the quote by meaning.
        if typed_value(draft.quote, draft.quote, spec) != draft.value:
            draft = doubted(draft)
    elif agrees_to(draft, turn):
        draft = doubted(draft)
    else:
        return None
    if spec.enum and topic != "age" and draft.value not in spec.enum:
        return None
    bare = draft.source == Source.INFERRED or Flag.CORRECTION in draft.flags
    if bare or HOLDS_MORE.search(item.before + item.after):
        item = Item("", item.value, "")
    value = draft.value if draft.value in spec.enum and topic != "age" else item.value
    text = sentence(item, topic, spec, draft.polarity, draft.language)
    fact = replace(draft, value=value, text=text)
    if topic == "age":
        return in_age_band(fact if value_span else replace(fact, text=draft.quote), policy)
    if fact.lifetime == Lifetime.TEMPORARY != spec.lifetime and spec.values == "single":
        return replace(fact, field=NOTE_FIELD)  # a fortnight in Rome must not replace a home
    return fact


def agrees_to(draft: Candidate, turn: OwnWords) -> bool:
    """Whether this is "Yes" to a question that names the value."""
    asked = fold(turn.asked).strip()
    is_question = asked.endswith(("?", "吗"))
    named = locate(draft.value, asked, (0, len(asked)))
    return bool(is_question and named and AGREEING.match(fold(draft.quote)))


def with_checked_polarity(fact: Candidate, turn: OwnWords, value_span: Span) -> Candidate | None:
    """Reads the whole clause, since a quote can leave out the "don't" just before it."""
    if FIELD_TOPICS.get(fact.field) in UNSIGNED_TOPICS:
        return fact
    start, end = value_span
    before = clause_before(turn, start)
    clause = (
        before + turn.folded[start:end] + CLAUSE_BREAK.split(turn.folded[end : end + NEARBY])[0]
    )
    if fact.polarity == Polarity.POSITIVE:
        return None if negates(before) else fact
    if negates(clause) or negates(fold(fact.quote)):
        return fact
    if LIKING.search(before):
        return None
    return fact if negates(fold(turn.asked)) else doubted(fact)


def negates(folded: str) -> bool:
    return bool(NEGATION.search(NOT_NEGATION.sub("", folded)))
