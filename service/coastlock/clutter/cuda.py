"""What running on a GPU takes besides choosing the provider."""

import ctypes
import os
from collections.abc import Sequence
from threading import Lock
from typing import Any

import numpy as np

from coastlock.dwell.types import Floats


def has_nvidia_driver() -> bool:
    try:
        ctypes.CDLL("nvcuda.dll" if os.name == "nt" else "libcuda.so.1")
    except OSError:
        return False
    return True


class BoundRun:
    """A session's run through buffers that stay on the device.

    CUDA keeps its plan for one shape only, so a short chunk is padded to the buffers' size.
    """

    def __init__(self, session: Any, source: Any, targets: Sequence[Any]) -> None:
        """`source` and `targets` are OrtValues, for the session's input and outputs."""
        self._session, self._source, self._targets = session, source, targets
        self._padded = np.zeros(source.shape(), np.float32)
        self._binding, self._lock = session.io_binding(), Lock()
        self._binding.bind_ortvalue_input(session.get_inputs()[0].name, source)
        for output, target in zip(session.get_outputs(), targets, strict=True):
            self._binding.bind_ortvalue_output(output.name, target)

    def __call__(self, chunk: Floats) -> list[Floats]:
        with self._lock:
            self._padded[: len(chunk)] = chunk
            self._source.update_inplace(self._padded)
            self._binding.synchronize_inputs()
            self._session.run_with_iobinding(self._binding)
            self._binding.synchronize_outputs()
            return [target.numpy()[: len(chunk)].copy() for target in self._targets]
