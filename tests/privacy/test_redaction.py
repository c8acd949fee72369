import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from privacy.erasure.redaction import Redactor


@pytest.mark.parametrize(
    ("fact", "text", "keep", "expected"),
    [
        ("peanuts", "No peanut for me, thanks", "", "[erased], thanks"),
        ("tea", "The team is steady", "", "The team is steady"),
        ("New York", "Fine. I left new  york. Bye", "", "Fine. [erased]. Bye"),
        ("K-4471", "Locker Ｋ－4471", "", "[erased]"),
        ("C++", "I write C++ and I like tea", "", "[erased] and I like tea"),
        ("Lyon", "Works at Acme in Lyon", "Acme", "Works at Acme in [erased]"),
        ("tea", "I like green tea", "green tea", "I like green tea"),
        ("猫", "我养了一只猫，住在杭州", "杭州", "[erased]，住在杭州"),
        ("yes", "yes please", "", "yes please"),
    ],
)
def test_the_clause_around_a_fact_is_masked(fact, text, keep, expected):
    assert Redactor([fact]).text(text, keep) == expected


def test_a_quote_stands_in_for_a_value_that_was_never_said():
    redactor = Redactor(["vegetarian"], ["I don't eat meat"])

    assert redactor.text("Well, I don’t eat meat. Any ideas?") == "Well, [erased]. Any ideas?"


def test_only_the_keys_that_hold_words_are_touched():
    content = {"new": {"status": "active", "text": "Is active", "metadata": {"a": ["active"]}}}

    assert Redactor(["active"]).content(content, ["text", "metadata"]) == {
        "new": {"status": "active", "text": "[erased]", "metadata": {"a": ["[erased]"]}}
    }


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.text(), st.text("abcxyzÉß花生猫+.(", min_size=4, max_size=12), st.text())
def test_no_telling_fact_survives_in_any_surroundings(before, fact, after):
    fact = f"q{fact}q"

    assert fact not in Redactor([fact]).text(f"{before} {fact} {after}")
