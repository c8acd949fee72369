"""The plugin against a running server. `in_openclaw.py` runs it inside the real gateway."""

import socket

import pytest

from profiles.models import ApiKey, Subject, Turn
from profiles.projects import revoke_key
from profiles.sealing import Keyring
from tests.support.api import run_worker
from tests.support.node import PluginHost, require_node


@pytest.fixture
def host(api, live_server):
    require_node()
    usual = {"baseUrl": live_server.url, "apiKey": api.secret, "timeoutMs": 10_000}
    return lambda **config: PluginHost(**usual | config)


def heard_from(api, user_id):
    turns = api.subject(user_id).turns.order_by("position")
    return [(turn.role, turn.text) for turn in Keyring().open_all(turns)]


def test_each_sender_has_a_profile_and_short_chinese_messages_count(api, host):
    with host(userIds={"slack:U9": "telegram:1"}) as plugin:
        plugin.turn("1", "我住在成都")
        plugin.turn("2", "I live in Oslo.")
        assert heard_from(api, "telegram:1") == [("user", "我住在成都"), ("assistant", "Noted.")]
        run_worker()
        first, second = (plugin.turn(sender, "Where do I live?")["context"] for sender in "12")
        linked = plugin.turn("U9", "Where do I live?", channel="slack")["context"]
        namesake = plugin.turn("1", "Where do I live?", channel="discord")["context"]

    assert ["成都" in text for text in (first, second, linked, namesake)] == [1, 0, 1, 0]
    assert ["Oslo" in text for text in (first, second, linked, namesake)] == [0, 1, 0, 0]


def test_only_the_senders_own_words_are_captured(api, host):
    with host() as plugin:
        plugin.turn("2", "I am a pilot")
        quoting = "Earlier, Sample 2: I am a pilot\nCurrent message: Nice"
        plugin.turn("1", "Nice", prompt=quoting, interjection="I keep bees")

    assert heard_from(api, "telegram:1") == [("user", "Nice"), ("assistant", "Noted.")]


def test_turns_that_no_person_sent_are_left_alone(api, host):
    with host() as plugin:
        plugin.turn("1", "I like tea", trigger="heartbeat")
        plugin.turn("1", "I like tea", inputProvenance={"kind": "inter_session"})
        plugin.turn(None, "I like tea")
    with host(ownerId="me") as plugin:
        plugin.turn(None, "I like tea", channel="telegram")
        assert not Subject.objects.exists()
        plugin.turn(None, "I like tea")
    assert heard_from(api, "me")[0] == ("user", "I like tea")


def test_a_group_hears_a_profile_only_if_the_operator_allows_it(api, host):
    api.write("basic.home", "Oslo", user_id="telegram:1")
    group = {"sessionKey": "agent:main:telegram:group:-100"}
    with host() as plugin, host(recallInGroups=True) as allowed:
        assert plugin.turn("1", "Where do I live?", **group)["context"] == ""
        assert "Oslo" in allowed.turn("1", "Where do I live?", **group)["context"]


def test_a_question_that_the_plugin_cannot_ask_is_not_used_up(api, host):
    api.write("basic.home", "Oslo", user_id="telegram:1")
    api.write("basic.home", "Turin", user_id="telegram:1", source="agent")
    with host() as plugin:
        plugin.turn("1", "Hello")
    assert len(api.recall("Hello", user_id="telegram:1")["questions"]) == 1


def test_the_chat_goes_on_while_the_server_is_silent(host):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        address = f"http://127.0.0.1:{silent.getsockname()[1]}"
        with host(baseUrl=address, timeoutMs=100) as plugin:
            # No text, so that only the recall is tried.
            turn = plugin.turn("1", "", prompt="A picture")

    assert turn["context"] == ""
    assert turn["warnings"] == ["memsteward: recall got no answer (TimeoutError)"]


def test_turns_that_could_not_be_sent_follow_in_order(api, host):
    with host() as plugin:
        revoke_key(api.key)
        refused = plugin.turn("1", "First\0 \ud800")
        assert (len(refused["warnings"]), Turn.objects.count()) == (2, 0)
        assert "First" not in str(refused["warnings"])
        ApiKey.objects.update(expires_at=None)
        plugin.turn("1", "Second")

    said = [text for role, text in heard_from(api, "telegram:1") if role == "user"]
    assert said == ["First \ufffd", "Second"]
