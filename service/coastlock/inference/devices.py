"""Where ONNX Runtime runs a graph: on the CPU, or on a GPU."""

import ctypes
import os
from dataclasses import dataclass
from typing import Literal

from coastlock.errors import DeviceError
from coastlock.system.process import cpu_quota

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read at import
import onnxruntime as ort

__all__ = ["CPU", "CUDA", "Device", "Processor", "has_nvidia_driver", "ort"]

Device = Literal["auto", "cpu", "cuda"]

_MOST_THREADS = 4  # a dwell is too little work to share out further
# TF32 would round every product to three digits, and our matrices are too small to gain by it.
_CUDA_OPTIONS = {"cudnn_conv_algo_search": "HEURISTIC", "use_tf32": "0"}


def has_nvidia_driver() -> bool:
    try:
        ctypes.CDLL("nvcuda.dll" if os.name == "nt" else "libcuda.so.1")
    except OSError:
        return False
    return True


@dataclass(frozen=True)
class Processor:
    name: Literal["cpu", "cuda"]
    # CUDA keeps a convolution's plan for one shape only, so blank cells fill up a short chunk.
    pads_chunks: bool

    def open(self, graph: bytes) -> ort.InferenceSession:
        """A session that runs here, and never falls back to another processor."""
        options = ort.SessionOptions()
        options.intra_op_num_threads = min(cpu_quota(), _MOST_THREADS)
        # Between runs the cores belong to other dwells.
        options.add_session_config_entry("session.force_spinning_stop", "1")
        options.log_severity_level = 4
        if self.name == "cuda":
            return _open_on_cuda(graph, options)
        return ort.InferenceSession(graph, options, ["CPUExecutionProvider"], enable_fallback=False)


CPU, CUDA = Processor("cpu", pads_chunks=False), Processor("cuda", pads_chunks=True)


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
