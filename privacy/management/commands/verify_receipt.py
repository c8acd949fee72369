import json
from contextlib import suppress
from pathlib import Path
from typing import Any

from django.core.management import BaseCommand, CommandError, CommandParser

from privacy.erasure import tokens


class Command(BaseCommand):
    help = "Check an erasure receipt, and a copy of the ledger, with no database or network."
    requires_system_checks = ()

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument(
            "receipt", type=Path, help="The receipt, or the answer of GET erasures/{id}."
        )
        parser.add_argument(
            "--keys", type=Path, required=True, help="A saved /.well-known/jwks.json."
        )
        parser.add_argument("--ledger", type=Path, help="A copy of the ledger's folder.")

    def handle(self, *, receipt: Path, keys: Path, ledger: Path | None, **options: Any) -> None:
        token, public_keys = token_in(receipt), keys_in(keys)
        try:
            claims = tokens.verified(token, public_keys, tokens.RECEIPT)
        except tokens.NotGenuine as fault:
            raise CommandError(f"The receipt is not genuine: {fault}.") from None
        verdict = "The receipt is genuine. The ledger was not checked; name it with --ledger."
        if ledger:
            if not (files := sorted(ledger.glob("*.jws"))):
                raise CommandError(f"{ledger} holds no ledger entries.")
            try:
                length = tokens.check_ledger((read(f).strip() for f in files), public_keys, token)
            except tokens.NotGenuine as fault:
                raise CommandError(f"The receipt is genuine, but {fault}.") from None
            verdict = f"The receipt is genuine, and the ledger's {length} entries are unedited."
        self.stdout.write(json.dumps(claims, indent=2, ensure_ascii=False))
        self.stdout.write(verdict)


def read(file: Path) -> str:
    try:
        return file.read_text(encoding="utf-8-sig", errors="replace")
    except OSError as error:
        raise CommandError(f"Cannot read {file} ({error.strerror}).") from None


def token_in(file: Path) -> str:
    saved: Any = read(file)
    # Saved from the API: the whole erasure, or its `receipt` in quotation marks.
    with suppress(ValueError):
        saved = json.loads(saved)
    token = saved.get("receipt") if isinstance(saved, dict) else saved
    if not isinstance(token, str):
        raise CommandError(f"{file} holds no receipt; an erasure has one once it is complete.")
    return "".join(token.split())


def keys_in(file: Path) -> list[tokens.Claims]:
    try:
        return [dict(key) for key in json.loads(read(file))["keys"]]
    except (ValueError, KeyError, TypeError):
        raise CommandError(f"{file} is not a key set; save /.well-known/jwks.json.") from None
