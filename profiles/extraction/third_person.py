"""Reword "I never eat cilantro" as "Never eats cilantro", and "我不吃香菜" as "不吃香菜"."""

import re

OPENING = re.compile(
    r"(?:(?:and|but|so|also|well|oh|yes|yeah|actually|honestly|personally|btw)\b[ ,]*)*",
    re.IGNORECASE,
)
SUBJECT = re.compile(
    r"(?:i|we)(?: ?['’] ?(m|re|ve|d|ll)| (m|ve)|(?<=i)(m|ve))? (?:both |all )?", re.IGNORECASE
)
DROPPED_SUBJECT = re.compile(r"(?i)(?:am|have|don'?t|love|hate|prefer|enjoy|live|own) ")
CONTRACTED = {"m": "am", "re": "am", "ve": "have", "d": "would", "ll": "will"}
ADVERBS = re.compile(
    r"(?:(?:(?!(?:rely|apply|reply|supply|fly|rally)\b)\w+ly|never|always|often|also|just|still"
    r"|only|now|sometimes|seldom|quite|rather|even|already|once|almost|no longer|very much|much"
    r"|kind of|kinda|sort of|too|do(?= (?:like|love|enjoy|have|prefer|eat)\b)) )*",
    re.IGNORECASE,
)
IRREGULAR = {
    "am": "is",
    "are": "is",
    "aren't": "is not",
    "were": "was",
    "have": "has",
    "haven't": "has not",
    "havent": "has not",
    "don't": "does not",
    "dont": "does not",
    "can't": "cannot",
    "cant": "cannot",
}
# Modal verbs and irregular past tenses, which are the same for every person.
UNCHANGED = frozenset(
    "can cannot could may might must shall should will would wont was had did didnt ate became "
    "began bought broke brought built came caught chose drank drew drove fell felt flew found gave "
    "got grew held hurt kept knew left lost made met paid quit ran rode said sang sat saw sold "
    "spent spoke stood swam swore taught thought took tore went woke won wore wrote".split()
)
PRONOUNS = {
    "i am": "they are",
    "i'm": "they are",
    "i was": "they were",
    "i": "they",
    "me": "them",
    "my": "their",
    "our": "their",
    "mine": "theirs",
    "myself": "themselves",
}
PRONOUN = re.compile(rf"(?<![\w.-])(?:{'|'.join(PRONOUNS)})(?![\w-]|\.\w)", re.IGNORECASE)
CHINESE_SUBJECT = re.compile(
    r"(?:其实|而且|不过|但是|因为|另外|对了)?(?:我个人|我本人|我自己|本人|[我俺](?![们們家和跟与]))[的也]?"
)


def without_speaker(words: str, keep: str = "") -> str:
    """`keep` is a title among the words, whose pronouns are not the speaker's."""
    if chinese := CHINESE_SUBJECT.match(words):
        return words[chinese.end() :].lstrip("，, ") or words
    words = OPENING.sub("", words.replace("’", "'"), count=1) or words
    if keep and words.startswith(keep):
        return words
    if subject := SUBJECT.match(words):
        contraction = subject[subject.lastindex].lower() if subject.lastindex else ""
        rest = words[subject.end() :]
        words = conjugated(f"{CONTRACTED[contraction]} {rest}" if contraction else rest)
    elif DROPPED_SUBJECT.match(words):
        words = conjugated(words)
    elif re.match(r"(?i)(?:as|being) an? ", words):
        words = f"is {words.partition(' ')[2]}"
    elif re.match(r"(?i)(?:my|our) ", words):
        words = words.partition(" ")[2]
    parts = words.split(keep) if keep else [words]
    return keep.join(PRONOUN.sub(lambda found: PRONOUNS[found[0].lower()], part) for part in parts)


def conjugated(predicate: str) -> str:
    rest = ADVERBS.sub("", predicate, count=1)
    adverbs = re.sub(r"(?i)\b(?:do|also|too) ", "", predicate.removesuffix(rest))
    verb, space, tail = rest.partition(" ")
    verb = verb.lower()
    if verb in IRREGULAR:
        verb = IRREGULAR[verb]
    elif verb in UNCHANGED or not verb.isalpha() or re.search(r"[^e]ed$|..[^r]ing$|[^s]s$", verb):
        pass
    elif re.search(r"(?:s|sh|ch|x|z|o)$", verb):
        verb += "es"
    elif re.search(r"[^aeiou]y$", verb):
        verb = verb[:-1] + "ies"
    else:
        verb += "s"
    return f"{adverbs}{verb}{space}{tail}"
