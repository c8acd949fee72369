"""Fields and sensitive categories that an operator added, matched by meaning with no training."""

import re
from dataclasses import replace
from functools import lru_cache

from profiles.candidates import EPISODE_FIELD, Candidate
from profiles.encoder.graph import Floats
from profiles.encoder.runtime import encoder
from profiles.extraction.tagger.outputs import CATEGORIES, TOPIC_FIELDS
from profiles.extraction.third_person import without_speaker
from profiles.extraction.wording import capitalised
from profiles.policy.parsing import default_policy
from profiles.policy.schema import FieldSpec, Policy
from profiles.text.folding import Span, fold
from profiles.vocabulary import Lifetime, Polarity, Source, language_of

FIELD_FROM = 0.58
NAMED_BONUS = 0.2
# A claim leaves a specific trained field only for an added one that fits it better by this much.
FIELD_MARGIN = 0.15
CATCH_ALLS = {TOPIC_FIELDS[topic] for topic in ("note", "likes", "habit", "owns", "instruction")}
CLAUSE_FROM = 0.72
CLAUSE_CONFIDENCE = 0.6
CATEGORY_FROM = 0.42
CLAUSE = re.compile(r"[^\s.!?,;。！？，；][^\n.!?,;。！？，；]{3,200}+(?![?？])")


@lru_cache(maxsize=1024)
def vectors_of(texts: tuple[str, ...]) -> Floats:
    """For a policy's own wording only: users' words must not linger in a cache."""
    return encoder().embed(texts)


def likeness(vector: Floats, spec: FieldSpec) -> float:
    texts = (spec.label.en, spec.label.zh, spec.description or spec.label.en, *spec.examples)
    return float((vectors_of(texts) @ vector).max())


def added_fields(policy: Policy) -> dict[str, FieldSpec]:
    return {
        field: spec
        for field, spec in policy.fields.items()
        if field not in (*default_policy().fields, EPISODE_FIELD)
        and Source.STATED in spec.allowed_sources
    }


def fit_policy(candidates: list[Candidate], policy: Policy) -> list[Candidate]:
    """Move each candidate to an added field that fits it better, and mark added categories."""
    fields = added_fields(policy)
    if not fields and policy.categories.keys() <= set(CATEGORIES):
        return candidates
    fitted = []
    vectors = encoder().embed([candidate.quote for candidate in candidates])
    for candidate, vector in zip(candidates, vectors, strict=True):
        if fields and not candidate.flags:
            candidate = in_best_field(candidate, vector, fields, policy)
        fitted.append(in_best_category(candidate, vector, policy))
    return fitted


def in_best_category(candidate: Candidate, vector: Floats, policy: Policy) -> Candidate:
    scores = {
        name: (vectors_of((label.en, label.zh)) @ vector).max()
        for name, label in policy.categories.items()
        if name not in CATEGORIES or name == candidate.sensitivity
    }
    best = max(scores, key=lambda name: scores[name], default=None)
    return (
        replace(candidate, sensitivity=best)
        if best and scores[best] >= CATEGORY_FROM
        else candidate
    )


def is_named(spec: FieldSpec, quote: str) -> bool:
    """Whether the words hold the field's label or one of its options."""
    return any(has_word(quote, word) for word in (spec.label.en, spec.label.zh, *spec.enum))


def has_word(text: str, word: str) -> bool:
    return re.search(rf"(?<![a-z]){re.escape(fold(word))}s?(?![a-z])", fold(text)) is not None


def in_best_field(
    candidate: Candidate, vector: Floats, fields: dict[str, FieldSpec], policy: Policy
) -> Candidate:
    score, field = max(
        (likeness(vector, spec) + NAMED_BONUS * is_named(spec, candidate.quote), field)
        for field, spec in fields.items()
    )
    current, spec = policy.spec(candidate.field), fields[field]
    rival = 0 if candidate.field in CATCH_ALLS else likeness(vector, current) + FIELD_MARGIN
    value = typed_value(candidate.value, candidate.quote, spec)
    if score < max(FIELD_FROM, rival) or value is None or current.hard_limit > spec.hard_limit:
        return candidate
    only_template = candidate.text == capitalised(
        current.sentence(candidate.value, candidate.polarity, candidate.language)
    )
    return replace(
        candidate,
        field=field,
        value=value,
        text=spec.sentence(value, candidate.polarity, candidate.language)
        if only_template and spec.template
        else candidate.text,
        lifetime=spec.lifetime if candidate.lifetime == Lifetime.LASTING else candidate.lifetime,
        sensitivity=spec.sensitivity or candidate.sensitivity,
    )


def typed_value(value: str, quote: str, spec: FieldSpec) -> str | None:
    if spec.type in ("integer", "number"):
        figure = re.search(r"\d+(?:\.\d+)?", fold(f"{value} {quote}"))
        return figure[0] if figure else None
    if spec.type != "enum":
        return value
    names = {option: option.replace("_", " ") for option in spec.enum}
    labels = [
        (option, label)
        for option, wording in spec.enum_labels.items()
        for label in (wording.en, wording.zh)
    ]
    options, words = zip(*names.items(), *labels, strict=True)
    for option, word in sorted(zip(options, words, strict=True), key=lambda pair: -len(pair[1])):
        if has_word(f"{value} {quote}", word):
            return str(option)
    scores = vectors_of(words) @ encoder().embed([value])[0]
    return options[scores.argmax()] if scores.max() >= FIELD_FROM else None


def unmarked_clauses(text: str, marked: list[Span], policy: Policy) -> list[Candidate]:
    """Clauses that the tagger passed over but that echo an added field's example, as doubts."""
    fields = {field: spec for field, spec in added_fields(policy).items() if spec.examples}
    if not fields:
        return []
    taken = {position for span in marked for position in range(*span)}
    clauses = [each for each in CLAUSE.finditer(text) if taken.isdisjoint(range(*each.span()))]
    found = []
    for clause, vector in zip(clauses, encoder().embed([c[0] for c in clauses]), strict=True):
        score, field = max(
            ((vectors_of(spec.examples) @ vector).max(), field) for field, spec in fields.items()
        )
        quote, spec = clause[0].rstrip(), fields[field]
        words = without_speaker(quote)
        # Without "I" or "my" there is no telling whose fact it is.
        if score >= CLAUSE_FROM and words != quote and (value := typed_value(words, quote, spec)):
            found.append(
                Candidate(
                    field=field,
                    value=value,
                    text=capitalised(words),
                    quote=quote,
                    language=language_of(quote),
                    confidence=CLAUSE_CONFIDENCE,
                    polarity=Polarity.POSITIVE,
                    lifetime=spec.lifetime,
                    sensitivity=spec.sensitivity,
                    span=(clause.start(), clause.start() + len(quote)),
                )
            )
    return found
