"""Where ONNX Runtime runs a graph: on the CPU, or on a GPU."""

import ctypes
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from coastlock.errors import DeviceError

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read at import
import onnxruntime as ort

__all__ = ["CPU", "CUDA", "Device", "Processor", "cpu_quota", "has_nvidia_driver", "ort"]

Device = Literal["auto", "cpu", "cuda"]

_MOST_THREADS = 4  # a dwell is too little work to share out further
# TF32 would round every product to three digits, and our matrices are too small to gain by it.
_CUDA_OPTIONS = {"cudnn_conv_algo_search": "HEURISTIC", "use_tf32": "0"}


def cpu_quota() -> int:
    """The cores that this process may use; ONNX Runtime would count the host's."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    limit = Path("/sys/fs/cgroup/cpu.max")
    quota, period = limit.read_text().split() if limit.exists() else ("max", "1")
    allowed = cores or 1
    return allowed if quota == "max" else max(1, min(allowed, int(quota) // int(period)))


def has_nvidia_driver() -> bool:
    try:
        ctypes.CDLL("nvcuda.dll" if os.name == "nt" else "libcuda.so.1")
    except OSError:
        return False
    return True


@dataclass(frozen=True)
class Processor:
    name: Literal["cpu", "cuda"]
    # Arrays then stay in its memory between graphs, and the network sees one shape only.
    resident: bool

    def open(self, graph: bytes, *, any_size: bool = False) -> ort.InferenceSession:
        """With `any_size`, the session keeps no plan for each size of input that it has met."""
        options = ort.SessionOptions()
        options.intra_op_num_threads = min(cpu_quota(), _MOST_THREADS)
        # Between runs the cores belong to other dwells.
        options.add_session_config_entry("session.force_spinning_stop", "1")
        options.enable_mem_pattern = not any_size
        options.log_severity_level = 4
        if self.name == "cuda":
            return _open_on_cuda(graph, options)
        return ort.InferenceSession(graph, options, ["CPUExecutionProvider"], enable_fallback=False)

    @contextmanager
    def running(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # ONNX Runtime's errors share no narrower base
            raise DeviceError(f"inference failed on {self.name}: {error}") from error


CPU, CUDA = Processor("cpu", resident=False), Processor("cuda", resident=True)


def _open_on_cuda(graph: bytes, options: ort.SessionOptions) -> ort.InferenceSession:
    provider = "CUDAExecutionProvider"
    if provider not in ort.get_available_providers():
        raise DeviceError("this build of ONNX Runtime has no CUDA provider")
    if not has_nvidia_driver():
        raise DeviceError("no NVIDIA driver was found")
    ort.preload_dlls()
    session = ort.InferenceSession(
        graph, options, [(provider, _CUDA_OPTIONS)], enable_fallback=False
    )
    # With its libraries missing, the provider gives a CPU session and raises nothing.
    if provider not in session.get_providers():
        raise DeviceError("its libraries did not load; install the [cuda] extra")
    return session
