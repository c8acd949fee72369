"""Vary the turns afresh for each epoch, so that the network learns meaning and not style."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from random import Random

from profiles.extraction.tagger.tokens import STATEMENT_CONTEXT, own_turn_context
from profiles.extraction.third_person import without_speaker
from profiles.vocabulary import HAN, Language, language_of
from training.dataset import DATA, Data, Turn, lines
from training.markup import CLAIM, VALUE

FRAME_REPEATS = 8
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
    "en": "wrong chat, go on, never mind, one moment, ignore that, I'm back, say that again, "
    "bad connection, phone died, fat fingers, lost signal, long day, someone knocked, wrong tab, "
    "dozed off, autocorrect, misread that, too late, running late, off topic, silly question",
    "zh": "发错了, 你继续, 算了, 没事, 等一下, 再说一遍, 刚才掉线了, 什么意思, 走神了, "
    "接了个电话, 手滑, 网不好, 看错了, 跑题了, 久等了, 没看清",
}


class Augmenter:
    def __init__(self, data: Data, random: Random) -> None:
        self.data = data
        self.random = random
        self.values: dict[tuple[str, Language], list[str]] = defaultdict(list)
        self.joinable: dict[Language, list[Turn]] = defaultdict(list)
        self.openers: dict[Language, list[str]] = defaultdict(list)
        self.requests: dict[Language, list[Turn]] = defaultdict(list)
        self.own_claims: dict[Language, list[tuple[str, str]]] = defaultdict(list)
        self.frames = [
            line.split(" | ") for path in sorted(DATA.glob("frames-*.txt")) for line in lines(path)
        ]
        self.remarks = {name: words.split(", ") * 20 for name, words in NOT_CORRECTIONS.items()}
        for turn in data.turns:
            if "[[" not in turn.marked and len(turn.marked.encode()) <= 24:
                self.remarks[turn.language].append(turn.marked.lower())
            for label, words in CLAIM.findall(turn.marked):
                self.values[pool_name(label), turn.language] += VALUE.findall(words)
                if turn.source == "written" and is_own_fact(label, words):
                    self.own_claims[turn.language].append((label, words))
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
        for flag, frame in self.frames * FRAME_REPEATS:
            yield self.restyle(self.framed(flag, frame))
        for family in self.families:
            yield from self.from_terms(*family)

    def from_terms(self, label: str, frames: list[str], terms: list[str]) -> Iterator[Turn]:
        language: Language = "zh" if HAN.search(frames[0]) else "en"
        if terms[0].startswith("*"):
            pool = self.values[pool_name(label), language]
            terms = self.random.choices(pool, k=int(terms[0][1:]))
        for term in terms:
            previous, _, frame = self.random.choice(frames).rpartition(" >> ")
            frame = frame if "[[" in frame else f"[[@ {frame}]]"
            for other, words in CLAIM.findall(frame):
                if "{{*}}" in words:
                    frame = frame.replace("{{*}}", self.other_value(other, language))
            turn = Turn(frame.replace("@", label).replace("_", f"{{{{{term}}}}}"), previous)
            if not previous and self.chance(0.2):
                yield from self.statement(turn)
            else:
                yield self.restyle(self.join(turn) if self.chance(0.25) else turn)

    def framed(self, flag: str, frame: str) -> Turn:
        language = language_of(frame)
        previous, _, frame = frame.replace("\\n", "\n").rpartition(" >> ")
        *inside, own = self.random.sample(self.own_claims[language], 2 + 2 * ("\n" in frame))
        if language == "zh" and len(inside) > 1 and self.chance(0.5):
            inside = [(label, without_speaker(words)) for label, words in inside]
        claims = [f"[[{label}{flag} {words}]]" for label, words in inside]
        fillers = {
            "_": ("，" if language == "zh" else ". ").join(claims),
            "&": f"[[{own[0]} {own[1]}]]",
        }
        return Turn(re.sub(r"_|&(?!\w)", lambda mark: fillers[mark[0]], frame), previous)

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
            if is_own_fact(label, words):
                subject = self.random.choice(SUBJECTS[turn.language])
                words = subject + without_speaker(words)
                yield Turn(f"[[{label} {words[0].upper()}{words[1:]}]]", STATEMENT_CONTEXT)

    def correction(self, turn: Turn) -> Iterator[Turn]:
        claims, language = CLAIM.findall(turn.marked), turn.language
        if len(claims) != 1 or turn.previous or not VALUE.search(claims[0][1]):
            return
        label = claims[0][0]
        if topic_of(label) in CORRECTABLE and not re.search("unreal|guess", label):
            if self.chance(0.55):
                words = f"[[{label} {self.other_value(label, language)}]]"
            elif self.chance(0.7):
                words = self.random.choice(self.remarks[language])
            else:
                words = self.random.choice(self.joinable[language]).marked
            marked = self.random.choice(CORRECTIONS[language]).replace("_", words)
            yield Turn(marked, own_turn_context(turn.example.text))


def is_own_fact(label: str, words: str) -> bool:
    passing = re.search("other|unreal|once|guess|past|forget|erase|planted|mood", label)
    return not passing and re.match("I[ ']|i |我", words) is not None


def topic_of(label: str) -> str:
    return re.split("[+/-]", label)[0]


def pool_name(label: str) -> str:
    categories = re.findall("/(?:health|finance|religion|politics|sexuality|ethnicity)", label)
    return topic_of(label) + "".join(categories)


def in_sentence_case(marked: str) -> str:
    marked = re.sub(r" ([.,!?])", r"\1", re.sub(r"\bi\b", "I", marked))
    opening = r"((?:^|[.!?] )(?:\[\[\S+ )?(?:\{\{)?)([a-z])"
    return re.sub(opening, lambda found: found[1] + found[2].upper(), marked)
