from django.db import models

from privacy import catalogue
from privacy.columns import DECLARED, Entry
from profiles.models import Turn


def test_every_column_of_every_model_is_classified():
    loose = {
        entry.model._meta.label: " ".join(sorted(entry.unclassified()))
        for entry in catalogue.entries()
        if entry.unclassified() or entry.model not in DECLARED
    }
    assert not loose, "declare them in privacy/catalogue.py"


def test_a_column_that_nobody_named_is_reported():
    assert Entry(Turn, personal=("role", "at")).unclassified() == {
        "position",
        "fingerprint",
        "received_at",
    }


def test_declarations_name_only_columns_that_exist():
    for entry in DECLARED.values():
        columns = {field.name for field in entry.model._meta.concrete_fields}
        assert {*entry.personal, *entry.plain} <= columns, entry.model


def test_whatever_is_sealed_or_personal_leads_to_a_subject():
    for entry in catalogue.entries():
        if entry.is_sealed or entry.personal:
            assert entry.owner, entry.model


def test_nothing_that_outlives_an_erasure_is_sealed_or_tied_to_the_subject():
    for entry in catalogue.owned():
        if entry.kept:
            cascades = [
                field.name
                for field in entry.model._meta.concrete_fields
                if field.is_relation
                and field.remote_field.on_delete is models.CASCADE
                and catalogue.entry_of(field.related_model).owner
            ]
            assert not entry.is_sealed, entry.model
            assert not cascades, entry.model


def test_whatever_the_master_key_wraps_is_declared_so_that_rotation_reaches_it():
    under_other_keys = {"privacy.Erasure.sealed_user_ids"}
    for entry in catalogue.entries():
        label, wrapped = entry.model._meta.label, dict(entry.wrapped)
        for column in entry.plain:
            if column.startswith(("sealed_", "wrapped")):
                assert column in wrapped or f"{label}.{column}" in under_other_keys, label
