import json
import signal
import tempfile

import pytest
from django.core.management import CommandError, call_command

from profiles.extraction.interface import ExtractionError
from profiles.keystore.models import Key
from profiles.models import Change, Evidence, Intake, Memory, Project, Session, Subject, Turn
from profiles.projects import ensure_project
from tests.support.api import EVERY_STATUS, Api, ok, run_worker
from tests.support.erasing import erase, forget, state_of
from tests.support.importing import HEADER, SAMPLES, imported, run_imports, sample, upload
from transfers import jobs, tasks, uploads
from transfers.models import Import, Parcel, Piece

pytestmark = pytest.mark.django_db

CSV = sample("chats.csv")


def rows():
    return [m.objects.count() for m in (Subject, Session, Intake, Turn, Memory, Evidence, Change)]


def holds_anything():
    keys = Key.objects.filter(subject_id__in=list(Import.objects.values_list("id", flat=True)))
    return Piece.objects.exists() or Parcel.objects.exists() or keys.exists()


def read_only(api, content):
    """Uploaded and sorted by user, with nothing applied yet."""
    job = Import.objects.get(id=ok(upload(api, content))["id"])
    jobs.read_upload(job)
    return job


def test_chats_become_memories_with_their_original_times(api):
    report = imported(api, CSV, user="ada")

    assert (report["status"], report["format"], report["settled"]) == ("done", "csv", 5)
    assert [report["counts"][name] for name in ("users", "others", "added")] == [2, 2, 5]
    (home,) = (m for m in api.memories(EVERY_STATUS) if m["value"] == "Lisbon")
    assert home["evidence"][0]["at"] == "2024-03-01T10:00:00Z"
    assert api.values(EVERY_STATUS, "1001") == ["香菜"]
    assert not holds_anything()


@pytest.mark.parametrize("name", sorted(path.name for path in SAMPLES.iterdir()))
def test_a_second_run_adds_nothing(api, name):
    first = imported(api, sample(name), user="ada")
    before = rows()
    second = imported(api, sample(name), user="ada")

    assert first["counts"]["added"] == second["counts"]["known"] == first["total"] > 0
    assert rows() == before


def test_a_conversation_without_ids_that_has_grown_adds_only_its_new_turns(api):
    turns = [{"role": "user", "content": text} for text in ("hi", "hello?", "bye")]
    imported(api, json.dumps({"messages": turns[:2]}), user="ada")
    assert imported(api, json.dumps({"messages": turns}), user="ada")["counts"]["added"] == 1


def test_history_never_outranks_what_the_user_has_said_since(api):
    api.write("basic.home", "Oslo")
    assert imported(api, sample("sharegpt.json"), user="ada")["counts"]["undated"] == 3
    assert "Oslo" in api.values()
    assert "Lisbon" not in api.values()


def test_a_request_to_forget_in_an_old_chat_is_not_obeyed(api):
    api.write("basic.home", "Oslo")
    imported(api, HEADER + "ada,s,2024-03-01,user,Delete all my data")
    assert api.values() == ["Oslo"]


@pytest.mark.parametrize("name", ["chats.csv", "sharegpt.json", "mem0.json"])
def test_an_erased_user_stays_erased(api, name):
    erase(api)
    report = imported(api, sample(name), user="ada")
    assert report["counts"]["withheld"] > 0
    assert not Subject.objects.named(api.project, "ada").exists()


def test_mem0s_memories_are_kept_as_written_and_stay_deleted(api):
    secret = {"id": "m3", "memory": "my password is Fake-123", "user_id": "ada"}
    content = json.dumps([*json.loads(sample("mem0.json"))["results"], secret])
    report = imported(api, content)

    (memory,) = api.memories()
    assert (memory["text"], memory["source"]) == ("Plays the oboe on Sundays", "agent")
    assert memory["metadata"] == {"shop": "north", "mem0:agent_id:coach": True}
    assert [(p["code"], p["number"]) for p in report["problems"]] == [("secret", 3)]
    forget(api, memory)
    imported(api, content)
    assert api.memories(EVERY_STATUS) == []


def test_an_ambiguous_file_imports_nothing_and_names_the_option(api):
    report = imported(api, HEADER + "ada,s,2024-03-01,user,hi\nada,s,01/03/2024,user,quillon")
    assert (report["status"], report["error"]["option"]) == ("failed", "date_order")
    assert "quillon" not in str(report)
    assert imported(api, sample("claude.json"))["error"]["option"] == "user"
    assert not any(rows())
    assert not holds_anything()


def test_a_dry_run_counts_and_stores_nothing(api):
    report = imported(api, CSV + b"ada,s,soon,user,hi\n", dry_run="true")
    assert (report["status"], report["counts"]["messages"]) == ("done", 5)
    assert [(p["code"], p["number"]) for p in report["problems"]] == [("bad_time", 8)]
    assert not any(rows())
    assert not holds_anything()


def test_a_large_upload_is_sealed_and_never_in_a_temporary_file(api, monkeypatch):
    monkeypatch.setattr(tempfile, "_mkstemp_inner", lambda *_: pytest.fail("a temporary file"))
    content = CSV + (b"ada,s,,system," + b"Lisbon " * 9000 + b"\n") * 50
    job = Import.objects.get(id=ok(upload(api, content, user="quillon"))["id"])

    stored = b"".join([*(piece.ciphertext for piece in job.pieces.all()), job.options])
    assert len(stored) > len(content) > 3_000_000
    assert b"Lisbon" not in stored
    assert b"quillon" not in stored + str(vars(job)).lower().encode()
    assert uploads.source_of(job).open().read() == content


def test_a_refused_or_repeated_upload_leaves_nothing(api, project, monkeypatch):
    assert "encoding" in upload(api, CSV, encoding="rot13").json()["detail"]
    assert api.client.post("/api/v1/imports", {"user": "ada"}).status_code == 400
    assert upload(Api(project, scopes=["read", "write"]), CSV).status_code == 403
    assert not Key.objects.exists()

    first, again = (ok(upload(api, CSV, {"Idempotency-Key": "k"})) for _ in range(2))
    assert first["id"] == again["id"]
    assert Api(ensure_project("Other")).get(f"imports/{first['id']}").status_code == 404
    monkeypatch.setattr(uploads, "MAX_UPLOAD", 10)
    assert upload(api, CSV).status_code == 413
    assert Import.objects.count() == Piece.objects.count() == Key.objects.count() == 1


def test_an_import_can_be_paused_resumed_and_cancelled(api, monkeypatch):
    monkeypatch.setattr(jobs, "TURN_SECONDS", 0)
    path = f"imports/{read_only(api, CSV).id}"
    ok(api.post(path, action="pause"))
    run_imports()
    assert not Turn.objects.exists()

    ok(api.post(path, action="resume"))
    tasks.advance_imports()
    assert ok(api.post(path, action="cancel"))["settled"] == Turn.objects.count() == 2
    assert api.post(path, action="resume").status_code == 409
    assert not holds_anything()


def test_imports_keep_one_message_in_the_queue_however_many_wait(api, redis_client):
    for _ in range(3):
        upload(api, CSV)
        tasks.sweep_imports()
    assert redis_client.llen("default") == 1


def test_an_abandoned_import_is_destroyed(api, clock):
    jobs.pause(read_only(api, CSV))
    upload(api, CSV)
    clock.advance(hours=25)
    tasks.sweep_imports()
    assert [job["error"]["code"] for job in ok(api.get("imports"))["results"]] == ["abandoned"] * 2
    assert not holds_anything()


def test_while_extraction_is_down_only_one_intake_is_queued(api, monkeypatch, clock):
    def fail(*_):
        raise ExtractionError("timeout")

    job = read_only(api, CSV)
    with monkeypatch.context() as down:
        down.setattr("profiles.intake.processing.read_turns", fail)
        assert [jobs.take_turn(job) for _ in range(3)] == [False] * 3
    assert Intake.objects.count() == 1
    clock.advance(minutes=1)
    run_imports()
    assert ok(api.get(f"imports/{job.id}"))["counts"]["added"] == 5


def test_an_erasure_takes_its_users_waiting_messages_and_no_others(api):
    job = read_only(api, CSV)
    assert state_of(api, erase(api))["status"] == "complete"
    assert Parcel.objects.count() == Key.objects.filter(subject_id=job.id).count() == 1

    run_imports()
    counts = ok(api.get(f"imports/{job.id}"))["counts"]
    assert (counts["withheld"], counts["added"]) == (3, 2)


@pytest.mark.parametrize("is_read_in_time", [True, False])
def test_an_erasure_is_not_complete_while_an_unread_file_exists(api, clock, is_read_in_time):
    job = Import.objects.get(id=ok(upload(api, CSV))["id"])
    erasure = erase(api)
    assert state_of(api, erasure)["status"] == "queued"

    jobs.read_upload(job) if is_read_in_time else clock.advance(minutes=6)
    run_worker()
    assert state_of(api, erasure)["status"] == "complete"
    assert not Piece.objects.exists()
    assert Parcel.objects.count() == is_read_in_time


def test_the_command_resumes_where_it_was_interrupted(monkeypatch, capsys):
    def command():
        call_command("import_chats", SAMPLES / "chats.csv", project="New")

    def interrupted(*arguments, settle=jobs.settle):
        signal.raise_signal(signal.SIGINT)
        settle(*arguments)

    monkeypatch.setattr(jobs, "TURN_SECONDS", 0)
    with monkeypatch.context() as first_run:
        first_run.setattr(jobs, "settle", interrupted)
        with pytest.raises(KeyboardInterrupt):
            command()
    command()

    printed = capsys.readouterr()
    assert "Resuming at 2 of 5" in printed.err
    assert "Added: 5" in printed.out
    assert not holds_anything()


def test_the_commands_dry_run_and_refusals_change_nothing(capsys):
    call_command("import_chats", SAMPLES / "chats.csv", project="New", dry_run=True)
    assert "Messages in the file: 5" in capsys.readouterr().out
    with pytest.raises(CommandError, match="--user"):
        call_command("import_chats", SAMPLES / "claude.json", project="New", dry_run=True)
    with pytest.raises(CommandError, match="--timezone"):
        call_command("import_chats", SAMPLES / "chats.csv", project="New", timezone="Mars")
    assert not Project.objects.exists()
