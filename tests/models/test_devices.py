"""Choosing between the CPU and a GPU as a version loads."""

from dataclasses import replace

import numpy as np
import pytest

from coastlock.clutter import recorded
from coastlock.clutter.bragg import BraggFrontEnd
from coastlock.clutter.features import FeaturesFrontEnd
from coastlock.clutter.paper import PaperFrontEnd
from coastlock.earth.land_mask import LandMask
from coastlock.errors import DeviceError
from coastlock.inference import devices
from coastlock.inference.resident import BoundRun, Resident
from coastlock.models.model import Model, shipped_store
from coastlock.models.parity import trial_dwell
from coastlock.pipeline import process
from coastlock.simulation.scenarios import example_scene
from tests.tiny_models import write_tiny_model

SHIPPED = shipped_store() / "1"
without_gpu = pytest.mark.skipif(devices.has_nvidia_driver(), reason="this machine has a GPU")


@pytest.fixture
def gpu(monkeypatch, resident_processor):
    monkeypatch.setattr(devices, "has_nvidia_driver", lambda: True)
    monkeypatch.setattr(devices, "CUDA", resident_processor)
    return resident_processor


@without_gpu
def test_cuda_is_refused_without_a_gpu_and_auto_takes_the_cpu():
    with pytest.raises(DeviceError, match="CUDA cannot be used"):
        Model.load(SHIPPED, "cuda")
    model = Model.load(SHIPPED, "auto")
    assert (model.network.processor, model.fallback_reason) == (devices.CPU, None)


@without_gpu
def test_a_driver_whose_libraries_fail_is_not_mistaken_for_cuda(monkeypatch, coast_dwell):
    monkeypatch.setattr(devices, "has_nvidia_driver", lambda: True)
    with pytest.raises(DeviceError):
        Model.load(SHIPPED, "cuda")
    model = Model.load(SHIPPED, "auto")
    assert model.network.processor == devices.CPU
    assert model.fallback_reason
    assert (process(coast_dwell, model).map.labels == coast_dwell.labels).mean() > 0.9


def test_a_device_gives_the_cpus_map_and_fix(gpu, monkeypatch, shipped_model):
    model, world = Model.load(SHIPPED, "auto"), LandMask.chosen(None)
    dwell = example_scene().dwell
    assert model.network.processor == gpu
    # The inputs must reach the network without a trip through the host.
    monkeypatch.delattr(Resident, "__array__")
    monkeypatch.delattr(Resident, "uploaded")
    found, expected = (process(dwell, each, world) for each in (model, shipped_model))
    np.testing.assert_allclose(found.map.probabilities, expected.map.probabilities, atol=1e-3)
    assert found.fix.status == expected.fix.status == "ok"
    np.testing.assert_allclose(found.fix.corrected.lat, expected.fix.corrected.lat, atol=1e-4)


@pytest.mark.parametrize(
    "front_end",
    [
        BraggFrontEnd(neighbours=False),
        PaperFrontEnd(),
        FeaturesFrontEnd(bins=7),
        FeaturesFrontEnd(bins=9, log_floor=1e-3),
    ],
)
def test_every_front_end_loads_on_a_device(gpu, tmp_path, front_end):
    folder = write_tiny_model(tmp_path / "1", front_end=front_end)
    assert Model.load(folder, "cuda").network.processor == gpu


def _misplace_the_band(monkeypatch):
    factors = recorded.factors

    def misplaced(power, axis, doppler_hz, step_hz):
        return factors(power, axis, doppler_hz + step_hz / 4, step_hz)

    monkeypatch.setattr(recorded, "factors", misplaced)


def _spoil_echoes(plane, change):
    def spoil(monkeypatch):
        channels_on = recorded.channels_on

        def spoilt(*arguments):
            inputs, echoes = channels_on(*arguments)
            echoes[..., plane] = change(echoes[..., plane])
            return inputs, echoes

        monkeypatch.setattr(recorded, "channels_on", spoilt)

    return spoil


def _swap_two_planes(monkeypatch):
    download = Resident.__array__
    order = [1, 0, *range(2, 56)]
    monkeypatch.setattr(Resident, "__array__", lambda self, *_, **__: download(self)[..., order])


def _repeat_the_first_chunk(monkeypatch):
    run = BoundRun.__call__

    def repeating(self, inputs):
        for start in range(0, inputs.cells, 4096):
            yield from run(self, replace(inputs, cells=min(4096, inputs.cells - start)))

    monkeypatch.setattr(BoundRun, "__call__", repeating)


@pytest.mark.parametrize(
    ("fault", "reason"),
    [
        (_misplace_the_band, "differ from the CPU's"),
        (_swap_two_planes, "network inputs differ"),
        (_repeat_the_first_chunk, "probabilities differ"),
        (_spoil_echoes(0, lambda land: land * 1.1), "line powers differ"),
        (_spoil_echoes(1, lambda sea: np.nan), "line powers differ"),
        (_spoil_echoes(3, lambda has_line: 1), "usable cells differ"),
    ],
)
def test_a_device_that_answers_otherwise_never_serves(gpu, monkeypatch, fault, reason):
    fault(monkeypatch)
    with pytest.raises(DeviceError, match=reason):
        Model.load(SHIPPED, "cuda")
    model = Model.load(SHIPPED, "auto")
    assert model.network.processor == devices.CPU
    assert reason in model.fallback_reason


@pytest.mark.parametrize("front_end", [BraggFrontEnd(), BraggFrontEnd(neighbours=False)])
def test_no_cell_of_the_trial_is_so_near_a_threshold_that_rounding_could_fail_a_device(front_end):
    dwell = trial_dwell(front_end)
    usable, rng = front_end.prepare(dwell).usable, np.random.default_rng(0)
    assert 0.5 < usable.mean() < 0.99
    for _ in range(10):
        rounded = dwell.values * rng.normal(1, 1e-5, dwell.values.shape).astype(np.float32)
        assert (front_end.prepare(replace(dwell, values=rounded)).usable == usable).all()


@pytest.mark.parametrize(
    "scaling",
    [{"level": -90, "spread": 5}, {"spread": 3000}, {"level": 40, "spread": 2, "log_floor": 1e-6}],
)
def test_the_trial_tells_a_faulty_device_at_any_scale_of_features(
    gpu, monkeypatch, tmp_path, scaling
):
    folder = write_tiny_model(tmp_path / "1", front_end=FeaturesFrontEnd(bins=7, **scaling))
    assert Model.load(folder, "cuda").network.processor == gpu
    _repeat_the_first_chunk(monkeypatch)
    with pytest.raises(DeviceError, match="probabilities differ"):
        Model.load(folder, "cuda")
