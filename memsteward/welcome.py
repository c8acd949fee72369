"""What `up` prints once it is serving."""

import json
import os
import shlex
import sys
from pathlib import Path

from django.conf import settings

from review.signin import first_admin_link

FIRST_MESSAGE = {
    "user_id": "ada",
    "messages": [{"role": "user", "content": "I never eat cilantro."}],
    "wait": True,
}


def sign_in_lines() -> list[str]:
    link = first_admin_link()
    return [f"  Sign in (once)  {link}"] if link else []


def greeting(address: str, *, demo: bool) -> str:
    # No key to real data is printed: this output often ends up in a log.
    key = f"$({_this_program()} create_key --project my-app)"
    return "\n".join(
        [
            f"\nMemsteward is running at {address}\n",
            *sign_in_lines(),
            f"  API reference   {address}/docs",
            f"  Data and logs   {settings.HOME}",
            "\nTry it:\n",
            _curl(f"{address}/api/v1/messages", key, FIRST_MESSAGE),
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
