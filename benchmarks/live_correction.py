"""How well `locate` places a dwell's cells, asked just before that dwell is sent.

python -m benchmarks.live_correction [--data FOLDER] [--watches 36] [--low 12] [--ledge 12]
"""

import argparse
import time
from collections import defaultdict
from pathlib import Path

import numpy as np

from benchmarks.watches import (
    DWELLS,
    KINDS,
    Visit,
    cached,
    simulate_ledge_watch,
    simulate_low_watch,
    simulate_watch,
)
from coastlock.atlas.atlas import Atlas
from coastlock.atlas.entry import LogEntry
from coastlock.atlas.log import FixLog
from coastlock.atlas.questions import Locate
from coastlock.dwell.read import read_dwell_file
from coastlock.dwell.types import Positions
from coastlock.earth.land_mask import LandMask
from coastlock.earth.plane import displacement_km
from coastlock.errors import InputError
from coastlock.models.model import Model, latest_shipped
from coastlock.pipeline import process
from coastlock.propagation.mirror import nominal_positions


def asked(atlas, dwell, **points):
    radar = dwell.geometry
    if not points:
        grid = np.meshgrid(radar.range_km, radar.azimuth_deg, indexing="ij")
        points = {"range_km": grid[0].ravel().tolist(), "azimuth_deg": grid[1].ravel().tolist()}
    return atlas.locate(Locate(carrier_hz=dwell.axis.carrier_hz, time=dwell.time, **points))


def errors_km(visit, lat, lon):
    """Of each cell that has a truth. One that was not placed counts as 100 km off."""
    errors = np.abs(
        displacement_km(visit.truth.lat.ravel(), visit.truth.lon.ravel(), lat.ravel(), lon.ravel())
    )
    return np.nan_to_num(errors, nan=100)[np.isfinite(visit.truth.lat.ravel())]


def score(visits, entries):
    """For each dwell after the first round: its case, its errors, and the share in the radius."""
    atlas, last = Atlas(FixLog()), {}
    for number, (visit, entry) in enumerate(zip(visits, entries, strict=True)):
        dwell, radar = visit.dwell, visit.dwell.geometry
        if number >= 2 and atlas.radars.by_site and np.isfinite(visit.truth.lat).any():
            found, nominal = asked(atlas, dwell), nominal_positions(radar)
            errors = errors_km(visit, found["lat"], found["lon"])
            radii = found["error95_km"][np.isfinite(visit.truth.lat.ravel())]
            row = {
                "error": errors.mean(),
                "uncorrected": errors_km(visit, nominal.lat, nominal.lon).mean(),
                "radius": np.nanmedian(radii),
                "held": np.mean(errors <= radii),
            }
            if fix := last.get(radar.azimuth_deg[0]):
                places = fix.to_ground(radar.range_km[:, None], radar.azimuth_deg)
                row["reused"], row["beside it"] = errors_km(visit, *places).mean(), errors.mean()
            where = "sea" if visit.is_sea else "coast"
            yield where + (", 30 min on" if number >= DWELLS else ""), row
        if entry and number < DWELLS:
            atlas.log.add(entry)
            if entry.has_fix:
                last[radar.azimuth_deg[0]] = entry.solutions()[0][1]

    dwell = visits[:DWELLS][-1].dwell
    there = asked(atlas, dwell)
    back = asked(atlas, dwell, lat=there["lat"].tolist(), lon=there["lon"].tolist(), mode="F")
    turn_km = np.radians(back["azimuth_deg"] - there["azimuth_deg"]) * there["range_km"]
    gaps_km = np.hypot(back["range_km"] - there["range_km"], turn_km)
    yield "round trip", {"gap": np.max(gaps_km[np.array(there["mode"]) == "F"], initial=0)}


def report(title, rows):
    """Medians over dwells of each one's mean error, in km; the share held is over all cells.

    `reused` is the sector's last fix, and `beside it` is `error` on the dwells that have one.
    """
    cases = defaultdict(list)
    for case, row in rows:
        cases[case].append(row)
    gap_km = np.max([row["gap"] for row in cases.pop("round trip")])
    print(f"\n{title}: there and back within {gap_km:.4f} km")
    for case, own in sorted(cases.items()):
        figures = {
            n: np.median([r[n] for r in own if n in r] or [np.nan])
            for n in ("uncorrected", "error", "radius", "reused", "beside it")
        }
        figures["worst tenth"] = np.quantile([row["error"] for row in own], 0.9)
        line = "  ".join(f"{name} {value:5.2f}" for name, value in figures.items())
        print(
            f"  {case:<17}{len(own):4} dwells  {line}  held {np.mean([r['held'] for r in own]):.1%}"
        )


def registered(visits, model):
    """An entry for each visit; None for a late one, or one whose dwell gets an error."""
    entries = [None] * len(visits)
    for number, visit in enumerate(visits[:DWELLS]):
        try:
            entries[number] = LogEntry.of(
                process(visit.dwell, model, LandMask.world()), time.time()
            )
        except InputError as error:
            print(f"The dwell at {visit.dwell.time} was not taken: {error}")
    return entries


def recorded_watch(folder):
    """Every third dwell sees only sea."""
    for number, file in enumerate(sorted(folder.glob("*.npz"))):
        with np.load(file) as saved:
            truth = Positions(saved["true_lat"], saved["true_lon"])
            yield Visit(read_dwell_file(file), truth, number % 3 == 2)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, help="a folder that holds traced/watch-*")
    parser.add_argument("--watches", type=int, default=36)
    parser.add_argument("--first", type=int, default=0, help="the first watch's seed")
    parser.add_argument("--low", type=int, default=12, help="watches with a low carrier at sea")
    parser.add_argument("--ledge", type=int, default=12, help="watches under a ledge")
    parser.add_argument("--cache", type=Path, help="a folder to keep simulated watches in")
    options, model = parser.parse_args(), Model.load(latest_shipped(), "cpu")
    for folder in sorted(options.data.glob("traced/watch-*")) if options.data else ():
        visits = list(recorded_watch(folder))
        report(folder.name, score(visits, registered(visits, model)))
    by_kind = defaultdict(list)
    for seed in range(options.first, options.first + options.watches):
        visits = cached(options.cache, simulate_watch, seed)
        by_kind[KINDS[seed % 3]] += score(visits, registered(visits, model))
    for kind, rows in by_kind.items():
        report(kind, rows)
    if by_kind:
        report("all", [row for rows in by_kind.values() for row in rows])
    for title, simulate, count in (
        ("low carrier at sea", simulate_low_watch, options.low),
        ("under a ledge", simulate_ledge_watch, options.ledge),
    ):
        watches = (cached(options.cache, simulate, options.first + n) for n in range(count))
        if rows := [row for visits in watches for row in score(visits, registered(visits, model))]:
            report(title, rows)


if __name__ == "__main__":
    main()
