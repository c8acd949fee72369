"""Secrets known by what they are called: "my PIN is 4471", "密码是…", or an answer on request."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from profiles.text.folding import Span
from profiles.text.secret_shapes import (
    CARD,
    IDENTITY,
    KEY,
    MASK,
    PASSWORD,
    REFERENCE_WORDS,
    Found,
    follows_reference,
    pattern,
)

# What joins a label to its value: "for my email is", "改成了", "=".
OWNER = (
    r"(?: (?:for|to|on|of|at|from|in|i)(?: [\w'@.-]{1,40}){1,5}?| \([^()\n]{1,30}\)"
    r"| (?:here|now|again|back)|[\u3400-\u9fff]{1,6}?)??"
)
SIGN = r"[\"']? {0,3}(?:=>|->|[:=]|- |—)"
VERB = (
    r"(?:'s\b| (?:is|was|are|reads|will be|should be|would be|to|as)\b|, it'?s\b|, it is\b)"
    r"(?: (?:now|still|just|actually|simply|set to|changed to)\b){0,2}(?: ?[:,])?"
    r"| ?(?:就是|还是|是|为|改成|换成|设成|设置成|如下)了?[:,]?"
)
LINK = pattern(rf"{OWNER}(?:(?P<verb>{VERB})|{SIGN})\s{{0,8}}")
BARE_LINK = pattern(r"[ ,#]{0,3}\n?")
QUOTED = pattern(r"[\"'`“「]([^\"`“”「」\n]{1,200}?)[\"'`”」](?![a-z\d])")
TOKEN = pattern(r"[!-~\u00a1-\u052f]{1,2000}")
DIGIT_WORD = r"(?:zero|oh|one|two|three|four|five|six|seven|eight|nine)"
DIGITS = rf"\d(?:[ -]?\d){{2,}}+|{DIGIT_WORD}(?:[ ,-]{{1,2}}{DIGIT_WORD}){{2,}}"
CODE = pattern(rf"(?:{DIGITS}|(?=[a-z-]{{0,12}}\d)[a-z\d][a-z\d-]{{3,40}}+)(?![a-z\d])")
MORE_CODES = pattern(r"(?:(?:[\s,;、]|and){1,6}(?=[a-z-]{0,12}\d)[a-z\d-]{4,40}\b){0,20}")
NUMBER = pattern(
    r"(?<![a-z\d])(?:[a-z]{1,5}-?|(?!(?:is|no|id|to|on|in|at|of|as|my|by|or|it)\b)[a-z]{2} )?"
    r"\d(?:[ .-]{0,3}\d|-?[a-z]{1,5}-?\d){3,40}+(?:[a-z]{1,2}| [x](?= |$)|\([\da]\))?(?![a-z\d])"
)
NOT_A_SECRET = pattern(
    r"(?:(?:19|20)\d\d[-./]\d\d?[-./]\d\d?|\d\d?[-./]\d\d?[-./](?:19|20)\d\d"
    r"|(?:19|20)\d\d ?- ?(?:19|20)\d\d|\d+\.\d\d|\d{1,3}-\d{1,3}(?![\d -]\d))(?![a-z\d-])"
    r"|[\d,.-]{1,12}\+?[ -]?(?:(?:char|digit|letter|word|time|day|hour|minute|second|week"
    r"|month|year|dollar|euro|pound|yuan|bit|byte|token|point)(?:acter)?s?\b|usd|eur|gbp|rmb|%"
    r"|[位个次天元块年月万分秒])"
)
PLACEHOLDER = pattern(
    r"\[secret\]|[*x.]+$|<[\w -]+>|\$\{|\{\{|\$[a-z_]+$|[a-z_.]+[(\[]|https?://"
    r"|(?:self|os|this|process|request|req|settings|config|env|user|args)\."
)
SENTENCE_END = pattern(r"[.!?](?:\s|$)|[。;!?]")
UNRELATED = pattern(rf"{REFERENCE_WORDS}|[$€£¥￥]|\b(?:call|balance|limit|owe)\b|余额|额度|拨打")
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
    weak working wrong yeah yep yes""".split()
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
    token = match[0]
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
    shortest = 8 if re.search(r"\d", text[span[0] : end]) else 20
    return (span[0], end) if end - span[0] >= shortest else None


def seed_at(text: str, start: int, linked: bool) -> Span | None:
    match = SEED.match(text, start + (text[start : start + 1] in tuple("\"'`“「")))
    if match and sum(word in GRAMMAR for word in match[0].split()) < 4:
        return match.span()
    return None


def number_near(digits: int, reach: int) -> Callable[[str, int, bool], Span | None]:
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


@dataclass(frozen=True)
class Label:
    kind: str
    english: str
    chinese: str
    value_at: Callable[[str, int, bool], Span | None]


NUMBERED = r"(?: ?(?:number|num|no\b\.?|#))"
LABELS = [
    Label(
        PASSWORD,
        r"(?:seed|recovery|mnemonic|backup|wallet) (?:phrase|words)|mnemonic|seed",
        "助记词",
        seed_at,
    ),
    Label(PASSWORD, r"(?:recovery|backup) (?:codes?|keys?)", "恢复码|备用码|恢复密钥", codes_at),
    Label(
        PASSWORD,
        r"pass ?(?:word|phrase|code)s?|passwd|passw0rd|pasword|pwd|pw|(?<=_)pass|pass(?= ?[:=])"
        r"|security answer",
        "密码|密碼|口令|密保答案",
        password_at,
    ),
    Label(
        PASSWORD,
        rf"pin(?: ?code|{NUMBERED})?|otp|totp|2fa|(?:verification|security|one[- ]time|2fa|mfa|otp"
        r"|auth|authentication|authenticator|sms|login|access|door|gate|alarm|unlock|safe|lock)"
        r" (?:code|combination)",
        "pin ?码|验证码|驗證碼|校验码|动态码|解锁码|门禁码",
        code_at,
    ),
    Label(CARD, rf"(?:cvv2?|cvc2?|cvn2?)(?: code|{NUMBERED})?", "安全码|背面后?三位数?", code_at),
    Label(
        KEY,
        r"(?:api|access|secret|private|licen[cs]e|product|ssh|app|auth|encryption|signing|master"
        r"|openai|aws|stripe)[ _-]?key(?:[ _]?id)?|(?:access|auth|api|refresh)?token|(?<=_)key"
        r"|(?:client|app)?(?<!\[)secret|session[ _]?id",
        "密钥|秘钥|私钥|令牌|金鑰",
        key_at,
    ),
    Label(
        CARD,
        rf"(?:bank|checking|savings) (?:account|acct){NUMBERED}?|(?:account|acct|routing){NUMBERED}"
        r"|iban|sort code",
        "银行[账帐][号户]|收款[账帐][号户]|对公账[号户]|銀行帳[號戶]",
        number_near(digits=6, reach=24),
    ),
    Label(
        IDENTITY,
        r"(?:ssn|social security|passport|driver'?s?'? licen[cs]e|driving licen[cs]e|nric"
        r"|hkid|nino|national insurance|social insurance|aadhaa?r|cpf|dni|itin|medicare|green card"
        r"|(?:national|tax|taxpayer|resident|government|citizen|state|chinese) id|id(?:entity)? card"
        rf"){NUMBERED}?|(?:(?<!order )id|identity|licen[cs]e|nhs|ni|sin|tax file){NUMBERED}"
        r"|social(?= is)|(?<=my )id",
        "(?:身份[证證]|身分證|护照|護照|驾照|驾驶证|社保卡?|医保卡|通行证|台胞证|居住证|证件)"
        "(?:[号號][码碼]?|编号)?",
        number_near(digits=6, reach=30),
    ),
    Label(
        CARD,
        rf"(?:card|visa|mastercard|amex|unionpay|cc|debit){NUMBERED}?",
        "卡[号號]|银行卡|銀行卡|信用卡|储蓄卡|借记卡|工资卡|[行的]卡",
        number_near(digits=12, reach=40),
    ),
]
ANY_LABEL = pattern(
    "(?:"
    + "|".join(f"(?P<zh{index}>{label.chinese})" for index, label in enumerate(LABELS))
    + ")|(?<![a-z])(?:"
    + "|".join(f"(?P<en{index}>{label.english})" for index, label in enumerate(LABELS))
    + ")(?![a-z])"
)
VALUE_FIRST = pattern(
    r"(?<![!-~])([!-~]{3,100}?)"
    r"(?: (?:is|was|as) (?:my|the|your|our)(?: [a-z-]{1,15}){0,2} | ?就?是[我你您][^\s,。]{0,6})$"
)
REQUEST_BEFORE = pattern(
    r"(?:\b(?:what(?:'s| is| was| are)?|enter|provide|tell me|give me|send|type|share|confirm|paste"
    r"|verify|need|read|choose|i (?:have|get)|and)\b(?: [a-z'\d-]{1,15}){0,5} "
    r"|(?:输入|提供|告诉|告知|发|报|说|填|确认|核对|设置)[^,。?!]{0,10}|^(?:your |[你您]的)?)$"
)
REQUEST_AFTER = pattern(r"[^,。?!]{0,4}(?:多少|什么|啥|发给?我|告诉我|发一下)|, please|[是呢]\?")
ANSWER_LEAD = pattern(
    r"(?:\s|[,.:!。]|(?:sure|ok|okay|yes|yeah|oh|um|it's|its|it is|that's|that is|i think|try|use"
    r"|should be|here it is|here you go|make it)\b(?=[ ,.:!])|好的|好|嗯|哦|应该|就|是){0,12}"
)
WORD_START = pattern(r"(?<![!-~])[!-~]|(?<=[,:])[!-~]")
ANSWER_REACH = 300


def labels_in(text: str) -> Iterator[tuple[Label, re.Match[str]]]:
    for match in ANY_LABEL.finditer(text):
        yield LABELS[int(str(match.lastgroup)[2:])], match


def labelled_secrets(text: str) -> Iterator[Found]:
    for label, match in labels_in(text):
        if span := value_after(label, text, match.end()) or value_before(
            label, text, match.start()
        ):
            yield label.kind, span


def value_after(label: Label, text: str, end: int) -> Span | None:
    if link := LINK.match(text, end):
        # "To" and "as" also begin ordinary phrases, and a far-off link may belong to other words.
        sure = not (link["verb"] or "").startswith((" to", " as"))
        sure = sure and not UNRELATED.search(link[0]) and not HAN_TALK.search(link[0].rstrip("了"))
        if not follows_reference(text, link.end()) or sure:  # noqa: SIM102
            if span := label.value_at(text, link.end(), sure):
                return span
    bare = BARE_LINK.match(text, end)
    if not bare or (
        bare.end() == end and text[end - 1] < "\u3400" and not text[end : end + 1].isdigit()
    ):
        return None
    return label.value_at(text, bare.end(), False)


def value_before(label: Label, text: str, start: int) -> Span | None:
    match = VALUE_FIRST.search(text, max(0, start - 140), start)
    if not match or not re.search(r"\d", match[1]):
        return None
    span = label.value_at(text, match.start(1), False)
    return span if span and span[0] < match.end(1) else None


def requested_labels(asked: str) -> Iterator[Label]:
    for label, match in labels_in(asked):
        before = REQUEST_BEFORE.search(asked, max(0, match.start() - 80), match.start())
        if before or REQUEST_AFTER.match(asked, match.end()):
            yield label


def answered_secrets(text: str, asked: str) -> Iterator[Found]:
    for label in set(requested_labels(asked[-2 * ANSWER_REACH :])):
        lead = ANSWER_LEAD.match(text)
        start = lead.end() if lead else 0
        whole = label.value_at(text, start, True)
        if whole and len(text[whole[1] : whole[1] + 20].strip(" \n.!。\"'”」`")) == 0:
            yield label.kind, whole
        for word in WORD_START.finditer(text, 0, ANSWER_REACH):
            span = label.value_at(text, word.start(), False)
            if span and span[1] - span[0] >= 3 and not follows_reference(text, span[0]):
                yield label.kind, span
