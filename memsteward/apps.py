from importlib import import_module

from django.apps import AppConfig


class MemstewardConfig(AppConfig):
    name = "memsteward"

    def ready(self) -> None:
        # Binds every app's shared tasks to our broker.
        import_module("memsteward.celery")
