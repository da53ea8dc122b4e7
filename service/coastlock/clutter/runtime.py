"""The exported network on ONNX Runtime."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Literal

import numpy as np

from coastlock.clutter.cuda import BoundRun, has_nvidia_driver
from coastlock.dwell.types import Floats
from coastlock.errors import DeviceError, ModelError

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read at import
import onnxruntime as ort

Device = Literal["auto", "cpu", "cuda"]
Run = Callable[[Floats], Sequence[Floats]]

INPUT = "spectra"  # [cell, channel, bin]
OUTPUTS = ("probabilities", "domain_weights")  # [cell, class] and [cell, domain]

_CUDA = "CUDAExecutionProvider"
_CHUNK_CELLS = 4096  # the shipped network's activations then stay in a CPU's cache
_MOST_THREADS = 4  # a chunk is too little work to share out further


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
        session = _open(graph, ["CPUExecutionProvider"])
        self.shape: tuple[int, ...] = tuple(session.get_inputs()[0].shape[1:])
        self.device: Literal["cpu", "cuda"] = "cpu"
        self.fallback_reason: str | None = None  # why `auto` passed over a GPU that is there
        self._run_chunk: Run = lambda chunk: session.run(OUTPUTS, {INPUT: chunk})
        if device == "cuda" or (device == "auto" and has_nvidia_driver()):
            try:
                self._run_chunk, self.device = _on_cuda(graph), "cuda"
            except Exception as error:  # ONNX Runtime's errors share no narrower base
                if device == "cuda":
                    raise DeviceError(f"CUDA cannot be used: {error}") from error
                self.fallback_reason = str(error)

    def run(self, inputs: Floats) -> tuple[Floats, Floats]:
        """Class probabilities and domain weights of [cell, channel, bin] inputs."""
        starts = range(0, len(inputs), _CHUNK_CELLS)
        try:
            chunks = [self._run_chunk(inputs[at : at + _CHUNK_CELLS]) for at in starts]
        except Exception as error:
            raise DeviceError(f"inference failed on {self.device}: {error}") from error
        probabilities, weights = zip(*chunks, strict=True)
        return np.concatenate(probabilities), np.concatenate(weights)


def bind(session: ort.InferenceSession, device: str, cells: int) -> BoundRun:
    source, *targets = (
        ort.OrtValue.ortvalue_from_shape_and_type([cells, *value.shape[1:]], np.float32, device)
        for value in (*session.get_inputs(), *session.get_outputs())
    )
    return BoundRun(session, source, targets)


def _open(graph: bytes, providers: Sequence[object]) -> ort.InferenceSession:
    options = ort.SessionOptions()
    options.intra_op_num_threads = min(cpu_quota(), _MOST_THREADS)
    # Between runs the cores belong to other dwells' front ends.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    options.log_severity_level = 4
    try:
        return ort.InferenceSession(graph, options, providers, enable_fallback=False)
    except Exception as error:
        raise ModelError(f"model.onnx does not load: {error}") from error


def _on_cuda(graph: bytes) -> Run:
    if _CUDA not in ort.get_available_providers():
        raise DeviceError("this build of ONNX Runtime has no CUDA provider")
    if not has_nvidia_driver():
        raise DeviceError("no NVIDIA driver was found")
    ort.preload_dlls()
    session = _open(graph, [(_CUDA, {"cudnn_conv_algo_search": "HEURISTIC"})])
    # With its libraries missing, the provider gives a CPU session and raises nothing.
    if _CUDA not in session.get_providers():
        raise DeviceError("its libraries did not load; install the [cuda] extra")
    run = bind(session, "cuda", _CHUNK_CELLS)
    run(np.zeros((1, *session.get_inputs()[0].shape[1:]), np.float32))  # cuDNN loads on first use
    return run
