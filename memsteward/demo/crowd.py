"""Simulated users, their memories, and what review made of those. Written in bulk, for speed."""

from collections import defaultdict
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from random import Random
from typing import Any, NamedTuple
from uuid import UUID, uuid4

from django.db import connection
from django.db.models import Model

from profiles import vectors
from profiles.judging import embeddings_of
from profiles.models import (
    Change,
    ChangePayload,
    Evidence,
    Memory,
    Project,
    Proposal,
    SealedVector,
    Subject,
)
from profiles.models.subjects import subject_lookup
from profiles.reasons import Reason
from profiles.recall import offers
from profiles.sealing import Keyring
from profiles.vocabulary import Hold, Language, Lifetime, Polarity, Source, Status
from review.models import Action, Audited, Fault, Kind, Ruling
from review.queue.waiting import CLAIM_COLUMNS

DAY = timedelta(days=1)


class Trait(NamedTuple):
    # The share of users who have it.
    coverage: float
    en: str
    zh: str
    source: Source = Source.STATED
    rule_id: str = "stated_fact"


PETS, SIZE, BRAND, MEDIA = "basic.pets", "preference.size", "preference.brand", "preference.media"
TRAITS = {
    SIZE: Trait(0.7, "S,M,L,XL", "S,M,L,XL"),
    PETS: Trait(0.6, "a cat,a dog,a rabbit", "猫,狗,兔子"),
    BRAND: Trait(0.7, "Alder,Birch,Cedar", "青禾,白鹿,远山", Source.INFERRED, "click"),
    "preference.food": Trait(0.5, "noodles,curry,olives", "面条,火锅,甜食"),
    "basic.home": Trait(0.4, "Leeds,Lyon,Oslo", "成都,杭州,西安", Source.EVENT, "other_event"),
    "preference.reply_style": Trait(0.25, "short,step by step", "简短,分步骤"),
    MEDIA: Trait(0.2, "jazz,crime novels,old films", "爵士乐,推理小说,老电影"),
}
FAULTS = [Fault.MISREAD, Fault.OTHER_PERSON, Fault.NOT_LASTING, Fault.TRIVIAL, Fault.DUPLICATE]
AUDITED_SHARE = 0.3


@dataclass
class Person:
    subject: Subject
    joined_at: datetime
    memories: list[Memory] = field(default_factory=list)


@dataclass
class Crowd:
    """Collects rows in the order in which they must be saved."""

    project: Project
    random: Random
    now: datetime
    ring: Keyring = field(default_factory=Keyring)
    rows: dict[type[Model], list[Any]] = field(default_factory=lambda: defaultdict(list))
    offers: dict[str, bytes] = field(default_factory=dict)

    def add(self, row: Model) -> None:
        self.rows[type(row)].append(row)

    def person(self, subject_id: UUID, user_id: str, joined_at: datetime) -> Person:
        subject = Subject(
            id=subject_id,
            project=self.project,
            lookup=subject_lookup(self.project.id, user_id),
            version=1,
            language="zh" if self.random.random() < 0.45 else "en",
            created_at=joined_at,
            last_seen_at=joined_at,
        )
        self.ring.new_key(subject.id, subject.key_purpose)
        self.add(self.ring.seal(subject, {"user_id": user_id}))
        return Person(subject, joined_at)

    def learn(self, person: Person, name: str, at: datetime, number: int = 0) -> None:
        """A doubt has been decided by the time the demo opens, so that its queue stays short."""
        memory, is_right = self.claim(person, name, at, number)
        threshold = self.project.policy.threshold(name)
        self.add(memory)
        self.add(self.evidence(memory))
        if memory.source == Source.STATED and memory.confidence < threshold:
            memory.status, memory.hold = Status.PENDING, Hold.DOUBT
            self.log(
                memory, Change.Action.CREATED, Reason.BELOW_THRESHOLD, Change.ActorKind.PIPELINE
            )
            self.decide(memory, is_right)
        else:
            self.log(
                memory, Change.Action.CREATED, Reason.ABOVE_THRESHOLD, Change.ActorKind.PIPELINE
            )
            self.follow(memory, is_right)
        if memory.status == Status.ACTIVE:
            person.memories.append(memory)

    def claim(self, person: Person, name: str, at: datetime, number: int) -> tuple[Memory, bool]:
        trait, draw, spec = TRAITS[name], self.random, self.project.policy.spec(name)
        language: Language = "zh" if person.subject.language == "zh" else "en"
        value = draw.choice(getattr(trait, language).split(",")) + (f" {number}" if number else "")
        confidence, chance, extractor = 1.0, 0.97, ""
        if trait.source == Source.INFERRED:
            confidence, chance, extractor = 0.8, 0.45, "simulated-clicks"
        elif trait.source == Source.STATED:
            confidence = round(0.98 if number else 0.5 + 0.495 * draw.random() ** 0.7, 2)
            # This extractor is too modest about its better guesses, and too sure of its worst.
            odds = (confidence / (1 - confidence)) ** 2 * 0.7
            chance = odds / (1 + odds)
            extractor = "simulated-2" if self.now - at < 20 * DAY else "simulated-1"
        memory = Memory(
            project=self.project,
            subject=person.subject,
            field=name,
            exclusive=spec.values == "single",
            polarity=Polarity.POSITIVE,
            status=Status.ACTIVE,
            lifetime=Lifetime.LASTING,
            source=trait.source,
            confidence=confidence,
            adjustments=[["initial", confidence]],
            language=language,
            rule_id=trait.rule_id,
            extractor=extractor,
            profile_version=1,
            said_at=at,
            created_at=at,
            updated_at=at,
        )
        self.ring.new_key(person.subject.id, memory.key_purpose)
        content = {"text": spec.sentence(value, Polarity.POSITIVE, language), "value": value}
        text = content["text"]
        memory.offer = self.offers[text] = offers.packed(text, self.offers.get(text, b""))
        return self.ring.seal(memory, content), draw.random() < chance

    def evidence(self, memory: Memory) -> Evidence:
        evidence = Evidence(subject=memory.subject, memory=memory, source=memory.source)
        evidence.speaker, evidence.said_at = "simulation", memory.said_at
        return self.ring.seal(evidence, {"quote": memory.text})

    def decide(self, memory: Memory, is_right: bool) -> None:
        ruling = self.ruling(memory, Kind.CANDIDATE, is_right)
        if self.random.random() < AUDITED_SHARE:
            upheld = self.random.random() < 0.92
            self.audit(memory, Audited.DECISION, is_right == upheld, agrees=upheld)
        if is_right:
            threshold = self.project.policy.threshold(memory.field)
            approval = ["approved", round(threshold - memory.confidence, 2)]
            state = {"confidence": threshold, "adjustments": [*memory.adjustments, approval]}
            state |= {"status": Status.ACTIVE, "hold": "", "cleared": [Hold.DOUBT]}
            action, reason = Change.Action.APPROVED, Reason.REVIEWER_APPROVED
        else:
            state = {"status": Status.REJECTED, "hold": ""}
            action, reason = Change.Action.REJECTED, Reason.REVIEWER_REJECTED
        self.log(memory, action, reason, Change.ActorKind.API, state, ruling)

    def follow(self, memory: Memory, is_right: bool) -> None:
        """An automatic accept may be audited, or be denied or disputed by its user."""
        luck, rejected = self.random.random(), {"status": Status.REJECTED}
        if luck < AUDITED_SHARE:
            ruling = self.audit(memory, Audited.ACCEPT, is_right, agrees=is_right)
            if not is_right:
                reason, actor = Reason.AUDIT_DISAGREED, Change.ActorKind.API
                self.log(memory, Change.Action.REJECTED, reason, actor, rejected, ruling)
        elif luck < 0.4 and not is_right:
            reason, actor = Reason.USER_DENIED, Change.ActorKind.USER
            self.log(memory, Change.Action.REJECTED, reason, actor, rejected)
        elif luck < 0.52 and not is_right:
            ruling = self.ruling(memory, Kind.DISPUTE, is_right)
            reason, actor = Reason.REVIEWER_REJECTED, Change.ActorKind.API
            self.log(memory, Change.Action.REJECTED, reason, actor, rejected, ruling)
            dispute = Proposal(id=ruling.item_id, project=self.project, subject=memory.subject)
            dispute.memory, dispute.reason = memory, Reason.DISPUTED
            dispute.created_at, dispute.closed_at = memory.created_at, ruling.at
            self.add(dispute)

    def ruling(self, memory: Memory, kind: Kind, is_right: bool) -> Ruling:
        waited = timedelta(hours=self.random.uniform(0.5, 12))
        ruling = Ruling(
            project=self.project,
            subject=memory.subject,
            item_id=memory.id if kind == Kind.CANDIDATE else uuid4(),
            memory_id=memory.id,
            edit_id=uuid4(),
            kind=kind,
            action=Action.APPROVE if is_right else Action.REJECT,
            reason="" if is_right else self.random.choice(FAULTS),
            claim_right=is_right,
            seconds_spent=self.random.uniform(5, 25),
            seconds_queued=waited.total_seconds(),
            at=memory.created_at + waited,
            **{column: getattr(memory, column) for column in CLAIM_COLUMNS},
        )
        self.add(ruling)
        return ruling

    def audit(self, memory: Memory, audited: Audited, is_right: bool, *, agrees: bool) -> Ruling:
        ruling = self.ruling(memory, Kind.AUDIT, is_right)
        ruling.audited, ruling.agrees = audited, agrees
        return ruling

    def drop(self, person: Person, at: datetime) -> None:
        """An audit of a candidate that was too unsure to keep."""
        memory = Memory(subject=person.subject, field=MEDIA, source=Source.STATED, created_at=at)
        memory.language, memory.confidence = person.subject.language, 0.47
        memory.rule_id, memory.extractor = "stated_fact", "simulated-2"
        is_right = self.random.random() < 0.25
        self.audit(memory, Audited.DROP, is_right, agrees=not is_right).memory_id = None

    def log(
        self,
        memory: Memory,
        action: Change.Action,
        reason: Reason,
        actor: Change.ActorKind,
        state: dict[str, Any] | None = None,
        ruling: Ruling | None = None,
    ) -> None:
        old = memory.state() if state else None
        if state:
            memory.assign(state)
            memory.version += 1
            memory.updated_at = ruling.at if ruling else memory.created_at + DAY / 4
        change = Change(
            project_id=self.project.id,
            subject_id=memory.subject_id,
            memory_id=memory.id,
            edit_id=ruling.edit_id if ruling else uuid4(),
            action=action,
            old_status=old["status"] if old else "",
            new_status=memory.status,
            memory_version=memory.version,
            actor_kind=actor,
            policy_version=self.project.policy_version,
            reasons=[reason.value],
            at=memory.updated_at,
            **{
                name: getattr(memory, name) for name in ("field", "source", "confidence", "rule_id")
            },
        )
        change.sign()
        payload = ChangePayload(subject=memory.subject, memory=memory, change=change)
        self.add(change)
        self.add(self.ring.seal(payload, {"old": old, "new": memory.state()}))

    def save(self) -> None:
        """The sealed vectors serve where there are no working copies."""
        embedded = embeddings_of(sorted(memory.text for memory in self.rows[Memory]))
        for memory in self.rows[Memory]:
            row = SealedVector(id=memory.id, subject=memory.subject, memory=memory)
            row.vector, row.encoder = embedded[memory.text], vectors.models()
            self.add(self.ring.seal(row))
        self.ring.commit()
        self.rows[Change].sort(key=lambda change: change.at)
        for model, rows in self.rows.items():
            model._default_manager.bulk_create(rows, batch_size=500)
        with connection.cursor() as cursor:
            cursor.execute(f"ANALYZE {', '.join(model._meta.db_table for model in self.rows)}")
