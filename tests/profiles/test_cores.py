"""Where threads run. How much that gains is for benchmarks/recall.py to say."""

import os
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from profiles import cores
from profiles.encoder.runtime import encoder
from profiles.recall.ranker import ranker

pytestmark = pytest.mark.skipif(len(cores.ALLOWED) < 2, reason="There is only one core to be on.")


def my_cores():
    return os.sched_getaffinity(0)


def in_a_call(work=my_cores):
    with cores.api_call():
        return work()


def in_another_thread(work, *given):
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(work, *given).result()


@pytest.fixture
def overlapping(monkeypatch):
    """Another call is under way, and no home has been chosen yet."""
    monkeypatch.setattr(cores, "_home", cores._Home())
    monkeypatch.setattr(cores, "_calls", [None])
    monkeypatch.setattr(cores, "LEASE", 3600)
    yield
    cores.roam()


def test_overlapping_calls_share_one_core(overlapping):
    (home,) = {frozenset(in_another_thread(in_a_call)) for _ in range(10)}
    assert len(home) == 1


def test_a_call_that_is_alone_may_use_any(overlapping):
    assert len(in_a_call()) == 1
    cores._calls.clear()
    assert in_a_call() == cores.ALLOWED


def test_after_the_lease_a_thread_goes_free_before_it_chooses_again(overlapping):
    in_a_call()
    cores._home.until = 0
    assert [len(in_a_call()) for _ in range(2)] == [len(cores.ALLOWED), 1]


def test_a_query_is_read_off_the_home_core_with_the_same_result(overlapping):
    expected = ranker().offer("Likes jazz")
    assert (in_a_call(lambda: ranker().offer("Likes jazz")) == expected).all()
    assert len(my_cores()) == 1
    assert cores.aside(my_cores) == cores.ALLOWED
    assert cores.aside(threading.current_thread) is not threading.current_thread()


def test_a_larger_network_takes_its_thread_off_the_home_core(overlapping):
    in_a_call(lambda: encoder().embed(["Likes jazz"]))
    assert my_cores() == cores.ALLOWED


def test_a_page_is_served_on_any_core(overlapping, api, client):
    api.recall("hello")
    assert len(my_cores()) == 1
    client.get("/accounts/login/")
    assert my_cores() == cores.ALLOWED


def test_recall_works_where_threads_may_not_be_placed(overlapping, api, monkeypatch):
    def refuse(*_):
        raise PermissionError

    monkeypatch.setattr(os, "sched_setaffinity", refuse)
    api.write("preference.media", "jazz")
    assert api.recall("jazz")["memories"][0]["value"] == "jazz"
