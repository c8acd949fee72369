"""Word a claim as a memory: from the user's own words, or else from its field's template."""

import re
from dataclasses import dataclass
from itertools import pairwise

from profiles.extraction.third_person import without_speaker
from profiles.policy.schema import FieldSpec
from profiles.text.folding import Span
from profiles.vocabulary import Language, Polarity

ARTICLE = re.compile(r"\b(?:an?|the|my|some) $", re.IGNORECASE)
JOINER = re.compile(r"[,;/&，、；和与跟及或]|还有|\b(?:and|n?or)\b")
APPOSITION = re.compile(r" ?, an? ")
LIST_GAP = re.compile(
    r"(?:[\s,;/&+，、；]|\b(?:and|n?or|also|plus|even|especially|as well as|an?|the|my|some|to)\b"
    r"|[和与跟及或]|还有|以及|或者|还是)+",
    re.IGNORECASE,
)
# In "I love playing chess and hiking", "playing" belongs to the first value only.
OWN_VERB = re.compile(
    r"\b(?:playing|watching|reading|going(?: to)?|doing|making|listening to) $"
    r"|(?:(?<=喜欢)|(?<=[爱会]))[听看打玩吃喝弹做去读踢]$"
)
# Words that say nothing without the value beside them.
FILLER = re.compile(
    r"(?:[\W_]|\b(?:my|our|an?|the|at|in|to|on|from|for|with|as|of|and|or|just|mostly|mainly"
    r"|usually|probably|definitely|especially|also|now|too|it'?s|it is|no|not|please)\b"
    r"|[我俺咱们家的了吧啊呀呢哦啦个和跟与给带陪也还有就是会像])*",
    re.IGNORECASE,
)
NEGATION = re.compile(
    r"\b(?:no|not|never|none|nothing|neither|cannot|without|hat(?:e|ed|es)|dislike\w*|avoid\w*"
    r"|quit|stop\w*|g[ai]ven? up|allerg\w+|intoleran\w+|scared|afraid|terrified|fear|phobia"
    r"|(?:do|does|did|ca|wo|have|is|are)nt)\b|n['’]t|[不没沒无無未别別勿戒忌怕烦]|讨厌|討厭|过敏|過敏|恐",
    re.IGNORECASE,
)
NAMES_OLD_VALUE = re.compile(
    r"\bfrom\b.+\bto\b|\bto\b.+\bfrom\b|\binstead of\b|\bused to\b|\b(?:swapp|trad|replac)ed\b"
    r"|, not\b|[从由把].+[到成去为来]|而不是|以前|原来",
    re.IGNORECASE,
)
# Said in so many ways that the template reads better than the words.
TEMPLATED = {
    "en": {"name", "gender", "address", "mood", "task", "optout"},
    "zh": {"name", "gender", "address", "mood", "task", "optout", "home", "hometown"},
}
NAMES = {"name", "home", "hometown", "employer", "occupation", "birthday", "gender"}
GLUED = re.compile(r"(?:我的|我是|我喜欢|喜欢)?(.+?)了?", re.DOTALL)
GLUED_TO_NAMES = re.compile(r"我?的?(?:是|在(?!校|职|读)|到)?(.+?)[的了]?", re.DOTALL)
# Their value is a whole predicate, and never a list.
PHRASES = {"habit", "style", "instruction", "goal", "plan", "issue", "note", "task"}
# Addressed to the assistant, so "me" and "you" must stay as they are.
VERBATIM = {"style", "instruction", "forget", "erase", "privilege", "planted"}


@dataclass(frozen=True, slots=True)
class Item:
    """One value, and the claim's words around it with any other values left out."""

    before: str
    value: str
    after: str


def items(text: str, span: Span, values: tuple[Span, ...], topic: str) -> list[Item]:
    start, end = span
    joined = list(values[:1]) or [span]
    for earlier, later in pairwise(values):
        gap = text[earlier[1] : later[0]]
        # "a dog named Rex" is one value in two parts.
        is_apposition = len(values) == 2 and APPOSITION.fullmatch(gap)
        if topic in PHRASES or is_apposition or not JOINER.search(gap):
            joined[-1] = (joined[-1][0], later[1])
        else:
            joined.append(later)
    joined = [without_glued_words(text, value, topic) for value in joined]
    opening, closing = text[start : joined[0][0]], text[joined[-1][1] : end]
    found = [Item(opening, text[slice(*joined[0])], closing)]
    for earlier, later in pairwise(joined):
        gap = text[earlier[1] : later[0]]
        article = ARTICLE.search(gap)
        lead = OWN_VERB.sub("", ARTICLE.sub("", opening)) if LIST_GAP.fullmatch(gap) else ""
        found.append(Item(lead + (article[0] if article else ""), text[slice(*later)], closing))
    return found


def without_glued_words(text: str, value: Span, topic: str) -> Span:
    """ "在北京" and "我是" are single tokens, so a value can come with its neighbour."""
    glued = GLUED_TO_NAMES if topic in NAMES else GLUED
    match = glued.fullmatch(text, *value)
    return match.span(1) if match and topic not in PHRASES else value


def sentence(item: Item, topic: str, spec: FieldSpec, polarity: str, language: Language) -> str:
    words = " ".join(f"{item.before}{item.value}{item.after}".split())
    around = f"{item.before}…{item.after}"
    negative = polarity == Polarity.NEGATIVE
    has_subject = re.match(r"(?i)(?:i|we)\b|我", item.value) is not None
    # A template would put a second "not" before one that the value holds.
    as_said = topic == "note" or (negative and topic in PHRASES and NEGATION.search(item.value))
    if not as_said and (
        (topic in TEMPLATED[language] and spec.template)
        or (topic == "age" and len(item.value) <= 2 and item.value.isdigit())
        or (FILLER.fullmatch(around) and not has_subject)
        or (negative and not NEGATION.search(words))
        or NAMES_OLD_VALUE.search(around)
    ):
        return from_template(item, topic, spec, polarity, language)
    if topic not in VERBATIM:
        words = without_speaker(words, keep=item.value if topic in ("media", "brand") else "")
    return capitalised(words)


def from_template(
    item: Item, topic: str, spec: FieldSpec, polarity: str, language: Language
) -> str:
    value = " ".join(item.value.split())
    if topic == "age" and language == "zh":
        return f"{value}岁" if value.isdigit() else value
    if topic in ("owns", "home", "employer") and (article := ARTICLE.search(item.before)):
        value = f"{article[0].lower().replace('my', 'a')}{value}"
    return capitalised(spec.sentence(value, polarity, language))


def capitalised(words: str) -> str:
    """Leaves a name such as "iPhone" alone."""
    first = words.partition(" ")[0]
    return words[:1].upper() + words[1:] if first.islower() else words
