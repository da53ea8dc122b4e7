from dataclasses import replace

import numpy as np
import pytest

from coastlock.dwell.types import LAND, SEA, Dwell, Positions
from coastlock.earth.land_mask import LAKE, LandMask
from coastlock.earth.plane import turn
from coastlock.errors import InputError
from coastlock.pipeline import process
from coastlock.propagation.mirror import nominal_positions
from coastlock.registration.register import register
from coastlock.simulation.layer import Layer, draw_layer
from coastlock.simulation.scenes import draw_geometry, simulate_scene, trace
from tests.painted import AEGEAN, WORLD, errors_km, fix_of, looking_at, paint, registered

LAYER = Layer(extra_height_km=-35, sideways_km=14, height_slope=10)
PACIFIC = 0.0, -120.0


def pacific_mask(is_land):
    """An invented coast; `is_land` takes km north + i east of PACIFIC."""
    degrees = np.linspace(-7, 7, 1000)
    land = is_land(111.0 * (degrees[:, None] + 1j * degrees))
    return LandMask.from_grid(PACIFIC[0] + degrees, PACIFIC[1] + degrees, land)


@pytest.mark.parametrize(
    "geometry",
    [
        looking_at(*AEGEAN),
        looking_at(*AEGEAN, mid_steer_deg=3, grid=(150, 40), cell_km=4, beam_deg=0.25),
        replace(looking_at(*AEGEAN), beamwidth_deg=1.2),
        replace(looking_at(*AEGEAN), transmitter=(25.0, 20.0)),
        replace(
            looking_at(*AEGEAN),
            azimuth_deg=np.linspace(6, -6, 24),
            range_km=np.linspace(2200, 1400, 80),
        ),
        looking_at(65.5, -179.5),
        looking_at(82.5, -45, from_deg=0),
    ],
    ids=["plain", "fine", "broad beams", "bistatic", "descending", "antimeridian", "over the pole"],
)
def test_a_rugged_coast_puts_the_cells_where_they_belong(geometry):
    fix, truth = registered(geometry, LAYER)
    assert fix.status == "ok"
    assert errors_km(fix.nominal, truth).mean() > 20
    assert errors_km(fix.corrected, truth).mean() < 1.5


@pytest.mark.parametrize(("hint_km", "true_km"), [(None, 245), (60, 245), (280, 110), (250, 380)])
def test_the_operators_height_is_only_a_hint(hint_km, true_km):
    truth = trace(looking_at(*AEGEAN, virtual_height_km=true_km), Layer())
    fix = fix_of(looking_at(*AEGEAN, virtual_height_km=hint_km), paint(truth.land_share))
    assert errors_km(fix.corrected, truth).mean() < 2
    sigma_km = fix.fields["virtual_height_sigma_km"]
    assert abs(fix.fields["virtual_height_km"] - true_km) < 3 * sigma_km < 6
    assert fix.solution.mode == ("E" if true_km < 140 else "F")


def test_offsets_are_true_minus_nominal_away_and_clockwise():
    # The radar stands due south, and a lower layer throws the echoes farther.
    geometry = looking_at(*AEGEAN, from_deg=180)
    fields = registered(geometry, Layer(extra_height_km=-30, sideways_km=10))[0].fields
    assert fields["range_offset_km"] == pytest.approx(22, abs=2)
    assert fields["cross_range_offset_km"] == pytest.approx(10, abs=1)
    assert fields["north_offset_km"] == pytest.approx(22, abs=2)
    assert fields["east_offset_km"] == pytest.approx(10, abs=1.5)
    assert fields["virtual_height_km"] == pytest.approx(250, abs=1.5)
    assert "constrained_bearing_deg" not in fields


def test_an_operators_own_positions_get_east_and_north_only():
    truth = trace(looking_at(*AEGEAN, from_deg=250), Layer())
    nominal = Positions(truth.lat + 18 / 111, truth.lon - 25 / 87.7)
    fix = fix_of(nominal, paint(truth.land_share))
    fields = fix.fields
    assert (fields["east_offset_km"], fields["north_offset_km"]) == pytest.approx((25, -18), abs=1)
    assert not {"range_offset_km", "cross_range_offset_km", "virtual_height_km"} & set(fields)
    assert errors_km(fix.corrected, truth).mean() < 1.5


def test_positions_filled_with_zeros_are_an_error_but_a_gap_is_not():
    truth = trace(looking_at(*AEGEAN), Layer())
    kept = np.r_[:25, 55:80]
    gapped = Positions(truth.lat[kept], truth.lon[kept])
    assert fix_of(gapped, paint(truth.land_share[kept])).status == "ok"
    known = np.arange(80)[:, None] >= 2
    with pytest.raises(InputError, match=r"`lat` and `lon` leap \d+ km from cell \[1, "):
        fix_of(Positions(truth.lat * known, truth.lon * known), paint(truth.land_share))


def test_the_radius_holds_about_95_percent_of_cells_around_the_world():
    rng, held = np.random.default_rng(0), []
    for _ in range(30):
        fix, truth = registered(draw_geometry(rng), draw_layer(rng))
        if fix.corrected:
            held.append(np.mean(errors_km(fix.corrected, truth) <= fix.fields["error95_km"]))
    assert len(held) >= 27
    assert 0.9 < np.mean(held) < 0.995


def test_the_radius_grows_away_from_the_coast():
    island = pacific_mask(lambda z: abs(z + 300) < 70)
    radius = registered(looking_at(*PACIFIC, 180), LAYER, island)[0].fields["error95_km"]
    assert radius[-1].min() > 2 * radius[10].max()


@pytest.mark.parametrize("normal_deg", [0, 35, 100])
@pytest.mark.parametrize("as_positions", [False, True])
def test_a_straight_coast_fixes_only_its_normal(normal_deg, as_positions):
    mask = pacific_mask(lambda z: (z * turn(-normal_deg)).real > 0)
    geometry = looking_at(*PACIFIC)
    truth = trace(geometry, LAYER, mask)
    given = nominal_positions(geometry) if as_positions else geometry
    fix = fix_of(given, paint(truth.land_share), mask)
    found = fix.fields

    assert fix.status == "partial"
    assert abs((found["constrained_bearing_deg"] - normal_deg + 90) % 180 - 90) < 3
    offset = complex(found["north_offset_km"], found["east_offset_km"])
    assert (offset * turn(-found["constrained_bearing_deg"])).imag == pytest.approx(0, abs=0.3)
    miss = 111 * (found["lat"] - truth.lat + 1j * (found["lon"] - truth.lon)) * turn(-normal_deg)
    assert abs(miss.real[np.abs(truth.land_share - 0.5) < 0.4].mean()) < 1.5
    narrow, wide = np.sqrt(np.linalg.eigvalsh(found["covariance_km2"]))
    assert narrow < 2.5
    assert wide > 11


@pytest.mark.parametrize("land_db", [-15, 10])
def test_a_stronger_surface_does_not_push_the_coast(land_db):
    def shift_km(echoes):
        fix, truth = registered(geometry, LAYER, mask, land_db=land_db, echoes=echoes)
        coast = np.abs(truth.land_share - 0.5) < 0.4
        return 111 * abs((fix.corrected.lat - truth.lat)[coast].mean())

    geometry, mask = looking_at(*PACIFIC, 270), pacific_mask(lambda z: z.real > 0)
    assert shift_km(echoes=False) > 4
    assert shift_km(echoes=True) < 1.5


@pytest.mark.parametrize("lake_is", [SEA, LAND])
def test_lakes_are_read_as_they_echo(lake_is):
    def surface(z):
        return np.where(z.real < -250 + 30 * np.sin(z.imag / 25), SEA, LAND + (abs(z - 90) < 110))

    geometry = looking_at(*PACIFIC, 180)
    echoing = pacific_mask(lambda z: np.where(surface(z) == LAKE, lake_is, surface(z)))
    truth = trace(geometry, LAYER, echoing)
    fix = fix_of(geometry, paint(truth.land_share), pacific_mask(surface))
    assert fix.status == "ok"
    # Only an open lake's shore pins the far cells.
    assert (fix.fields["error95_km"][50].mean() < 3) == (lake_is == SEA)


def refusal(fix):
    assert fix.fields == {"status": "refused", "reason": fix.reason}
    return fix.reason


@pytest.mark.parametrize(("place", "reason"), [(PACIFIC, "open sea"), ((22, 10), "all land")])
@pytest.mark.parametrize("stray_share", [0, 0.03])
def test_a_dwell_without_a_coast_is_refused(place, reason, stray_share):
    geometry = looking_at(*place)
    share = trace(geometry, LAYER).land_share
    share[np.random.default_rng(0).random(share.shape) < stray_share] = 0.5
    assert reason in refusal(fix_of(geometry, paint(share)))


def test_weak_clutter_and_a_notch_are_refused():
    geometry = looking_at(*AEGEAN)
    clean = paint(trace(geometry, LAYER).land_share)
    few = np.random.default_rng(0).random(clean.usable.shape) < 0.1
    assert "weak clutter" in refusal(fix_of(geometry, replace(clean, usable=few)))
    assert "notch" in refusal(fix_of(geometry, replace(clean, land_line_notched=True)))


def test_a_repeating_coast_has_rivals():
    islands = pacific_mask(lambda z: np.cos(z.real / 7) + np.cos(z.imag / 12) > 0.6)
    geometry = looking_at(*PACIFIC, 180)
    truth = trace(geometry, Layer(), islands)
    midway = Positions(truth.lat + 22 / 111, truth.lon)
    assert "rival" in refusal(fix_of(midway, paint(truth.land_share), islands))


def test_an_offset_just_past_the_search_is_refused():
    assert "edge" in refusal(registered(looking_at(*AEGEAN), Layer(sideways_km=66))[0])


def test_a_wrong_site_never_gets_a_fix():
    rng = np.random.default_rng(1)
    for _ in range(15):
        elsewhere = paint(trace(draw_geometry(rng), LAYER).land_share)
        assert "check the site" in refusal(fix_of(draw_geometry(rng), elsewhere))


@pytest.mark.parametrize("grid", [(1, 1), (80, 1), (1, 24), (2, 2)])
@pytest.mark.parametrize("as_positions", [False, True])
def test_a_sliver_of_coast_is_refused(grid, as_positions):
    geometry = looking_at(38.0, -9.0, 270, grid=grid)
    share = trace(geometry, LAYER).land_share
    assert refusal(fix_of(nominal_positions(geometry) if as_positions else geometry, paint(share)))


def test_registration_needs_geometry_and_the_clutter_classes():
    clutter_map = paint(np.zeros((80, 24)))
    with pytest.raises(InputError, match="no geometry"):
        fix_of(None, clutter_map)
    with pytest.raises(InputError, match="lacks `site_lon`;"):
        register(Dwell(np.ones(1), None, missing_geometry=("site_lon",)), clutter_map, WORLD)
    with pytest.raises(InputError, match="classes are a, b, c"):
        fix_of(looking_at(*AEGEAN), replace(clutter_map, classes=("a", "b", "c")))


@pytest.mark.parametrize("weather", ["calm", "rough"])
def test_spectra_become_a_fix_through_the_shipped_model(shipped_model, weather):
    rng = np.random.default_rng(3)
    scene = simulate_scene(rng, looking_at(*AEGEAN), weather=weather, layer=LAYER)
    fix = process(scene.dwell, shipped_model, WORLD).fix
    assert fix.status == "ok"
    assert errors_km(fix.corrected, scene.truth).mean() < 2.5


def odd_geometries():
    rng, radar = np.random.default_rng(0), looking_at(*AEGEAN)
    grid = nominal_positions(radar)
    return {
        "one place": Positions(0 * grid.lat + 38, 0 * grid.lon + 24),
        "scattered": Positions(*rng.uniform([[[-90]], [[-180]]], 90, (2, 80, 24))),
        "shuffled": Positions(rng.permutation(grid.lat), rng.permutation(grid.lon)),
        "radians": Positions(np.radians(grid.lat), np.radians(grid.lon)),
        "swapped": Positions(grid.lon, grid.lat),
        "beams in radians": replace(radar, azimuth_deg=np.radians(radar.azimuth_deg)),
        "huge beams": replace(radar, beamwidth_deg=60.0),
        "wide fan": replace(radar, azimuth_deg=np.linspace(-60, 60, 24)),
        "overhead": replace(radar, range_km=np.linspace(565, 900, 80)),
        "at the pole": replace(radar, site_lat=90.0),
    }


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", odd_geometries())
def test_geometry_that_is_not_the_dwells_is_refused_without_a_crash(name):
    clutter_map = paint(trace(looking_at(*AEGEAN), LAYER).land_share)
    assert refusal(fix_of(odd_geometries()[name], clutter_map))
