import pytest

from coastlock.atlas.database import Selection
from coastlock.atlas.log import FixLog
from coastlock.scans import queue as queue_module
from coastlock.scans.log_stream import LogStream
from coastlock.scans.queue import ScanQueue
from coastlock.scans.records import Outcome, Terms, Upload
from coastlock.settings import Settings
from tests.atlas.made import entry
from tests.servers import wait_until


@pytest.fixture
def queue(redis_server):
    return ScanQueue(redis_server.url, Settings())


def held(queue):
    return [content for _, content in queue.log_entries("0", 100)]


def test_a_dwell_that_two_workers_finish_enters_once(queue):
    queue.submit([Upload(None, b"dwell", 10)], Terms("1", "graph"))
    job = queue.take_new("a", 1)
    for name in (b"first", b"second"):
        queue.finish(job, Outcome(b"{}", {}, log_entry=name))
    assert held(queue) == [b"first"]


def test_entries_are_kept_for_a_service_that_is_away_but_not_for_ever(queue, monkeypatch):
    def stored(reader, count, away_ms=10**6, most=100):
        monkeypatch.setattr(queue_module, "_LOG_BOUNDS", (2, away_ms, most))
        return queue.log_stored(reader, cursors[count], f"salt of {reader}")

    queue.append_to_log([b"%d" % n for n in range(10)])
    cursors = ["0"] + [cursor for cursor, _ in queue.log_entries("0", 100)]
    assert stored("away", 1) == stored("here", 9) == ("salt of away", False)
    assert len(held(queue)) == 9
    stored("here", 9, most=6)
    assert len(held(queue)) == 6
    stored("here", 9, away_ms=-1)
    stored("here", 10)
    assert held(queue) == [b"8", b"9"]
    assert [stored("away", 0)[1], stored("away", 0)[1], stored("new", 0)[1]] == [True, False, False]


def test_an_entry_leaves_redis_only_once_it_is_on_the_disk(queue, tmp_path, monkeypatch):
    monkeypatch.setattr(queue_module, "_LOG_BOUNDS", (0, 10**6, 100))
    monkeypatch.setattr("coastlock.scans.log_stream._REPORT_S", 0)
    monkeypatch.setattr("coastlock.scans.log_stream._POLL_S", 0.01)
    fix, log = entry(0), FixLog(tmp_path / "fixes.sqlite")
    queue.append_to_log([b"rubbish", fix.encoded()])
    with LogStream(log, queue, is_shared=False) as stream:
        stream.catch_up()
        assert log.select(Selection()) == [fix]
        assert fix.encoded() in held(queue)
        with log:
            wait_until(lambda: not held(queue))
