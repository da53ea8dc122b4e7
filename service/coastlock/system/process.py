"""The cores that this process has, and settings that suit many short jobs on large arrays."""

import ctypes
import os
import platform
from pathlib import Path

from threadpoolctl import threadpool_limits

from coastlock.settings import MIB

_GLIBC = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -3, -8  # from glibc's malloc.h


def cpu_quota() -> int:
    """The cores that this process may use; ONNX Runtime would count the host's."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    limit = Path("/sys/fs/cgroup/cpu.max")
    quota, period = limit.read_text().split() if limit.exists() else ("max", "1")
    allowed = cores or 1
    return allowed if quota == "max" else max(1, min(allowed, int(quota) // int(period)))


def tune_process() -> None:
    # Dwells run side by side, so a BLAS pool under each would only spin and contend.
    threadpool_limits(1)
    os.environ["OPENBLAS_NUM_THREADS"] = "1"  # for scipy's own copy, which loads later
    if _GLIBC is not None:
        # Left alone, malloc hands each dwell's buffers back to the kernel, and the next dwell
        # pays a page fault for every 4 KiB of them. One arena lets all threads reuse them.
        _GLIBC.mallopt(_M_MMAP_THRESHOLD, 32 * MIB)
        _GLIBC.mallopt(_M_TRIM_THRESHOLD, 64 * MIB)
        _GLIBC.mallopt(_M_ARENA_MAX, 1)


def release_free_memory() -> None:
    """For after a swap, whose small allocations split the holes that dwells were reusing."""
    if _GLIBC is not None:
        _GLIBC.malloc_trim(0)
