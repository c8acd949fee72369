"""New texts out of the written ones. A pupil needs millions, and they need not be true."""

import re
from collections.abc import Iterator, Sequence
from random import Random

from training.recall.texts import Both

WORD = re.compile(r"[A-Za-z][\w'-]*")
LONGEST_TERM = 3  # words


class Varier:
    def __init__(
        self, sentences: Sequence[Both], categories: Sequence[Sequence[Both]], random: Random
    ) -> None:
        self.random, self.categories = random, categories
        self.terms = [term for category in categories for term in category]
        self.known = {
            term.english.lower(): (term, category) for category in categories for term in category
        }
        self.english = [each for each in sentences if each.english]
        self.translated = [each for each in self.english if each.chinese]
        self.slots = {each: list(self.slots_of(each)) for each in self.english}

    def slots_of(self, sentence: Both) -> Iterator[tuple[Both, Sequence[Both]]]:
        """The terms in it, in each of its languages, and the categories that they belong to."""
        words = WORD.findall(sentence.english)
        for start in range(len(words)):
            for end in range(start + 1, min(start + LONGEST_TERM, len(words)) + 1):
                said = " ".join(words[start:end])
                found = self.known.get(said.lower()) or self.known.get(said.removesuffix("s"))
                if found and len(said) > 2:
                    term, category = found
                    if not sentence.chinese or term.chinese in sentence.chinese:
                        yield Both(said, term.chinese), category

    def __call__(self) -> Both:
        random = self.random
        sentence = random.choice(self.translated if random.random() < 0.25 else self.english)
        way = random.choices(
            (self.swapped, self.cropped, self.joined, self.listed), (0.68, 0.12, 0.12, 0.08)
        )[0]
        english, chinese = way(sentence)
        if random.random() < 0.15:
            english = english.lower()
        if random.random() < 0.3:
            english = english[:1].upper() + english[1:]
        if random.random() < 0.3:
            english = english + "." if english[-1].isalnum() else english.rstrip(".?!") or english
        return Both(english, chinese)

    def swapped(self, sentence: Both) -> Both:
        """With a term or two replaced, mostly by others of their kind."""
        random, (english, chinese) = self.random, sentence
        slots = self.slots[sentence]
        if not slots or (not chinese and random.random() < 0.2):
            words = english.split()
            longest = max(random.choices(words, k=3), key=len).strip(".,?!") or words[0]
            return Both(english.replace(longest, random.choice(self.terms).english, 1), "")
        for old, category in random.sample(slots, min(len(slots), random.randint(1, 2))):
            new = random.choice(category if random.random() < 0.5 else self.terms)
            if old.english in english and (not chinese or old.chinese in chinese):
                english = english.replace(old.english, new.english, 1)
                chinese = chinese.replace(old.chinese, new.chinese, 1)
        return Both(english, chinese)

    def cropped(self, sentence: Both) -> Both:
        words = sentence.english.split()
        start = self.random.randrange(len(words)) // 2
        return Both(" ".join(words[start : start + self.random.randint(2, 12)]), "")

    def joined(self, sentence: Both) -> Both:
        other = self.random.choice(self.translated if sentence.chinese else self.english)
        joint = self.random.choice((", and ", ". ", ", but ")) * sentence.english[-1].isalnum()
        chinese = sentence.chinese and f"{sentence.chinese.rstrip('。？！')}，{other.chinese}"
        return Both(f"{sentence.english}{joint or ' '}{other.english}", chinese)

    def listed(self, _: Both) -> Both:
        category = self.random.choice(self.categories)
        english, chinese = zip(*self.random.choices(category, k=2), strict=True)
        return Both(" and ".join(english), "和".join(chinese))
