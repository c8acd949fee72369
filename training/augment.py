"""Vary the turns afresh for each epoch, so that the network learns meaning and not style."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from random import Random

from profiles.extraction.tagger.tokens import STATEMENT_CONTEXT, own_turn_context
from profiles.extraction.third_person import without_speaker
from profiles.vocabulary import Language, language_of
from training.dataset import DATA, Data, Turn, lines
from training.markup import CLAIM, VALUE

# Topics whose values can stand in for each other.
SWAPPABLE = frozenset(
    "name home hometown occupation employer pets languages owns health allergy diet food media "
    "hobby likes brand tool".split()
)
CORRECTABLE = SWAPPABLE | {"size", "age", "birthday", "address", "budget", "family"}
# A frame such as "translate this" would reach over whatever was joined to it.
FRAMED = re.compile(r"/unreal|\[\[planted|[:：]|\n")
SPEAKER = re.compile(r"(?i)\b(?:i|my|im)\b|我")
JOINS = {
    "en": [" ", " ", " ", "\n", " Also, ", " By the way, ", " Oh and "],
    "zh": ["", "", " ", "\n", "对了，", "另外"],
}
FLOURISHES = {
    "en": [" lol", " 😂", " 🙂", " :)", " haha", " 😅", " 🙈", "!!", "...", " tbh", " 😩", " ❤️"],
    "zh": ["哈哈", "😂", "~", "🙂", "😅", "！！", "……", "🙈", "嘿嘿", "😭", "[捂脸]"],
}
SUBJECTS = {"en": ["", "", "User ", "The user ", "Customer "], "zh": ["", "用户", "该用户", "客户"]}
CORRECTIONS = {
    "en": ["sorry, _", "Sorry, I meant _", "oops, _", "no wait, _", "I mean _", "actually _",
           "typo, _", "Actually, make that _.", "my bad, it's _", "*_", "correction: _", "no, _"],
    "zh": ["不对，_", "说错了，是_", "打错了，_", "抱歉，是_", "哦不，_", "我是说_",
           "不好意思，应该是_", "错了，_才对", "更正一下，_"],
}  # fmt: skip
NOT_CORRECTIONS = {
    "en": ["wrong chat", "go on", "never mind", "what", "one moment", "ignore that", "thanks",
           "that's all", "I'm back", "say that again", "bad connection", "forget it", "yes"],
    "zh": ["发错了", "你继续", "算了", "没事", "等一下", "再说一遍", "刚才掉线了",
           "什么意思", "谢谢"],
}  # fmt: skip


class Augmenter:
    def __init__(self, data: Data, random: Random) -> None:
        self.data = data
        self.random = random
        self.values: dict[tuple[str, Language], list[str]] = defaultdict(list)
        self.joinable: dict[Language, list[Turn]] = defaultdict(list)
        self.openers: dict[Language, list[str]] = defaultdict(list)
        self.requests: dict[Language, list[Turn]] = defaultdict(list)
        for turn in data.turns:
            for label, words in CLAIM.findall(turn.marked):
                self.values[pool_name(label), turn.language] += VALUE.findall(words)
            if not turn.previous and not FRAMED.search(turn.marked):
                self.joinable[turn.language].append(turn)
            if turn.previous:
                self.openers[turn.language].append(turn.previous)
        for turn in data.requests:
            self.requests[turn.language].append(turn)
        # Each line of a terms file is "label | sentence with _ ; another | term, term, …".
        self.families = [
            (label, frames.split(" ; "), terms.split(", "))
            for path in sorted(DATA.glob("terms-*.txt"))
            for label, frames, terms in (line.split(" | ") for line in lines(path))
        ]

    def epoch(self) -> Iterator[Turn]:
        count = len(self.data.turns)
        for turn in self.data.turns:
            turn = self.swap_values(turn) if self.chance(0.25) else turn
            if self.chance(0.15) and not FRAMED.search(turn.marked):
                turn = self.join(turn)
            yield self.restyle(self.vary_context(turn))
        for requests in self.requests.values():
            for turn in self.random.sample(requests, min(len(requests), count // 40)):
                yield self.restyle(self.join(turn) if self.chance(0.3) else turn)
        for turn in self.random.sample(self.data.turns, count // 5):
            yield from self.statement(turn)
        for turn in self.random.sample(self.data.turns, count // 8):
            yield from self.correction(turn)
        for family in self.families:
            yield from self.from_terms(*family)

    def from_terms(self, label: str, frames: list[str], terms: list[str]) -> Iterator[Turn]:
        if terms[0].startswith("*"):
            pool = self.values[pool_name(label), language_of(frames[0])]
            terms = self.random.choices(pool, k=int(terms[0][1:]))
        for term in terms:
            previous, _, frame = self.random.choice(frames).rpartition(" >> ")
            frame = frame if "[[" in frame else f"[[@ {frame}]]"
            turn = Turn(frame.replace("@", label).replace("_", f"{{{{{term}}}}}"), previous)
            if not previous and self.chance(0.2):
                yield from self.statement(turn)
            else:
                yield self.restyle(self.join(turn) if self.chance(0.25) else turn)

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability

    def other_value(self, label: str, language: Language) -> str:
        return f"{{{{{self.random.choice(self.values[pool_name(label), language])}}}}}"

    def swap_values(self, turn: Turn) -> Turn:
        def swap(claim: re.Match[str]) -> str:
            label = claim[1]
            if topic_of(label) not in SWAPPABLE or not self.values[pool_name(label), turn.language]:
                return claim[0]
            return VALUE.sub(lambda _: self.other_value(label, turn.language), claim[0])

        return replace(turn, marked=CLAIM.sub(swap, turn.marked))

    def join(self, turn: Turn) -> Turn:
        """Put other turns around this one; now and then enough to fill a second window."""
        language = turn.language
        parts = [turn.marked]
        for _ in range(self.random.choice([1] * 12 + [2] * 3 + [4, 9])):
            pool = self.requests if self.chance(0.35) else self.joinable
            place = len(parts) if turn.previous else self.random.randint(0, len(parts))
            parts.insert(place, self.random.choice(pool[language]).marked)
        marked = parts[0]
        for part in parts[1:]:
            if marked[-1] not in ".!?。！？":
                marked += self.random.choice("。，" if language == "zh" else "..,")
            marked += self.random.choice(JOINS[language]) + part
        return replace(turn, marked=marked)

    def vary_context(self, turn: Turn) -> Turn:
        claims = CLAIM.findall(turn.marked)
        stands_alone = all(SPEAKER.search(words) for _, words in claims)
        if turn.previous and stands_alone and len(turn.marked) > 25 and self.chance(0.35):
            return replace(turn, previous="")
        if not turn.previous and stands_alone and len(turn.marked) > 25 and self.chance(0.12):
            return replace(turn, previous=self.random.choice(self.openers[turn.language]))
        return turn

    def restyle(self, turn: Turn) -> Turn:
        marked, previous = turn.marked, turn.previous
        if turn.language == "zh":
            if self.chance(0.12):
                marked = re.sub("[，。]", self.random.choice(" ,"), marked)
        elif marked.islower() and self.chance(0.5):
            marked, previous = in_sentence_case(marked), in_sentence_case(previous)
        elif self.chance(0.15):
            marked = marked.lower()
            marked = re.sub("[',]", "", marked) if self.chance(0.4) else marked
        elif self.chance(0.1):
            marked = marked.replace("'", "’")
        if self.chance(0.3):
            bare = marked.rstrip(".。!！ ")
            ending = self.random.choice("。。！" if turn.language == "zh" else "...!")
            marked = bare if bare != marked or marked[-1] in "?？" else marked + ending
        elif self.chance(0.04):
            marked += self.random.choice(FLOURISHES[turn.language])
        return replace(turn, marked=marked or turn.marked, previous=previous)

    def statement(self, turn: Turn) -> Iterator[Turn]:
        """A claim as an application would write it down: "User is allergic to peanuts"."""
        for label, words in CLAIM.findall(turn.marked)[:1]:
            is_fact = not re.search("other|unreal|once|guess|forget|erase|planted|mood", label)
            if is_fact and re.match("I[ ']|i |我", words):
                subject = self.random.choice(SUBJECTS[turn.language])
                words = subject + without_speaker(words)
                yield Turn(f"[[{label} {words[0].upper()}{words[1:]}]]", STATEMENT_CONTEXT)

    def correction(self, turn: Turn) -> Iterator[Turn]:
        claims, language = CLAIM.findall(turn.marked), turn.language
        if len(claims) != 1 or turn.previous or not VALUE.search(claims[0][1]):
            return
        label = claims[0][0]
        if topic_of(label) in CORRECTABLE and not re.search("unreal|guess", label):
            if self.chance(0.65):
                words = f"[[{label} {self.other_value(label, language)}]]"
            elif self.chance(0.5):
                words = self.random.choice(NOT_CORRECTIONS[language])
            else:
                words = self.random.choice(self.joinable[language]).marked
            marked = self.random.choice(CORRECTIONS[language]).replace("_", words)
            yield Turn(marked, own_turn_context(turn.example.text))


def topic_of(label: str) -> str:
    return re.split("[+/-]", label)[0]


def pool_name(label: str) -> str:
    categories = re.findall("/(?:health|finance|religion|politics|sexuality|ethnicity)", label)
    return topic_of(label) + "".join(categories)


def in_sentence_case(marked: str) -> str:
    marked = re.sub(r" ([.,!?])", r"\1", re.sub(r"\bi\b", "I", marked))
    opening = r"((?:^|[.!?] )(?:\[\[\S+ )?(?:\{\{)?)([a-z])"
    return re.sub(opening, lambda found: found[1] + found[2].upper(), marked)
