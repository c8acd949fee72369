import random
from uuid import UUID

import pytest

from profiles.models import Holdout, Subject
from review.insights.upkeep import keep_current
from tests.support.api import ok


@pytest.fixture
def seeded(monkeypatch):
    """A seeded generator. The ids that decide who is held out are drawn from one too."""
    ids = random.Random(1)
    for model in (Subject, Holdout):
        monkeypatch.setitem(
            vars(model._meta.pk), "_get_default", lambda: UUID(int=ids.getrandbits(128), version=4)
        )
    return random.Random(2)


@pytest.fixture
def table(api):
    """A table's rows from the API, after the worker has been round."""

    def rows(name, **filters):
        api.project.refresh_from_db()
        keep_current(api.project)
        return ok(api.get(f"insights/{name}", **filters))["results"]

    return rows


@pytest.fixture
def field_row(table):
    return lambda field, **filters: table("fields", field=field, **filters)[0]
