"""Time and peak memory of each container, from the reference dwell to ten times its size (Linux).

python -m benchmarks.formats [FORM...]
"""

import sys
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import psutil

import coastlock
from benchmarks.memory import memory_mib
from coastlock.api.tensors import read_request
from coastlock.dwell.limits import MIB, Budget
from coastlock.dwell.radar_profile import NO_PROFILE, RadarProfile
from coastlock.dwell.read import DwellFile
from coastlock.pipeline import process

RANGES, BEAMS = 128, 32  # of 512 bins
BINARY = ("npz", "npz compressed", "MATLAB v6", "MATLAB v7", "MATLAB v7.3", "NetCDF 3", "NetCDF 4")
OWN_FORMS = ("zstd", "gaps", "profile", "series")  # of `own_form`
SIZES = dict.fromkeys((*BINARY, *OWN_FORMS, "tensors"), (1, 3, 10)) | {"JSON": (0.125, 0.5, 1.25)}
PROFILE = RadarProfile.from_text(
    'name = "a"\naxes = ["azimuth", "range", "doppler"]\nnames.power_db = "RDmap"'
)
REPEATS = 3


def dwell_variables(ranges: int, beams: int) -> dict[str, object]:
    """Bragg lines, then a land line, in noise that differs in every cell and so packs badly."""
    doppler_hz = np.fft.fftshift(np.fft.fftfreq(512, 1 / 20))
    sea, land = (np.exp(-((offset / 0.04) ** 2)) for offset in (abs(doppler_hz) - 0.39, doppler_hz))
    share = np.linspace(-5, 5, ranges).clip(0, 1)[:, None, None]
    power = np.random.default_rng(0).standard_exponential((ranges, beams, 512), np.float32)
    power *= 1 + 1e4 * (share * land + (1 - share) * sea)
    return {"power": power, "doppler_hz": doppler_hz, "carrier_hz": 15e6}


def own_form(form: str, variables: dict[str, Any]) -> bytes:
    """As a radar might write it: compressed, with gaps, in its own names, or as several dwells."""
    import hdf5plugin

    from tests import forms

    power = variables["power"]
    if form == "zstd":
        return forms.hdf5(variables, chunks=(1, *power.shape[1:]), **hdf5plugin.Zstd())
    if form == "gaps":
        gaps = np.random.default_rng(0).random(power.shape, np.float32) < 0.01
        return forms.npz(variables | {"power": np.where(gaps, np.nan, power)})
    if form == "profile":
        del variables["power"]
        return forms.npz(variables | {"RDmap": 10 * np.log10(power + 1e-9).swapaxes(0, 1).copy()})
    series = power.reshape(-1, min(RANGES // 2, len(power)), *power.shape[1:])
    return forms.npz(variables | {"power": series, "time": ["2025-03-14"] * len(series)})


def measure(
    files: list[tuple[Path, int | None]], radar: RadarProfile
) -> list[tuple[float, float, float]]:
    """For each file but the first, which warms up: ms to read, ms in all, and peak MiB.

    Memory counts the file's own bytes, and the process that reads HDF5.
    """
    model, me = coastlock.load_model(device="cpu"), psutil.Process()

    def run(path: Path, header_bytes: int | None) -> tuple[float, float]:
        body = np.fromfile(path, np.uint8).data
        start = time.perf_counter()
        if header_bytes:
            dwells = [read_request(body, header_bytes, Budget())[1]]
        else:
            file = DwellFile.read(body, radar=radar)
            dwells = [file.dwell(index) for index in range(len(file))]
            del file
        read = time.perf_counter()
        for dwell in dwells:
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


def main(folder: Path, containers: list[str]) -> None:
    from tests import forms  # its imports would weigh on the measured processes

    print("| Container | Size | File MiB | Read ms | Read and classify ms | Peak MiB |", end="")
    print(" ms a size | MiB a size |\n|---" + "|---:" * 7 + "|")
    for container in containers or SIZES:
        files, sizes = [], SIZES[container]
        for number, size in enumerate((1 / RANGES, *sizes)):
            variables = dwell_variables(round(size * RANGES), BEAMS)
            write = forms.CONTAINERS.get(container)
            write = partial(own_form, container) if container in OWN_FORMS else write
            body, header_bytes = (write(variables), None) if write else forms.tensors(variables)
            files.append((folder / str(number), header_bytes))
            files[-1][0].write_bytes(body)
        with ProcessPoolExecutor(1, get_context("spawn")) as fresh:
            radar = PROFILE if container == "profile" else NO_PROFILE
            rows = fresh.submit(measure, files, radar).result()
        for size, (path, _), (read_ms, ms, mib) in zip(sizes, files[1:], rows, strict=True):
            print(
                f"| {container} | {size:g} | {path.stat().st_size / MIB:.0f} | {read_ms:.1f} "
                f"| {ms:.0f} | {mib:.0f} | {ms / size:.0f} | {mib / size:.0f} |"
            )
    print("\nSize 1 is the reference dwell. Linear growth keeps the last two columns level.")


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        main(Path(scratch), sys.argv[1:])
