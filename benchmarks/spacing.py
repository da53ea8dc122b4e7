"""What becomes of simulated dwells whose carrier or Doppler axis is wrong by a factor of two.

python -m benchmarks.spacing [--scenes 25] [--seed 2027] [--model DIR]

Each scene is mapped as it is, and with either value halved and doubled. A map is wrong if a fifth
of its clear-cut cells have the wrong class; `unknown` is not wrong.
"""

import argparse
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np

from coastlock.dwell.types import UNKNOWN, DopplerAxis
from coastlock.errors import InputError
from coastlock.models.model import Model, latest_shipped
from coastlock.pipeline import process
from coastlock.simulation.domains import draw_setting

STATED = {"right": [(1, 1)], "wrong": [(0.5, 1), (2, 1), (1, 0.5), (1, 2)]}  # the axis, the carrier
OUTCOMES = "refused", "mostly unknown", "right map", "wrong map"


def outcome(dwell, model):
    try:
        found = process(dwell, model).map.labels
    except InputError:
        return "refused"
    found, truth = (labels[dwell.labels != UNKNOWN] for labels in (found, dwell.labels))
    if np.mean((found != truth) & (found != UNKNOWN)) >= 0.2:
        return "wrong map"
    return "mostly unknown" if np.mean(found == UNKNOWN) > 0.5 else "right map"


def main(scenes, seed, folder):
    model = Model.load(folder, "cpu")
    print("| Scenes | Carrier and axis |", *(f"{name.capitalize()} |" for name in OUTCOMES))
    print("|---|---|" + "---:|" * len(OUTCOMES))
    for index, kind in enumerate(("calm", "rough")):
        counts = {name: Counter() for name in STATED}
        for number in range(scenes):
            rng = np.random.default_rng([seed, index, number])
            dwell = draw_setting(rng, kind).simulate(rng)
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
    parser.add_argument("--scenes", type=int, default=25)
    parser.add_argument("--seed", type=int, default=2027)
    parser.add_argument("--model", type=Path, default=latest_shipped())
    options = parser.parse_args()
    main(options.scenes, options.seed, options.model)
