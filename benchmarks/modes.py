"""How well dwells with several modes, or two hops, are registered, and what the search costs.

python -m benchmarks.modes [--data FOLDER] [--dwells 40] [--cache FOLDER] [--kinds ...]
"""

import argparse
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.fix_scores import print_table, score
from coastlock.dwell.read import read_dwell_file
from coastlock.dwell.write import write_dwell
from coastlock.earth.land_mask import LandMask
from coastlock.earth.plane import displacement_km
from coastlock.errors import InputError
from coastlock.models.model import Model, latest_shipped
from coastlock.pipeline import Result, process
from coastlock.registration.cells import cells_of
from coastlock.registration.one_mode import match_one_mode
from coastlock.registration.register import register, warm_up
from coastlock.registration.verdict import RefusalError
from coastlock.simulation.scenes import Truth
from coastlock.simulation.traced.kinds import KINDS, draw_watch

WORLD = LandMask.world()
_STRONG_E, _FIXED_KM = 0.3, 2.5
_REACHES = 0.05  # a mode is scored in the cells where it has this share of the echo
TURN_DEG = 10.0


def traced(folder: Path, kind: str, seed: int, number: int) -> Path:
    """A dwell's file, with the truth of each mode. It is traced unless the folder has it."""
    path = folder / f"{kind}-{seed}-{number}.npz"
    if not path.exists():
        rng = np.random.default_rng([seed, KINDS.index(kind), number])
        scene = draw_watch(rng, kind).scene(rng)
        folder.mkdir(parents=True, exist_ok=True)
        write_dwell(scene.dwell, path, **scene.truth.variables())
    return path


def files(options: argparse.Namespace, folder: Path) -> Iterator[tuple[str, Path]]:
    """Our own dwells, and then the evaluation set's."""
    for kind in options.kinds:
        for number in range(options.dwells):
            yield kind, traced(folder, kind, options.seed, number)
    for kind in options.kinds if options.data else ():
        for path in sorted(options.data.glob(f"traced/{kind}-*.npz")):
            yield f"`traced`, {kind}", path


def mode_scores(result: Result, file: dict) -> Iterator[tuple[str, float, float]]:
    """The name, mean error and share in the radius of each mode that is `ok`.

    A mode that was not there has an infinite error.
    """
    names = file["true_modes"].tolist()
    for mode in result.fix.fields.get("modes", []):
        if mode["status"] != "ok":
            continue
        lat, lon, share = (
            file[f"true_mode_{part}"][names.index(mode["name"])] if mode["name"] in names else 0
            for part in ("lat", "lon", "share")
        )
        if np.max(share) < _REACHES / 10:
            yield mode["name"], np.inf, 0.0
        elif (known := np.isfinite(lat + mode["lat"]) & (share > _REACHES)).any():
            ends = (degrees[known] for degrees in (lat, lon, mode["lat"], mode["lon"]))
            errors_km = np.abs(displacement_km(*ends))
            yield mode["name"], errors_km.mean(), np.mean(errors_km <= mode["error95_km"][known])


def seconds(result: Result) -> tuple[float, float]:
    """The processor time of a whole registration, and of matching one mode alone."""
    start = time.process_time()
    register(result.dwell, result.map, WORLD)
    middle = time.process_time()
    try:
        matched = match_one_mode(result.dwell, cells_of(result.dwell), result.map, WORLD, None)
        matched.fix(result.fix.nominal)
    except RefusalError:
        pass
    return middle - start, time.process_time() - middle


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, help="holds traced/")
    parser.add_argument("--dwells", type=int, default=40, help="to trace, of each kind")
    parser.add_argument("--kinds", nargs="+", default=["sporadic", "blanket", "two-hop", "quiet"])
    parser.add_argument("--cache", type=Path, help="keeps the traced dwells for the next run")
    parser.add_argument("--model", type=Path, default=latest_shipped())
    parser.add_argument("--seed", type=int, default=2027)
    options = parser.parse_args()

    warm_up()
    model, turned = Model.load(options.model, "cpu"), []
    groups, statuses, modes, strong_e, times = (defaultdict(list) for _ in range(5))
    with tempfile.TemporaryDirectory() as scratch:
        folder = options.cache or Path(scratch)
        for name, path in files(options, folder):
            try:
                result = process(dwell := read_dwell_file(path), model, WORLD)
            except InputError as error:
                print(f"{path.name} is left out, for the front end refused it: {error}")
                continue
            with np.load(path) as opened:
                file = {key: opened[key] for key in opened if key.startswith("true_")}
            truth = Truth(file["true_lat"], file["true_lon"], file["true_land_share"])
            statuses[name].append(result.fix.status)
            if np.isfinite(truth.lat).any():
                groups[name].append(score(result.fix, truth))
            own = {mode: rest for mode, *rest in mode_scores(result, file)}
            for mode, rest in own.items():
                modes[mode].append(rest)
            if np.nanmean(file["true_mode_share"][0]) >= _STRONG_E:
                strong_e[name].append(own.get("E", [np.inf])[0] <= _FIXED_KM)
            times[name].append(seconds(result))
            wrong = replace(dwell.geometry, boresight_deg=dwell.geometry.boresight_deg + TURN_DEG)
            turned.append(register(replace(dwell, geometry=wrong), result.map, WORLD).status)

    print_table(groups)
    print("\n| Mode | ok | Median error, km | Over 12 km | In radius |\n|---|---:|---:|---:|---:|")
    for mode, rows in sorted(modes.items()):
        errors_km, held = np.array(rows).T
        cells = (
            len(rows),
            f"{np.median(errors_km):.1f}",
            np.sum(errors_km > 12),
            f"{held.mean():.0%}",
        )
        print("|", " | ".join(map(str, [mode, *cells])), "|")
    print()
    for name, found in statuses.items():
        print(f"{name}: {found.count('ok')} of all {len(found)} are ok, with or without a truth")
    for name, fixed in strong_e.items():
        print(f"{name}: a strong E is fixed to {_FIXED_KM} km in {sum(fixed)} of {len(fixed)}")
    for name, pairs in times.items():
        whole, one = np.array(pairs).T
        print(
            f"{name}: {1e3 * np.median(whole):.0f} ms (median). Over one mode's match: "
            f"{np.median(whole / one):.2f} (median), {whole.sum() / one.sum():.2f} (in all)"
        )
    refused = turned.count("refused")
    print(f"With the boresight {TURN_DEG:g}° off, {refused} of {len(turned)} are refused")


if __name__ == "__main__":
    main()
