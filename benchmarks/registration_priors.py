"""The library of height curves against three other priors, in the same matcher.

python -m benchmarks.registration_priors [--data FOLDER] [--dwells 40] [--cache FOLDER]
"""

from collections import defaultdict
from contextlib import nullcontext
from unittest.mock import patch

import numpy as np

from benchmarks.fix_scores import print_table, score
from benchmarks.registration import parse_options, read_scene, traced
from coastlock.earth.land_mask import LandMask
from coastlock.models.model import Model
from coastlock.pipeline import process
from coastlock.propagation.stratified import Fan
from coastlock.registration import prior
from coastlock.registration.curve_odds import likely_curves
from coastlock.registration.curves import RANGES_KM, Library
from coastlock.registration.register import register


def one_layer(count: int = 4000) -> Library:
    """Weighting these fits one parabolic layer's height, thickness and critical frequency."""
    rng, height_km, rows = np.random.default_rng(0), np.arange(80.0, 500, 2), []
    while len(rows) < count:
        peak_km, half_km, critical_mhz, ratio = rng.uniform([220, 40, 2, 1.1], [420, 140, 13, 3.4])
        plasma_mhz = critical_mhz * np.sqrt((1 - ((height_km - peak_km) / half_km) ** 2).clip(0))
        fan = Fan.trace(height_km, plasma_mhz, carrier_hz := 1e6 * ratio * critical_mhz)
        curves = fan.echo(RANGES_KM)
        if np.isfinite(curves[0]).sum() > 5:
            rows.append((*curves, np.nanmin(fan.group_km), carrier_hz, False))
    return Library.of(*map(np.array, zip(*rows, strict=True)))


def one_gaussian(*arguments) -> tuple[np.ndarray, np.ndarray]:
    """Draws from the one Gaussian that has the mean and covariance of the dwell's likely curves."""
    heights_km, log_odds = likely_curves(*arguments)
    odds, count = np.exp(log_odds), len(log_odds)
    gaps = heights_km - (mean := odds @ heights_km / odds.sum())
    draws = np.random.default_rng(0).standard_normal((count, count)) * np.sqrt(odds / odds.sum())
    return mean + draws @ gaps, np.full(count, np.log(odds.mean()))


def main() -> None:
    options, layers = parse_options(__doc__, dwells=40), one_layer()
    priors = {
        "The library": nullcontext,
        "One parabolic layer, fitted": lambda: patch.object(Library, "load", lambda leg: layers),
        "One learned Gaussian": lambda: patch.object(prior, "likely_curves", one_gaussian),
        "A mirror with ripples": lambda: patch.object(prior, "_MIRROR_ODDS", 1e30),
    }
    model, groups = Model.load(options.model, "cpu"), defaultdict(list)
    for _, path in traced(options):
        scene = read_scene(path)
        clutter_map = process(scene.dwell, model).map
        for name, in_use in priors.items():
            with in_use():
                fix = register(scene.dwell, clutter_map, LandMask.world())
            groups[name].append(score(fix, scene.truth))
    print_table(groups)


if __name__ == "__main__":
    main()
