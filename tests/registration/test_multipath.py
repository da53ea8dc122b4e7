"""Several modes in one dwell."""

from dataclasses import replace

import numpy as np
import pytest

from coastlock.clutter.map import Separation
from coastlock.dwell.types import Dwell, Positions
from coastlock.pipeline import process
from coastlock.propagation.mirror import Mirror, nominal_positions
from coastlock.registration.register import register
from coastlock.results.labels import coastline_labels
from coastlock.simulation.clutter import labels_of
from coastlock.simulation.layer import Layer
from coastlock.simulation.radar import Radar
from coastlock.simulation.scenes import Truth, draw_geometry, trace
from coastlock.simulation.traced.kinds import draw_watch
from tests.painted import (
    AEGEAN,
    WORLD,
    by_both_layers,
    by_mode,
    errors_km,
    fix_of,
    heard,
    looking_at,
    paint,
)
from tests.registration.test_radius import held, with_a_low_layer


def mode_errors_km(mode, truth):
    return errors_km(Positions(mode["lat"], mode["lon"]), truth)


@pytest.mark.parametrize(("by_e", "order"), [(0.3, "F E"), (0.6, "E F")])
@pytest.mark.parametrize("shift_hz", [0.0, 0.38], ids=["together", "a Bragg frequency apart"])
@pytest.mark.parametrize("rows", [slice(None), slice(None, None, -1)], ids=["out", "in"])
def test_each_mode_is_named_weighed_and_placed(by_e, order, shift_hz, rows):
    geometry = looking_at(*AEGEAN, first_range_km=1200, grid=(64, 24))
    geometry = replace(geometry, range_km=geometry.range_km[rows])
    result, truths, shares = by_both_layers(geometry, by_e, shift_hz)
    fields = result.fix.fields
    modes = {mode["name"]: mode for mode in fields["modes"]}
    assert [name for name in modes if len(name) == 1] == order.split()
    for name, truth in truths.items():
        errors = mode_errors_km(modes[name], truth)
        assert modes[name]["share"] == pytest.approx(shares[name], abs=0.1)
        assert errors.mean() < 4
        assert np.mean(errors <= modes[name]["error95_km"]) > 0.9
    assert modes["E"]["virtual_height_km"] == pytest.approx(104, abs=9)
    assert modes["F"]["virtual_height_km"] == pytest.approx(270, abs=4)
    assert fields["virtual_height_km"] == modes[order[0]]["virtual_height_km"]
    strongest = mode_errors_km(fields, truths[order[0]])
    assert np.mean(strongest < 5) > 0.7
    assert np.mean(strongest <= fields["error95_km"]) > 0.95


def test_labels_are_the_strongest_modes_and_mixed_spectra_teach_nothing(shipped_model):
    geometry = looking_at(*AEGEAN, first_range_km=1200, grid=(64, 24))
    result, truths, _ = by_both_layers(geometry, 0.25)
    labels = labels_of(truths["F"].land_share)
    assert np.mean(process(result.dwell, shipped_model).map.labels == labels) < 0.82
    assert np.mean(result.map.labels == labels) > 0.9
    taught = coastline_labels(result, WORLD)
    differ = np.abs(truths["EF"].land_share - truths["F"].land_share) > 0.8
    assert np.mean(taught[differ] != 255) < 0.05 < np.mean(taught[~differ] != 255)


@pytest.mark.parametrize("second_share", [0.5, 0.2])
def test_the_radius_covers_two_layers_15_km_apart(second_share):
    geometry = looking_at(*AEGEAN)
    high, low = (by_mode(geometry, "F", height_km) for height_km in (300, 285))
    land = (1 - second_share) * high.land_share + second_share * low.land_share
    fix = fix_of(geometry, paint(land))
    assert fix.status == "ok"
    assert min(held(fix, high).mean(), held(fix, low).mean()) > 0.9
    assert np.median(fix_of(geometry, paint(high.land_share)).fields["error95_km"]) < 3


def test_the_nearest_quarter_by_a_low_layer_is_placed_by_it():
    geometry = looking_at(*AEGEAN)
    truth = with_a_low_layer(geometry, 20)
    fix = heard(geometry, (truth.land_share, 1, 0)).fix
    names = np.array([mode["name"] for mode in fix.fields["modes"]])[fix.fields["mode"]]
    assert np.mean(names[:20] == "E") > 0.85
    assert np.mean(names[20:] == "F") > 0.95
    assert np.median(errors_km(fix.corrected, truth)[:20]) < 3
    assert held(fix, truth).mean() > 0.95


@pytest.mark.parametrize(
    ("mode", "height_km", "first_km"), [("E", 110, 1200), ("2F", 280, 2600), ("2F", 280, 3800)]
)
@pytest.mark.parametrize("spectra", [True, False])
def test_a_hint_for_one_hop_by_f_finds_any_other_mode(mode, height_km, first_km, spectra):
    geometry = looking_at(*AEGEAN, away_km=first_km + 100, first_range_km=first_km, grid=(60, 24))
    geometry = replace(geometry, virtual_height_km=280.0)
    truth = by_mode(geometry, mode, height_km)
    land = truth.land_share
    fix = heard(geometry, (land, 1, 0.05)).fix if spectra else fix_of(geometry, paint(land))
    assert (fix.status, fix.fields["modes"][0]["name"]) == ("ok", mode)
    assert errors_km(fix.corrected, truth).mean() < 2.5


def test_a_traced_blanket_of_sporadic_e_is_named_and_fixed(shipped_model):
    rng, errors = np.random.default_rng(7), []
    for _ in range(2):
        scene = draw_watch(rng, "blanket", grid=(56, 20)).scene(rng)
        modes = process(scene.dwell, shipped_model, WORLD).fix.fields.get("modes", [])
        by_e = Truth(scene.truth.mode_lat[0], scene.truth.mode_lon[0], None)
        errors += [np.nanmean(mode_errors_km(m, by_e)) for m in modes if m["name"] == "E"]
    assert len(errors) == 2
    assert np.mean(errors) < 2.5


def test_two_layers_do_not_make_a_wrong_site_fit(shipped_model):
    rng = np.random.default_rng(3)
    for _ in range(8):
        result, _, _ = by_both_layers(draw_geometry(rng, grid=(64, 24)), rng.uniform(0.2, 0.8))
        elsewhere = replace(result.dwell, geometry=draw_geometry(rng, grid=(64, 24)))
        assert process(elsewhere, shipped_model, WORLD).fix.status == "refused"


def test_a_boresight_a_degree_off_is_corrected_under_a_blanket(shipped_model):
    geometry = looking_at(*AEGEAN, first_range_km=1200, grid=(64, 24))
    result, truths, _ = by_both_layers(geometry, 0.9)
    turned = replace(geometry, boresight_deg=geometry.boresight_deg + 1)
    fix = process(replace(result.dwell, geometry=turned), shipped_model, WORLD).fix
    assert np.median(errors_km(fix.corrected, truths["E"])) < 3


@pytest.mark.parametrize(
    ("grid", "cell_km", "beam_deg"), [((240, 24), 2.5, 0.5), ((64, 96), 10, 0.12)]
)
def test_cells_finer_than_the_unmixer_knows_are_parted_too(grid, cell_km, beam_deg):
    layout = {"grid": grid, "cell_km": cell_km, "beam_deg": beam_deg}
    result, truths, _ = by_both_layers(looking_at(*AEGEAN, first_range_km=1300, **layout), 0.35)
    modes = {mode["name"]: mode for mode in result.fix.fields["modes"]}
    assert max(np.nanmean(mode_errors_km(modes[name], truths[name])) for name in "EF") < 3


@pytest.mark.parametrize(("mode", "height_km"), [("E", 110), ("F", 330)])
def test_lines_that_alias_are_read_around_their_shift(mode, height_km):
    geometry = looking_at(*AEGEAN, first_range_km=1300, grid=(60, 24))
    truth = by_mode(geometry, mode, height_km)
    fix = heard(geometry, (truth.land_share, 1, 0.4), radar=Radar(14e6, 1.25, 48)).fix
    assert errors_km(fix.corrected, truth).mean() < 2.5


def test_two_hops_beyond_the_horizon_of_e_are_in_their_radius_or_refused():
    geometry = looking_at(*AEGEAN, away_km=1900, first_range_km=1610, grid=(70, 24))
    by_e, by_hops = by_mode(geometry, "E", 105), by_mode(geometry, "2F", 280)
    far = (np.arange(70) >= 62)[:, None]
    fix = heard(
        geometry, (by_e.land_share, 1.0 * ~far, 0), (by_hops.land_share, 1.0 * far, 0.3)
    ).fix
    assert fix.status == "refused" or held(fix, by_hops)[62:].mean() > 0.9


@pytest.mark.parametrize(("mode", "height_km"), [("F", 330), ("2F", 280)])
def test_one_hop_and_two_are_told_apart_by_their_heights(mode, height_km):
    geometry = looking_at(*AEGEAN, away_km=3100, first_range_km=3000, grid=(60, 24))
    fix = heard(geometry, (by_mode(geometry, mode, height_km).land_share, 1, 0.1)).fix
    assert fix.fields["modes"][0]["name"] == mode
    assert fix.fields["virtual_height_km"] == pytest.approx(height_km, abs=5)


def test_modes_need_a_fix_and_a_radars_own_geometry():
    geometry = looking_at(*AEGEAN)
    clutter_map = paint(trace(geometry, Layer()).land_share)
    clutter_map.usable[:6] = False
    fields = fix_of(geometry, clutter_map).fields
    [mode] = fields["modes"]
    assert (mode["name"], mode["share"]) == ("F", 1)
    assert (fields["mode"] == np.where(clutter_map.usable, 0, 255)).all()
    assert (np.isfinite(mode["lat"]) == clutter_map.usable).all()
    assert np.isfinite(fields["lat"]).all()
    for other in (nominal_positions(geometry), looking_at(0, -120)):
        assert not {"modes", "mode"} & fix_of(other, clutter_map).fields.keys()


def test_a_map_that_is_mostly_unknown_blames_the_clutter_and_not_the_site():
    geometry = looking_at(*AEGEAN)
    clutter_map = paint(trace(looking_at(60, 20), Layer()).land_share)
    clutter_map.usable[np.random.default_rng(0).random((80, 24)) < 0.76] = False
    assert fix_of(geometry, clutter_map).reason.startswith("weak clutter")


def test_a_high_ray_with_a_shift_of_its_own_is_named_and_placed():
    geometry = looking_at(*AEGEAN)
    truths = by_mode(geometry, "F", 290), by_mode(geometry, "F-high", 420)
    maps = tuple(paint(truth.land_share) for truth in truths)
    shares = np.ones((2, 80, 24), np.float32) * np.array([0.75, 0.25], np.float32)[:, None, None]
    separation = Separation(shares, np.zeros((80, 24), np.uint8), np.zeros((80, 24), bool))
    modes = fix_of(geometry, replace(maps[0], separated=maps, separation=separation)).fields[
        "modes"
    ]
    assert [(mode["name"], mode["share"]) for mode in modes] == [("F", 0.75), ("F-high", 0.25)]
    assert max(mode_errors_km(*pair).mean() for pair in zip(modes, truths, strict=True)) < 2.5


def test_cells_before_the_skip_edge_of_two_hops_are_given_to_one():
    geometry = looking_at(*AEGEAN, away_km=2700, first_range_km=2600, grid=(60, 24))
    one, two = by_mode(geometry, "F", 260), by_mode(geometry, "2F", 280)
    near = (np.arange(60) < 5)[:, None]
    fix = heard(
        geometry,
        (one.land_share, np.where(near, 1 / 30, 1e-9), 0.1),
        (two.land_share, 1.0 * ~near, 0.3),
    ).fix
    assert (fix.status, [mode["name"] for mode in fix.fields["modes"]]) == ("ok", ["2F", "F"])
    assert np.median(errors_km(fix.corrected, one)[:4]) < 10
    assert held(fix, one)[:5].all()
    assert errors_km(fix.corrected, two)[7:].mean() < 3


def test_two_layers_15_km_apart_are_in_their_radius_on_most_coasts():
    rng, shares = np.random.default_rng(6), []
    for _ in range(8):
        geometry = draw_geometry(rng)
        high, low = (by_mode(geometry, "F", height_km) for height_km in (300, 285))
        fix = fix_of(geometry, paint((high.land_share + low.land_share) / 2))
        if fix.status == "ok":
            shares.append(min(held(fix, high).mean(), held(fix, low).mean()))
    assert len(shares) >= 6
    assert np.sort(shares)[1] > 0.9


def test_a_low_layer_that_shows_in_a_few_cells_is_in_its_radius_or_refused():
    rng, shares = np.random.default_rng(2), []
    for _ in range(12):
        geometry = draw_geometry(rng)
        truth, by_f = with_a_low_layer(geometry, 20), trace(geometry, Layer())
        if np.sum(np.abs(truth.land_share - by_f.land_share) > 0.3) >= 15:
            fix = heard(geometry, (truth.land_share, 1, 0)).fix
            shares += [held(fix, truth)[:20].mean()] if fix.status == "ok" else []
    assert len(shares) >= 5
    assert min(shares) > 0.9


def test_near_ranges_by_a_higher_layer_are_not_taken_for_e_or_placed_with_confidence():
    rng, near = np.random.default_rng(2), (np.arange(80) < 20)[:, None]
    geometries = [draw_geometry(rng) for _ in range(37)]
    for geometry in (geometries[k] for k in (2, 7, 8, 21, 22, 27, 36)):
        high, low = (by_mode(geometry, "F", height_km) for height_km in (480, 230))
        fix = heard(
            geometry, (high.land_share, 1.0 * near, 0), (low.land_share, 1.0 * ~near, 0.2)
        ).fix
        assert fix.status == "refused" or np.median(fix.fields["error95_km"][:20]) > 75


@pytest.mark.parametrize("echoes", [True, False])
def test_two_hops_are_searched_with_the_propagation_that_was_given(echoes):
    geometry = looking_at(*AEGEAN, away_km=2700, first_range_km=2600, grid=(60, 24))
    clutter_map, asked = paint(by_mode(geometry, "2F", 280).land_share, echoes=echoes), []

    def propagation(radar, carrier_hz, time, mode):
        asked.append(mode)
        return Mirror(radar, mode=mode)

    fix = register(Dwell(np.ones((60, 24, 1)), None, geometry), clutter_map, WORLD, propagation)
    assert fix.fields["modes"][0]["name"] == "2F"
    assert asked == ["F", "2F"]


@pytest.mark.parametrize("grid", [(12, 1), (12, 40), (200, 3)])
def test_odd_grids_with_blank_cells_give_a_refusal_or_finite_cells(grid, shipped_model):
    rng, geometry = np.random.default_rng(0), looking_at(*AEGEAN, first_range_km=1500, grid=grid)
    dwell = by_both_layers(geometry, 0.3)[0].dwell
    for value in (0, np.nan):
        dwell.values[rng.random(grid) < 0.1] = value
    fix = process(dwell, shipped_model, WORLD).fix
    assert (
        fix.status == "refused" or np.isfinite(fix.fields["error95_km"] + fix.fields["lat"]).all()
    )


@pytest.mark.parametrize("first_km", [185, 215, 700])
def test_ranges_too_short_for_the_f_layer_are_refused(first_km, shipped_model):
    result, _, _ = by_both_layers(looking_at(*AEGEAN, first_range_km=1500, grid=(12, 24)), 0.3)
    near = looking_at(*AEGEAN, away_km=100, grid=(12, 24))
    near = replace(near, range_km=first_km + 10.0 * np.arange(12), azimuth_deg=near.azimuth_deg / 2)
    assert (
        process(replace(result.dwell, geometry=near), shipped_model, WORLD).fix.status == "refused"
    )
