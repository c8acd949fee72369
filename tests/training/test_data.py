import json
from random import Random

import pytest

from training import dataset
from training.augment import Augmenter
from training.markup import parse_turn
from training.pairing import Pairer
from training.recall import texts
from training.recall.variations import Varier


@pytest.fixture(scope="module")
def split(tmp_path_factory):
    corpus = tmp_path_factory.mktemp("corpus")
    for name, text in [("clinc150.en", "set an alarm"), ("crosswoz.zh", "附近有酒店吗")]:
        rows = [json.dumps({"text": f"{text} {number}"}) for number in range(5)]
        (corpus / f"{name}.jsonl").write_text("\n".join(rows))
    return dataset.load(corpus)


def test_no_held_out_turn_is_trained_on(split):
    training, held_out = ({turn.example.text.lower() for turn in part.turns} for part in split)
    assert held_out
    assert not training & held_out


def test_varied_turns_keep_well_formed_marks(split):
    for turn in Augmenter(split[0], Random(0)).epoch():
        for claim in turn.example.claims:
            assert all(claim.span[0] <= start < end <= claim.span[1] for start, end in claim.values)


def test_pairs_cover_every_relation(split):
    relations = {relation for relation, _, _ in Pairer(split[0], Random(0)).epoch()}
    assert relations == {"same", "refines", "change", "coexist"}


def test_corpus_labels_become_the_markup_that_they_stand_for():
    claims = [{"label": "food-", "span": [3, 24], "values": [[10, 14], [19, 24]]}]
    marked = dataset.mark("Oh I hate figs and dates.", claims)
    assert marked == "Oh [[food- I hate {{figs}} and {{dates}}]]."


@pytest.mark.parametrize("line", ["[[colour+ {{red}}]]", "[[food+ I like {{figs]]"])
def test_a_mistyped_label_is_refused(line):
    with pytest.raises(ValueError, match=r"unknown label|unbalanced"):
        parse_turn(line)


def test_every_label_of_recalls_conversations_names_a_memory():
    conversations = [
        *texts.every_conversation(held_out=False),
        *texts.every_conversation(held_out=True),
    ]
    assert len(conversations) > 5000
    for each in conversations:
        assert all([*each.memories, *each.turns])
        assert all(0 <= n < len(each.memories) for numbers in each.relevant for n in numbers)


@pytest.mark.parametrize("folder", ["terms", "requests"])
def test_recalls_translated_text_has_both_languages(folder):
    lines = texts.translated(folder)
    assert len(lines) > 1000
    assert all(len(line) > 1 and all(map(all, line)) for line in lines)


def test_a_swapped_term_changes_in_both_languages():
    sentence = texts.Both("I love cheddar", "我喜欢切达")
    cheeses = [texts.Both("cheddar", "切达"), texts.Both("brie", "布里")]
    vary = Varier([sentence], [cheeses], Random(0))
    assert {vary.swapped(sentence) for _ in range(20)} == {sentence, ("I love brie", "我喜欢布里")}
