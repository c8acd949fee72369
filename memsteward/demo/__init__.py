"""A project of sample data, made by sending conversations through the real pipeline."""

from datetime import timedelta
from pathlib import Path
from typing import Any

import yaml
from django.utils import timezone

from memsteward.demo.traffic import simulate_traffic
from profiles.intake.events import Happening, Item, accept_event
from profiles.intake.messages import Message, accept_messages
from profiles.intake.processing import process_now
from profiles.models import Project
from profiles.projects import ensure_project

PROJECT_NAME = "Demo (sample data)"
CONVERSATIONS = Path(__file__).with_name("conversations.yaml")


def load_demo() -> Project:
    """Every message has an id, so loading again adds nothing and undoes nobody's changes."""
    project = ensure_project(PROJECT_NAME, is_sample=True)
    for user_id, sessions in yaml.safe_load(CONVERSATIONS.read_text(encoding="utf-8")).items():
        for number, session in enumerate(sessions):
            play(project, user_id, f"session-{number}", session)
    simulate_traffic(project)
    return project


def play(project: Project, user_id: str, session_id: str, session: dict[str, Any]) -> None:
    started = timezone.now() - timedelta(days=session["days_ago"])
    if event := session.get("event"):
        items = [Item(key, value, False, 1) for key, value in event["facts"].items()]
        happening = Happening(id=session_id, type=event["type"], items=items, at=started)
        process_now(accept_event(project, user_id, happening, caller_waits=True))
        return
    messages = [
        Message(role, text, id=str(index), at=started + timedelta(minutes=index))
        for index, turn in enumerate(session["turns"])
        for role, text in turn.items()
    ]
    process_now(
        accept_messages(project, user_id, messages, session_id=session_id, caller_waits=True)
    )
