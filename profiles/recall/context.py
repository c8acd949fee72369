"""Word a portrait and a ranking as one block of a prompt, within a budget of tokens."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from math import ceil
from typing import NamedTuple

from profiles.models import Memory
from profiles.models.recalls import SIGNAL_WEIGHTS
from profiles.policy.schema import PLACEHOLDER
from profiles.recall.items import Item, as_sentence, count_tokens, inert, join_sentences
from profiles.recall.portrait import Portrait, Ranking
from profiles.recall.weighing import Signal
from profiles.text.pasted import CONTEXT_TAG
from profiles.vocabulary import OWN_WORD, Language

OPENING, CLOSING = f"<{CONTEXT_TAG}>\n", f"\n</{CONTEXT_TAG}>"
# These two run on as sentences inside one pair of quotation marks; the others are lists.
PROSE = ("summary", "defaults")
# For a budget that the project's template and the hard limits would overrun.
BARE_TEMPLATES = {"en": "Always respect:\n{limits}", "zh": "始终遵守：\n{limits}"}
# Text for a model, in the user's language, which need not be one that the pages are shown in.
PHRASES = {
    "en": {
        "confirmed": "confirmed by the user",
        "stated": "said by the user",
        "event": "from business records",
        "agent": "noted by an assistant",
        "observed": "a guess from behaviour",
        "inferred": "a guess",
        "outdated": "possibly outdated",
        "scene": "only for {scene}",
        "rival": "but on {date} they said {words}; this is not settled",
        "unhelpful": "{date}: {reply} was not helpful",
        "corrected": "{date}: the user corrected {reply}",
        "asked_again": "{date}: the user had to ask again after {reply}",
        "reply_using": "a reply that used {words}",
        "reply_here": "a recent reply in this conversation",
        "comma": ", ",
    },
    "zh": {
        "confirmed": "用户已确认",
        "stated": "用户自述",
        "event": "来自业务记录",
        "agent": "助手记录",
        "observed": "根据行为推测",
        "inferred": "推测",
        "outdated": "可能已过时",
        "scene": "仅限{scene}",
        "rival": "但用户在{date}又说{words}，尚未确定",
        "unhelpful": "{date}：{reply}没有帮助",
        "corrected": "{date}：用户纠正了{reply}",
        "asked_again": "{date}：{reply}之后，用户又问了一遍",
        "reply_using": "用到{words}的回复",
        "reply_here": "本次对话中最近的一条回复",
        "comma": "，",
    },
}


class Line(NamedTuple):
    text: str
    tokens: int
    item: Item | None


@dataclass(frozen=True)
class Context:
    text: str
    # Each memory in it, and the tokens that it took.
    injected: dict[Item, int]


@dataclass(frozen=True)
class Layout:
    """A template's paragraphs. One whose placeholders all stay empty is left out."""

    paragraphs: list[tuple[str, list[str]]]
    # The tokens of the tag and the paragraphs with no placeholder, and of each section's own.
    fixed: int
    headings: dict[str, int]

    def render(self, sections: Mapping[str, str]) -> str:
        kept = [
            PLACEHOLDER.sub(lambda hit: sections.get(hit[1], ""), paragraph) if names else paragraph
            for paragraph, names in self.paragraphs
            if not names or not sections.keys().isdisjoint(names)
        ]
        return OPENING + "\n".join(kept) + CLOSING


@lru_cache(maxsize=256)
def layout_of(template: str) -> Layout:
    paragraphs = [(part, PLACEHOLDER.findall(part)) for part in template.strip().split("\n\n")]
    fixed = "".join(f"{part}\n" for part, names in paragraphs if not names)
    headings = {
        name: count_tokens(PLACEHOLDER.sub('""', part) + "\n")
        for part, names in paragraphs
        for name in names
    }
    return Layout(paragraphs, count_tokens(OPENING + fixed + CLOSING), headings)


class Page:
    def __init__(self, layout: Layout, max_tokens: int) -> None:
        self.layout = layout
        self.room = max_tokens - layout.fixed
        self.sections: dict[str, list[Line]] = {}

    def add(self, section: str, lines: Iterable[Line], *, spare: float = 0) -> None:
        """Take each line that fits and leaves `spare` tokens."""
        if section not in self.layout.headings:
            return
        taken, heading = [], self.layout.headings[section]
        for line in lines:
            if self.room - heading - line.tokens >= spare:
                self.room -= heading + line.tokens
                taken.append(line)
                heading = 0
        if taken:
            self.sections[section] = taken

    def fits(self, section: str, lines: Iterable[Line]) -> bool:
        return (
            self.layout.headings.get(section, 0) + sum(each.tokens for each in lines) <= self.room
        )

    def items(self) -> set[Item | None]:
        return {line.item for lines in self.sections.values() for line in lines}

    def finish(self) -> Context:
        injected: dict[Item, int] = defaultdict(int)
        texts = {}
        for section, lines in self.sections.items():
            parts = [line.text for line in lines if line.text]
            texts[section] = f'"{join_sentences(parts)}"' if section in PROSE else "\n".join(parts)
            for _, tokens, item in lines:
                if item:
                    injected[item] += tokens
        return Context(self.layout.render(texts) if texts else "", injected)


class Composer:
    """Words the lines that no query changes once, for all the recalls of one portrait."""

    def __init__(self, portrait: Portrait) -> None:
        self.portrait = portrait
        self.language: Language = portrait.viewpoint.language
        self.phrases = PHRASES[self.language]
        self.layout = layout_of(portrait.policy.recall.template.in_language(self.language))
        self.limits = [self.entry(item) for item in portrait.limits]
        self.session = [self.entry(item) for item in portrait.session]
        # A doubt needs its note, and a scene its name, which the summary has no place for.
        noted = [i for i in portrait.summarised if i.memory.scene or portrait.is_outdated(i)]
        noted = [item for item in noted if self.notes(item)]
        self.noted = [self.entry(item) for item in noted]
        self.summary = [
            line(as_sentence(item.words), item) for item in portrait.summarised if item not in noted
        ]
        self.defaults = [
            line(as_sentence(inert(portrait.policy.spec(field).sentence(v, "", self.language))))
            for field, v in portrait.defaults.items()
        ]

        # An LLM's wording of exactly the sentences of `summary`, once it has given one.
        self.polished = ""

    @property
    def sentences(self) -> tuple[str, ...]:
        return tuple(each.text for each in self.summary)

    def whole_summary(self) -> str:
        portrait = self.portrait
        others = [*(each.item for each in self.noted if each.item), *portrait.limits]
        rest = [as_sentence(item.words) for item in others if not item.memory.sensitivity]
        return join_sentences([*([self.polished] if self.polished else self.sentences), *rest])

    def polished_lines(self, text: str) -> list[Line]:
        """One paragraph, whose tokens are shared out among the memories that it words."""
        share = ceil(count_tokens(text) / len(self.summary))
        return [Line(text, 0, None), *(Line("", share, each.item) for each in self.summary)]

    def compose(self, ranking: Ranking, max_tokens: int, verdict: Signal | None = None) -> Context:
        """Hard limits are given even if they alone are over the budget."""
        page = Page(self.layout, max_tokens)
        page.add("limits", self.limits, spare=-float("inf"))
        if page.room < 0:
            page = Page(layout_of(BARE_TEMPLATES[self.language]), max_tokens)
            page.add("limits", self.limits, spare=-float("inf"))
            return page.finish()
        page.add("session", self.session)
        given = page.items()
        hits = [hit.item for hit in ranking.hits if hit.item not in given]
        related = [self.entry(item, dated=True) for item in hits]
        related += [each for each in self.noted if each.item not in hits]
        wanted = sum(each.tokens for each in self.summary if each.item not in hits)
        spare = min(wanted, page.room / 4)
        page.add("related", related, spare=spare)
        page.add("feedback", self.complaints(ranking.criticised, verdict), spare=spare)
        given = page.items()
        fluent = self.polished and self.polished_lines(self.polished)
        if fluent and page.fits("summary", fluent):
            page.add("summary", fluent)
        else:
            page.add("summary", [each for each in self.summary if each.item not in given])
        page.add("defaults", self.defaults)
        return page.finish()

    def entry(self, item: Item, *, dated: bool = False) -> Line:
        memory, notes = item.memory, self.notes(item)
        if dated or (notes and self.disputes(memory)):
            notes = [day_of(memory), self.phrases[memory.source], *notes]
        remark = f" ({self.phrases['comma'].join(notes)})" if notes else ""
        return line(f'- "{item.words}"{remark}', item)

    def notes(self, item: Item) -> list[str]:
        memory, notes = item.memory, []
        if memory.scene and not self.portrait.viewpoint.scene:
            notes.append(self.phrases["scene"].format(scene=f'"{inert(memory.scene)}"'))
        if disputes := self.disputes(memory):
            phrase = self.phrases["rival"]
            notes += [phrase.format(date=day_of(m), words=f'"{inert(m.text)}"') for m in disputes]
        elif self.portrait.is_outdated(item):
            notes.append(self.phrases["outdated"])
        return notes

    def disputes(self, memory: Memory) -> Sequence[Memory]:
        """The user's own statements that contradict this one."""
        portrait = self.portrait
        return [
            rival
            for rival in portrait.rivals(memory)
            if rival.source in OWN_WORD and portrait.viewpoint.sees(rival)
        ]

    def complaints(self, criticised: Iterable[Item], verdict: Signal | None) -> Iterator[Line]:
        def worded(signal: Signal, reply: str) -> str:
            return "- " + self.phrases[signal.name].format(date=signal.at.date(), reply=reply)

        if verdict and SIGNAL_WEIGHTS[verdict.name] < 0:
            yield line(worded(verdict, self.phrases["reply_here"]))
        for item in criticised:
            signals = self.portrait.snapshot.signals[item.memory.id]
            latest = [signal for signal in signals if SIGNAL_WEIGHTS[signal.name] < 0][-1]
            reply = self.phrases["reply_using"].format(words=f'"{item.words}"')
            yield line(worded(latest, reply), item)


def line(text: str, item: Item | None = None) -> Line:
    return Line(text, count_tokens(text + "\n"), item)


def day_of(memory: Memory) -> str:
    return memory.said_at.date().isoformat()
