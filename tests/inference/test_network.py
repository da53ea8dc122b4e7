from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from coastlock.errors import DeviceError
from coastlock.inference.devices import ort
from coastlock.inference.network import Network
from coastlock.models.model import shipped_store

GRAPH = (shipped_store() / "1" / "model.onnx").read_bytes()


def noise(cells):
    return np.random.default_rng(cells).normal(size=(cells, 3, 56)).astype(np.float32)


def test_chunks_give_what_single_cells_give():
    network, inputs = Network(GRAPH), noise(4500)
    probabilities, weights = network.run(inputs)
    assert probabilities.sum(axis=1) == pytest.approx(1, abs=1e-5)
    for cell in (0, 4095, 4096, 4499):
        alone = network.run(inputs[[cell]])
        assert probabilities[cell] == pytest.approx(alone[0][0], abs=1e-4)
        assert weights[cell] == pytest.approx(alone[1][0], abs=1e-4)


def test_padded_chunks_give_each_thread_what_a_plain_run_gives(padding_processor):
    plain, padded = Network(GRAPH), Network(GRAPH, padding_processor)
    dwells = [noise(cells) for cells in (1, 69, 4095, 4096, 4097, 9000)] * 3
    with ThreadPoolExecutor(4) as pool:
        for inputs, outputs in zip(dwells, pool.map(padded.run, dwells), strict=True):
            for found, expected in zip(outputs, plain.run(inputs), strict=True):
                np.testing.assert_allclose(found, expected, atol=1e-4)


def test_a_padding_session_meets_one_shape_only(padding_processor, monkeypatch):
    network, shapes, run = Network(GRAPH, padding_processor), [], ort.InferenceSession.run

    def watched(session, outputs, feeds):
        shapes.append(feeds["spectra"].shape)
        return run(session, outputs, feeds)

    monkeypatch.setattr(ort.InferenceSession, "run", watched)
    for cells in (1, 4096, 4097):
        network.run(noise(cells))
    assert shapes == [(4096, 3, 56)] * 4


def test_a_failed_run_names_its_processor():
    with pytest.raises(DeviceError, match="inference failed on cpu"):
        Network(GRAPH).run(noise(3)[:, :2])
