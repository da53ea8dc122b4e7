"""Errors of boresight and delay, put into simulated days and then estimated from their fixes.

python -m benchmarks.calibration [--days N] [--cache FOLDER]
"""

import argparse
import time
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.watches import cached, simulate_day
from coastlock.atlas.atlas import Atlas
from coastlock.atlas.entry import LogEntry
from coastlock.atlas.log import FixLog
from coastlock.earth.land_mask import LandMask
from coastlock.errors import InputError
from coastlock.models.model import Model, latest_shipped
from coastlock.pipeline import Result
from coastlock.registration.register import register

FAULTS = {"boresight": ("deg", 0.5), "delay": ("km", 15.0)}


def estimated(dwells, maps, boresight=0.0, delay=0.0):
    """What `/v1/radars` says of a radar that misstates its boresight and its ranges by so much."""
    atlas = Atlas(FixLog())
    for dwell, clutter_map in zip(dwells, maps, strict=True):
        radar = dwell.geometry
        stated = replace(
            radar, boresight_deg=radar.boresight_deg + boresight, range_km=radar.range_km + delay
        )
        dwell = replace(dwell, geometry=stated)
        fix = register(dwell, clutter_map, LandMask.world())
        atlas.log.add(LogEntry.of(Result(dwell, "1", clutter_map, fix, {}), time.time()))
    return atlas.describe()[0]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--days", type=int, default=20)
    parser.add_argument("--first", type=int, default=0, help="the first day's seed")
    parser.add_argument("--cache", type=Path)
    options, model = parser.parse_args(), Model.load(latest_shipped(), "cpu")
    rows = {name: [] for name in FAULTS}
    for seed in range(options.first, options.first + options.days):
        dwells, maps = [], []
        for visit in cached(options.cache, simulate_day, seed):
            with suppress(InputError):
                maps.append(model.classify(model.prepare(visit.dwell)))
                dwells.append(visit.dwell)
        plain = estimated(dwells, maps)
        line = f"day {seed:2}, {plain['calibration_fixes']:2} fixes"
        for name, (unit, size) in FAULTS.items():
            faulty = estimated(dwells, maps, **{name: size})
            moved = faulty[f"{name}_error_{unit}"] - plain[f"{name}_error_{unit}"]
            (low, high), clean = (each[f"{name}_interval_{unit}"] for each in (faulty, plain))
            rows[name].append(
                [
                    moved,
                    abs(moved / size - 1) <= 0.2,
                    low < size < high,
                    clean[0] < 0 < clean[1],
                    (high - low) / 2,
                ]
            )
            line += f"   {name} moved {moved:6.2f}, to {low:7.2f} .. {high:6.2f} {unit}"
        print(line, flush=True)
    for name, (unit, size) in FAULTS.items():
        moved, within, held, held_clean, margin = np.transpose(rows[name])
        print(
            f"{size:g} {unit} of {name}: moved by a median of {np.median(moved):.2f}, and to "
            f"within a fifth on {within.sum():.0f} of {len(moved)} days. The interval, "
            f"±{np.median(margin):.2f}, held it on {held.sum():.0f}, and held zero on "
            f"{held_clean.sum():.0f} without it."
        )


if __name__ == "__main__":
    main()
