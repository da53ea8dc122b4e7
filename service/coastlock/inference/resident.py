"""Network inputs that stay in a device's memory, and the network's run over them."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from threading import Lock
from typing import Self

import numpy as np
from numpy.typing import DTypeLike

from coastlock.dwell.types import Floats
from coastlock.inference.devices import Processor, ort

CHUNK_CELLS = 4096  # the shipped network's activations then stay in a CPU's cache


def padding(cells: int) -> list[int]:
    """What fills [cell, channel, bin] inputs up to whole chunks, as ONNX's Pad takes it."""
    return [0, 0, 0, -cells % CHUNK_CELLS, 0, 0]


@dataclass(frozen=True)
class Resident:
    """CUDA keeps its plan for one shape only, so blank cells fill up the last chunk."""

    padded: ort.OrtValue  # [cell, channel, bin]
    cells: int

    @classmethod
    def uploaded(cls, inputs: Floats, processor: Processor) -> Self:
        padded = np.pad(inputs, np.reshape(padding(len(inputs)), (2, 3)).T)
        return cls(ort.OrtValue.ortvalue_from_numpy(padded, processor.name), len(inputs))

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> Floats:
        return np.array(self.padded.numpy()[: self.cells], dtype)


class BoundRun:
    """A session that reads each chunk where it lies, and writes to buffers that it keeps."""

    def __init__(self, session: ort.InferenceSession, processor: Processor) -> None:
        self._session, self._binding, self._lock = session, session.io_binding(), Lock()
        self._device, self._input = processor.name, session.get_inputs()[0]
        self._targets = []
        for output in session.get_outputs():
            shape = [CHUNK_CELLS, *output.shape[1:]]
            target = ort.OrtValue.ortvalue_from_shape_and_type(shape, np.float32, self._device)
            self._binding.bind_ortvalue_output(output.name, target)
            self._targets.append(target)

    def __call__(self, inputs: Resident) -> Iterator[list[Floats]]:
        """The outputs, a chunk at a time, so that other dwells get a turn in between."""
        rows, *cell = inputs.padded.shape()
        # A bare address is bound, so nothing else would notice a read past the end.
        if rows % CHUNK_CELLS or rows < inputs.cells or inputs.padded.device_name() != self._device:
            raise ValueError(f"the inputs are not whole chunks in {self._device} memory")
        cell_bytes = math.prod(cell) * np.dtype(np.float32).itemsize
        for start in range(0, inputs.cells, CHUNK_CELLS):
            address = inputs.padded.data_ptr() + start * cell_bytes
            with self._lock:
                self._binding.bind_input(
                    self._input.name, self._device, 0, np.float32, [CHUNK_CELLS, *cell], address
                )
                self._binding.synchronize_inputs()
                self._session.run_with_iobinding(self._binding)
                self._binding.synchronize_outputs()
                outputs = [each.numpy()[: inputs.cells - start].copy() for each in self._targets]
            yield outputs
