"""The exported network on ONNX Runtime."""

from collections.abc import Iterable, Sequence

import numpy as np

from coastlock.dwell.types import Floats
from coastlock.inference.devices import CPU, Processor
from coastlock.inference.resident import CHUNK_CELLS, BoundRun, Resident

INPUT = "spectra"  # [cell, channel, bin]
OUTPUTS = ("probabilities", "domain_weights")  # [cell, class] and [cell, domain]


class Network:
    """Safe to call from several threads."""

    def __init__(self, graph: bytes, processor: Processor = CPU) -> None:
        self.processor = processor
        self._session = processor.open(graph)
        self.shape: tuple[int, ...] = tuple(self._session.get_inputs()[0].shape[1:])
        self._bound = BoundRun(self._session, processor) if processor.resident else None

    def run(self, inputs: Floats | Resident) -> tuple[Floats, Floats]:
        """Class probabilities and domain weights of [cell, channel, bin] inputs."""
        with self.processor.running():
            probabilities, weights = zip(*self._chunks(inputs), strict=True)
        return np.concatenate(probabilities), np.concatenate(weights)

    def _chunks(self, inputs: Floats | Resident) -> Iterable[Sequence[Floats]]:
        if self._bound is None:
            cells = np.asarray(inputs)
            starts = range(0, len(cells), CHUNK_CELLS)
            return (
                self._session.run(OUTPUTS, {INPUT: cells[at : at + CHUNK_CELLS]}) for at in starts
            )
        if not isinstance(inputs, Resident):
            inputs = Resident.uploaded(inputs, self.processor)
        return self._bound(inputs)
