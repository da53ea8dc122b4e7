from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from coastlock.errors import DeviceError
from coastlock.inference.devices import ort
from coastlock.inference.network import Network
from coastlock.inference.resident import Resident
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


def test_bound_buffers_give_each_thread_what_a_plain_run_gives(resident_processor):
    plain, bound = Network(GRAPH), Network(GRAPH, resident_processor)
    dwells = [noise(cells) for cells in (1, 69, 4095, 4096, 4097, 9000)] * 3
    with ThreadPoolExecutor(4) as pool:
        for inputs, outputs in zip(dwells, pool.map(bound.run, dwells), strict=True):
            for found, expected in zip(outputs, plain.run(inputs), strict=True):
                np.testing.assert_allclose(found, expected, atol=1e-4)


@pytest.mark.parametrize(("rows", "cells"), [(100, 100), (4096, 4097)])
def test_no_chunk_is_read_past_the_end_of_its_buffer(resident_processor, rows, cells):
    short = ort.OrtValue.ortvalue_from_numpy(noise(rows), resident_processor.name)
    with pytest.raises(DeviceError, match="not whole chunks"):
        Network(GRAPH, resident_processor).run(Resident(short, cells))
