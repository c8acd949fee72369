"""Receipts and the ledger: on the public page, offline, and across key rotations."""

import json
import os
from datetime import datetime, timedelta
from io import StringIO

import jwt
import pytest
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from django.core.management import CommandError, call_command
from django.urls import reverse
from django.utils import timezone

from privacy import tasks
from privacy.erasure import ledger, replay, tokens
from profiles.models import LlmEndpoint
from tests.support.api import ok
from tests.support.erasing import claims_of, erase, forget

GENUINE = "the ledger agrees with it"


@pytest.fixture
def erasure(api):
    """The middle one of three, so that the ledger has entries on both sides of its own."""
    for user_id in ("early", "ada-lovelace", "late"):
        api.write("basic.home", "Lyon", user_id=user_id)
    return [erase(api, user_id) for user_id in ("early", "ada-lovelace", "late")][1]


@pytest.fixture
def check_offline(client, tmp_path, settings):
    def check(receipt):
        (tmp_path / "receipt.jws").write_text(receipt + "\n")
        (tmp_path / "jwks.json").write_bytes(client.get("/.well-known/jwks.json").content)
        files = [tmp_path / "receipt.jws", "--keys", tmp_path / "jwks.json"]
        return command("verify_receipt", *files, "--ledger", settings.LEDGER_DIR)

    return check


def command(*arguments):
    call_command(*map(str, arguments), stdout=(output := StringIO()))
    return output.getvalue()


def entry_file(settings, sequence):
    return settings.LEDGER_DIR / tokens.entry_name(sequence)


def with_claims(token, **changes):
    header, _, signature = token.split(".")
    payload = jwt.encode(tokens.unverified(token) | changes, None, "none").split(".")[1]
    return f"{header}.{payload}.{signature}"


def test_a_receipt_verifies_as_it_was_saved_from_the_api(erasure, check_offline):
    for saved in (erasure, erasure["receipt"]):
        assert "is genuine" in check_offline(json.dumps(saved))
    with pytest.raises(CommandError, match="once it is complete"):
        check_offline(json.dumps(erasure | {"receipt": None}))


def test_neither_receipt_nor_ledger_names_the_user_or_the_fact(erasure, settings, client):
    entries = [tokens.unverified(token) for token in ledger.stored()]
    everything = f"{claims_of(erasure)} {entries} {client.get(erasure['receipt_url']).text}"

    assert [entry["kind"] for entry in entries] == ["key", *["intent", "completed"] * 3]
    assert "lovelace" not in everything
    assert "Lyon" not in everything


def test_a_receipt_says_when_key_backups_expire(api, settings):
    settings.KEY_BACKUP_DAYS = 30

    claims = claims_of(erase(api))

    expiry = datetime.fromisoformat(claims["backups"]["key_backups_expire_by"])
    assert timedelta(days=30) < expiry - timezone.now() < timedelta(days=31)


def test_the_page_needs_no_account_and_offers_the_signed_file(erasure, client):
    assert GENUINE in client.get(erasure["receipt_url"]).text
    assert client.get(reverse("receipt_file", args=[erasure["id"]])).text == erasure["receipt"]


def test_the_page_shows_progress_until_there_is_a_receipt(api, client):
    started = ok(api.post("erasures", user_id="ada"))

    assert "no longer being used" in client.get(started["receipt_url"]).text
    assert client.get(reverse("receipt_file", args=[started["id"]])).status_code == 404


def test_a_pasted_receipt_is_checked_even_when_wrapped(erasure, client):
    wrapped = f" {erasure['receipt'][:70]}\r\n{erasure['receipt'][70:]}\n"

    assert GENUINE in client.post(reverse("receipt_check"), {"receipt": wrapped}).text


def test_an_altered_or_foreign_receipt_is_refused(erasure, client, check_offline):
    genuine = erasure["receipt"]
    header, claims = jwt.get_unverified_header(genuine), tokens.unverified(genuine)
    for token in (
        with_claims(genuine, matched=False),
        jwt.encode(claims, Ed25519PrivateKey.generate(), "EdDSA", header),
        jwt.encode(claims, None, "none", header | {"alg": "none"}),
        next(ledger.stored()),
        "不是回执",
    ):
        assert "not a receipt" in client.post(reverse("receipt_check"), {"receipt": token}).text
        with pytest.raises(CommandError, match="not genuine"):
            check_offline(token)


def test_the_offline_command_accepts_an_unedited_ledger(erasure, check_offline):
    assert "7 entries are unedited" in check_offline(erasure["receipt"])


@pytest.mark.parametrize("sequence", [2, 4, 5])
@pytest.mark.parametrize("damage", ["edit", "remove"])
def test_an_edited_ledger_is_detected(erasure, client, check_offline, settings, sequence, damage):
    file = entry_file(settings, sequence)
    if damage == "edit":
        file.write_text(with_claims(file.read_text(), subject_ids=[], scope="memory"))
    else:
        file.unlink()

    assert "has been edited or lost" in client.get(erasure["receipt_url"]).text
    with pytest.raises(CommandError, match=f"entry {sequence}"):
        check_offline(erasure["receipt"])


def test_a_ledger_cut_short_is_detected_by_a_receipt(erasure, check_offline, settings):
    for sequence in (5, 6, 7):
        entry_file(settings, sequence).unlink()

    with pytest.raises(CommandError, match="lacks the entries"):
        check_offline(erasure["receipt"])


def test_the_audit_shows_a_later_edit_on_every_receipt(erasure, client, settings):
    file = entry_file(settings, 6)
    file.write_text(with_claims(file.read_text(), subject_ids=[]))

    with pytest.raises(tokens.NotGenuine):
        tasks.tend_ledger()

    assert "has been edited or lost" in client.get(erasure["receipt_url"]).text


def test_a_lost_ledger_is_refused_until_it_is_rebuilt(erasure, settings):
    entry_file(settings, 7).unlink()
    with pytest.raises(replay.LedgerMissing):
        replay.catch_up(starting=True)

    assert "Wrote 1 entries" in command("ledger", "--rebuild")
    assert replay.catch_up(starting=True) == 0


def test_the_hashes_of_turns_beside_the_ledger_expire(api, clock, settings):
    api.say("I live in Lyon")
    erase(api)
    expiring = settings.LEDGER_DIR / ledger.EXPIRING
    tasks.tend_ledger()
    assert len(list(expiring.iterdir())) == 1

    clock.advance(days=91)
    tasks.tend_ledger()

    assert not list(expiring.iterdir())


def test_old_receipts_still_verify_after_the_signing_key_is_rotated(api, erasure, check_offline):
    command("rotate_key", "signing")
    later = erase(api, "bo")

    kids = {jwt.get_unverified_header(each["receipt"])["kid"] for each in (erasure, later)}
    assert len(kids) == 2
    assert all("unedited" in check_offline(each["receipt"]) for each in (erasure, later))


def test_after_rotating_the_master_key_the_old_one_is_not_needed(api, erasure, settings):
    memory = api.write("basic.home", "Oslo", user_id="bo")
    endpoint = LlmEndpoint(project=api.project, base_url="https://llm.example", model="m")
    endpoint.seal_key("made-up")
    endpoint.save()
    repeat = {"headers": {"Idempotency-Key": "once"}, "user_id": "nobody"}
    first = api.post("erasures", **repeat).json()
    new = os.urandom(32)
    settings.MASTER_KEYS = [new, *settings.MASTER_KEYS]
    with pytest.raises(CommandError, match="restart"):
        command("rotate_key", "master")

    replay.catch_up(starting=True)
    assert "Rewrapped 4 keys" in command("rotate_key", "master")
    assert "Rewrapped 0 keys" in command("rotate_key", "master")
    settings.MASTER_KEYS = [new]

    assert api.values(user_id="bo") == ["Oslo"]
    assert LlmEndpoint.objects.get().api_key == "made-up"
    assert api.post("erasures", **repeat).json() == first
    assert claims_of(erasure)["matched"]
    assert claims_of(forget(api, memory, "bo"))["matched"]
