"""What `up` prints once it is serving."""

import json
import os
import shlex
import sys
from datetime import timedelta
from pathlib import Path

from django.conf import settings

from memsteward.demo import PROJECT_NAME
from profiles.models import ApiKey, Project
from profiles.projects import issue_key, revoke_key
from review.signin import first_admin_link

DEMO_KEY_NAME = "Printed by up --demo"
DEMO_RECALL = {"user_id": "sample-ada", "query": "Where can I walk my dog?"}
FIRST_MESSAGE = {
    "user_id": "ada",
    "messages": [{"role": "user", "content": "I never eat cilantro."}],
    "wait": True,
}


def sign_in_lines() -> list[str]:
    link = first_admin_link()
    return [f"  Sign in (once)  {link}"] if link else []


def demo_is_loaded() -> bool:
    """Its first key is issued only once it has loaded whole."""
    return ApiKey.objects.filter(project__name=PROJECT_NAME, name=DEMO_KEY_NAME).exists()


def greeting(address: str, *, demo: bool) -> str:
    if demo:
        key, secret = issue_key(Project.objects.get(name=PROJECT_NAME), name=DEMO_KEY_NAME)
        revoke_key(key, after=timedelta(days=7))
        invitation = "Try it on the sample data (this key lasts a week):"
        curl = _curl(f"{address}/api/v1/recall", secret, DEMO_RECALL)
    else:
        # No key to real data is printed: this output often ends up in a log.
        new_key = f"$({_this_program()} create_key --project my-app)"
        invitation = "Try it:"
        curl = _curl(f"{address}/api/v1/messages", new_key, FIRST_MESSAGE)
    return "\n".join(
        [
            f"\nMemsteward is running at {address}\n",
            *sign_in_lines(),
            f"  API reference   {address}/docs",
            f"  Data and logs   {settings.HOME}",
            f"\n{invitation}\n",
            curl,
            "\nCtrl-C stops everything.",
        ]
    )


def _curl(url: str, key: str, body: object) -> str:
    headers = f'-H "Authorization: Bearer {key}" -H "Content-Type: application/json"'
    return f"  curl {url} {headers} -d {shlex.quote(json.dumps(body, ensure_ascii=False))}"


def _this_program() -> str:
    """A command that reaches this home from any shell."""
    script = Path(sys.executable).with_name("memsteward")
    words = [str(script)] if script.exists() else [sys.executable, "-m", "memsteward"]
    if os.environ.get("MEMSTEWARD_HOME"):
        return f"MEMSTEWARD_HOME={shlex.quote(str(settings.HOME))} {shlex.join(words)}"
    return shlex.join(words)
