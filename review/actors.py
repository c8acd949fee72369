"""Name the members of staff and the API keys that logs know only by id."""

from collections.abc import Iterable

from django.contrib.auth.models import User

from profiles.models import Change, Project

Kind = Change.ActorKind


def actor_names(project: Project, actors: Iterable[tuple[str, str]]) -> dict[tuple[str, str], str]:
    """By kind and id. One that has no name, or has been removed, goes by those."""
    wanted = set(actors)
    staff = User.objects.filter(
        pk__in=[i for kind, i in wanted if kind == Kind.STAFF and i.isdigit()]
    )
    known = {(Kind.STAFF.value, str(pk)): name for pk, name in staff.values_list("pk", "username")}
    for pk, name in project.api_keys.values_list("pk", "name"):
        known[Kind.API.value, str(pk)] = f"{Kind.API.label} · {name}"
    labels = dict(Kind.choices)
    return {
        (kind, i): known.get((kind, i)) or f"{labels.get(kind, kind)} {i[:8]}".strip()
        for kind, i in wanted
    }
