"""The manual's commands work as written, and its links lead somewhere."""

import json
import re
import shlex
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = sorted([ROOT / "README.md", *ROOT.glob("docs/*.md")])


def shell_blocks(page):
    return re.findall(r"```sh\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)


def run(up, script, **env):
    """Returns each JSON document that the script prints."""
    script = script.replace("uv run manage.py", shlex.join(up.program))
    script = script.replace("http://127.0.0.1:8000", up.url)
    env = up.env | env | {"no_proxy": "*"}
    done = subprocess.run(["bash", "-ec", script], env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    printed, documents = done.stdout, []
    while printed := printed.lstrip():
        document, end = json.JSONDecoder().raw_decode(printed)
        documents.append(document)
        printed = printed[end:]
    return documents


def test_the_quick_start_remembers_the_user_and_not_the_friend(up):
    intake, recall = run(up, shell_blocks("README.md")[1])
    assert intake["status"] == "done"
    assert "cilantro" in recall["context"]
    assert "friend" not in recall["context"]


def test_the_api_pages_examples_run(up):
    script = shell_blocks("docs/my-memories.md")[0] + shell_blocks("docs/api.md")[0]
    link, _, recall, event, memory, erasure = run(
        up, script, MEMSTEWARD_URL=up.url, KEY=up.create_key()
    )
    assert link["url"].startswith(up.url)
    assert "cilantro" in recall["context"]
    assert [outcome["decision"] for outcome in event["outcomes"]] == [
        "activated",
        "activated",
        "held",
    ]
    assert (memory["status"], erasure["matched"]) == ("active", True)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_between_pages_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"
