"""Secrets that their shape gives away, with no label. Patterns read folded text."""

import re
from collections.abc import Iterator
from functools import cache
from importlib import import_module
from itertools import groupby, pairwise

from profiles.text.folding import Span

MASK = "[secret]"
PASSWORD, CARD, IDENTITY, KEY = "password", "card_number", "id_number", "api_key"
Found = tuple[str, Span]


def pattern(source: str) -> re.Pattern[str]:
    # ASCII classes put a word boundary between Chinese and Latin text.
    return re.compile(source, re.ASCII)


START, END = r"(?<![a-z\d])(?<!\d[.-])", r"(?![a-z\d]|[.-]\d)"
HAS_NUMBER = pattern(r"\d[ -]?\d[ -]?\d")
REFERENCE_WORDS = (
    r"\b(?:order|tracking|invoice|reference|ref|ticket|booking|serial|imei|isbn|sku|parcel"
    r"|shipment|transaction|(?<!in )case|receipt|phone|mobile|tel|flight|part|item|model)\b"
    r"|订单|单号|运单|快递|物流|流水|发票|序列号|编号|工单|电话|手机号|航班|型号"
)
REFERENCE_BEFORE = pattern(
    rf"(?:{REFERENCE_WORDS})(?:[ :#.=号码是为]|number|no|id|code|is|was){{0,10}}$"
)
CARD_NUMBER = pattern(
    rf"{START}(?P<number>[2-6]\d{{3}}(?P<gap>[ .-]{{1,3}})"
    r"(?:\d{4}[ .-]{1,3}\d{4}[ .-]{1,3}\d{4}(?:(?P=gap)\d{3})?|\d{6}(?P=gap)\d{4,5})"
    rf"|[2-6]\d{{13,18}}){END}"
    r"(?:[ ,|]{1,3}(?:exp[a-z]{0,7}[ :.]{1,3})?\d\d[/|]\d{2,4}[ ,|]{1,3}\d{3,4}\b)?"
)
RESIDENT_ID = pattern(
    rf"{START}[1-8]\d{{2}}[ -]?\d{{3}}[ -]?(?:19|20)[ -]?\d\d[ -]?(?:0[1-9]|1[0-2])[ -]?"
    rf"(?:[0-2]\d|3[01])[ -]?\d\d[ -]?\d[ -]?[\dx]{END}"
)
IBAN = pattern(r"\b[a-z]{2}\d\d(?:[ -]?[a-z\d]{4}){2,7}(?:[ -]?[a-z\d]{1,3})?\b")
# Each with the python-stdnum module that confirms it, where the shape alone is too common.
NATIONAL_IDS = [
    (pattern(rf"{START}\d{{3}}-\d\d-\d{{4}}{END}"), None),
    (pattern(rf"{START}(?<!\d )\d{{3}} \d\d \d{{4}}{END}(?! \d)"), "us.ssn"),
    (pattern(rf"{START}\d{{3}}\.\d{{3}}\.\d{{3}}-\d\d{END}"), None),
    (pattern(rf"{START}\d{{6}}-[1-4]\d{{6}}{END}"), "kr.rrn"),
    (pattern(rf"{START}(?<!\d )\d{{4}} \d{{4}} \d{{4}}{END}(?! \d)"), "in_.aadhaar"),
    (pattern(rf"{START}\d{{8}}-?[a-z]{END}"), "es.dni"),
    (pattern(rf"{START}[a-z]{{1,2}}\d{{6}}\([\da]\)"), None),  # Hong Kong
    (pattern(rf"{START}[a-ceghj-tw-z]{{2}} \d\d \d\d \d\d [a-d]{END}(?! [a-z])"), None),  # UK
]
VENDOR_KEY = pattern(
    r"(?<![\w-])(?:(?:sk|rk)[-_](?=[\w-]{0,60}\d)[\w-]{12,}|(?:sk|rk)[-_](?:live|test|proj|ant)"
    r"[-_][\w-]{8,}|sk-[a-z]{20,}|(?:gh[pousr]|hf|npm|whsec|gsk|shpat|dop_v1)_[a-z\d]{20,}"
    r"|(?:github_pat_|glpat-|xox[abeprs]-|xapp-|pypi-age|ya29\.)[\w-]{10,}|aiza[\w-]{30,}"
    r"|(?:akia|asia|ltai|akid)(?=[a-z]{0,30}\d)[a-z\d]{12,32}\b|sg\.[\w-]{16,}\.[\w-]{16,}"
    r"|eyj[\w-]{8,}\.[\w-]{8,}\.[\w-]*|\d{8,10}:aa[\w-]{30,})"
)
PRIVATE_KEY = pattern(
    r"-----begin [a-z\d ]{0,20}private key(?: block)?-----"
    r"(?:(?:[^-]|-(?!----))*+-----end [a-z\d ]{0,30}-----|(?:\s*+[a-z\d+/=\\]{16,}+)*+)"
)
IN_CONTEXT = [
    (PASSWORD, pattern(r"\bcurl [^\n]{0,80}?(?:-u|--user) [\"']?[^\s:]{1,60}:([^\s\"']{1,200})")),
    (
        PASSWORD,
        pattern(
            r"(?:\b(?:login|credentials?)(?: details)?(?: is| are|:)|账号密码[是为:]{0,2}) ?"
            r"[!-.0-~]{2,80}(?: ?/ ?| and )((?=[!-~]{0,30}\d)[!-~]{3,200}[^\s.,\u0080-\uffff])"
        ),
    ),
    (PASSWORD, pattern(r"://[^\s/:@]{0,100}:([^\s/]{1,200})@")),
    (
        KEY,
        pattern(r"\b(?:bearer|authorization: ?(?:basic|token)) (?=\S{0,40}[\d=])([\w.~+/=-]{8,})"),
    ),
    (KEY, pattern(r"[?&](?:key|sig|signature|auth|x-amz-signature)=([\w.%~+/-]{12,})")),
    (KEY, pattern(r"hooks\.slack\.com/services/([\w/]{20,})")),
]
LONG_TOKEN = pattern(r"(?<![\w/+=.-])[a-z\d][\w+/-]{31,}+={0,2}")
WORD_RUN = pattern(r"\b(?:[a-z]{3,8}+[\s,\d.)]{1,8}+){11,}+(?:[a-z]{3,8}\b)?")
WORD = pattern(r"[a-z]+")
SEED_WORDS = 12
UNIONPAY = "62"  # some of its cards have no check digit


def shaped_secrets(folded: str, original: str) -> Iterator[Found]:
    if HAS_NUMBER.search(folded):
        yield from card_numbers(folded)
        yield from ibans(folded)
        yield from identity_numbers(folded)
    for shape in (VENDOR_KEY, PRIVATE_KEY):
        yield from ((KEY, match.span()) for match in shape.finditer(folded))
    for kind, shape in IN_CONTEXT:
        yield from ((kind, match.span(1)) for match in shape.finditer(folded) if match[1] != MASK)
    for match in LONG_TOKEN.finditer(folded):
        if looks_random(original[match.start() : match.end()]):
            yield KEY, match.span()
    yield from seed_phrases(folded)


def is_valid(module: str, number: str) -> bool:
    return bool(import_module(f"stdnum.{module}").is_valid(number.upper()))


def follows_reference(folded: str, start: int) -> bool:
    """Whether the number is introduced as an order number or the like."""
    return bool(REFERENCE_BEFORE.search(folded, max(0, start - 40), start))


def card_numbers(folded: str) -> Iterator[Found]:
    from stdnum import luhn

    for match in CARD_NUMBER.finditer(folded):
        digits = re.sub(r"\D", "", match["number"])
        groups = re.findall(r"\d+", match["number"])
        if all(len(group) == 4 and group.startswith("20") for group in groups):
            continue  # a list of years
        # One number in ten passes Luhn's check, so it counts only at a length that cards have.
        card_length = len(digits) in {"3": (14, 15, 16), "6": (16, 19)}.get(digits[0], (16,))
        signs = [
            card_length and (luhn.is_valid(digits) or digits.startswith(UNIONPAY)),
            bool(match["gap"]),
            match.end() > match.end("number"),
        ]
        if sum(signs) > follows_reference(folded, match.start()):
            yield CARD, match.span()


def ibans(folded: str) -> Iterator[Found]:
    for match in IBAN.finditer(folded):
        from stdnum import iban

        # The pattern can run on into the next words.
        ends = [word.end() for word in re.finditer(r"[a-z\d]+", match[0])]
        for end in reversed(ends):
            if end >= 15 and iban.is_valid(match[0][:end], check_country=False):
                yield CARD, (match.start(), match.start() + end)
                break


def identity_numbers(folded: str) -> Iterator[Found]:
    for match in RESIDENT_ID.finditer(folded):
        # A birth date in the right place is enough, so that a mistyped number is masked too.
        number = re.sub("[ -]", "", match[0])
        if not follows_reference(folded, match.start()) or is_valid("cn.ric", number):
            yield IDENTITY, match.span()
    for shape, module in NATIONAL_IDS:
        for match in shape.finditer(folded):
            confirmed = module is None or is_valid(module, match[0])
            if confirmed and not follows_reference(folded, match.start()):
                yield IDENTITY, match.span()


def looks_random(token: str) -> bool:
    """Mixes cases and digits far more often than a name, a path or a hash does."""
    classes = [(c.isupper(), c.isdigit()) for c in token if c.isalnum()]
    switches = sum(before != after for before, after in pairwise(classes))
    return len(set(classes)) == 3 and switches > 0.45 * len(token)


@cache
def seed_vocabulary() -> frozenset[str]:
    from mnemonic import Mnemonic

    return frozenset(Mnemonic("english").wordlist)


def seed_phrases(folded: str) -> Iterator[Found]:
    for run in WORD_RUN.finditer(folded):
        words = WORD.finditer(folded, *run.span())
        for listed, group in groupby(words, key=lambda word: word[0] in seed_vocabulary()):
            phrase = list(group)
            if listed and len(phrase) >= SEED_WORDS:
                start, end = phrase[0].start(), phrase[-1].end()
                # With commas and no label it is as likely a shopping list.
                if folded.count(",", start, end) < SEED_WORDS // 2:
                    yield PASSWORD, (start, end)
