"""Have the project's LLM word a summary, if its policy asks. No recall ever waits for it.

The wording is kept only in the cache, under exactly the sentences that it was made from, so it
cannot outlive any of them.
"""

import logging
import threading

from django.db import connections

from profiles.extraction.llm_endpoints import endpoint_of
from profiles.extraction.llm_summary import polish_summary
from profiles.models import Project
from profiles.recall.items import inert
from profiles.recall.reading import MOST_VIEWS, Reading, View, remember
from profiles.vocabulary import Language

logger = logging.getLogger(__name__)

THREAD_NAME = "polish-summary"
# Nothing queues: sentences that waited might be erased before they were sent.
_free = threading.BoundedSemaphore(4)


def polish(project: Project, reading: Reading, view: View) -> None:
    if not reading.kept.policy.recall.polish_summary or view.composer.polished:
        return
    known, key = reading.kept.polished, (view.composer.sentences, view.composer.language)
    if known.get(key):
        view.use_polished(known[key])
    elif key not in known and len(key[0]) > 1 and _free.acquire(blocking=False):
        remember(known, key, "", MOST_VIEWS)
        threading.Thread(None, ask, THREAD_NAME, (project, known, key), daemon=True).start()


def ask(project: Project, known: dict[object, str], key: tuple[tuple[str, ...], Language]) -> None:
    try:
        if endpoint := endpoint_of(project):
            known[key] = inert(polish_summary(endpoint, *key))
    except Exception:
        logger.exception("A summary was not polished")
    finally:
        connections.close_all()
        _free.release()
