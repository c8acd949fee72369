"""Short notes of what the user did or chose, for projects that turn episodes on.

A note is one clause, reworded, and then a candidate like any other: it is never a piece of a turn.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from profiles.candidates import EPISODE_FIELD, Candidate, Flag
from profiles.extraction.interface import Utterance
from profiles.extraction.reading import read_statements
from profiles.extraction.third_person import without_speaker
from profiles.extraction.wording import capitalised
from profiles.policy.schema import Policy
from profiles.text.pasted import blank_pasted
from profiles.vocabulary import Lifetime, language_of

PER_TURN = 2
# A longer clause is a story, which would have to be cut or kept whole.
THING = r"(?P<thing>(?:[^.,;!?\n。，；！？]|\.(?=\w)){2,100}?)"
END = r"(?= (?:and|but|because|so|then|please)\b|[,;!\n。，；！]|\.(?!\w)|$)"
DID = re.compile(
    r"\b(?:i|we)(?:['’]ve| have)? (?:just |finally |also )?(?P<act>went (?:to|with|for)|visited"
    r"|booked|reserved|ordered|bought|tried|ate at|stayed (?:at|in)|had \w+ at|watched|finished"
    r"|joined|attended|signed up for|picked|chose|decided (?:on|to)|settled on)"
    rf"(?! (?:to|up|not) ) {THING}{END}",
    re.IGNORECASE,
)
CHOSE = re.compile(
    r"\b(?:(?:i|we)(?:['’]ll| will)|let['’]?s) (?:take(?! a look| it easy)|go (?:with|for|to)"
    rf"|book|order|pick|choose|try(?! to| again)) {THING}{END}",
    re.IGNORECASE,
)
DID_IN_CHINESE = re.compile(
    r"(?:^|(?<=[，。！；\s]))(?:我们?)?(?P<when>[今昨前][天晚早]|刚才?|上周.?|周.|最后|后来)?(?:我们?)?"
    rf"(?:已经)?(?P<act>(?:去|[预]?[订定]|买|点|选择?|看|吃|住|试|参加|参观|报名)了){THING}{END}"
)
CHOSE_IN_CHINESE = re.compile(
    rf"(?:^|(?<=[，。！；\s]))那?(?:我们?)?(?:就|决定)(?:去|选|要|订|定|买|点){THING}(?:吧|了|好了)?{END}"
)
UNREAL = re.compile(
    r"\b(?:if|suppose|imagine|pretend|wish|maybe|dreamt?|dreamed|said|says|story)\b"
    r"|如果|假如|假设|要是|假装|梦[到见]|可能|说|吗",
    re.IGNORECASE,
)
SENTENCE = re.compile(r"(?:[^.!?。！？\n]|\.(?=\w))+[.!?。！？]?")
ORDINALS = [
    re.compile(
        rf"(?:the )?{words}(?: (?:one|option|place))?|(?:option|number) {n}|{han}[个家款种]?", re.I
    )
    for n, words, han in zip(
        (1, 2, 3, 4, 5, 0),
        ("first", "second", "third", "fourth", "fifth", "last"),
        ("第[一1]", "第[二2]", "第[三3]", "第[四4]", "第[五5]", "最后一"),
        strict=True,
    )
]
POINTER = re.compile(r"(?:it|them|that|this|those|these)(?: one)?|[这那].{0,2}|一下", re.IGNORECASE)
LISTED = re.compile(r"(?:^|\s|(?<=[：:；。]))(?:\d[.)、](?!\d)|^ *[-*•] ) *", re.MULTILINE)
LONGEST_OPTION = 100


def with_episodes(
    utterance: Utterance, found: Sequence[Candidate], policy: Policy
) -> list[Candidate]:
    """What the extractor `found` in a turn and, if the policy keeps them, the turn's episodes."""
    doubtful = {Flag.FORGET, Flag.ERASE, Flag.NOT_REAL, Flag.PLANTED}
    if not policy.episodes.enabled or any(
        each.flags & doubtful or each.field == EPISODE_FIELD for each in found
    ):
        return [*found]
    notes = list(notes_in(utterance))[:PER_TURN]
    readings = read_statements([note.text for note in notes], policy) if notes else []
    # What the rest of the turn shows to be sensitive may be why the user did it.
    sensitivity = next((each.sensitivity for each in found if each.sensitivity), None)
    return [
        *found,
        *(
            replace(note, sensitivity=reading.sensitivity or sensitivity, flags=reading.flags)
            for note, reading in zip(notes, readings, strict=True)
        ),
    ]


def notes_in(utterance: Utterance) -> Iterator[Candidate]:
    for sentence in SENTENCE.finditer(blank_pasted(utterance.text)):
        if sentence[0].endswith(("?", "？")) or UNREAL.search(sentence[0]):
            continue
        for pattern in (DID, CHOSE, DID_IN_CHINESE, CHOSE_IN_CHINESE):
            for hit in pattern.finditer(sentence[0]):
                if thing := resolved(hit["thing"].strip(), utterance.assistant_before):
                    yield Candidate(
                        field=EPISODE_FIELD,
                        value=thing,
                        text=worded(hit, thing),
                        quote=hit[0],
                        span=(sentence.start() + hit.start(), sentence.start() + hit.end()),
                        language=language_of(hit[0]),
                        confidence=1,
                        lifetime=Lifetime.TEMPORARY,
                    )


def worded(hit: re.Match[str], thing: str) -> str:
    parts = hit.groupdict()
    if hit.re in (DID_IN_CHINESE, CHOSE_IN_CHINESE):
        return f"{parts.get('when') or ''}{parts.get('act', '选择了')}{thing}"
    return capitalised(without_speaker(f"I {parts.get('act', 'settled on')} {thing}"))


def resolved(thing: str, offered: str) -> str:
    """What "the second one" is in the assistant's list. Empty where a pointer leads nowhere."""
    options = [part.splitlines()[0] for part in LISTED.split(offered)[1:] if part.strip()]
    for index, ordinal in zip((0, 1, 2, 3, 4, -1), ORDINALS, strict=True):
        if ordinal.fullmatch(thing):
            if not options or index >= len(options):
                return ""
            opening = re.split(r"\.\s|[。；;]", options[index].replace("*", ""))[0]
            return opening[:LONGEST_OPTION].strip(" .,，")
    return "" if POINTER.fullmatch(thing) else thing
