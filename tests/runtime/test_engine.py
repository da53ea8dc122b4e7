import asyncio
from dataclasses import replace
from threading import Event, Thread, current_thread

import numpy as np
import pytest
from fastapi import HTTPException

from coastlock.api.context import in_time
from coastlock.dwell.read import read_dwell
from coastlock.dwell.write import dwell_variables
from coastlock.errors import MACHINE_FAULTS, DeviceError
from coastlock.runtime.admission import Claim
from coastlock.runtime.engine import DwellTask, Engine
from coastlock.settings import Settings
from tests import forms
from tests.servers import wait_until
from tests.tiny_models import write_tiny_model


@pytest.fixture
def engine(tmp_path):
    store = write_tiny_model(tmp_path / "1").parent
    return Engine(Settings(model_store=store, device="cpu", dwell_deadline_s=0.2))


def answer(engine, dwell, queued=False):
    """The name of the thread that it ran on."""
    task = DwellTask(
        lambda _: dwell,
        lambda _: current_thread().name,
        engine.models.get,
        lambda _: None,
        Claim(engine.memory, queued=queued),
    )
    return asyncio.run(in_time(engine.answer(task), 30)).content


def test_small_work_passes_any_number_of_large(engine):
    go = Event()
    large = [engine.run(lambda: go.wait(20), large=True) for _ in range(40)]
    engine.run(go.set, large=False).result()
    assert all(each.result() for each in large)


@pytest.mark.parametrize("queued", [False, True])
def test_a_dwell_of_many_cells_is_large_however_it_came(engine, coast_dwell, queued):
    wide = replace(coast_dwell, values=np.tile(coast_dwell.values, (9, 10, 1)), labels=None)
    assert wide.values.nbytes < 32 << 20
    assert answer(engine, wide, queued).startswith("large")
    assert answer(engine, coast_dwell, queued).startswith("small")


def test_stuck_work_gets_503_and_fails_liveness_until_it_ends(engine):
    health, go = engine.health, Event()
    with pytest.raises(HTTPException) as refusal:
        asyncio.run(in_time(engine.run(lambda: go.wait(20), large=False), 0.2))
    assert refusal.value.status_code == 503
    assert "deadline is 0.2 s" in wait_until(health.problem)
    go.set()
    wait_until(lambda: health.problem() is None)


def test_waiting_for_a_turn_does_not_count_as_hanging(engine):
    go = Event()
    engine.run(lambda: go.wait(20), large=True)
    waiting = engine.run(engine.health.problem, large=True)
    wait_until(engine.health.problem)
    go.set()
    assert waiting.result() is None


def test_a_failed_device_fails_liveness_until_a_dwell_succeeds(engine, coast_dwell):
    def fail():
        raise DeviceError("inference failed on cuda")

    with pytest.raises(DeviceError):
        engine.run(fail, large=False).result()
    engine.run(lambda: None, large=False).result()  # work that does not use the device
    assert engine.health.problem() == "inference failed on cuda"
    answer(engine, coast_dwell)
    assert engine.health.problem() is None


def test_a_lack_of_threads_is_the_machine_s_fault(engine, coast_dwell, monkeypatch):
    def refuse(_):
        raise RuntimeError("can't start new thread")

    netcdf = forms.netcdf4(dwell_variables(coast_dwell))
    with monkeypatch.context() as patch:
        patch.setattr(Thread, "start", refuse)
        for work in (lambda: read_dwell(netcdf), lambda: answer(engine, coast_dwell)):
            with pytest.raises(MACHINE_FAULTS, match="thread"):
                work()
    assert read_dwell(netcdf).grid == coast_dwell.grid
