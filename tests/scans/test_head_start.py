"""A lone dwell is answered from memory while it is stored, and nothing else about it changes."""

import asyncio
import io

import numpy as np
import orjson
import pytest

from coastlock.dwell.write import npz_bytes
from coastlock.errors import TooLargeError
from coastlock.runtime.engine import Engine
from coastlock.scans.queue import ScanQueue
from coastlock.scans.records import Upload
from coastlock.scans.service import ScanService
from coastlock.settings import MIB, Settings
from tests.scans.rig import dwell_file, tiled
from tests.servers import wait_until

DWELL = dwell_file(0)


@pytest.fixture
def scans(tmp_path, store, monkeypatch):
    """It notes each file that is fetched from the queue, and each result that is published."""
    settings = Settings(model_store=store, data_dir=tmp_path, device="cpu", queue_mib=1)
    engine, content = Engine(settings), ScanQueue.content
    with ScanService(settings, engine) as scans:
        scans.fetched, scans.published = [], []
        engine.feed.subscribe("test", scans.published.append)
        monkeypatch.setattr(
            ScanQueue, "content", lambda *call: scans.fetched.append(call) or content(*call)
        )
        yield scans


def answers(scans, *files, key=None, room=1000):
    scan_id = asyncio.run(scans.submit([Upload(None, file, room) for file in files], key))
    wait_until(lambda: scans.queue.scan(scan_id).has_ended)
    return scans.queue.answers(scans.queue.scan(scan_id))


@pytest.mark.parametrize("padding", ["a", "ab"])
def test_it_gives_the_queued_answer_and_leaves_the_file_as_it_came(scans, padding):
    file = npz_bytes({padding: 0, **np.load(io.BytesIO(DWELL))})  # one of them leaves `power` askew
    body = bytearray(file)
    early = answers(scans, memoryview(body))
    assert (scans.fetched, body) == ([], file)
    assert answers(scans, file, file) == early * 2
    assert len(scans.fetched) == 2


def test_a_bad_dwell_gets_its_own_error(scans):
    (answer,) = answers(scans, b"junk")
    assert "a dwell file" in orjson.loads(answer)["error"]


def test_a_scan_that_is_refused_or_repeated_is_not_published(scans):
    with pytest.raises(TooLargeError):
        answers(scans, dwell_file(2), room=MIB)
    assert answers(scans, DWELL, key="k") == answers(scans, DWELL, key="k")
    answers(scans, dwell_file(1))
    wait_until(lambda: len(scans.published) > 1)
    assert [result.dwell.dwell_id for result in scans.published] == ["dwell-0", "dwell-1"]


def test_stopping_waits_for_a_dwell_that_no_worker_came_for(tmp_path, store):
    settings = Settings(model_store=store, data_dir=tmp_path, device="cpu", queue_mib=1)
    engine = Engine(settings)
    with ScanService(settings, engine) as scans:
        with pytest.raises(TooLargeError):
            answers(scans, tiled(DWELL, 60, 60), room=MIB)
        wait_until(lambda: engine.health.is_working)
    assert not engine.health.is_working
