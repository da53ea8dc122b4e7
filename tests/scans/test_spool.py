"""Large files, which a private Redis keeps beside itself."""

import os
import random
import shutil

import pytest

from coastlock.errors import QueueUnavailableError
from coastlock.scans.private_redis import PrivateRedis
from coastlock.scans.queue import ScanQueue
from coastlock.scans.records import Outcome, Terms, Upload
from coastlock.scans.spool import SPOOLED_BYTES
from coastlock.settings import Settings
from tests.scans.rig import WorkerProcess, dwell_file, ended, post_until_accepted
from tests.servers import Server, wait_until

LARGE = random.Random(0).randbytes(SPOOLED_BYTES)
DWELL = dwell_file(0, (60, 20))


@pytest.fixture
def private(tmp_path):
    with PrivateRedis(tmp_path / "a b%20") as private:
        private.inputs = tmp_path / "a b%20" / "inputs"
        yield private


@pytest.fixture
def queue(private):
    return ScanQueue(private.url, Settings(), private.require_disk)


def submit(queue, *contents, key=None):
    return queue.submit([Upload(None, each, 100) for each in contents], Terms("1", "sum"), key)


def test_a_file_is_kept_from_its_submission_until_its_dwell_ends(private, queue):
    scan_id = submit(queue, LARGE, b"small", b"", LARGE[::-1], key="k")
    assert submit(queue, LARGE, b"small", b"", LARGE[::-1], key="k") == scan_id
    assert len(list(private.inputs.iterdir())) == 2
    other_process = ScanQueue(private.url, Settings())
    jobs = [other_process.take_new("worker", 1) for _ in range(4)]
    assert list(map(other_process.content, jobs)) == [LARGE, b"small", b"", LARGE[::-1]]
    other_process.finish(jobs[0], Outcome(b"1", {}))
    assert [file.read_bytes() for file in private.inputs.iterdir()] == [LARGE[::-1]]
    queue.cancel(scan_id)
    assert (list(private.inputs.iterdir()), queue.content(jobs[3])) == ([], None)


def test_a_file_and_its_name_are_synced_before_redis_hears_of_it(private, queue, monkeypatch):
    synced = {}
    monkeypatch.setattr(
        os, "fsync", lambda file: synced.update({os.fstat(file).st_ino: queue.load().held_bytes})
    )
    submit(queue, LARGE)
    (file,) = private.inputs.iterdir()
    assert [synced[each.stat().st_ino] for each in (file, private.inputs)] == [0, 0]


def test_a_disk_that_fails_accepts_nothing_and_keeps_nothing(private, queue, monkeypatch):
    def fail(_):
        raise OSError(28, "No space left on device")

    private.inputs.mkdir()
    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises(OSError, match="No space"):
        submit(queue, LARGE)
    assert (queue.load().waiting_dwells, list(private.inputs.iterdir())) == (0, [])


def test_the_sweep_takes_only_old_files_that_no_dwell_needs(private, queue, tmp_path):
    submit(queue, LARGE)
    (needed,) = private.inputs.iterdir()
    orphan, young, foreign = (private.inputs / n for n in ("a" * 32 + ".0", "b" * 32 + ".0", "x"))
    for file in (orphan, young, foreign):
        file.touch()
    for file in (needed, orphan, foreign):
        os.utime(file, (0, 0))
    with pytest.raises(QueueUnavailableError):
        ScanQueue(private.url.replace("redis.sock", "down.sock"), Settings()).sweep_spool()
    assert orphan.exists()
    queue.sweep_spool()
    assert set(private.inputs.iterdir()) == {needed, young, foreign}


def test_a_worker_that_cannot_see_the_spool_does_not_call_its_file_lost(private, queue):
    submit(queue, LARGE)
    shutil.rmtree(private.inputs)
    with pytest.raises(OSError, match="inputs"):
        queue.content(queue.take_new("worker", 1))


def test_a_worker_finds_the_spool_through_a_link_to_the_socket(private, queue, tmp_path):
    (link := tmp_path / "link.sock").symlink_to(private.inputs.with_name("redis.sock"))
    submit(queue, LARGE)
    linked = ScanQueue(f"unix://{link}", Settings())
    assert linked.content(linked.take_new("worker", 1)) == LARGE


def test_a_large_scan_outlives_its_service_and_gets_the_direct_answer(tmp_path, store):
    assert len(DWELL) > SPOOLED_BYTES
    with Server(tmp_path, model_store=store, workers=0) as server:
        scan_id = post_until_accepted(server.http, [DWELL], "key")
        server.kill()
        server.start()
        direct = server.http.post("/v1/classify", content=DWELL).json()
        url = f"unix://{server.data_dir}/redis/redis.sock"
        with WorkerProcess(tmp_path / "worker.log", url, store):
            assert ended(server.http, scan_id)["results"] == [direct]
            wait_until(lambda: not list(server.data_dir.glob("redis/inputs/*")))
