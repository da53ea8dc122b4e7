"""The radius is true through traced rays, in wide sectors, and where the layer changes."""

from dataclasses import replace

import numpy as np
import pytest

from coastlock.dwell.types import Dwell
from coastlock.registration.register import register
from coastlock.simulation.layer import Layer, Wave, draw_layer
from coastlock.simulation.scenes import Truth, draw_geometry, trace
from coastlock.simulation.traced.kinds import draw_watch
from tests.painted import AEGEAN, WORLD, errors_km, fix_of, looking_at, paint, registered


def held(fix, truth):
    return errors_km(fix.corrected, truth) <= fix.fields["error95_km"]


def with_a_low_layer(geometry, rows):
    """The nearest ranges come by a layer at 110 km."""
    high, low = (trace(geometry, Layer(km)) for km in (0, 110 - geometry.virtual_height_km))
    pairs = zip(vars(low).values(), vars(high).values(), strict=True)
    return Truth(*(np.concatenate([near[:rows], far[rows:]]) for near, far in pairs))


def test_ranges_whose_shift_betrays_another_layer_are_in_their_radius_or_refused():
    rng, shares = np.random.default_rng(2), []
    for _ in range(12):
        geometry = draw_geometry(rng)
        truth = with_a_low_layer(geometry, 20)
        clutter_map = paint(truth.land_share)
        clutter_map.echoes.shift_hz[20:] = 0.3  # the F layer moves, and a sporadic E hardly does
        fix = fix_of(geometry, clutter_map)
        if fix.status == "ok":
            shares.append(held(fix, truth)[:20].mean())
    assert len(shares) >= 3
    assert min(shares) > 0.9


def test_without_line_powers_ranges_that_contradict_the_chart_are_in_their_radius():
    geometry = looking_at(*AEGEAN)
    truth = with_a_low_layer(geometry, 20)
    fix = fix_of(geometry, paint(truth.land_share, echoes=False))
    assert fix.status == "ok"
    assert errors_km(fix.corrected, truth)[:20].min() > 80
    assert held(fix, truth)[:20].mean() > 0.9
    assert np.median(fix.fields["error95_km"][35:]) < 6


@pytest.mark.parametrize("width_deg", [60, 90])
def test_the_radius_holds_in_wide_sectors(width_deg):
    rng, shares = np.random.default_rng(4), []
    for _ in range(6):
        steer_deg = np.linspace(-width_deg / 2, width_deg / 2, width_deg)
        fix, truth = registered(replace(draw_geometry(rng), azimuth_deg=steer_deg), draw_layer(rng))
        if fix.status == "ok":
            shares.append(held(fix, truth).mean())
    assert len(shares) >= 3
    assert 0.9 < np.mean(shares) < 0.998


def test_a_wave_of_10_km_that_the_coast_shows_widens_the_radius_to_hold_it():
    geometry = looking_at(*AEGEAN)
    calm, _ = registered(geometry, Layer())
    fix, truth = registered(geometry, Layer(waves=(Wave(10, 2.5, 500, 30, 1),)))
    assert fix.fields["error95_km"].mean() > 1.5 * calm.fields["error95_km"].mean()
    assert held(fix, truth).mean() > 0.9


@pytest.mark.parametrize("kind", ["quiet", "waves"])
def test_traced_dwells_are_placed_and_their_radius_holds(kind):
    rng, errors, shares = np.random.default_rng(5), [], []
    for _ in range(6):
        watch = draw_watch(rng, kind, grid=(64, 20))
        truth, known = watch.truth, np.isfinite(watch.truth.lat)
        painted = replace(paint(np.nan_to_num(truth.land_share)), usable=known)
        fix = register(Dwell(np.ones((64, 20, 1), "f"), None, watch.geometry), painted, WORLD)
        if fix.status == "ok":
            errors.append(errors_km(fix.corrected, truth)[known].mean())
            shares.append(held(fix, truth)[known].mean())
    assert len(errors) >= 4
    assert np.median(errors) < {"quiet": 2.5, "waves": 4.5}[kind]
    assert np.mean(shares) > 0.88


def test_a_map_that_is_mostly_unknown_blames_the_clutter_and_not_the_site():
    geometry, rng = looking_at(*AEGEAN), np.random.default_rng(0)
    guessed = paint(rng.random((80, 24)).round())
    fix = fix_of(geometry, replace(guessed, usable=rng.random((80, 24)) < 0.24))
    assert fix.reason.startswith("weak clutter")
    assert "site" not in fix.reason


def test_a_weaker_path_from_farther_ground_does_not_take_the_coast_with_it():
    geometry = looking_at(43.0, -9.0, from_deg=300)  # from the sea, at the corner of Spain
    truth, lower = trace(geometry, Layer(-20, 8)), trace(geometry, Layer(-100, 8))
    fix = fix_of(geometry, paint(0.8 * truth.land_share + 0.2 * lower.land_share))
    assert fix.status == "ok", fix.reason
    coast = np.abs(truth.land_share - 0.5) < 0.4
    assert errors_km(fix.corrected, truth)[coast].mean() < 5
    assert held(fix, truth).mean() > 0.9


@pytest.mark.parametrize(("seed", "cell_km"), [(35, 1), (5, 2)])
def test_a_shallow_dwell_is_not_fixed_to_a_coast_that_only_resembles_its_own(seed, cell_km):
    rng = np.random.default_rng(seed)
    lat, lon = rng.normal((60, 5), 0.5)  # among fjords
    layout = {"grid": (32, 32), "cell_km": cell_km, "first_range_km": 1760 - 16 * cell_km}
    geometry = looking_at(lat, lon, rng.uniform(0, 360), beam_deg=0.5, **layout)
    fix, truth = registered(geometry, draw_layer(rng), seed=seed)
    assert fix.status == "refused" or held(fix, truth).mean() > 0.9
