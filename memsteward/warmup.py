"""What a web or worker process does before it takes any work."""

import ctypes
import gc

from django.db import connections

from memsteward import installation, upgrades
from profiles.encoder.runtime import encoder
from profiles.extraction.tagger.network import tagger
from profiles.policy.parsing import default_policy
from profiles.recall.ranker import ranker


def warm_up(*, load_models: bool = True) -> None:
    installation.verify()
    upgrades.replay_ledger()
    connections.close_all()
    if load_models:
        encoder().embed(["warm"])
        tagger()
        default_policy()
        ranker()
    # What is loaded by now stays for good. Left alone by the collector, it costs no pauses
    # and remains shared with forked children.
    gc.freeze()
    # Loading frees some 150 MB, which glibc would otherwise keep from the system.
    if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
        trim(0)
