import random
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from coastlock.errors import KeyReusedError, NoSuchScanError, QueueFullError, TooLargeError
from coastlock.scans.queue import PREFIX, ScanQueue
from coastlock.scans.records import Outcome, Terms, Upload
from coastlock.settings import MIB, Settings
from tests.scans.rig import RedisServer
from tests.servers import wait_until


def submit(queue, *contents, key=None, room=100):
    return queue.submit(
        [Upload(None, content, room) for content in contents], Terms("1", "sum"), key
    )


def finish_next(queue, answer=b"{}"):
    job = queue.take_new("worker", 1)
    queue.finish(job, Outcome(answer, {"fine": True}))
    return job


def test_a_scan_goes_from_queued_to_done_with_answers_in_upload_order(redis_server):
    queue = ScanQueue(redis_server.url, Settings())
    scan_id = submit(queue, b"a", b"b")
    assert queue.scan(scan_id).status == "queued"
    first, second = queue.take_new("one", 1), queue.take_new("two", 1)
    assert [queue.content(first), queue.content(second)] == [b"a", b"b"]
    assert queue.begin(second, "token") == 1
    queue.finish(second, Outcome.failure("bad"))
    scan = queue.scan(scan_id)
    assert (scan.status, queue.answers(scan)) == ("running", [None, b'{"error":"bad"}'])
    queue.finish(first, Outcome(b"1", {"fine": True}))
    scan = queue.scan(scan_id)
    assert (scan.status, queue.answers(scan)) == ("done", [b"1", b'{"error":"bad"}'])
    assert redis_server.keys("input") == redis_server.keys("attempts") == []
    assert redis_server.client.xlen(f"{PREFIX}dwells") == 0


def test_troubled_scans_are_listed_however_many_follow_until_they_mend_or_expire(redis_server):
    queue = ScanQueue(redis_server.url, Settings())
    failed, waiting = submit(queue, b"good", b"bad"), submit(queue, b"late")
    finish_next(queue)
    queue.finish(queue.take_new("worker", 1), Outcome.failure("bad"))
    queue.defer(queue.take_new("worker", 1), "no model")
    submit(queue, b"good")
    finish_next(queue)
    assert [scan.id for scan in queue.recent(2, troubled=True)] == [waiting, failed]
    queue.finish(queue.take_over("worker"), Outcome(b"{}", {"fine": True}))
    assert [scan.id for scan in queue.recent(2, troubled=True)] == [failed]

    brief = ScanQueue(redis_server.url, Settings(result_ttl_s=0.01))
    brief.cancel(submit(brief, b"a"))
    wait_until(lambda: queue.load().troubled_scans == 1)


def test_the_first_answer_stands_and_is_counted_once(redis_server):
    queue = ScanQueue(redis_server.url, Settings())
    scan_id = submit(queue, b"a")
    job = finish_next(queue, b"first")
    held = queue.load().held_bytes
    assert queue.finish(job, Outcome.failure("late")) is None
    assert queue.begin(job, "late") == 0
    assert queue.answers(queue.scan(scan_id)) == [b"first"]
    assert queue.load().held_bytes == held
    assert len(queue.finished_since("0", 0.01)) == 1


@pytest.mark.parametrize("size", [0, 4 * MIB - 1, 4 * MIB, 9 * MIB])
def test_a_file_comes_back_whole_until_its_dwell_ends(redis_server, size):
    queue, file = ScanQueue(redis_server.url, Settings()), random.Random(0).randbytes(size)
    submit(queue, file)
    job = queue.take_new("worker", 1)
    assert queue.content(job) == file
    queue.finish(job, Outcome.failure("any"))
    assert queue.content(job) is None


def test_a_repeated_call_counts_one_attempt(redis_server):
    queue = ScanQueue(redis_server.url, Settings())
    submit(queue, b"a")
    job = queue.take_new("worker", 1)
    assert [queue.begin(job, token) for token in "aab"] == [1, 1, 2]


def test_one_key_gives_one_scan_even_when_sent_at_once(redis_server):
    queue = ScanQueue(redis_server.url, Settings())
    with ThreadPoolExecutor(8) as pool:
        ids = set(pool.map(lambda _: submit(queue, b"ab", b"c", key="*} k"), range(32)))
    assert len(ids) == 1
    assert len(redis_server.keys("input")) == queue.load().waiting_dwells == 2
    for other in ([b"a", b"bc"], [b"c", b"ab"], [b"ab"]):
        with pytest.raises(KeyReusedError):
            submit(queue, *other, key="*} k")


def test_a_full_queue_refuses_keeps_room_for_results_and_drains(redis_server):
    queue = ScanQueue(redis_server.url, Settings(queue_mib=1))
    third = MIB // 3
    first = submit(queue, b"a", room=third, key="first")
    submit(queue, b"b", room=third)
    with pytest.raises(QueueFullError) as refusal:
        submit(queue, b"c", room=third)
    assert refusal.value.retry_after_s == 1
    assert submit(queue, b"a", room=third, key="first") == first
    with pytest.raises(TooLargeError, match="the queue holds 1 MiB"):
        submit(queue, bytes(MIB))
    assert len(redis_server.keys("input")) == 2
    finish_next(queue)
    submit(queue, b"c", room=third)


def test_a_queue_full_of_results_says_when_they_expire(redis_server):
    queue = ScanQueue(redis_server.url, Settings(queue_mib=1, result_ttl_s=500))
    submit(queue, b"a", room=MIB // 2)
    finish_next(queue, bytes(MIB // 2))
    with pytest.raises(QueueFullError) as refusal:
        submit(queue, b"b", room=MIB // 2)
    assert 450 < refusal.value.retry_after_s <= 500


def test_expiry_leaves_nothing_behind_and_spares_waiting_scans(redis_server):
    queue = ScanQueue(redis_server.url, Settings(result_ttl_s=0.1))
    scan_id = submit(queue, b"a", key="k")
    time.sleep(0.2)
    assert queue.scan(scan_id).status == "queued"
    assert redis_server.client.ttl(redis_server.keys("input")[0]) == -1
    finish_next(queue)
    wait_until(lambda: queue.load().held_bytes == 0 and not redis_server.keys("scan"))
    with pytest.raises(NoSuchScanError):
        queue.scan(scan_id)
    left = {name.decode().removeprefix(PREFIX) for name in redis_server.client.scan_iter()}
    assert left == {"dwells", "finished", "held"}


def test_a_redis_at_its_memory_limit_refuses_scans_but_is_still_drained():
    with RedisServer("--maxmemory", "64mb") as server:
        queue = ScanQueue(server.url, Settings())
        scan_id = submit(queue, bytes(MIB))
        assert queue.load().limit_bytes == 32 * MIB
        server.client.config_set("maxmemory", 1)
        with pytest.raises(QueueFullError):
            submit(queue, b"more")
        queue.heartbeat("worker", [])
        finish_next(queue)
        assert queue.scan(scan_id).status == "done"


def test_recent_scans_come_newest_first(redis_server):
    queue = ScanQueue(redis_server.url, Settings())
    ids = [submit(queue, b"a") for _ in range(20)]
    assert [scan.id for scan in queue.recent(15)] == ids[:4:-1]


def test_dead_workers_are_forgotten_once_they_hold_nothing(redis_server):
    queue = ScanQueue(redis_server.url, Settings(lease_s=0.05))
    submit(queue, b"a")
    queue.take_new("dead", 1)
    queue.heartbeat("alive", [])
    job = wait_until(lambda: queue.take_over("alive"))
    queue.heartbeat("alive", [job])
    consumers = redis_server.client.xinfo_consumers(f"{PREFIX}dwells", "workers")
    assert [(each["name"], each["pending"]) for each in consumers] == [(b"alive", 1)]


def test_a_worker_whose_reply_was_lost_still_hears_that_its_answer_stands(redis_server):
    queue = ScanQueue(redis_server.url, Settings())
    submit(queue, b"a")
    job, outcome = queue.take_new("worker", 1), Outcome(b"1", {})
    assert [queue.finish(job, outcome, token) is not None for token in "aab"] == [True, True, False]


def test_results_and_leases_last_as_long_as_their_owners_said(redis_server):
    patient = ScanQueue(redis_server.url, Settings(result_ttl_s=500, lease_s=100))
    hasty = ScanQueue(redis_server.url, Settings(result_ttl_s=0.001, lease_s=0.001))
    scan_id = submit(patient, b"a")
    patient.heartbeat("patient", [job := patient.take_new("patient", 1)])
    time.sleep(0.01)
    assert (hasty.take_over("hasty"), hasty.load().workers) == (None, 1)
    hasty.finish(job, Outcome(b"1", {}))
    scan = hasty.scan(scan_id)
    assert (scan.expires_at - scan.finished_at).total_seconds() == 500


def test_a_mask_is_stored_once_and_kept_while_any_scan_needs_it(redis_server):
    queue, terms = ScanQueue(redis_server.url, Settings()), Terms("1", "sum", land_mask="ice")
    for _ in range(2):
        queue.submit([Upload(None, b"a", 100)], terms, packed_mask=b"packed")
    (name,) = redis_server.keys("mask")
    assert finish_next(queue).terms == terms
    assert (queue.land_mask("ice"), redis_server.client.ttl(name)) == (b"packed", -1)
    finish_next(queue)
    assert 0 < redis_server.client.ttl(name) <= 3600
    queue.submit([Upload(None, b"a", 100)], terms, packed_mask=b"packed")
    assert redis_server.client.ttl(name) == -1


def test_a_cancelled_scan_keeps_its_results_frees_its_room_and_can_be_sent_again(redis_server):
    queue, files = ScanQueue(redis_server.url, Settings()), (b"a", b"b", b"c", b"d")
    scan_id, other_id = submit(queue, *files, key="k", room=MIB), submit(queue, b"other")
    finish_next(queue, b"1")
    in_hand = queue.take_new("worker", 1)
    queue.defer(queue.take_new("worker", 1), "no model")
    assert queue.scan(scan_id).waiting == [None, None, "no model", None]
    queue.cancel(scan_id)

    assert queue.finish(in_hand, Outcome(b"late", {})) is None
    scan, load = queue.scan(scan_id), queue.load()
    assert queue.answers(scan) == [b"1", *[b'{"error":"the scan was cancelled"}'] * 3]
    assert (scan.has_ended, scan.waiting) == (True, [None] * 4)
    assert (load.waiting_dwells, load.running_dwells, load.blocked_dwells) == (1, 0, 0)
    assert load.held_bytes < MIB
    assert (queue.take_over("worker"), queue.scan(other_id).status) == (None, "queued")

    with pytest.raises(KeyReusedError):
        submit(queue, b"others", key="k")
    again = submit(queue, *files, key="k")
    assert again == submit(queue, *files, key="k") != scan_id
    assert redis_server.client.ttl(redis_server.keys("key")[0]) == -1


def test_a_dwell_s_own_failure_stands_under_its_key(redis_server):
    queue = ScanQueue(redis_server.url, Settings())
    scan_id = submit(queue, b"junk", key="k")
    queue.finish(queue.take_new("worker", 1), Outcome.failure("not a dwell"))
    assert submit(queue, b"junk", key="k") == scan_id
