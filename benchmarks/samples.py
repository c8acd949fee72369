"""Invented facts, queries and turns, the same on every run."""

import itertools
import random
from collections.abc import Iterator
from typing import NamedTuple

from profiles.policy.parsing import default_policy
from profiles.vocabulary import Language, Polarity, language_of
from training.dataset import written_turns

CITIES = """Lisbon Osaka Denver Leeds Porto Nairobi Lima Tallinn Perth Quebec Hanoi Graz Turin Cork
    成都 杭州 青岛 厦门 西安 昆明 长沙 苏州"""
FOODS = """ramen olives cilantro tacos dumplings curry oysters mango kimchi risotto falafel paella
    espresso cheddar pancakes sushi lentils pho brisket gelato 火锅 香菜 小笼包 烤鸭 豆浆 榴莲"""
HOBBIES = """hiking pottery chess climbing birdwatching knitting cycling surfing gardening sketching
    baking fencing rowing camping astronomy skiing 书法 钓鱼 羽毛球 围棋 摄影 太极"""
MEDIA = """jazz westerns documentaries opera anime thrillers podcasts bluegrass poetry sitcoms
    techno biographies 京剧 武侠小说 民谣 相声"""
TOOLS = "Python Excel Figma Blender Postgres Vim Rust Notion Lightroom Kubernetes Ableton LaTeX"
GOODS = """sneakers headphones cookware tents lamps backpacks watches bedding houseplants notebooks
    茶具 耳机 帐篷 绿植"""
BRANDS = "Northwind Larkspur Tidewell Oakhaven Brightloom Fennick Marlowe Solvane 青禾 云栖"
RELATIVES = "sister brother cousin aunt uncle niece nephew grandmother neighbour flatmate"
# Field -> its values, and whether it takes only one.
VALUES = {
    "basic.home": (CITIES, True),
    "basic.occupation": ("nurse teacher plumber designer accountant chef 律师 程序员", True),
    "basic.name": ("Ada Bo Cleo Dev Emil Farah Gus Hana 林晓 周宁", True),
    "preference.diet": ("vegetarian pescatarian keto low-salt", True),
    "preference.food": (FOODS, False),
    "preference.hobby": (HOBBIES, False),
    "preference.media": (MEDIA, False),
    "preference.tool": (TOOLS, False),
    "preference.category": (GOODS, False),
    "preference.brand": (BRANDS, False),
}
NOTES = (
    ("My {} lives in {}", RELATIVES, CITIES),
    ("I first tried {} on a trip to {}", FOODS, CITIES),
    ("My {} taught me {}", RELATIVES, HOBBIES),
    ("I took a course in {} while living in {}", HOBBIES, CITIES),
    ("I bought {} for my {}", GOODS, RELATIVES),
    ("I share a love of {} with my {}", MEDIA, RELATIVES),
    ("After {} I usually want {}", HOBBIES, FOODS),
    ("I used {} at my job in {}", TOOLS, CITIES),
    ("I cook {} whenever my {} visits", FOODS, RELATIVES),
    ("I put on {} when I work in {}", MEDIA, TOOLS),
    ("I keep a diary of {} and {}", HOBBIES, MEDIA),
    ("I saved up for {} to take to {}", GOODS, CITIES),
    ("A shop in {} sold me {} gear", CITIES, BRANDS),
    ("I once won {} in a {} contest", GOODS, HOBBIES),
    ("I serve {} with {}", FOODS, FOODS),
)
QUERIES = (
    ("Where can I get good {} in {}?", FOODS, CITIES),
    ("Plan a weekend of {} near {}", HOBBIES, CITIES),
    ("What goes well with {} and {}?", FOODS, FOODS),
    ("Recommend some {} for my {}", MEDIA, RELATIVES),
    ("Which {} should I buy for {}?", GOODS, HOBBIES),
    ("Can I use {} to keep track of {}?", TOOLS, HOBBIES),
    ("What should I eat after {}, maybe {}?", HOBBIES, FOODS),
    ("在{}哪里能买到{}？", CITIES, GOODS),
    ("周末想去{}体验{}，有什么建议？", CITIES, HOBBIES),
)
OPENINGS = ("", "Hi! ", "OK. ", "So, ", "Quick one: ", "Thanks. ", "Hey, ", "Also, ")


class Fact(NamedTuple):
    field: str
    value: str
    text: str
    polarity: Polarity
    language: Language
    exclusive: bool


def fact(field: str, value: str, polarity: Polarity = Polarity.POSITIVE) -> Fact:
    spec, language = default_policy().spec(field), language_of(value)
    text = spec.sentence(value, polarity, language)
    return Fact(field, value, text, polarity, language, spec.values == "single")


def filled(templates: tuple[tuple[str, str, str], ...]) -> list[str]:
    return [
        template.format(*pair)
        for template, first, second in templates
        for pair in itertools.product(first.split(), second.split())
    ]


class Facts:
    """Draws profiles: typed fields first, then notes, of which a large profile mostly consists."""

    def __init__(self, seed: int = 0) -> None:
        self.random = random.Random(seed)
        self.single: list[list[Fact]] = []
        self.typed: list[Fact] = []
        for field, (values, is_single) in VALUES.items():
            if is_single:
                self.single.append([fact(field, value) for value in values.split()])
                continue
            for index, value in enumerate(values.split()):
                polarity = Polarity.NEGATIVE if index % 5 == 4 else Polarity.POSITIVE
                self.typed.append(fact(field, value, polarity))
        self.notes = [fact("basic.note", note) for note in filled(NOTES)]
        self.random.shuffle(self.notes)

    def profile(self, size: int) -> list[Fact]:
        facts = [self.random.choice(options) for options in self.single][:size]
        facts += self.random.sample(self.typed, min((size - len(facts)) * 2 // 3, len(self.typed)))
        wanted = size - len(facts)
        if wanted > len(self.notes):
            laps = zip(range(wanted), itertools.cycle(self.notes))
            return facts + [fact("basic.note", f"{note.text} ({index})") for index, note in laps]
        # Small profiles share a few hundred notes, as each text has to be embedded once.
        return facts + self.random.sample(self.notes[: max(wanted, 300)], wanted)


def queries(seed: int = 0) -> Iterator[str]:
    """About 30,000, none twice."""
    every = [opening + query for query in filled(QUERIES) for opening in OPENINGS]
    random.Random(seed).shuffle(every)
    return iter(every)


def turns(seed: int) -> Iterator[str]:
    """Model-written training turns. They hold far more facts than real chat does."""
    examples = [turn.example for turn in written_turns() if not turn.previous]
    # A request to delete would take its user's other turns out of the measurement.
    usable = [
        e for e in examples if not any(c.label.startswith(("forget", "erase")) for c in e.claims)
    ]
    random.Random(seed).shuffle(usable)
    return (example.text for example in usable)
