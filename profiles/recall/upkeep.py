"""The thread of a web process that writes the recall log and tidies the cache."""

import itertools
import logging
import threading

from django.db import connections

from profiles.recall import log
from profiles.recall.cache import CACHE

logger = logging.getLogger(__name__)

FLUSH_SECONDS = 0.25
FLUSHES_PER_TIDY = 20


def start() -> None:
    if not log.deferred.is_set():
        log.deferred.set()
        threading.Thread(target=keep_up, name="recall-upkeep").start()


def keep_up() -> None:
    """Python waits for this thread at exit, so the last entries are written too."""
    main = threading.main_thread()
    for turn in itertools.count(1):
        main.join(FLUSH_SECONDS)
        is_last = not main.is_alive()
        try:
            log.flush()
            if turn % FLUSHES_PER_TIDY == 0:
                CACHE.tidy()
        except Exception:
            logger.exception("The recall log and cache could not be kept up; trying again")
            connections.close_all()
            main.join(1)
        if is_last:
            return
