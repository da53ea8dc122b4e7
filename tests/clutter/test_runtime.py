import numpy as np
import pytest

from coastlock.clutter import runtime
from coastlock.errors import DeviceError, ModelError
from coastlock.models.model import shipped_store

GRAPH = (shipped_store() / "1" / "model.onnx").read_bytes()
without_gpu = pytest.mark.skipif(runtime.has_nvidia_driver(), reason="this machine has a GPU")


def test_chunks_give_what_single_cells_give(shipped_model):
    network = shipped_model.network
    inputs = np.random.default_rng(0).normal(size=(4500, *network.shape)).astype(np.float32)
    probabilities, weights = network.run(inputs)
    assert probabilities.sum(axis=1) == pytest.approx(1, abs=1e-5)
    for cell in (0, 4095, 4096, 4499):
        alone = network.run(inputs[[cell]])
        assert probabilities[cell] == pytest.approx(alone[0][0], abs=1e-4)
        assert weights[cell] == pytest.approx(alone[1][0], abs=1e-4)


def test_bound_buffers_give_what_a_plain_run_gives(shipped_model):
    session = runtime.ort.InferenceSession(GRAPH, providers=["CPUExecutionProvider"])
    run = runtime.bind(session, "cpu", cells=64)
    inputs = np.random.default_rng(0).normal(size=(69, 3, 56)).astype(np.float32)
    found = [
        np.concatenate(parts) for parts in zip(run(inputs[:64]), run(inputs[64:]), strict=True)
    ]
    for bound, plain in zip(found, shipped_model.network.run(inputs), strict=True):
        assert bound == pytest.approx(plain, abs=1e-4)


@without_gpu
def test_cuda_is_refused_without_a_gpu_and_auto_takes_the_cpu():
    with pytest.raises(DeviceError, match="CUDA cannot be used"):
        runtime.Network(GRAPH, "cuda")
    network = runtime.Network(GRAPH, "auto")
    assert (network.device, network.fallback_reason) == ("cpu", None)


@without_gpu
def test_a_driver_whose_libraries_fail_is_not_mistaken_for_cuda(monkeypatch):
    monkeypatch.setattr(runtime, "has_nvidia_driver", lambda: True)
    with pytest.raises(DeviceError):
        runtime.Network(GRAPH, "cuda")
    network = runtime.Network(GRAPH, "auto")
    assert network.device == "cpu"
    assert network.fallback_reason
    assert network.run(np.zeros((2, *network.shape), np.float32))[0].shape == (2, 3)


def test_a_damaged_graph_is_refused():
    with pytest.raises(ModelError, match="does not load"):
        runtime.Network(GRAPH[:1000], "cpu")
