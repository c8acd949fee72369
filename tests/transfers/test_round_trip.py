import json
import re

import pytest
from django.core.management import call_command

from profiles.edits import USER
from profiles.models import Change, Memory, Subject, Turn
from profiles.projects import ensure_project
from profiles.statements import Statement, write_statement
from tests.support.api import EVERY_STATUS, Api, ok, run_scheduler
from tests.support.erasing import erase, forget
from tests.support.importing import imported
from transfers.exporting import export_lines

ID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")
SAID = {"role": "user", "content": "I never eat cilantro", "id": "m1"}


def export(api):
    api.project.refresh_from_db()
    return b"".join(export_lines(api.project))


def canonical(exported):
    """Users' lines, with ids numbered in order of appearance, so that links must match too."""
    lines = exported.decode().splitlines()[1:-1]
    lines.sort(key=lambda line: json.loads(line)["user_id"])
    numbers = {}
    text = ID.sub(lambda id_: str(numbers.setdefault(id_[0], len(numbers))), "\n".join(lines))
    return list(map(json.loads, text.splitlines()))


@pytest.fixture
def target(db):
    return Api(ensure_project("Target"))


@pytest.fixture
def full(api, clock):
    """A project with something of every kind."""
    api.change_policy(lambda policy: policy.update(blocked_topics=["casinos"]))
    api.write("preference.food", "kelp", confidence=0.6)
    clock.advance(days=31)
    run_scheduler()
    ok(api.post("consents", user_id="ada", grant=["health"]))
    api.write("basic.health", "asthma")
    api.write("basic.home", "Oslo")
    clock.advance(hours=2)
    api.write("basic.home", "Bergen")
    api.write("basic.home", "Tromsø", source="inferred", confidence=0.8)
    api.remember("Plays the oboe", metadata={"shop": "north"})
    api.say(SAID, {"role": "assistant", "content": "Noted."}, session_id="s1")
    api.event("order-1", "order.placed")
    api.write("preference.food", "乌龙茶", user_id="guest")
    ok(api.post("users/merge", user_id="guest", into="林"))
    with api.editing("林") as edit:
        edit.subject.use_paused = edit.subject.learning_paused = True
        edit.ring.seal(edit.subject, edit.opened_subject.content | {"blocked": ["divorce"]})
    return api


def test_a_project_comes_back_without_loss_and_only_once(full, target):
    exported = export(full)
    report = imported(target, exported)

    assert report["problems"] == []
    before = canonical(exported)
    assert canonical(export(target)) == before
    kinds = {"user", "session", "intake", "memory", "conflict", "question"}
    assert {line["type"] for line in before} == kinds
    assert {m["status"] for m in target.memories(EVERY_STATUS)} >= {"expired", "superseded"}
    assert target.project.policy.blocked_topics == full.project.policy.blocked_topics
    assert "Bergen" in target.recall("Where do I live?")["context"]
    assert len(target.questions()) == len(full.questions()) > 0

    changes = Change.objects.count()
    for again in (imported(target, exported), imported(full, export(target))):
        assert (again["counts"]["added"], again["counts"]["known"]) == (0, again["total"])
    assert Change.objects.count() == changes


def test_the_callers_own_ids_still_work_after_the_move(full, target):
    imported(target, export(full))
    turns = Turn.objects.count()

    target.say(SAID, session_id="s1")
    target.event("order-1", "order.placed")
    assert Turn.objects.count() == turns
    erase(target, scope="session", session_id="s1")
    assert "cilantro" not in target.values(EVERY_STATUS)
    assert "cilantro" in full.values(EVERY_STATUS)


def test_what_is_hidden_or_being_erased_is_left_out(full):
    (cilantro,) = (m for m in full.memories(EVERY_STATUS) if m["value"] == "cilantro")
    quoting = Statement(field="preference.hobby", value="chess", text="Plays chess; no cilantro")
    write_statement(full.project, "ada", quoting, actor=USER)
    full.delete(f"memories/{cilantro['id']}")
    ok(full.post("erasures", user_id="林"))

    exported = export(full).decode().partition("\n")[2]
    assert "Plays chess; [erased]" in exported
    assert [word for word in ("cilantro", "林", "乌龙茶", "guest") if word in exported] == []


@pytest.mark.parametrize("was_imported_first", [True, False])
def test_what_the_target_has_erased_is_not_revived(full, target, clock, was_imported_first):
    exported = export(full)
    if was_imported_first:
        imported(target, exported)
    else:
        target.write("preference.food", "cilantro")
    forget(target, next(m for m in target.memories(EVERY_STATUS) if m["value"] == "cilantro"))
    ok(target.post("consents", user_id="ada", withdraw=["health"]))
    erase(target, "林")
    clock.advance(days=100 if was_imported_first else 1)
    imported(target, exported)

    kept = export(target).decode().partition("\n")[2]
    assert "Bergen" in kept
    assert [word for word in ("cilantro", "asthma", "林") if word in kept] == []
    assert target.subject().consents == []


def test_a_user_who_is_already_there_keeps_the_newer_value(full, target):
    target.write("basic.home", "Lisbon")
    target.remember("Plays the oboe")
    report = imported(target, export(full))

    assert [problem["code"] for problem in report["problems"]] == ["policy_kept"]
    assert "Lisbon" in target.values()
    assert "Bergen" in target.values("superseded")
    assert [m["text"] for m in target.memories()].count("Plays the oboe") == 1


def test_a_damaged_export_is_reported_and_a_newer_one_refused(api, target):
    api.write("basic.home", "Oslo")
    api.write("preference.food", "kelp")
    lines = export(api).splitlines()
    lines[-2] = lines[-2].replace(b'"active"', b'"odd"')

    newer = imported(target, b"\n".join(lines).replace(b'"version":1', b'"version":2', 1))
    assert newer["error"]["code"] == "newer_export"
    assert not Subject.objects.filter(project=target.project).exists()
    problems = imported(target, b"\n".join(lines[:-1]))["problems"]
    assert [(p["code"], p["number"]) for p in problems] == [("no_end", None), ("bad_record", 5)]
    assert target.values() == ["Oslo"]


def test_the_commands_move_a_project_through_a_private_file(api, tmp_path):
    api.write("basic.home", "Oslo")
    path = tmp_path / "shop.jsonl"
    call_command("export_project", path, project="Shop")
    call_command("import_chats", path, project="Copy")

    assert path.stat().st_mode & 0o777 == 0o600
    assert Memory.objects.filter(project__name="Copy", status="active").count() == 1
