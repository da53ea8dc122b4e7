"""Time and peak memory of each container, from the reference dwell to ten times its size (Linux).

python -m benchmarks.formats
"""

import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import psutil

import coastlock
from benchmarks.memory import memory_mib
from coastlock.api.tensors import read_request
from coastlock.dwell.limits import MIB, Budget
from coastlock.dwell.read import read_dwell
from coastlock.pipeline import process

RANGES, BEAMS = 128, 32  # of 512 bins
BINARY = ("npz", "npz compressed", "MATLAB v6", "MATLAB v7", "MATLAB v7.3", "NetCDF 3", "NetCDF 4")
SIZES = {**dict.fromkeys((*BINARY, "tensors"), (1, 3, 10)), "JSON": (0.125, 0.5, 1.25)}
REPEATS = 3


def dwell_variables(ranges: int, beams: int) -> dict[str, object]:
    """Bragg lines, then a land line, in noise that differs in every cell and so packs badly."""
    doppler_hz = np.fft.fftshift(np.fft.fftfreq(512, 1 / 20))
    sea, land = (np.exp(-((offset / 0.04) ** 2)) for offset in (abs(doppler_hz) - 0.39, doppler_hz))
    share = np.linspace(-5, 5, ranges).clip(0, 1)[:, None, None]
    power = np.random.default_rng(0).standard_exponential((ranges, beams, 512), np.float32)
    power *= 1 + 1e4 * (share * land + (1 - share) * sea)
    return {"power": power, "doppler_hz": doppler_hz, "carrier_hz": 15e6}


def measure(files: list[tuple[Path, int | None]]) -> list[tuple[float, float, float]]:
    """For each file but the first, which warms up: ms to read, ms in all, and peak MiB.

    Memory counts the file's own bytes, and the process that reads HDF5.
    """
    model, me = coastlock.load_model(device="cpu"), psutil.Process()

    def run(path: Path, header_bytes: int | None) -> tuple[float, float]:
        body = np.fromfile(path, np.uint8).data
        start = time.perf_counter()
        dwell = read_request(body, header_bytes, Budget())[1] if header_bytes else read_dwell(body)
        read = time.perf_counter()
        process(dwell, model)
        return 1e3 * (read - start), 1e3 * (time.perf_counter() - start)

    run(*files[0])
    pids = [each.pid for each in (me, *me.children())]
    resting_mib = sum(memory_mib("VmRSS", pid) for pid in pids)
    rows = []
    for file in files[1:]:  # each is larger than the last, so the peak is its own
        read_ms, total_ms = np.min([run(*file) for _ in range(REPEATS)], axis=0)
        rows.append((read_ms, total_ms, sum(memory_mib("VmHWM", p) for p in pids) - resting_mib))
    return rows


def main(folder: Path) -> None:
    from tests import forms  # its imports would weigh on the measured processes

    print("| Container | Size | File MiB | Read ms | Read and classify ms | Peak MiB |", end="")
    print(" ms a size | MiB a size |\n|---" + "|---:" * 7 + "|")
    for container, sizes in SIZES.items():
        files = []
        for number, size in enumerate((1 / RANGES, *sizes)):
            variables = dwell_variables(round(size * RANGES), BEAMS)
            write = forms.CONTAINERS.get(container)
            body, header_bytes = (write(variables), None) if write else forms.tensors(variables)
            files.append((folder / str(number), header_bytes))
            files[-1][0].write_bytes(body)
        with ProcessPoolExecutor(1, get_context("spawn")) as fresh:
            rows = fresh.submit(measure, files).result()
        for size, (path, _), (read_ms, ms, mib) in zip(sizes, files[1:], rows, strict=True):
            print(
                f"| {container} | {size:g} | {path.stat().st_size / MIB:.0f} | {read_ms:.1f} "
                f"| {ms:.0f} | {mib:.0f} | {ms / size:.0f} | {mib / size:.0f} |"
            )
    print("\nSize 1 is the reference dwell. Linear growth keeps the last two columns level.")


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        main(Path(scratch))
