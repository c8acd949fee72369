"""Parts of a user's turn that are not the user speaking: recalled, pasted or quoted text."""

import re
from collections.abc import Iterator

from profiles.text.folding import Span, fold, merge_spans, replace_spans

CONTEXT_TAG = "user-memory"

ATTRIBUTES = r"(?: [^<>\n]{0,200})?"
# An unclosed block runs to the end: a client cut it short.
BLOCK_BODY = r"(?s:.*?</(?P=tag) ?>|.*)"


def loose_block(names: str) -> str:
    """A tag that also turns up in talk ("#include <memory>") must end its line or be closed."""
    return rf"(?<!include )<(?P<tag>{names}){ATTRIBUTES}>(?= *\r?\n|[^<]*+</(?P=tag)){BLOCK_BODY}"


RECALLED = [
    re.compile(
        rf"<(?P<tag>{CONTEXT_TAG}|(?:relevant|recalled|retrieved|user|long[-_]term)[-_]memor(?:y|ies)"
        rf"|[a-z\d]{{0,10}}[-_]?memory[-_]context){ATTRIBUTES}>{BLOCK_BODY}"
    ),
    re.compile(loose_block(r"memor(?:y|ies)|user[-_](?:profile|context|summary)")),
]
STRAY_CLOSE = re.compile(rf"</(?:{CONTEXT_TAG}|relevant[-_]memories) ?>")
MARKED = re.compile(
    r"^ {0,3}>(?![_.]?<|[=\d]|:[()]).*"
    r"|(?s:(?P<fence>```|^~~~(?=[a-z]*\r?\n)|\"\"\"|(?<![\u3400-\u9fff])''')(?:.*?(?P=fence)|.*))"
    "|" + loose_block(r"blockquote|document|article|email|quote|pasted[-_a-z]{0,10}"),
    re.MULTILINE,
)
# Mail runs to the end of the turn, unless its lines were marked with ">" and are blank by now.
FORWARDED = re.compile(
    r"^ {0,3}(?:-{2,20} ?(?:forwarded message|original message"
    r"|原始邮件|转发的?(?:邮件|消息)(?:信息)?)"
    r"|begin forwarded message|on [^\n]{5,120} wrote: ?\r?$(?![\r\n]{1,4}  )"
    r"|在[^\n]{5,120}写道: ?\r?$(?![\r\n]{1,4}  )"
    r"|(?:from|发件人) ?:[^\n]{1,200}\n(?:(?:to|cc|收件人) ?:[^\n]{1,200}\n){0,2}"
    r"(?:sent|date|subject|发送时间|日期|主题) ?:(?:(?<=subject:)|(?<=主题:)|(?<=sent:)"
    r"|[^\n]{1,80}\n(?:to|subject|收件人|主题)))",
    re.MULTILINE,
)
QUOTATION = re.compile(
    r"“([^“”]{2,5000})”|「([^「」]{2,5000})」|『([^『』]{2,5000})』"
    r"|(?<![a-z\d])\"([^\"]{2,5000})\""
    r"|(?<![a-z\d\u3400-\u9fff])'(?=[^\s\d])((?:[^'\n]|(?<=[a-z])'(?=[a-z])){2,500}+)'"
)
SPEAKER = re.compile(r"\b(?:i|my|we|our|you|your|he|she|they)\b|[我你您他她]", re.ASCII)
REPORTED = re.compile(
    r"(?:\b(?:said|says|wrote|writes|reads|asked|told \w{1,12}|texted(?: me)?|translate|rewrite"
    r"|proofread|sentence)|(?<![别要再])[说道写问]着?|翻译|润色|改写|这句话?)(?:一下)?[ ,:]{0,3}$",
    re.ASCII,
)
TITLED = re.compile(
    r"(?:\b(?:called|named|titled|song|book|film|movie|show|album|novel|game|series|love|like"
    r"|enjoy|hate|watch(?:ed|ing)?|reading|playing|call me|favou?rite \w{1,12} is)"
    r"|喜欢|爱[看听读玩]?|讨厌|在[看听读玩追]|叫我?|[这那][首本部]\w?|电影|小说|歌曲?)(?:的?是)? ?$"
)
WORDS = re.compile(r"[a-z\d']+|[\u3400-\u9fff]{1,2}")
LONGEST_TITLE = 9


def strip_recalled(text: str) -> str:
    """Drop the memories that a host put into the turn, so that they are not learned again."""
    spans = recalled_spans(fold(text))
    return replace_spans(text, [(span, "\n") for span in spans]).strip() if spans else text


def blank_pasted(text: str) -> str:
    """The text with pasted parts blanked by spaces, so that offsets still hold."""
    return blank_spans(text, pasted_spans(text))


def blank_spans(text: str, spans: list[Span]) -> str:
    return replace_spans(text, [((start, end), " " * (end - start)) for start, end in spans])


def pasted_spans(text: str) -> list[Span]:
    """Start and end of each pasted, quoted or recalled part, in order and apart."""
    folded = fold(text)
    spans = recalled_spans(folded) + [match.span() for match in MARKED.finditer(folded)]
    # A quotation mark or mail header inside a marked block opens nothing.
    rest = blank_spans(folded, merge_spans(spans))
    if mail := FORWARDED.search(rest):
        spans.append((mail.start(), len(text)))
    return merge_spans([*spans, *quoted_sentences(rest, text)])


def recalled_spans(folded: str) -> list[Span]:
    if "<" not in folded:
        return []
    spans = [match.span() for block in RECALLED for match in block.finditer(folded)]
    ends = {end for _start, end in spans}
    # A block whose beginning was cut off.
    spans += [(0, close.end()) for close in STRAY_CLOSE.finditer(folded) if close.end() not in ends]
    return merge_spans(spans)


def quoted_sentences(folded: str, original: str) -> Iterator[Span]:
    for match in QUOTATION.finditer(folded):
        quoted = match[match.lastindex or 0]
        lead = folded[max(0, match.start() - 30) : match.start()]
        length = len(WORDS.findall(quoted))
        if REPORTED.search(lead):
            is_sentence = length >= 2
        elif length > LONGEST_TITLE:
            is_sentence = True
        elif TITLED.search(lead) or is_title_case(original[match.start() + 1 : match.end() - 1]):
            is_sentence = False
        else:
            is_sentence = length >= 2 and bool(SPEAKER.search(quoted) or quoted[-1] in ".。!?")
        if is_sentence:
            yield match.span()


def is_title_case(quoted: str) -> bool:
    long_words = re.findall(r"[A-Za-z]{4,}", quoted)
    capitals = len(long_words) > 1 and all(word.istitle() for word in long_words)
    return capitals and not quoted.endswith(".")
