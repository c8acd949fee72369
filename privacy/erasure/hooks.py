"""Stores that the catalogue cannot reach by itself name their functions in the settings."""

from collections.abc import Callable
from typing import Any

from django.conf import settings
from django.utils.module_loading import import_string

from privacy.models import Erasure
from profiles.models import Project


class NotYet(Exception):
    """A store needs a moment before it can be cleared. The sweep will try the erasure again."""


def _functions(setting: str) -> list[Callable[..., Any]]:
    return [import_string(path) for path in getattr(settings, setting)]


def flush_buffers() -> None:
    for flush in _functions("ERASURE_BUFFERS"):
        flush()


def erase_elsewhere(erasure: Erasure) -> None:
    for erase in _functions("ERASURE_STORES"):
        erase(erasure)


def recipients_of(project: Project) -> list[tuple[str, str]]:
    return [pair for listed in _functions("ERASURE_RECIPIENTS") for pair in listed(project)]
