"""The plugin inside OpenClaw itself. That takes 650 MB and Node 24, so it runs only when named:

uv run pytest tests/memsteward/integrations/in_openclaw.py
"""

import shutil
import subprocess

import pytest

from profiles.models import ApiKey, Turn
from profiles.projects import revoke_key
from tests.support import node
from tests.support.api import run_worker
from tests.support.openclaw_host import Gateway
from tests.support.stack import MANAGE, eventually

PLUGIN = MANAGE.parent / "integrations" / "openclaw"


@pytest.fixture
def openclaw():
    node.require_node(24)
    return node.installed("openclaw")


def test_the_plugin_fits_openclaws_own_types(openclaw, tmp_path):
    shutil.copytree(PLUGIN, tmp_path / "plugin")
    shutil.copy(openclaw / "tsconfig.json", tmp_path)
    (tmp_path / "node_modules").symlink_to(openclaw / "node_modules")

    checked = subprocess.run(["node_modules/.bin/tsc"], cwd=tmp_path, capture_output=True)
    assert checked.returncode == 0, checked.stdout.decode()


def test_telegram_senders_are_remembered_apart(api, live_server, openclaw, tmp_path):
    def say(*message, **extras):
        before = Turn.objects.count()
        shown = gateway.say(*message, **extras)
        eventually(lambda: Turn.objects.count() >= before + 2)
        run_worker()
        return shown.partition("<user-memory")[2].partition("</user-memory")[0]

    config = {"baseUrl": live_server.url, "apiKey": api.secret, "timeoutMs": 10_000}
    with Gateway(openclaw / "node_modules/.bin/openclaw", tmp_path, PLUGIN, config) as gateway:
        say(1, "我住在成都")
        say(2, "I live in Oslo.")
        first, second = say(1, "我住在哪里？"), say(2, "Where do I live?")
        assert ["成都" in first, "Oslo" in first, "成都" in second, "Oslo" in second] == [
            1,
            0,
            0,
            1,
        ]
        assert say(2, "Where do I live?", group=-100) == ""

        revoke_key(api.key)
        assert "<user-memory" not in gateway.say(3, "I live in Turin.")
        ApiKey.objects.update(expires_at=None)
        say(1, "你好")
        assert api.values(user_id="telegram:3") == ["Turin"]
