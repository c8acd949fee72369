"""Secrets known by what they are called: "my PIN is 4471", "密码是…", or an answer on request."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from profiles.text.folding import Span
from profiles.text.secret_shapes import (
    CARD,
    IDENTITY,
    KEY,
    PASSWORD,
    Found,
    follows_reference,
    pattern,
)
from profiles.text.secret_values import (
    HAN_TALK,
    UNRELATED,
    ValueFinder,
    code_at,
    codes_at,
    key_at,
    number_near,
    password_at,
    seed_at,
)

# What joins a label to its value: "for my email is", "改成了", "=".
OWNER = (
    r"(?: (?:for|to|on|of|at|from|in|i)(?: [\w'@.-]{1,40}){1,5}?| \([^()\n]{1,30}\)"
    r"|,[a-z' ]{1,30},(?= is)| (?:here|now|again|back)|[\u3400-\u9fff]{1,6}?)??"
)
SIGN = r"[\"']? {0,3}(?:=>|->|[:=]|- |—)"
VERB = (
    r"(?:'s\b| (?:is|was|are|reads|will be|should be|would be|to|as)\b|, it'?s\b|, it is\b)"
    r"(?: (?:now|still|just|actually|simply|set to|changed to)\b){0,2}(?: ?[:,])?"
    r"| ?(?:设的是|就是|还是|是|为|改成|换成|设成|设置成|如下)了?[:,]?"
)
LINK = pattern(rf"{OWNER}(?:(?P<verb>{VERB})|{SIGN})\s{{0,8}}")
BARE_LINK = pattern(r"[ ,#]{0,3}\n?")


@dataclass(frozen=True)
class Label:
    kind: str
    english: str
    chinese: str
    value_at: ValueFinder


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
        r"pass ?(?:word|phrase|code)s?|passwd|passw0rd|pasword|pwd|pw|(?<=_)pass"
        r"|(?<![a-z] )pass(?= ?[:=]| [a-z]{1,20}\d)"
        r"|security answer|(?:wi-?fi|wpa2?|network) key",
        "密码|密碼|口令|密保答案",
        password_at,
    ),
    Label(
        PASSWORD,
        rf"pin(?: ?code|{NUMBERED})?|otp|totp|2fa|(?:verification|security|one[- ]time|2fa|mfa|otp"
        r"|reset"
        r"|auth|authentication|authenticator|sms|login|access|door|gate|alarm|unlock|safe|lock)"
        r" (?:code|combination)"
        r"|code (?:that )?(?:you|we|they|i) (?:just )?(?:sent|texted|got|received)(?: me| you)?",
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
        r"|iban|sort code|(?<=my )account(?= is \d{8})",
        "银行[账帐][号户]|收款[账帐][号户]|对公账[号户]|銀行帳[號戶]",
        number_near(digits=6, reach=24),
    ),
    Label(
        IDENTITY,
        r"(?:ssn|social security|passport|driver'?s?'? licen[cs]e|driving licen[cs]e|nric"
        r"|hkid|nino|national insurance|social insurance|aadhaa?r|cpf|dni|itin|medicare"
        r"|green card|(?:national|tax|taxpayer|resident|government|citizen|state|chinese) id"
        rf"|id(?:entity)? card){NUMBERED}?"
        rf"|(?:(?<!order )id|identity|licen[cs]e|nhs|ni|sin|tax file){NUMBERED}"
        r"|social(?= is)|(?<=my )id",
        "(?:身份[证證]|身分證|护照|護照|驾照|驾驶证|社保卡?|医保卡|通行证|台胞证|居住证|证件)"
        "(?:[号號][码碼]?|编号)?",
        number_near(digits=6, reach=30),
    ),
    Label(
        CARD,
        rf"(?:card|visa|mastercard|amex|unionpay|cc|debit){NUMBERED}?",
        "卡[号號]|银行卡|銀行卡|信用卡|储蓄卡|借记卡|工资卡|[行的我]卡",
        number_near(digits=12, reach=40),
    ),
]
ANY_LABEL = pattern(
    "(?:"
    + "|".join(f"(?P<zh{index}>{label.chinese})" for index, label in enumerate(LABELS))
    + ")(?![学本锁箱]|管理)|(?:(?<![a-z])|(?=password))(?<!\\b1)(?:"
    + "|".join(f"(?P<en{index}>{label.english})" for index, label in enumerate(LABELS))
    + ")(?![a-z]| (?:manager|policy|reset|generator|field|hash))"
)
WAS_SET = pattern(r"\b(?:set|changed|updated) (?:my|the|our) ")
ASIDE = pattern(r"[^.,。!?\n]{1,30}, ?(?:it'?s |it is |就?是)")
OLD_VALUE = pattern(r" from | ?从")
ALTERNATIVE = pattern(
    r"[\"'”]?,? (?:or|and|to|not|(?:but )?now(?: it's| it is)?) |,?(?:或者?|改成|改为)了?"
)
HINT = pattern(r"(?:my(?: [a-z'\d]{1,15}){1,6}[,:]|我[\u3400-\u9fff]{1,8}[,:]?) ?")
VALUE_FIRST = pattern(
    r"(?<![!-~])([!-~]{3,100}?)"
    r"(?: (?:is|was|as) (?:my|the|your|our)(?: [a-z-]{1,15}){0,2} | ?就?是[我你您][^\s,。]{0,6})$"
)
REQUEST_BEFORE = pattern(
    r"(?:(?<!never )(?<!not )(?<!n't )\b(?:what(?:'s| is| was| are)?|enter|provide|tell me|give me"
    r"|send|type|share|confirm|paste|verify|need|read|choose|i (?:have|get)|and(?= your))\b"
    r"(?: [a-z'\d-]{1,15}){0,5} |(?:输入|提供|告诉|告知|发|报|说|填|确认|核对|设置)[^,。?!]{0,10})$"
)
REQUEST_AFTER = pattern(
    r"[^,。?!]{0,4}(?:多少|什么|啥|发给?我|告诉我|发一下)|, please|[是呢]?[?:]\s*$"
)
ANSWER_LEAD = pattern(
    r"(?:\s|[,.:!。]|(?:sure|ok|okay|yes|yeah|oh|um|it's|its|it is|that's|that is|i think|try|use"
    r"|should be|here it is|here you go|make it)\b(?=[ ,.:!])|好的|好|嗯|哦|应该|就|是){0,12}"
)
WORD_START = pattern(r"(?<![!-~])[!-~]|(?<=[,:])[!-~]")
YEAR = pattern(r"(?:(?<=\bin )|(?<=since ))(?:19|20)\d\d\b")
ANSWER_REACH = 300


def labels_in(text: str) -> Iterator[tuple[Label, re.Match[str]]]:
    for match in ANY_LABEL.finditer(text):
        yield LABELS[int(str(match.lastgroup)[2:])], match


def labelled_secrets(text: str) -> Iterator[Found]:
    covered = 0
    for label, match in labels_in(text):
        if match.start() < covered:
            continue
        if span := value_after(label, text, match.end()):
            yield label.kind, span
            covered = span[1]
            another = ALTERNATIVE.match(text, covered)
            if another and (span := label.value_at(text, another.end(), False)):
                yield label.kind, span
        elif span := value_before(label, text, match.start()):
            yield label.kind, span


def value_after(label: Label, text: str, end: int) -> Span | None:
    old = OLD_VALUE.match(text, end)
    if old and (span := label.value_at(text, old.end(), False)):
        return span
    link = LINK.match(text, end)
    if link and not UNRELATED.search(link[0]):
        # "To" and "as" also begin ordinary phrases, and a far-off link may belong to other words.
        loose = (link["verb"] or "").startswith((" to", " as"))
        loose = loose and not WAS_SET.search(text, max(0, end - 40), end)
        loose = loose or bool(HAN_TALK.search(link[0].rstrip("了").replace("设的", "")))
        return label.value_at(text, link.end(), not loose) or after_hint(label, text, link.end())
    aside = ASIDE.match(text, end)
    told_later = aside and not UNRELATED.search(aside[0])
    if aside and told_later and (span := label.value_at(text, aside.end(), False)):
        return span
    bare = BARE_LINK.match(text, end)
    start = bare.end() if bare else end
    # Latin letters straight after a Chinese label can only be its value.
    chinese = text[end - 1] >= "\u3400"
    if start == end and not chinese and not text[end : end + 1].isdigit():
        return None
    return label.value_at(text, start, chinese and text[start : start + 1].isascii())


def after_hint(label: Label, text: str, start: int) -> Span | None:
    """The value in "密码是我生日19900307" and "my PIN is my birthday, 0307"."""
    hint = HINT.match(text, start)
    return label.value_at(text, hint.end(), False) if hint else None


def value_before(label: Label, text: str, start: int) -> Span | None:
    match = VALUE_FIRST.search(text, max(0, start - 140), start)
    if not match or not re.search(r"\d", match[1]):
        return None
    span = label.value_at(text, match.start(1), False)
    return span if span and span[0] < match.end(1) else None


def requested_labels(asked: str) -> Iterator[tuple[Label, str]]:
    """Each with the words that name it."""
    asked = asked[-2 * ANSWER_REACH :]
    for label, match in labels_in(asked):
        before = REQUEST_BEFORE.search(asked, max(0, match.start() - 80), match.start())
        if before or REQUEST_AFTER.match(asked, match.end()):
            yield label, match[0]


def answered_secrets(text: str, asked: str) -> Iterator[Found]:
    for label in {label for label, _ in requested_labels(asked)}:
        lead = ANSWER_LEAD.match(text)
        start = lead.end() if lead else 0
        whole = label.value_at(text, start, True)
        if whole and len(text[whole[1] : whole[1] + 20].strip(" \n.!。\"'”」`")) == 0:
            yield label.kind, whole
        for word in WORD_START.finditer(text, 0, ANSWER_REACH):
            span = label.value_at(text, word.start(), False)
            if span and not follows_reference(text, span[0]) and not YEAR.match(text, span[0]):
                yield label.kind, span
