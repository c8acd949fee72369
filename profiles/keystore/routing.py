from typing import Any

from django.db.models import Model

KEYS = "keys"


def _database_of(app_label: str) -> str:
    return KEYS if app_label == "keystore" else "default"


class KeyStoreRouter:
    """Keeps the key store's models, and nothing else, in the `keys` database."""

    def db_for_read(self, model: type[Model], **hints: Any) -> str:
        return _database_of(model._meta.app_label)

    db_for_write = db_for_read

    def allow_migrate(self, db: str, app_label: str, **hints: Any) -> bool:
        return db == _database_of(app_label)
