"""Choosing between the CPU and a GPU as a version loads."""

import numpy as np
import pytest

from coastlock.clutter.features import FeaturesFrontEnd
from coastlock.clutter.front_ends import BraggFrontEnd, PaperFrontEnd
from coastlock.earth.land_mask import LandMask
from coastlock.errors import DeviceError
from coastlock.inference import devices
from coastlock.inference.network import Network
from coastlock.models.model import Model, latest_shipped
from coastlock.pipeline import process
from coastlock.simulation.scenarios import sample_dwell
from tests.tiny_models import write_tiny_model

SHIPPED = latest_shipped()
without_gpu = pytest.mark.skipif(devices.has_nvidia_driver(), reason="this machine has a GPU")


@pytest.fixture
def gpu(monkeypatch, padding_processor):
    monkeypatch.setattr(devices, "has_nvidia_driver", lambda: True)
    monkeypatch.setattr(devices, "CUDA", padding_processor)
    return padding_processor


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


def test_a_device_gives_the_cpus_map_and_fix(gpu, shipped_model):
    model, world = Model.load(SHIPPED, "auto"), LandMask.chosen(None)
    dwell = sample_dwell(np.random.default_rng(0), LandMask.world())
    assert model.network.processor == gpu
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


def _spoil(change):
    """A fault that changes the outputs of the device alone."""

    def fault(monkeypatch):
        run = Network.run

        def spoilt(network, inputs):
            outputs = run(network, inputs)
            return outputs if network.processor == devices.CPU else change(*outputs)

        monkeypatch.setattr(Network, "run", spoilt)

    return fault


_repeat_the_first_chunk = _spoil(lambda *both: [np.resize(x[:4096], x.shape) for x in both])


@pytest.mark.parametrize(
    ("fault", "reason"),
    [
        (_repeat_the_first_chunk, "probabilities differ"),
        (_spoil(lambda classes, domains: (classes * np.nan, domains)), "probabilities differ"),
        (_spoil(lambda classes, domains: (classes, domains + 0.01)), "domain_weights differ"),
    ],
)
def test_a_device_that_answers_otherwise_never_serves(gpu, monkeypatch, fault, reason):
    fault(monkeypatch)
    with pytest.raises(DeviceError, match=reason):
        Model.load(SHIPPED, "cuda")
    model = Model.load(SHIPPED, "auto")
    assert model.network.processor == devices.CPU
    assert reason in model.fallback_reason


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
