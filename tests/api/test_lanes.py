import asyncio
from threading import Event

import pytest
from fastapi import HTTPException

from coastlock.api.lanes import Lanes
from coastlock.errors import DeviceError
from coastlock.runtime.engine import Engine
from coastlock.runtime.health import Health
from coastlock.settings import Settings
from tests.servers import wait_until
from tests.tiny_models import write_tiny_model


def test_small_work_passes_any_number_of_large():
    lanes, go = Lanes(Health(30)), Event()

    async def scenario():
        large = [asyncio.create_task(lanes.run(lambda: go.wait(20), large=True)) for _ in range(40)]
        await asyncio.sleep(0)
        await lanes.run(go.set, large=False)
        return await asyncio.gather(*large)

    assert all(asyncio.run(scenario()))


def test_stuck_work_gets_503_and_fails_liveness_until_it_ends():
    health, go = Health(0.2), Event()
    with pytest.raises(HTTPException) as refusal:
        asyncio.run(Lanes(health).run(lambda: go.wait(20), large=False))
    assert refusal.value.status_code == 503
    assert "deadline is 0.2 s" in wait_until(health.problem)
    go.set()
    wait_until(lambda: health.problem() is None)


def test_a_failed_device_fails_liveness_until_a_dwell_succeeds(tmp_path, coast_dwell):
    engine = Engine(Settings(model_store=write_tiny_model(tmp_path / "1").parent, device="cpu"))
    health, model = engine.health, engine.models.active
    lanes = Lanes(health)

    def fail():
        raise DeviceError("inference failed on cuda")

    with pytest.raises(DeviceError):
        asyncio.run(lanes.run(fail, large=False))
    asyncio.run(lanes.run(lambda: None, large=False))  # work that does not use the device
    assert health.problem() == "inference failed on cuda"
    engine.process(coast_dwell, model, register=False)
    assert health.problem() is None
