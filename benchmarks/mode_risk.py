"""Learns the weights by which `registration.multipath.risk` judges a fit of several modes.

python -m benchmarks.mode_risk [--cache FOLDER] [--seed 11]

Run it again when the unmixer, the fit or the shipped model changes.
"""

import argparse
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy.special import expit

from benchmarks.modes import TURN_DEG, WORLD, traced
from coastlock.clutter.map import ClutterMap
from coastlock.dwell.read import read_dwell_file
from coastlock.dwell.types import Dwell
from coastlock.errors import InputError
from coastlock.models.model import Model, latest_shipped
from coastlock.pipeline import process
from coastlock.propagation.mirror import Mirror, nominal_positions
from coastlock.registration.cells import cells_of
from coastlock.registration.multipath.choice import ModeFinder
from coastlock.registration.multipath.risk import MOST_RISK, WRONG_KM
from coastlock.simulation.scenes import Truth

_DWELLS = {"sporadic": 200, "blanket": 60, "two-hop": 90, "day": 50, "waves": 50}
_TURNED_EVERY = 10
_RIDGE = 0.7  # on the weight of a term of unit variance


def examples(dwell: Dwell, clutter_map: ClutterMap, truth: Truth) -> Iterator[list]:
    """The terms of the dwell's account, and last whether it is wrong, if any cell has a truth."""
    known, cells = np.isfinite(truth.lat), cells_of(dwell)
    if known.any() and clutter_map.usable.any():
        nominal = nominal_positions(dwell.geometry)
        account = ModeFinder(dwell, cells, clutter_map, WORLD, Mirror, nominal).account
        true = cells.plane.from_lat_lon(truth.lat[known], truth.lon[known])
        yield [*account.signs.terms, np.abs(account.places[known.ravel()] - true).mean() > WRONG_KM]


def logistic_weights(terms: np.ndarray, outcomes: np.ndarray) -> np.ndarray:
    weights, ridge = np.zeros(terms.shape[1]), np.diag(_RIDGE * terms.var(axis=0) + 1e-6)
    for _ in range(12):
        chances = expit(terms @ weights)
        curvature = terms.T * (chances * (1 - chances)) @ terms + ridge
        weights += np.linalg.solve(curvature, terms.T @ (outcomes - chances) - ridge @ weights)
    return weights


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cache", type=Path, help="keeps the traced dwells for the next run")
    parser.add_argument("--seed", type=int, default=11)
    options = parser.parse_args()

    model, rows = Model.load(latest_shipped(), "cpu"), []
    with tempfile.TemporaryDirectory() as scratch:
        for kind, count in _DWELLS.items():
            for number in range(count):
                path = traced(options.cache or Path(scratch), kind, options.seed, number)
                with np.load(path) as file:
                    truth = Truth(file["true_lat"], file["true_lon"], file["true_land_share"])
                try:
                    clutter_map = process(dwell := read_dwell_file(path), model).map
                except InputError:
                    continue
                rows += examples(dwell, clutter_map, truth)
                if number % _TURNED_EVERY == 0:
                    radar = dwell.geometry
                    radar = replace(radar, boresight_deg=radar.boresight_deg + TURN_DEG)
                    rows += examples(replace(dwell, geometry=radar), clutter_map, truth)

    terms, wrong = np.array(rows)[:, :-1], np.array(rows)[:, -1]
    weights = logistic_weights(terms, wrong)
    kept = expit(terms @ weights) < MOST_RISK
    print(f"_WEIGHTS = np.array({weights.round(2).tolist()})")
    print(f"Of {len(rows)} fits, {wrong.sum():.0f} are wrong.")
    print(f"Of the {kept.sum()} that these weights keep, {wrong[kept].sum():.0f} are.")


if __name__ == "__main__":
    main()
