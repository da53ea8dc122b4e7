"""Where ONNX Runtime runs a graph: on the CPU, or on a GPU."""

import ctypes
import io
import os
import re
from contextlib import redirect_stdout
from dataclasses import dataclass
from functools import cache
from typing import Literal

from coastlock.errors import DeviceError
from coastlock.system.process import cpu_quota

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read at import
import onnxruntime as ort

__all__ = ["CPU", "CUDA", "Device", "Processor", "has_nvidia_driver", "in_one_line", "ort"]

Device = Literal["auto", "cpu", "cuda"]

_DRIVER_LIBRARY = "nvcuda.dll" if os.name == "nt" else "libcuda.so.1"
_DRIVERS = {12: "driver 525 or later", 13: "driver 580 or later"}  # by the version of CUDA
_MOST_THREADS = 4  # a dwell is too little work to share out further
# TF32 would round every product to three digits, and our matrices are too small to gain by it.
_CUDA_OPTIONS = {"cudnn_conv_algo_search": "HEURISTIC", "use_tf32": "0"}


def has_nvidia_driver() -> bool:
    """Whether there may be a GPU, so that one which goes unused is worth a warning."""
    try:
        ctypes.CDLL(_DRIVER_LIBRARY)
    except OSError:
        return False
    return True


def in_one_line(error: Exception) -> str:
    """The cause of an error of ONNX Runtime, without the C++ that surrounds it."""
    text = str(error)
    if "no kernel image" in text:
        return f"ONNX Runtime {ort.__version__} has no kernels for this model of GPU"
    cause = re.search(r"\bCU[A-Z]+ (failure|error) [^;\n]*", text)
    return " ".join((cause[0] if cause else text).split())[:200]


@dataclass(frozen=True)
class Processor:
    name: Literal["cpu", "cuda"]
    # CUDA keeps a convolution's plan for one shape only, so blank cells fill up a short chunk.
    pads_chunks: bool

    def open(self, graph: bytes, *, arena: bool = True) -> ort.InferenceSession:
        """A session that runs here, and never falls back to another processor.

        An `arena` keeps the memory of the largest input for good.
        """
        options = ort.SessionOptions()
        options.intra_op_num_threads = min(cpu_quota(), _MOST_THREADS)
        # Between runs the cores belong to other dwells.
        options.add_session_config_entry("session.force_spinning_stop", "1")
        options.log_severity_level, options.enable_cpu_mem_arena = 4, arena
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
    _check_driver()
    _preload_libraries()
    session = ort.InferenceSession(
        graph, options, [(provider, _CUDA_OPTIONS)], enable_fallback=False
    )
    # With its libraries missing, the provider gives a CPU session and raises nothing.
    if provider not in session.get_providers():
        raise DeviceError("its libraries did not load; install the [cuda] extra")
    return session


def _check_driver() -> None:
    version = ctypes.c_int()  # the latest CUDA that the driver runs, as 12040 for 12.4
    ctypes.CDLL(_DRIVER_LIBRARY).cuDriverGetVersion(ctypes.byref(version))
    major, minor = divmod(version.value // 10, 100)
    needed = int(ort.cuda_version.partition(".")[0])
    if major < needed:
        raise DeviceError(
            f"the NVIDIA driver runs CUDA {major}.{minor}, but ONNX Runtime {ort.__version__} "
            f"needs CUDA {needed}; install {_DRIVERS.get(needed, 'a newer driver')}"
        )


@cache
def _preload_libraries() -> None:
    """In silence: it would print into a command's JSON, and log pages of C++ besides."""
    ort.set_default_logger_severity(4)
    with redirect_stdout(io.StringIO()):
        ort.preload_dlls()
