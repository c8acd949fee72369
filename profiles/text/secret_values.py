"""Whether a secret of some kind starts at a place in folded text, and where it ends."""

import re
from collections.abc import Callable

from profiles.text.folding import Span
from profiles.text.secret_shapes import MASK, REFERENCE_WORDS, pattern

# Takes the text, the place, and whether a word such as "is" ties that place to the label.
ValueFinder = Callable[[str, int, bool], Span | None]

QUOTED = pattern(r"[\"'`“「]([^\"`“”「」\n]{1,200}?)[\"'`”」](?![a-z\d])")
TOKEN = pattern(r"[!-~\u00a1-\u052f]{1,2000}")
DIGIT_WORD = r"(?:zero|oh|one|two|three|four|five|six|seven|eight|nine)"
DIGITS = rf"\d(?:[ -]?\d){{2,}}+|{DIGIT_WORD}(?:[ ,-]{{1,2}}{DIGIT_WORD}){{2,}}"
CODE = pattern(rf"(?:{DIGITS}|(?=[a-z-]{{0,12}}\d)[a-z\d][a-z\d-]{{3,40}}+)(?![a-z\d])")
MORE_CODES = pattern(r"(?:(?:[\s,;、]|and){1,6}(?=[a-z-]{0,12}\d)[a-z\d-]{4,40}\b){0,20}")
NUMBER = pattern(
    r"(?<![a-z\d])(?:[a-z]{2}\d\d [a-z]{4} |[a-z]{1,5}-?"
    r"|(?!(?:is|no|id|to|on|in|at|of|as|my|by|or|it)\b)[a-z]{2} )?"
    r"\d(?:[ .-]{0,3}\d|-?[a-z]{1,5}-?\d){3,40}+(?:[a-z]{1,2}| [x](?= |$)|\([\da]\))?(?![a-z\d])"
)
NOT_A_SECRET = pattern(
    r"(?:(?:19|20)\d\d[-./]\d\d?[-./]\d\d?|\d\d?[-./]\d\d?[-./](?:19|20)\d\d"
    r"|(?:19|20)\d\d ?- ?(?:19|20)\d\d|\d+\.\d\d|\d{1,3}-\d{1,3}(?![\d -]\d))(?![a-z\d-])"
    r"|[\d,.-]{1,12}\+?[ -]?(?:(?:char|digit|letter|word|time|day|hour|minute|second|week"
    r"|month|year|dollar|euro|pound|yuan|bit|byte|token|point)(?:acter)?s?\b|usd|eur|gbp|rmb|%"
    r"|[位个次天元块年月万分秒])"
)
DATE_AS_PASSWORD = pattern(r"\d{2,4}(?:[./-]\d{1,4}){1,2}(?=[.,。]?(?:$|\n)|[.,] )")
PLACEHOLDER = pattern(
    r"\[secret\]|[*x.]+$|<[\w -]+>|\$\{|\{\{|\$[a-z]*(?:_|pass)[a-z_]*$|[a-z_.]{3,}[(\[]|https?://"
    r"|(?:self|os|this|process|request|req|settings|config|env|user|args)\."
)
SENTENCE_END = pattern(r"[.!?](?:\s|$)|[。;!?]")
UNRELATED = pattern(
    rf"{REFERENCE_WORDS}|[$€£¥￥]|\b(?:call|balance|limit|owe|has|holds)\b|\b(?:error|application)\b|错误|"
    r"余额|额度|拨打"
)
PLAIN_WORDS = pattern(r"[a-z']{1,30}(?: [a-z'\d]{1,30}){0,9}")
HAN_PHRASE = pattern(r"[\u3400-\u9fff][\u3400-\u9fffa-z\d]{1,19}")
HAN_TALK = pattern(
    r"什么|啥|多少|几|哪|怎|吗|呢|吧|不|没|的|了|否|忘|错|对|太|很|这|那|生日|号|密码|一个|一种|用来|用于"
    r"|必|需要|可以|数字|字母|默认|空|何|好|谢|等|稍|算|重|安全|隐私|秘密|加密|明文"
)
# Words that talk about a password ("is too weak", "is in my notes") rather than give one.
GRAMMAR = frozenset(
    """a about after again all almost already also always an and any anything are as at be because
    been before being both but by can can't cannot could did didn't do does don't even ever for
    from get getting going had has have her here his how i i'd i'll i'm i've if in into is isn't it
    it's its just kind kinda less like me more most much my never no none not nothing now of off
    often on once one only or our out over please pretty probably quite rather really so some
    something still such super than that that's the their then there these they this those to too
    under up us usually very was way we what what's when where which who why will with without
    won't would you your""".split()
)
REMARKS = frozenset(
    """accepted apparently bad blank blocked bool broken cancel case changed complex complicated
    compromised correct dead different difficult disabled due dunno easy empty encrypted expired
    expiring expires failing false fine forgot forgotten good gone great hacked hard hashed hello
    hi hidden hmm idk important incorrect insecure int invalid leaked locked long longer lost
    mandatory maybe missing necessary needed new nil nope null ok okay old optional outdated
    private ready rejected required reset revoked right safe same saved secure sent set shared
    short simple skip sorry stolen stored str string strong stuck sure temporary terrible text
    thanks true unchanged undefined unique unknown unsafe used useless valid varchar visible wait
    weak working wrong yeah yep yes denied declined refused updated unavailable deleted removed
    created entered frozen inactive ignored exposed guessed random""".split()
)
SEED = pattern(
    r"(?:\d{1,2}[.)] ?)?(?:[a-z]{3,8}[\s,\d.)-]{1,8}){11,23}[a-z]{3,8}\b"
    r"|(?:[\u3400-\u9fff][ ,、]){11,23}[\u3400-\u9fff]"
)


def token_at(text: str, start: int) -> Span | None:
    """The run of characters here, less the sentence's own punctuation."""
    match = TOKEN.match(text, start)
    if not match or PLACEHOLDER.match(match[0]) or NOT_A_SECRET.match(text, start):
        return None
    token = match[0].partition(MASK)[0]
    if text[match.end() : match.end() + 1] >= "\u3400":
        token = token.rstrip("!")
    token = token.rstrip(".,;:?)\"'")
    return (start, start + len(token)) if len(token) >= 3 else None


def unusual_token_at(text: str, start: int) -> Span | None:
    span = token_at(text, start)
    if not span or re.fullmatch(r"[\W_]*|[a-z'/,.()-]+!*", text[slice(*span)]):
        return None
    spaced = CODE.match(text, start)
    return start, max(span[1], spaced.end() if spaced else 0)


def words_at(text: str, start: int) -> Span | None:
    """A password made of ordinary words."""
    if han := HAN_PHRASE.match(text, start):
        return None if HAN_TALK.search(han[0]) else han.span()
    token, match = token_at(text, start), PLAIN_WORDS.match(text, start)
    if not token or not match:
        return None
    if token[1] > match.end() and text[match.end()] != ",":
        return None if match[0] in GRAMMAR | REMARKS else token
    words = match[0].split()
    count = next((index for index, word in enumerate(words) if word in GRAMMAR), len(words))
    if not count or (words[0] in REMARKS and count < 4):
        return None
    if len(words) > 1 and words[0].endswith(("ed", "ing", "ly")) and words[1] not in ("and", "but"):
        return None
    return start, start + len(" ".join(words[:count]))


def password_at(text: str, start: int, linked: bool) -> Span | None:
    if quoted := QUOTED.match(text, start):
        return None if PLACEHOLDER.match(quoted[1]) else quoted.span(1)
    if linked and (date := DATE_AS_PASSWORD.match(text, start)):
        return date.span()
    return unusual_token_at(text, start) or (
        code_at(text, start, linked) or words_at(text, start) if linked else None
    )


def code_at(text: str, start: int, linked: bool) -> Span | None:
    start += text[start : start + 1] in tuple("\"'`“「")
    match = CODE.match(text, start)
    if not match or NOT_A_SECRET.match(text, start):
        return None
    return match.span()


def codes_at(text: str, start: int, linked: bool) -> Span | None:
    first = code_at(text, start, linked)
    rest = first and MORE_CODES.match(text, first[1])
    return (first[0], rest.end()) if first and rest else None


def key_at(text: str, start: int, linked: bool) -> Span | None:
    quoted = QUOTED.match(text, start)
    span = token_at(text, quoted.start(1) if quoted else start)
    if not span:
        return None
    end = min(span[1], quoted.end(1)) if quoted else span[1]
    key = text[span[0] : end]
    has_digit = bool(re.search(r"\d", key))
    shortest = 8 if has_digit else 12 if linked and key not in REMARKS else 20
    return (span[0], end) if len(key) >= shortest else None


def seed_at(text: str, start: int, linked: bool) -> Span | None:
    match = SEED.match(text, start + (text[start : start + 1] in tuple("\"'`“「")))
    if match and sum(word in GRAMMAR for word in match[0].split()) < 4:
        return match.span()
    return None


def number_near(digits: int, reach: int) -> ValueFinder:
    """Find a number of at least `digits`, valid or not, within `reach` of its label."""

    def find(text: str, start: int, linked: bool) -> Span | None:
        match = NUMBER.search(text, start, start + reach + 80)
        if not match or match.start() > start + reach or NOT_A_SECRET.match(text, match.start()):
            return None
        between = text[start : match.start()].lstrip(".")
        if MASK in between or SENTENCE_END.search(between) or UNRELATED.search(between):
            return None
        return match.span() if sum(map(str.isdigit, match[0])) >= digits else None

    return find
