"""The real settings, for workers that die on reading one word, as from a crash in native code."""

import os
import signal

from celery import signals

from memsteward.settings import *  # noqa: F403

FATAL_WORD = "hemlock"


@signals.worker_init.connect
def _die_on_the_word(**kwargs):
    from profiles.intake import processing

    read_turns = processing.read_turns

    def read_or_die(ring, subject, turns, *rest):
        if any(FATAL_WORD in turn.text for turn in turns):
            os.kill(os.getpid(), signal.SIGKILL)
        return read_turns(ring, subject, turns, *rest)

    processing.read_turns = read_or_die
