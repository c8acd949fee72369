import psycopg
from django.apps import AppConfig
from pgvector import Vector
from pgvector.psycopg.vector import VectorBinaryDumper, VectorDumper


class ProfilesConfig(AppConfig):
    name = "profiles"

    def ready(self) -> None:
        # With no type id, the parameter takes the type of its place in the statement. That spares
        # each connection a look-up of the extension, which would fail before the first migration.
        for dumper in (VectorDumper, VectorBinaryDumper):
            psycopg.adapters.register_dumper(Vector, dumper)
