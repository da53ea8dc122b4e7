"""The cores that this process has, and settings that suit many short jobs on large arrays."""

import ctypes
import gc
import os
import platform
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from threadpoolctl import threadpool_limits

_GLIBC = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -3, -8  # from glibc's malloc.h


def cpu_quota(proc: Path = Path("/proc/self")) -> int:
    """The cores that this process may use; ONNX Runtime would count the host's."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    allowed = cores or 1
    for group in _cgroups(proc) if (proc / "cgroup").exists() else ():
        # Version 2 has one file and version 1 has two. Without a quota they hold "max" or -1.
        for names in (["cpu.max"], ["cpu.cfs_quota_us", "cpu.cfs_period_us"]):
            with suppress(OSError):
                quota, period = " ".join((group / name).read_text() for name in names).split()
                if quota.isdigit():
                    allowed = min(allowed, int(quota) // int(period))
    return max(1, allowed)


def _cgroups(proc: Path) -> Iterator[Path]:
    """The folders of this process's control group and its ancestors, whose quotas all bind."""
    paths = {}
    for line in os.fsdecode((proc / "cgroup").read_bytes()).splitlines():
        _, controllers, path = line.split(":", 2)
        if not controllers or "cpu" in controllers.split(","):
            paths["cgroup" if controllers else "cgroup2"] = Path(path)
    for line in os.fsdecode((proc / "mountinfo").read_bytes()).rstrip("\n").split("\n"):
        mount, _, kind = line.partition(" - ")
        root, folder = mount.split(" ")[3:5]  # a container has only its own part mounted
        if own := paths.get(kind.partition(" ")[0]):
            inside = own.relative_to(root) if own.is_relative_to(root) else Path()
            yield from (folder / each for each in (inside, *inside.parents))


def tune_process() -> None:
    # Dwells run side by side, so a BLAS pool under each would only spin and contend.
    threadpool_limits(1)
    os.environ["OPENBLAS_NUM_THREADS"] = "1"  # for the copies of it that load later
    if _GLIBC is not None:
        # Left alone, malloc hands each dwell's buffers back to the kernel, and the next dwell
        # pays a page fault for every 4 KiB of them. One arena lets all threads reuse them.
        _GLIBC.mallopt(_M_MMAP_THRESHOLD, 32 << 20)
        _GLIBC.mallopt(_M_TRIM_THRESHOLD, 64 << 20)
        _GLIBC.mallopt(_M_ARENA_MAX, 1)


@contextmanager
def loading_for_good() -> Iterator[None]:
    """The collector would search the growing heap again and again, and find next to nothing."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


def release_free_memory() -> None:
    """For after a swap, whose small allocations split the holes that dwells were reusing."""
    if _GLIBC is not None:
        _GLIBC.malloc_trim(0)


def descriptor_limit() -> int:
    """How many files and sockets the process may open, once it has asked for more."""
    if sys.platform == "win32":
        return 512  # what `select` takes there
    import resource

    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    soft = max(soft, min(hard, 8192) if hard > 0 else 8192)
    resource.setrlimit(resource.RLIMIT_NOFILE, (soft, hard))
    return soft
