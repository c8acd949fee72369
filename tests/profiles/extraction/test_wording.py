import pytest
import time_machine

from profiles.extraction.ages import age_in
from profiles.extraction.tagger.outputs import TOPIC_FIELDS, TOPICS
from profiles.extraction.tagger.tokens import locate_tokens
from profiles.policy.parsing import default_policy
from training.markup import FIELDS, parse_turn
from training.pairing import facts


@pytest.mark.parametrize(
    ("marked", "sentences"),
    [
        ("[[food- I don't eat {{pork}} or {{lamb}}]]", ["Does not eat pork", "Does not eat lamb"]),
        ("[[pets+ i've a {{dog}} and {{two cats}}]]", ["Has a dog", "Has two cats"]),
        (
            "[[hobby+ I love playing {{chess}} and {{hiking}}]]",
            ["Loves playing chess", "Loves hiking"],
        ),
        ("[[habit+ I usually {{study with my sister}}]]", ["Usually studies with their sister"]),
        ("[[media+ I love {{Call Me by Your Name}}]]", ["Loves Call Me by Your Name"]),
        ("[[home+ I moved from Leeds to {{York}}]]", ["Lives in York"]),
        ("[[food- {{Raisins}} ruin everything]]", ["Does not like Raisins"]),
        ("[[employer+ at {{Elm Clinic}}]]", ["Works at Elm Clinic"]),
        ("[[instruction- Never {{give me spoilers}}]]", ["Never give me spoilers"]),
        ("[[hobby+ 我喜欢听{{音乐}}、{{跑步}}]]", ["喜欢听音乐", "喜欢跑步"]),
        ("[[owns+ 我从苹果换成了{{华为}}]]", ["有华为"]),
    ],
)
def test_a_claim_is_worded_as_a_memory(marked, sentences):
    assert [fact.text for fact in facts(parse_turn(marked))] == sentences


@time_machine.travel("2026-06-01")
@pytest.mark.parametrize(
    ("words", "age"),
    [
        ("34", 34),
        ("thirty-four", 34),
        ("eighteen", 18),
        ("late twenties", 28),
        ("1990", 36),
        ("95年", 31),
        ("二十八岁", 28),
        ("getting on a bit", None),
    ],
)
def test_an_age_is_read_as_people_give_it(words, age):
    assert age_in(words) == age


def test_tokens_are_found_after_characters_that_the_tokenizer_changes_or_lacks():
    text = "ＯＫ… 𠮷\u200b café  tea"
    assert text[slice(*locate_tokens(text)[1][-1])] == "tea"


def test_every_label_has_a_field_in_the_default_policy():
    assert set(TOPICS) == FIELDS
    assert set(TOPIC_FIELDS.values()) <= set(default_policy().fields)
