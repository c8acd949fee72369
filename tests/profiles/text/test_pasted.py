import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from profiles.text.pasted import CONTEXT_TAG, blank_pasted, pasted_spans, strip_recalled


@pytest.mark.parametrize(
    "text",
    [
        f"<{CONTEXT_TAG}>\n- Likes jazz\n</{CONTEXT_TAG}>\nI love tea",
        f'I love tea <{CONTEXT_TAG} version="3">Likes jazz</{CONTEXT_TAG}>',
        f"I love tea\n<{CONTEXT_TAG}>\n- Likes jazz",
        f"- Likes jazz\n</{CONTEXT_TAG}>\nI love tea",
        "<relevant-memories>Likes jazz</relevant-memories>I love tea<RELEVANT_MEMORIES>Has a cat",
        "<memories>\n<memory>Likes jazz</memory>\n</memories> I love tea",
        "＜user-memory＞喜欢爵士＜/user-memory＞I love tea",
    ],
)
def test_recalled_memories_are_removed(text):
    assert strip_recalled(text) == "I love tea"
    assert blank_pasted(text).strip() == "I love tea"


@pytest.mark.parametrize(
    ("text", "own"),
    [
        ("> 我还单身\n真的吗？", "真的吗？"),
        ("＞我还单身\n真的吗？", "真的吗？"),
        (">> I am vegan\r\n> So am I\r\nI'm not", "I'm not"),
        ("Fix:\n```\n# I love Perl\n```\nI use Go", "Fix: I use Go"),
        ("Fix:\n```py\n# I love Perl", "Fix:"),
        ("~~~\nI love Perl\n~~~\nI use Go", "I use Go"),
        ('Edit """I am a pilot""" for me', "Edit for me"),
        ("<document>I am a pilot</document> Sum up", "Sum up"),
        ("FYI\n---------- Forwarded message ---------\nI am a pilot", "FYI"),
        ("Reply?\nFrom: Ann\nTo: Bo\nSubject: Hi\n\nI am a pilot", "Reply?"),
        ("帮我回复\n发件人：小王\n主题：请假\n我怀孕了", "帮我回复"),
        ("On Monday, Ann wrote:\n> I quit\nI'm a nurse", "On Monday, Ann wrote: I'm a nurse"),
        ('She said "I hate fish" but I love it', "She said but I love it"),
        ("Translate 'I don't eat pork' into Thai", "Translate into Thai"),
        ("“I live in Oslo.” Is that correct?", "Is that correct?"),
        ("他说：“我不吃辣”，我吃", "他说： ，我吃"),
        ("把「我住在上海」翻译成英文", "把 翻译成英文"),
        ('```\n"\n```\nI love tea, 5" of it', 'I love tea, 5" of it'),
    ],
)
def test_pasted_text_is_blanked_in_place(text, own):
    blanked = blank_pasted(text)
    assert len(blanked) == len(text)
    assert " ".join(blanked.split()) == own


@pytest.mark.parametrize(
    "text",
    [
        "我喜欢“三体”",
        "我最喜欢的歌是“我的中国心”",
        "我喜欢《我不是药神》",
        'My favourite film is "I Am Legend"',
        '"How I Met Your Mother" is the best',
        'Call me "Sam"',
        'Never say "as an AI" to me',
        "I'm 5'10\" and my son's 4'2\"",
        "I love the '80s and my parents' records",
        "I think tea > coffee",
        ">_< I hate Mondays",
        "好呀~~~\n我喜欢猫",
        "Why #include <memory>\nin C++? I use Rust",
        "Put <email> in the form. I live in Oslo",
        "From: Oslo\nTo: Rome\nDate: Friday\nI prefer aisle seats",
    ],
)
def test_the_users_own_words_are_kept(text):
    assert blank_pasted(text) == text
    assert strip_recalled(text) == text


MARKS = [">", "```", '"', "'", "“", "”", "\n", " ", "I am", "我", "<memory>", "</user-memory>", "İ"]


@settings(derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(MARKS), max_size=20).map("".join))
def test_spans_are_ordered_apart_and_inside_the_text(text):
    edges = [edge for span in pasted_spans(text) for edge in span]
    assert edges == sorted(set(edges))
    assert all(0 <= edge <= len(text) for edge in edges)
    assert len(blank_pasted(text)) == len(text)
