"""Erase through the API, and look for what is left."""

import jwt
from django.apps import apps
from django.test import Client

from profiles import forgetting
from profiles.candidates import Candidate, Flag
from profiles.gate.terms import Origin
from profiles.models import SealedVector
from profiles.sealing import Keyring, Sealed
from tests.support.api import USER_ID, ok, run_worker


def erase(api, user_id=USER_ID, **scope):
    started = ok(api.post("erasures", user_id=user_id, **scope))
    run_worker()
    return state_of(api, started)


def forget(api, memory, user_id=USER_ID):
    erasure = erase(api, user_id, scope="memory", memory_ids=[memory["id"]])
    assert erasure["status"] == "complete"
    return erasure


def state_of(api, erasure):
    return ok(api.get(f"erasures/{erasure['id']}"))


def erasures(api, **query):
    return ok(api.get("erasures", **query))["results"]


def claims_of(erasure):
    """As an outsider checks a receipt: a JWT library and the published keys."""
    keys = jwt.PyJWKSet.from_dict(Client().get("/.well-known/jwks.json").json())
    key = keys[jwt.get_unverified_header(erasure["receipt"])["kid"]]
    return jwt.decode(erasure["receipt"], key, ["EdDSA"])


def ask_in_chat(api, words="", user_id=USER_ID, turn_id=None):
    """What the pipeline does on hearing "forget `words`" or, without them, "delete my data"."""
    flags = frozenset([Flag.FORGET if words else Flag.ERASE])
    said = {"value": words, "text": words, "quote": words, "language": "en", "confidence": 1}
    with api.editing(user_id) as edit:
        request = Candidate(field="basic.note", flags=flags, **said)
        forgetting.obey(edit, request, Origin(said_at=edit.now, turn_id=turn_id))
    run_worker()
    return erasures(api, user_id=user_id)[-1]


def sealed_rows():
    """Every sealed row as it is now: what a backup taken now would hold."""
    models = [model for model in apps.get_models() if issubclass(model, Sealed)]
    return [row for model in models for row in model.objects.all() if row.subject_id]


def readable(rows=None):
    """All that the live key store can open of these rows, or of the database."""
    opened = Keyring().open_all(sealed_rows() if rows is None else rows)
    return " ".join(str(row.content) for row in opened if not isinstance(row, SealedVector))
