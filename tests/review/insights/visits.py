"""Users who are remembered, served and heard from, all through the real API."""

from tests.support.api import ok

PETS, SIZE = "basic.pets", "preference.size"


def enrol(api, count, field=PETS, value="a cat", prefix="user", **options):
    """The new memories, by user id."""
    users = [f"{prefix}-{number}" for number in range(count)]
    return {user: api.write(field, value, user, **options) for user in users}


def visit(api, user, *signals, **options):
    answer = api.recall("What do you suggest for today?", user, **options)
    for signal in signals:
        ok(api.post("feedback", recall_id=answer["id"], signal=signal))
    return answer


def start(api, field=PETS, **design):
    return ok(api.post("insights/holdouts", **{"field": field, "days": 7, "share": 0.5} | design))
