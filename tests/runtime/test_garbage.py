"""A dwell is freed when its answer is given. A full garbage collection may be hours away."""

import asyncio
import gc
import io
import weakref

import numpy as np
import pytest

from coastlock.dwell.types import Dwell
from coastlock.earth.land_mask import LandMask
from coastlock.registration.register import register
from coastlock.runtime.engine import Engine
from coastlock.scans.records import Upload
from coastlock.scans.service import ScanService
from coastlock.settings import Settings
from coastlock.simulation.layer import Layer
from coastlock.simulation.scenes import trace
from tests.painted import AEGEAN, looking_at, paint
from tests.scans.rig import dwell_file, tiled
from tests.servers import wait_until


@pytest.fixture(autouse=True)
def no_collections():
    gc.disable()
    yield
    gc.enable()


@pytest.mark.parametrize("seen", [(0, -120), (58, 18)], ids=["open sea", "another coast"])
def test_a_refused_fix_does_not_keep_its_dwell(seen):
    clutter_map = paint(trace(looking_at(*seen), Layer()).land_share)
    dwell = Dwell(np.ones((*clutter_map.usable.shape, 1), np.float32), None, looking_at(*AEGEAN))
    fix, kept = register(dwell, clutter_map, LandMask.world()), weakref.ref(dwell)
    del dwell
    assert (fix.status, kept()) == ("refused", None)


@pytest.mark.parametrize("tiles", [1, 30], ids=["small", "large"])
def test_a_failed_scan_does_not_keep_its_file(tmp_path, tiles, monkeypatch):
    variables, file = dict(np.load(io.BytesIO(tiled(dwell_file(0), tiles, tiles)))), io.BytesIO()
    np.savez(file, **variables, site_lat=38, site_lon=0)  # too little to register it
    body = np.frombuffer(file.getvalue(), np.uint8)
    kept, settings = [weakref.ref(body)], Settings(data_dir=tmp_path, device="cpu")
    make = Dwell.__init__
    monkeypatch.setattr(
        Dwell, "__init__", lambda d, *a, **k: kept.append(weakref.ref(d)) or make(d, *a, **k)
    )
    with ScanService(settings, Engine(settings)) as scans:
        kept[1:] = []
        scan_id = asyncio.run(scans.submit([Upload(None, body.data, 1000)], None))
        del body
        wait_until(lambda: scans.queue.scan(scan_id).has_ended)
        assert "geometry lacks" in scans.queue.scan(scan_id).summaries[0]["error"]
        assert len(kept) > 1
        wait_until(lambda: all(each() is None for each in kept), timeout_s=5)
