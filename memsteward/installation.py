"""Proof that the database, the key store and the secrets belong together.

Both databases carry the same stamp: a random id, signed with the lookup key. Its table is made
outside the migrations because it is read before any of them may run.
"""

import hmac
import secrets
from pathlib import Path

import redis
from django.conf import settings
from django.db import DatabaseError, connections, transaction

from memsteward import key_backup_folder, secret_keys
from memsteward.refusal import Refusal, unreachable
from profiles import ciphers
from profiles.keystore.models import Key

SAMPLED_KEYS = 200
URL_VARIABLES = {"default": "DATABASE_URL", "keys": "KEYS_DATABASE_URL"}


def sqlite_file(alias: str) -> Path | None:
    database = connections[alias]
    return Path(database.settings_dict["NAME"]) if database.vendor == "sqlite" else None


def stamp_of(alias: str) -> str | None:
    if "installation" not in _tables(alias):
        return None
    with connections[alias].cursor() as cursor:
        cursor.execute("SELECT stamp FROM installation")
        return str(cursor.fetchone()[0])


def claim() -> None:
    """Stamp a new installation, and verify any."""
    if stamp_of("default") is None:
        if not sqlite_file("keys") and _identity("default") == _identity("keys"):
            raise Refusal(
                "KEYS_DATABASE_URL and DATABASE_URL name the same database; give the keys one of "
                "their own, so that no backup of the data holds them."
            )
        if "django_migrations" in _tables("keys"):
            raise Refusal(
                f"The database is empty but {_key_store()} is not; name the database that goes "
                "with it in DATABASE_URL, or bring it back with `memsteward restore`."
            )
        # The key store comes first, so that an interrupted first start can be repeated.
        stamp = stamp_of("keys") or _write_stamp("keys", _signed(secrets.token_hex(16)))
        key_backup_folder.mark(stamp)
        _write_stamp("default", stamp)
    verify()


def verify() -> None:
    if (stamp := stamp_of("default")) is None:
        raise Refusal("The database is empty; run `memsteward prepare` first.")
    verify_stamps(stamp, stamp_of("keys"), _key_store())
    _verify_master_keys()
    try:
        with redis.Redis.from_url(settings.REDIS_URL, socket_connect_timeout=5) as client:
            client.ping()
    except (redis.RedisError, ValueError) as error:
        raise unreachable("REDIS_URL", error) from error


def verify_key_backup_folder() -> None:
    """For whatever writes key backups or expires them."""
    if stamp := stamp_of("default") or stamp_of("keys"):
        key_backup_folder.require_marked(stamp)


def verify_stamps(data: str, keys: str | None, key_store: str) -> None:
    if keys is None:
        raise Refusal(
            f"Nothing in the database can be opened, because {key_store} is missing or empty; "
            "put it back, or use `memsteward restore --keys`."
        )
    if keys != data:
        raise Refusal(f"The data and {key_store} come from different installations.")
    if not hmac.compare_digest(data, _signed(data.partition(":")[0])):
        raise Refusal(
            f"{secret_keys.LOOKUP_KEY} is not the key that this data was written with; "
            "put the original secrets back."
        )


def _verify_master_keys() -> None:
    if Key._meta.db_table not in _tables("keys"):
        return
    # Ids are random, so the lowest are a fair sample of old and new keys.
    keys = Key.objects.exclude(wrapped=b"").order_by("id")
    for key_id, wrapped in keys.values_list("id", "wrapped")[:SAMPLED_KEYS]:
        try:
            ciphers.unwrap(bytes(wrapped), bytes(key_id))
        except ciphers.WrongMasterKey:
            raise Refusal(
                f"{secret_keys.MASTER_KEYS} lacks a master key that {_key_store()} was sealed "
                "with; put that key back."
            ) from None


def _identity(alias: str) -> tuple[object, ...]:
    """The same for two addresses of one Postgres database."""
    try:
        with connections[alias].cursor() as cursor:
            cursor.execute("SELECT pg_postmaster_start_time(), current_database()")
            return tuple(cursor.fetchone())
    except DatabaseError as error:
        raise unreachable(URL_VARIABLES[alias], error) from error


def _key_store() -> str:
    return f"the key store {sqlite_file('keys') or 'at KEYS_DATABASE_URL'}"


def _signed(identity: str) -> str:
    signature = hmac.digest(settings.LOOKUP_KEY, f"installation:{identity}".encode(), "sha256")
    return f"{identity}:{signature.hex()}"


def _tables(alias: str) -> list[str]:
    # Merely connecting would leave an empty SQLite file where the lost one belongs.
    if (file := sqlite_file(alias)) and not file.exists():
        return []
    try:
        return connections[alias].introspection.table_names()
    except DatabaseError as error:
        if file:
            raise Refusal(f"Cannot read {_key_store()} ({error}).") from error
        raise unreachable(URL_VARIABLES[alias], error) from error


def _write_stamp(alias: str, stamp: str) -> str:
    if file := sqlite_file(alias):
        file.touch(mode=0o600)
    with transaction.atomic(using=alias), connections[alias].cursor() as cursor:
        cursor.execute("CREATE TABLE installation (stamp text PRIMARY KEY)")
        cursor.execute("INSERT INTO installation VALUES (%s)", [stamp])
    return stamp
