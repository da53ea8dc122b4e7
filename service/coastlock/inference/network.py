"""The exported network on ONNX Runtime."""

import numpy as np

from coastlock.dwell.types import Floats
from coastlock.errors import DeviceError
from coastlock.inference.devices import CPU, Processor, in_one_line

INPUT = "spectra"  # [cell, channel, bin]
OUTPUTS = ("probabilities", "domain_weights")  # [cell, class] and [cell, domain]
CHUNK_CELLS = 4096  # the shipped network's activations then stay in a CPU's cache


class Network:
    """Safe to call from several threads."""

    def __init__(self, graph: bytes, processor: Processor = CPU) -> None:
        self.processor = processor
        self._session = processor.open(graph)
        self.shape: tuple[int | str, ...] = tuple(self._session.get_inputs()[0].shape[1:])

    def run(self, inputs: Floats) -> tuple[Floats, Floats]:
        """Class probabilities and domain weights of [cell, channel, bin] inputs."""
        chunks = np.split(inputs, range(CHUNK_CELLS, len(inputs), CHUNK_CELLS))
        if self.processor.pads_chunks:
            chunks[-1] = np.pad(chunks[-1], [(0, -len(inputs) % CHUNK_CELLS), (0, 0), (0, 0)])
        try:
            outputs = [self._session.run(OUTPUTS, {INPUT: chunk}) for chunk in chunks]
        except Exception as error:  # ONNX Runtime's errors share no narrower base
            raise DeviceError(
                f"inference failed on {self.processor.name}: {in_one_line(error)}"
            ) from error
        probabilities, weights = map(np.concatenate, zip(*outputs, strict=True))
        return probabilities[: len(inputs)], weights[: len(inputs)]
