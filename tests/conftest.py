import numpy as np
import pytest

from coastlock.errors import DeviceError
from coastlock.inference.devices import Processor, has_nvidia_driver
from coastlock.models.model import Model, latest_shipped, shipped_store
from coastlock.simulation.clutter import simulate_dwell
from coastlock.simulation.conditions import Conditions
from coastlock.simulation.radar import Radar


@pytest.fixture(scope="session")
def shipped_model():
    return Model.load(latest_shipped(), "cpu")


@pytest.fixture(scope="session", params=["cpu", "cuda"] if has_nvidia_driver() else ["cpu"])
def padding_processor(request):
    """The CPU, made to pad its chunks as a GPU does; and the GPU, where there is one."""
    processor = Processor(request.param, pads_chunks=True)
    try:
        processor.open((shipped_store() / "1" / "model.onnx").read_bytes())
    except DeviceError as error:
        pytest.skip(str(error))
    return processor


@pytest.fixture(scope="session")
def coast_dwell():
    """24 × 8 labelled cells in calm conditions: sea, two ranges of boundary, then land."""
    land_share = np.repeat([0.0, 0.5, 1.0], [11, 2, 11])[:, None] * np.ones(8)
    radar = Radar(carrier_hz=15e6, prf_hz=8.0, pulses=256)
    return simulate_dwell(np.random.default_rng(0), land_share, radar, Conditions(55.0))
