"""The exported network on ONNX Runtime."""

import ctypes
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

import numpy as np

from coastlock.dwell.types import Floats
from coastlock.errors import DeviceError, ModelError

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read at import
import onnxruntime as ort

Device = Literal["auto", "cpu", "cuda"]

INPUT = "spectra"  # [cell, channel, bin]
OUTPUTS = ("probabilities", "domain_weights")  # [cell, class] and [cell, domain]

_CUDA = "CUDAExecutionProvider"
# On the CPU a chunk's activations stay in cache. CUDA keeps its plan for one shape only, so
# there every chunk is padded to the same size.
_CHUNK_CELLS = {"cpu": 512, "cuda": 4096}


def cpu_quota() -> int:
    """The cores that this process may use; ONNX Runtime would count the host's."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    limit = Path("/sys/fs/cgroup/cpu.max")
    quota, period = limit.read_text().split() if limit.exists() else ("max", "1")
    allowed = cores or 1
    return allowed if quota == "max" else max(1, min(allowed, int(quota) // int(period)))


class Network:
    """Safe to call from several threads."""

    def __init__(self, graph: bytes, device: Device = "auto") -> None:
        self.device: Literal["cpu", "cuda"] = "cpu"
        self.fallback_reason: str | None = None  # why `auto` passed over a GPU that is there
        self._open(graph, ["CPUExecutionProvider"])
        if device == "cpu" or (device == "auto" and not _has_nvidia_driver()):
            return
        on_cpu = self._session
        try:
            self._move_to_cuda(graph)
        except (DeviceError, ModelError) as error:
            if device == "cuda":
                raise DeviceError(f"CUDA cannot be used: {error}") from error
            self.device, self._session, self.fallback_reason = "cpu", on_cpu, str(error)

    def run(self, inputs: Floats) -> tuple[Floats, Floats]:
        """Class probabilities and domain weights of [cell, channel, bin] inputs."""
        size = _CHUNK_CELLS[self.device]
        chunks = [self._run_chunk(inputs[at : at + size]) for at in range(0, len(inputs), size)]
        probabilities, weights = zip(*chunks, strict=True)
        return np.concatenate(probabilities), np.concatenate(weights)

    def _run_chunk(self, chunk: Floats) -> list[Floats]:
        cells = len(chunk)
        if self.device == "cuda":
            chunk = np.pad(chunk, ((0, _CHUNK_CELLS["cuda"] - cells), (0, 0), (0, 0)))
        try:
            return [output[:cells] for output in self._session.run(OUTPUTS, {INPUT: chunk})]
        except Exception as error:  # ONNX Runtime's errors share no narrower base
            raise DeviceError(f"inference failed on {self.device}: {error}") from error

    def _open(self, graph: bytes, providers: Sequence[object]) -> None:
        options = ort.SessionOptions()
        options.intra_op_num_threads = 1
        options.log_severity_level = 4
        try:
            self._session = ort.InferenceSession(graph, options, providers, enable_fallback=False)
        except Exception as error:
            raise ModelError(f"model.onnx does not load: {error}") from error
        self.shape: tuple[int, ...] = tuple(self._session.get_inputs()[0].shape[1:])

    def _move_to_cuda(self, graph: bytes) -> None:
        if _CUDA not in ort.get_available_providers():
            raise DeviceError("this build of ONNX Runtime has no CUDA provider")
        if not _has_nvidia_driver():
            raise DeviceError("no NVIDIA driver was found")
        ort.preload_dlls()
        self._open(graph, [(_CUDA, {"cudnn_conv_algo_search": "HEURISTIC"})])
        # With its libraries missing, the provider gives a CPU session and raises nothing.
        if _CUDA not in self._session.get_providers():
            raise DeviceError("its libraries did not load; install coastlock[cuda]")
        self.device = "cuda"
        self.run(np.zeros((1, *self.shape), np.float32))  # cuDNN loads only on first use


def _has_nvidia_driver() -> bool:
    try:
        ctypes.CDLL("nvcuda.dll" if os.name == "nt" else "libcuda.so.1")
    except OSError:
        return False
    return True
