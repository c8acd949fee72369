"""A subject's preference graph: subject → field → value, one edge to a value for each memory."""

from django.utils import timezone

from profiles.models import Project, Subject
from profiles.recall.answering import spoken_by
from profiles.recall.portrait import Json, Viewpoint
from profiles.recall.queries import query_of
from profiles.recall.reading import read
from profiles.vocabulary import Language

ROOT = "subject"


def graph_of(
    project: Project,
    subject: Subject | None,
    *,
    query: str = "",
    session_id: str | None = None,
    scene: str = "",
    agent: str = "",
    language: Language | None = None,
) -> Json:
    """The whole graph or, for a query, only the values that bear on it."""
    policy, language = project.policy, language or spoken_by(subject)
    reading = read(subject, project, session_id, timezone.now())
    portrait = reading.view(Viewpoint(language, scene, agent)).portrait
    scores: dict[object, float] = {}
    items = portrait.items
    if query.strip():
        hits = portrait.rank(query_of(query), len(items), policy.recall.min_relevance).hits
        items, scores = [hit.item for hit in hits], {hit.item: hit.score for hit in hits}
    nodes: list[Json] = [{"id": ROOT, "kind": "subject", "label": ""}]
    edges: list[Json] = []
    for field in dict.fromkeys(item.memory.field for item in items):
        label = policy.spec(field).label.in_language(language)
        nodes.append({"id": field, "kind": "field", "label": label})
        edges.append({"from": ROOT, "to": field})
    for item in items:
        memory = item.memory
        nodes.append(
            {"id": str(memory.id), "kind": "value", "label": memory.value, "text": memory.text}
        )
        edges.append(
            {
                "from": memory.field,
                "to": str(memory.id),
                "polarity": memory.polarity,
                "confidence": memory.confidence,
                "source": memory.source,
                "lifetime": memory.lifetime,
                "scene": memory.scene or None,
                "possibly_outdated": portrait.is_outdated(item),
                "score": scores.get(item),
            }
        )
    return {"version": reading.kept.version, "nodes": nodes, "edges": edges}
