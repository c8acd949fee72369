import threading
from io import StringIO

import pytest
from django.core.management import CommandError, call_command
from django.db import IntegrityError, connection, connections, transaction

from privacy.erasure.ledger import storage
from profiles.models import Change, ChangePayload
from profiles.models.changes import SIGNED_COLUMNS
from review.changes import anchors, chain, tasks, verifying
from review.models import Link
from tests.support.api import ok, run_worker
from tests.support.staff import console_url

FOODS = ["olives", "ramen", "火锅", "tacos", "figs", "curry"]


@pytest.fixture
def ids(api, monkeypatch):
    """Six changes in three links, checked two links at a time."""
    monkeypatch.setattr(chain, "LINK_SIZE", 2)
    monkeypatch.setattr(verifying, "SLICE_ENTRIES", 3)
    for number, food in enumerate(FOODS):
        api.write("preference.food", food, user_id=f"user-{number}", confidence=1)
    tasks.chain_changes()
    return list(Change.objects.order_by("id").values_list("id", flat=True))


def run_sql(*statements):
    with connection.cursor() as cursor:
        for statement in statements:
            cursor.execute(statement)


def tamper(*statements):
    """As the database's owner can: with the triggers off."""
    off, on = (f"SET session_replication_role = {role}" for role in ("replica", "origin"))
    orphans = "profiles_changepayload WHERE change_id NOT IN (SELECT id FROM profiles_change)"
    run_sql(off, *statements, f"DELETE FROM {orphans}", on)


def verified(*options):
    output = StringIO()
    call_command("verify_changes", *options, stdout=output)
    return output.getvalue()


def faults():
    with pytest.raises(CommandError, match="cannot be trusted"):
        verified()
    return " ".join(verifying.latest().findings)


def duplicate(change_id, **columns):
    change = Change.objects.get(id=change_id)
    for name, value in ({"id": None} | columns).items():
        setattr(change, name, value)
    change.save(force_insert=True)
    return change.id


def cut_tail(ids):
    tamper(
        f"DELETE FROM profiles_change WHERE id > {ids[3]}",
        "DELETE FROM review_link WHERE number = 3",
    )


@pytest.mark.parametrize(
    "statement",
    [
        "UPDATE profiles_change SET actor_id = '7'",
        "DELETE FROM profiles_change",
        "TRUNCATE profiles_change CASCADE",
        "UPDATE review_link SET entries = 0",
        "DELETE FROM review_link",
        "TRUNCATE review_link",
    ],
)
def test_the_database_refuses_to_rewrite_the_log(ids, statement):
    with pytest.raises(IntegrityError, match="append-only"), transaction.atomic():
        run_sql("SET CONSTRAINTS ALL IMMEDIATE", statement)


def test_every_column_of_a_header_is_signed():
    columns = {field.name for field in Change._meta.concrete_fields}
    assert columns - set(SIGNED_COLUMNS) == {"id", "signature"}


def test_an_untouched_log_is_intact_with_its_unlinked_tail(ids, api):
    api.write("basic.home", "Leeds")
    assert "intact. Entries: 7; links: 3" in verified()
    assert [anchor.number for anchor in anchors.stored()] == [3]


def test_an_edited_entry_is_named(ids):
    tamper(f"UPDATE profiles_change SET actor_kind = 'user' WHERE id = {ids[2]}")
    assert faults() == f"Entry {ids[2]} was edited, or was not written by Memsteward."


def test_a_removed_entry_is_found(ids):
    tamper(f"DELETE FROM profiles_change WHERE id = {ids[2]}")
    assert faults() == f"Entries were removed between {ids[1] + 1} and {ids[3]}."


def test_two_entries_that_swapped_places_are_found(ids):
    moves = [(ids[2], -1), (ids[3], ids[2]), (-1, ids[3])]
    tamper(*(f"UPDATE profiles_change SET id = {to} WHERE id = {at}" for at, to in moves))
    assert "Link 2 does not match" in faults()


def test_an_entry_inserted_among_old_ones_is_found(ids):
    duplicate(ids[0], id=-5, field="basic.home")
    assert "Entries were inserted" in faults()


def test_a_forged_or_copied_entry_is_found_even_after_it_has_been_linked(ids):
    forged, copied = duplicate(ids[0], signature=b"", field="basic.home"), duplicate(ids[1])
    tasks.chain_changes()
    assert f"Entry {forged} was edited" in faults()
    assert f"Entry {copied} is a copy" in faults()


def test_a_link_removed_with_its_entries_is_found(ids):
    tamper(
        f"DELETE FROM profiles_change WHERE id IN ({ids[2]}, {ids[3]})",
        "DELETE FROM review_link WHERE number = 2",
    )
    assert faults() == "The link before link 3 is missing."


def test_a_chain_recomputed_without_the_key_is_found(ids, settings):
    real_key, settings.LOOKUP_KEY = settings.LOOKUP_KEY, b"k" * 32
    tamper(f"DELETE FROM profiles_change WHERE id = {ids[0]}", "DELETE FROM review_link")
    while chain.link_after(chain.head(), ids[-1]):
        pass
    settings.LOOKUP_KEY = real_key
    assert "Link 1 does not match" in faults()


def test_a_cut_tail_is_found_and_later_links_do_not_cover_it_up(ids, api):
    cut_tail(ids)
    assert "cut short" in faults()
    for food in FOODS[:4]:
        api.write("preference.food", food)
        tasks.chain_changes()
    assert chain.head().number > 3
    assert "cut short" in faults()


def test_a_lost_anchor_is_reported(clock, ids):
    storage().delete(anchors.stored().pop().path)
    clock.advance(minutes=2)
    assert "cannot be ruled out" in faults()


def test_a_restore_can_be_accepted_and_stays_on_record(ids):
    cut_tail(ids)
    assert "intact" in verified("--accept-restore")
    tasks.chain_changes()
    assert "a backup was restored" in verified()


def test_erasure_leaves_the_chain_whole(ids, api):
    ok(api.post("erasures", user_id="user-2"))
    run_worker()
    tasks.chain_changes()
    assert not ChangePayload.objects.filter(change=ids[2]).exists()
    assert Change.objects.filter(id=ids[2]).exists()
    assert "intact" in verified()


@pytest.mark.django_db(transaction=True)
def test_a_change_that_commits_late_is_waited_for(api, monkeypatch):
    monkeypatch.setattr(chain, "WAIT_SECONDS", 0.1)
    memory = api.write("preference.food", "olives", user_id="slow")
    written, may_commit = threading.Event(), threading.Event()

    def slow_write():
        with transaction.atomic():
            with api.editing("slow") as edit:
                edit.change(edit.memory(memory["id"]), Change.Action.RATED, [], {"confidence": 1})
            written.set()
            may_commit.wait(30)
        connections.close_all()

    thread = threading.Thread(target=slow_write)
    thread.start()
    assert written.wait(30)
    api.write("preference.food", "ramen")
    tasks.chain_changes()
    linked_meanwhile = Link.objects.count()
    may_commit.set()
    thread.join()
    tasks.chain_changes()

    assert (linked_meanwhile, chain.head().entries) == (0, 3)
    assert "intact" in verified()


def test_the_daily_check_goes_in_slices_and_its_result_is_on_the_page(clock, ids, project, admin):
    def page():
        return admin.get(console_url(project, "changes")).text

    assert verifying.continue_daily_check()
    assert "Not verified yet" in page()
    while verifying.continue_daily_check():
        pass
    assert "Chain intact" in page()

    tamper(f"UPDATE profiles_change SET confidence = 0.1 WHERE id = {ids[4]}")
    assert not verifying.continue_daily_check()
    clock.advance(hours=25)
    while verifying.continue_daily_check():
        pass
    assert f"Entry {ids[4]} was edited" in page()
    assert "Chain intact" not in page()
