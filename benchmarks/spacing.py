"""What becomes of simulated dwells whose carrier or Doppler axis is wrong by a factor of two.

python -m benchmarks.spacing [--scenes 25] [--seed 2027] [--model DIR] [FILE ...]

Each scene is mapped as it is, and with either value halved and doubled. A map is wrong if a fifth
of its clear-cut cells have the wrong class; `unknown` is not wrong. Labelled FILEs, such as the
ray-traced dwells that `benchmarks.modes --cache` keeps, make one more row.
"""

import argparse
from collections import Counter, defaultdict
from dataclasses import replace
from pathlib import Path
from typing import get_args

import numpy as np

from coastlock.dwell.read import read_dwell_file
from coastlock.dwell.types import UNKNOWN, DopplerAxis
from coastlock.errors import InputError
from coastlock.models.model import Model, latest_shipped
from coastlock.pipeline import process
from coastlock.simulation.domains import Kind, draw_setting

KINDS = get_args(Kind)
STATED = {"right": [(1, 1)], "wrong": [(0.5, 1), (2, 1), (1, 0.5), (1, 2)]}  # the axis, the carrier
OUTCOMES = "refused", "in doubt", "mostly unknown", "right map", "wrong map"


def outcome(dwell, model):
    try:
        found = process(dwell, model).map
    except InputError as error:
        return "refused" if "disagrees" in str(error) else None  # as too short or too narrow
    labels, truth = (each[dwell.labels != UNKNOWN] for each in (found.labels, dwell.labels))
    if np.sum((labels != truth) & (labels != UNKNOWN)) >= max(0.2 * len(truth), 1):
        return "wrong map"
    if found.garbled and not found.usable.any():
        return "in doubt"
    return "mostly unknown" if np.sum(labels == UNKNOWN) > len(truth) / 2 else "right map"


def drawn(kind, scenes, seed):
    for number in range(scenes):
        rng = np.random.default_rng([seed, KINDS.index(kind), number])
        yield draw_setting(rng, kind).simulate(rng)


def main(scenes, seed, folder, files):
    model = Model.load(folder, "cpu")
    print("| Scenes | Carrier and axis |", *(f"{name.capitalize()} |" for name in OUTCOMES))
    print("|---|---|" + "---:|" * len(OUTCOMES))
    rows = {kind: drawn(kind, scenes, seed) for kind in KINDS}
    for kind, dwells in (rows | {"files": map(read_dwell_file, files)}).items():
        counts = defaultdict(Counter)
        for dwell in dwells:
            for name, factors in STATED.items():
                for axis, carrier in factors:
                    stated = DopplerAxis(
                        dwell.axis.doppler_hz * axis, dwell.axis.carrier_hz * carrier
                    )
                    counts[name][outcome(replace(dwell, axis=stated), model)] += 1
        for name, count in counts.items():
            print(f"| {kind} | {name} |", *(f"{count[each]} |" for each in OUTCOMES))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", type=Path, nargs="*")
    parser.add_argument("--scenes", type=int, default=25)
    parser.add_argument("--seed", type=int, default=2027)
    parser.add_argument("--model", type=Path, default=latest_shipped())
    options = parser.parse_args()
    main(options.scenes, options.seed, options.model, options.files)
