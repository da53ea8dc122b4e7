import multiprocessing
import os
import signal
import threading
import time
from dataclasses import replace

import pytest

from coastlock.errors import DeviceError, InputError, ModelError
from coastlock.runtime.admission import LARGE_BYTES, MemoryLimit
from coastlock.runtime.health import Health
from coastlock.scans.queue import ScanQueue
from coastlock.scans.records import Outcome, Terms, Upload
from coastlock.scans.worker import Worker
from coastlock.settings import Settings
from tests.scans.rig import RedisServer
from tests.servers import wait_until

SETTINGS = Settings(lease_s=0.4)


@pytest.fixture
def queue(redis_server):
    return ScanQueue(redis_server.url, SETTINGS)


def submit(queue, *contents, key=None, graph="sum"):
    return queue.submit(
        [Upload(None, content, 100) for content in contents], Terms("1", graph), key
    )


def echo(content):
    return Outcome(bytes(content), {"fine": True})


def worker(queue, handler, health=None, threads=1, settings=SETTINGS):
    health = health or Health(60)

    def watched(content, _claim):
        with health.watch():
            return handler(content)

    return Worker(queue, lambda _: watched, threads, health, MemoryLimit(1 << 30), settings)


def answers(queue, scan_id):
    wait_until(lambda: queue.scan(scan_id).has_ended)
    return queue.answers(queue.scan(scan_id))


class Gate:
    """A handler that holds each dwell until it is opened."""

    def __init__(self):
        self.calls, self.open = [], threading.Event()

    def __call__(self, content):
        self.calls.append(content)
        assert self.open.wait(30)
        return echo(content)


def test_a_bad_dwell_and_a_bug_each_fail_alone(queue):
    def handler(content):
        if content == b"bad":
            raise InputError("no `\ud800`")
        return echo(b"%d" % (1 // int(content)))

    with worker(queue, handler):
        bad, bug, good = answers(queue, scan_id := submit(queue, b"bad", b"0", b"1", key="k"))
    assert submit(queue, b"bad", b"0", b"1", key="k") != scan_id  # the bug was not the sender's
    assert (bad, good) == (b'{"error":"no `?`"}', b"1")
    assert b"internal error" in bug


def test_a_large_file_stays_in_redis_until_the_one_before_is_done():
    gate, settings = Gate(), Settings(accept_lossy_redis=True)

    def handler(content):
        return gate(b"large") if len(content) > LARGE_BYTES else echo(content)

    with RedisServer("--appendonly", "no") as server:
        queue = ScanQueue(server.url, settings)
        large = submit(queue, *[bytes(LARGE_BYTES + 1)] * 2)
        with worker(queue, handler, threads=3, settings=settings):
            wait_until(lambda: gate.calls)
            assert answers(queue, submit(queue, b"small")) == [b"small"]
            begun = server.keys("attempts")
            gate.open.set()
            assert (len(begun), answers(queue, large)) == (1, [b"large"] * 2)


def test_a_renewed_lease_outlasts_its_length(redis_server):
    settings, gate = Settings(lease_s=1.2), Gate()
    queue = ScanQueue(redis_server.url, settings)
    with worker(queue, gate, settings=settings):
        submit(queue, b"slow")
        wait_until(lambda: gate.calls)
        time.sleep(1.5)
        assert queue.take_over("rival") is None
        gate.open.set()


def test_a_shutdown_finishes_the_dwell_in_hand_and_takes_no_other(queue, redis_server):
    gate = Gate()
    with worker(queue, gate) as stopping:
        scan_id = submit(queue, b"1", b"2")
        wait_until(lambda: gate.calls)
        stopping.stop_taking()
        threading.Timer(0.1, gate.open.set).start()
    assert queue.answers(queue.scan(scan_id)) == [b"1", None]
    assert (redis_server.leases(), redis_server.keys("attempts")) == ({}, [])


def test_redis_outages_use_no_attempts(queue, redis_server):
    gate = Gate()
    with worker(queue, gate):
        scan_id = submit(queue, b"1")
        wait_until(lambda: gate.calls)
        for _ in range(3):
            redis_server.kill()
            time.sleep(0.1)
            redis_server.start()
        assert redis_server.client.scard(redis_server.keys("attempts")[0]) == 1
        redis_server.kill()
        gate.open.set()
        time.sleep(2 * SETTINGS.lease_s)
        redis_server.start()
        assert answers(queue, scan_id) == [b"1"]
    assert gate.calls == [b"1"]


def test_a_stuck_worker_is_unhealthy_and_loses_its_dwell(queue):
    gate, health = Gate(), Health(deadline_s=0.1)
    with worker(queue, gate, health):
        scan_id = submit(queue, b"1")
        wait_until(health.problem)
        with worker(queue, lambda _: echo(b"other")):
            assert answers(queue, scan_id) == [b"other"]
    gate.open.set()


def test_a_failed_device_fails_no_dwell(queue):
    def broken(_):
        raise DeviceError("the GPU fell off the bus")

    health = Health(60)
    with worker(queue, broken, health):
        scan_id = submit(queue, b"1", b"2")
        assert "GPU" in wait_until(health.problem)
        with worker(queue, echo):
            assert answers(queue, scan_id) == [b"1", b"2"]


@pytest.mark.parametrize(
    "trouble", [MemoryError(), OSError(24, "Too many open files"), ImportError("no h5py")]
)
def test_a_dwell_waits_out_the_machine_s_troubles_however_long_they_last(queue, trouble):
    calls, mended = [], threading.Event()

    def handler(content):
        calls.append(content)
        if not mended.is_set():
            raise trouble
        return echo(content)

    with worker(queue, handler, settings=Settings(lease_s=0.02)):
        scan_id = submit(queue, b"1")
        wait_until(lambda: len(calls) > 4)
        reason = wait_until(lambda: queue.scan(scan_id).waiting[0])
        assert (str(trouble) or "MemoryError") in reason
        assert queue.load().blocked_dwells == 1
        mended.set()
        assert answers(queue, scan_id) == [b"1"]
    assert queue.load().blocked_dwells == 0


def lacking_worker(queue):
    def handler_for(job):
        if job.terms.graph_checksum == "sum":
            raise ModelError("version 1 is gone")
        return lambda content, _: echo(content)

    return Worker(queue, handler_for, 1, Health(60), MemoryLimit(1 << 30), SETTINGS)


def test_dwells_wait_through_an_outage_for_a_worker_with_their_model(queue, redis_server):
    scan_id = submit(queue, b"1", b"2")
    with lacking_worker(queue):
        wait_until(lambda: queue.scan(scan_id).waiting == ["version 1 is gone"] * 2)
        redis_server.kill()
        time.sleep(4 * SETTINGS.lease_s)
        redis_server.start()
        assert answers(queue, submit(queue, b"3", graph="other")) == [b"3"]
        assert (queue.scan(scan_id).status, queue.load().blocked_dwells) == ("queued", 2)
        with worker(queue, echo):
            assert answers(queue, scan_id) == [b"1", b"2"]


def test_a_dwell_that_two_workers_answer_is_published_once_it_is_stored(queue):
    gate, published = Gate(), []

    def publishing(handler, name):
        def publish():
            published.append((name, queue.scan(scan_id).has_ended))

        return lambda content: replace(handler(content), on_stored=publish)

    scan_id = submit(queue, b"1")
    with worker(queue, publishing(gate, "slow"), health := Health(deadline_s=0.1)):
        wait_until(health.problem)
        with worker(queue, publishing(echo, "quick")):
            answers(queue, scan_id)
        gate.open.set()
        wait_until(lambda: not health.is_working)
    assert published == [("quick", True)]


def work_until_poisoned(url):
    def handler(content):
        time.sleep(0.1 if content == b"poison" else 0.2)  # its neighbours are still running
        if content == b"poison":
            os.kill(os.getpid(), signal.SIGKILL)
        return echo(content)

    with worker(ScanQueue(url, SETTINGS), handler, threads=3):
        time.sleep(60)


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_dwell_that_keeps_killing_workers_waits_alone_and_is_not_lost(queue, redis_server):
    scan_id = submit(queue, b"1", b"poison", b"2", b"3")

    def reason():
        scan = queue.scan(scan_id)
        return sum(map(bool, scan.summaries)) == 3 and scan.waiting[1]

    shown = None
    while not isinstance(shown, str):
        process = multiprocessing.get_context("fork").Process(
            target=work_until_poisoned, args=(redis_server.url,)
        )
        process.start()
        try:
            shown = wait_until(lambda: process.exitcode or reason())  # noqa: B023
        finally:
            process.kill()
    assert "a worker died or hung with this dwell in hand" in shown
    assert queue.answers(queue.scan(scan_id)) == [b"1", None, b"2", b"3"]
    with worker(queue, echo):
        assert answers(queue, scan_id)[1] == b"poison"


def test_leases_are_renewed_again_after_a_lack_of_memory(queue, monkeypatch):
    heartbeat, troubles = queue.heartbeat, [MemoryError()]

    def failing_once(*arguments):
        if troubles:
            raise troubles.pop()
        heartbeat(*arguments)

    monkeypatch.setattr(queue, "heartbeat", failing_once)
    with worker(queue, echo):
        wait_until(lambda: queue.load().workers, timeout_s=10)
