"""What recall should return, worked out with nothing stored or cached but the memories' text."""

from django.utils import timezone

from benchmarks.population import Person
from profiles.models import Memory
from profiles.policy.schema import Policy
from profiles.recall.items import items_of
from profiles.recall.queries import query_of
from profiles.recall.table import Table
from profiles.sealing import Keyring


def top_five(person: Person, query: str, policy: Policy) -> list[str]:
    memories = Keyring().open_all(Memory.objects.filter(subject=person.subject_id))
    for memory in memories:
        memory.offer = b""
    items = items_of(memories, policy, timezone.now())
    scores = Table.of(items).index.relevance(query_of(query)) * [item.weight for item in items]
    return [str(items[row].memory.id) for row in (-scores).argsort()[:5]]
