"""Our memories, outcomes and changes in mem0's terms."""

from collections.abc import Mapping, Sequence
from typing import Any
from uuid import UUID

from profiles.gate.terms import Verdict
from profiles.models import Change, Memory, Project
from profiles.presenting import Json, memory_json
from profiles.reasons import Reason
from profiles.sealing import Keyring
from profiles.vocabulary import Lifetime, Status

# mem0's other owners of a memory. Each is a key of our metadata, with the id in the key, so that
# a memory that is said again elsewhere belongs to both.
ENTITIES = ("agent_id", "app_id", "run_id")
TAG = "mem0:"
MAX_AGENT_LENGTH = 100

FIELDS_BY_CATEGORY = {
    "personal_details": "name gender age_band minor birthday home hometown languages education",
    "professional_details": "occupation employer tool",
    "family": "family relationship pets",
    "health": "health allergy",
    "food": "food diet avoid",
    "entertainment": "media",
    "hobbies": "hobby",
    "fashion": "size",
    "milestones": "goal",
}
CATEGORIES = {name: key for key, names in FIELDS_BY_CATEGORY.items() for name in names.split()}

ADD_EVENTS: dict[str, str] = {Verdict.ACTIVATED: "ADD", Verdict.REFINED: "UPDATE"}
RETIRED = (Status.SUPERSEDED, Status.REJECTED, Status.EXPIRED, Status.DORMANT)


def categories_of(field: str) -> list[str]:
    """The nearest of mem0's default categories, then our own field."""
    namespace, _, name = field.partition(".")
    fallback = "user_preferences" if namespace == "preference" else "misc"
    return [CATEGORIES.get(name, fallback), field]


def tags_for(ids: Mapping[str, Any]) -> Json:
    return {f"{TAG}{entity}:{ids[entity]}": True for entity in ENTITIES if ids.get(entity)}


def tagged(metadata: Json, entity: str) -> list[str]:
    prefix = f"{TAG}{entity}:"
    return [key.removeprefix(prefix) for key in metadata if key.startswith(prefix)]


def untagged(metadata: Json) -> Json:
    return {key: value for key, value in metadata.items() if not key.startswith(TAG)}


def as_mem0(memory: Json, user_id: str, asked_for: Mapping[str, str] | None = None) -> Json:
    """Takes the native API's JSON. Of several agents or runs, it shows the one `asked_for`."""
    metadata, ends = memory["metadata"], memory["expires_at"]
    shown = {
        "id": memory["id"],
        "memory": memory["text"],
        "user_id": user_id,
        "metadata": untagged(metadata),
        "categories": categories_of(memory["field"]),
        "created_at": memory["created_at"] or memory["said_at"],
        "updated_at": memory["updated_at"] or memory["said_at"],
        "expiration_date": ends.date() if ends and memory["lifetime"] != Lifetime.LASTING else None,
        "status": memory["status"],
        "possibly_outdated": memory["possibly_outdated"],
    }
    for entity in ENTITIES if metadata else ():
        if ids := tagged(metadata, entity):
            shown[entity] = (asked_for or {}).get(entity, ids[-1])
    return shown


def added(project: Project, outcomes: Sequence[Json]) -> Json:
    """What became of each candidate: as a result if it is stored, and else under `not_stored`."""
    ids = {outcome["memory_id"] for outcome in outcomes if outcome.get("memory_id")}
    opened = Keyring().open_all(Memory.objects.visible().filter(project=project, id__in=ids))
    memories = {str(memory.id): memory_json(memory, project.policy) for memory in opened}
    results: dict[UUID, Json] = {}
    not_stored = []
    for outcome in outcomes:
        why = {"decision": outcome["decision"], "reasons": outcome["reasons"]}
        memory = memories.get(outcome.get("memory_id") or "")
        if memory is None:
            not_stored.append(why | {"detail": explained(outcome["reasons"])})
            continue
        event = ADD_EVENTS.get(outcome["decision"], "NOOP")
        result = {
            "id": memory["id"],
            "memory": memory["text"],
            "data": {"memory": memory["text"]},
            "event": "HELD" if memory["status"] == Status.PENDING else event,
            "status": memory["status"],
            "hold": memory["hold"],
        }
        results.setdefault(memory["id"], result | why)
    return {"results": list(results.values()), "not_stored": not_stored}


def explained(reasons: Sequence[str]) -> str:
    return "; ".join(str(Reason(reason).label) for reason in reasons if reason in Reason.values)


def history(changes: Sequence[Json], user_id: str) -> list[Json]:
    """Takes the native API's JSON, and leaves out what changed only a confidence."""
    entries = []
    for change in changes:
        old, new = change["old"], change["new"]
        if new is None:
            continue
        same = old and (old["text"], old["status"]) == (new["text"], new["status"])
        if same and change["action"] != Change.Action.CORRECTED:
            continue
        is_retired = old and new["status"] in RETIRED
        before = old or change["related"]
        entries.append(
            {
                "id": str(change["id"]),
                "memory_id": change["memory_id"],
                "user_id": user_id,
                "old_memory": before["text"] if before else None,
                "new_memory": None if is_retired else new["text"],
                "event": "DELETE" if is_retired else "UPDATE" if old else "ADD",
                "created_at": change["at"],
                "updated_at": change["at"],
            }
        )
    return entries
