"""The truth here is rays through a parabolic layer, which the estimator knows nothing of."""

import random

import numpy as np
import pytest

from coastlock.atlas.covariance import LEGS
from coastlock.atlas.ionosphere import FittedLayer
from coastlock.atlas.observations import Observations
from coastlock.errors import InputError
from coastlock.propagation.ledge import Ledge
from coastlock.propagation.mirror import Mirror
from coastlock.propagation.stratified import Fan, Stratified
from tests.atlas.made import (
    HEIGHTS_KM,
    NOON_S,
    SITE,
    atlas_of,
    entry,
    errors_km,
    level_layer,
    locate,
    parabola_mhz,
    sector,
    solution,
)


@pytest.fixture(scope="module")
def watch():
    """Two sectors on their own carriers, each visited three times."""
    return [entry(60 * n, sector(-11 * (n % 2)), carrier_hz=12e6 + 1e6 * (n % 2)) for n in range(6)]


def same(one, other):
    return all(np.array_equal(one[name], other[name]) for name in ("lat", "lon", "error95_km"))


def test_a_sector_that_was_never_fixed_is_placed_on_its_own_carrier(watch):
    found = locate(atlas_of(watch), 330, sector(11), carrier_hz=12.6e6)
    errors = errors_km(found, level_layer(sector(11), 12.6e6))
    assert errors.mean() < 1.5
    assert (errors < found["error95_km"]).all()
    assert errors_km(found, level_layer(sector(11), 11e6)).mean() > 2.5


def test_neither_the_order_of_arrival_nor_a_repeated_dwell_changes_the_answer(watch):
    again = [entry(240), entry(240)]
    shuffled = random.Random(0).sample(watch + again, 8)
    assert same(locate(atlas_of(watch), 330), locate(atlas_of(shuffled), 330))


def test_a_dwell_without_a_time_counts_once_at_its_first_arrival():
    first, *again = (entry(None, arrival_s=NOON_S + seconds) for seconds in (0, 100, 200))
    assert same(locate(atlas_of([first]), 300), locate(atlas_of([*again, first]), 300))


@pytest.mark.parametrize("wrong", [{"push_km": 30}, {"height_km": 360}])
@pytest.mark.parametrize("seconds", [130, 320])
def test_one_wrong_fix_is_left_out(watch, wrong, seconds):
    found = locate(atlas_of([*watch, entry(seconds, **wrong)]), 330)
    assert errors_km(found, level_layer(sector(), 12e6)).mean() < 1


def test_a_fix_that_was_left_out_is_within_the_radius_until_later_ones_outweigh_it(watch):
    odd, later = entry(320, push_km=30), [entry(400 + 300 * n) for n in range(5)]
    found = locate(atlas_of([*watch, odd]), 330)
    assert (errors_km(found, solution(sector(), push_km=30)) < found["error95_km"]).all()
    assert np.median(locate(atlas_of([*watch, odd, *later]), 1630)["error95_km"]) < 5


def test_two_fixes_that_disagree_widen_the_radius_to_hold_both():
    found = locate(atlas_of([entry(0, height_km=280), entry(20, height_km=320)]), 30)
    for height_km in (280, 320):
        assert (errors_km(found, solution(sector(), height_km)) < found["error95_km"]).all()


def test_the_radius_holds_a_lower_layer_that_only_a_lower_carrier_meets():
    ledge_mhz = np.hypot(parabola_mhz(), parabola_mhz(210, 4.3, 60))

    def rays(radar, carrier_hz):
        return Stratified(HEIGHTS_KM, ledge_mhz, radar, carrier_hz, mode="F")

    height_km, _ = rays(sector(), 12e6).reflection(sector().range_km[:, None], sector().azimuth_deg)
    atlas = atlas_of([entry(seconds, height_km=height_km) for seconds in (0, 60, 120)])
    seen, lower = (locate(atlas, 150, carrier_hz=hz) for hz in (12e6, 9e6))
    errors = errors_km(lower, rays(sector(), 9e6))
    assert np.nanmax(errors_km(seen, rays(sector(), 9e6))) > 20
    assert (errors < lower["error95_km"]).mean() > 0.9
    assert np.median(seen["error95_km"]) < np.median(lower["error95_km"]) / 3


def test_many_visits_do_not_average_away_what_a_fix_guessed_far_from_its_coast():
    is_far = sector().range_km > 1800
    sigma_km = np.where(is_far, 25.0, 1.0)[:, None, None]
    atlas = atlas_of([entry(60 * n, height_km=300, sigma_km=sigma_km) for n in range(8)])
    found = locate(atlas, 450, range_km=[1500, 2150], azimuth_deg=[0, 0])
    near_km, far_km = found["virtual_height_sigma_km"]
    assert near_km < 4
    assert 10 < far_km < 25


def test_sectors_that_disagree_on_the_ionogram_s_shape_are_both_doubted_there():
    bent_km = np.interp(sector().range_km, [1800, 2200], [300, 260])[:, None]

    def sigma_km(other_km):
        fixes = (
            entry(0, height_km=300, sigma_km=3),
            entry(40, sector(11), height_km=other_km, sigma_km=3),
        )
        found = locate(atlas_of(fixes), 60, range_km=[2150], azimuth_deg=[0])
        return found["virtual_height_sigma_km"][0]

    assert sigma_km(300) < 5
    assert 3 * sigma_km(bent_km) > 300 - 260


def test_the_radius_grows_with_age_and_distance_until_it_is_the_prior_s(watch):
    def radius(atlas, seconds, mid_deg=0):
        return np.median(locate(atlas, seconds, sector(mid_deg))["error95_km"])

    atlas = atlas_of(watch)
    by_age = [radius(atlas, seconds) for seconds in (300, 900, 2100, 7200, 86400)]
    by_distance = [radius(atlas, 300, mid_deg) for mid_deg in (0, 10, 20, 40)]
    assert by_age == sorted(by_age)
    assert by_distance == sorted(by_distance)
    assert by_age[0] < 5
    assert by_age[-1] == radius(atlas_of([entry(0, status="refused")]), 0) > 50


def test_a_past_time_draws_on_the_fixes_before_and_after_it():
    rising = [entry(seconds, height_km=280 + seconds / 100) for seconds in (0, 1200)]
    found, blind = (locate(atlas_of(known), 600) for known in (rising, rising[:1]))
    assert found["virtual_height_km"].mean() == pytest.approx(286, abs=1)
    assert found["age_s"] == 600
    assert (found["error95_km"] < blind["error95_km"]).all()


def test_a_travelling_wave_is_followed(monkeypatch):
    def wave(radar, seconds):
        across_km = 0.46 * radar.range_km[:, None] * np.sin(np.radians(radar.azimuth_deg))
        phase = 2 * np.pi * (across_km - 0.16 * seconds) / 400
        return {"height_km": 280 + 1.5 * np.sin(phase), "push_km": 6 * np.cos(phase)}

    visits = [(60 * n, sector(11 * (n % 3 - 1))) for n in range(24)]
    entries = [entry(s, radar, sigma_km=0.5, **wave(radar, s)) for s, radar in visits]
    truth = solution(sector(), **wave(sector(), 1680))
    followed = errors_km(locate(atlas_of(entries), 1680), truth).mean()
    monkeypatch.setattr("coastlock.atlas.ionosphere._WAVE_SPEEDS_KM_S", ())
    assert followed < 0.8 * errors_km(locate(atlas_of(entries), 1680), truth).mean()


def test_a_point_s_answer_does_not_depend_on_what_is_asked_with_it(watch):
    alone = locate(atlas_of(watch), 330, range_km=[1400], azimuth_deg=[-5])
    assert alone["lat"] == pytest.approx(locate(atlas_of(watch), 330)["lat"][0], abs=1e-6)


def test_each_point_is_answered_by_the_mode_that_was_seen_there():
    by_e = entry(0, sector(-20), height_km=108, mode="E")
    atlas = atlas_of([by_e, entry(30, sector(20))])
    points = {"range_km": [1600, 1600, 3000], "azimuth_deg": [-20, 20, -20]}
    found = locate(atlas, 60, **points)
    assert found["mode"] == ["E", "F", "F"]  # the last is beyond the E layer's horizon
    assert found["virtual_height_km"][0] == pytest.approx(108, abs=1)
    assert (
        locate(atlas, 60, lat=found["lat"].tolist(), lon=found["lon"].tolist())["mode"]
        == found["mode"]
    )
    assert locate(atlas, 60, **points, mode="E")["mode"] == ["E", "E", None]


def test_the_strongest_mode_changes_with_range_as_it_did_in_the_dwell():
    by_e = np.where(sector().range_km[:, None] < 1700, 0.7, 0.2)
    modes = [(solution(sector()), 1 - by_e), (solution(sector(), 108, mode="E"), by_e)]
    points = {"range_km": [1450, 1600, 1800, 2100], "azimuth_deg": [0] * 4}
    assert locate(atlas_of([entry(0, modes=modes)]), 60, **points)["mode"] == ["E", "E", "F", "F"]


def test_a_strongest_mode_that_has_no_fix_gets_the_prior_s_radius():
    by_e = np.where(sector().range_km[:, None] < 1900, 0.9, 0.2)
    modes = [(solution(sector()), 1 - by_e, "refused"), (solution(sector(), 108, mode="E"), by_e)]
    found = locate(atlas_of([entry(0, modes=modes)]), 60, range_km=[1500, 2100], azimuth_deg=[0, 0])
    assert found["mode"] == ["E", "F"]
    assert found["error95_km"][0] < 5 < 50 < found["error95_km"][1]


def test_one_hop_fixes_place_the_second_hop(watch):
    far = sector(range_km=np.linspace(2900, 3800, 10))
    found = locate(atlas_of(watch), 330, far, mode="2F")
    errors = errors_km(found, level_layer(far, 12e6, "2F"))
    blind = locate(atlas_of(watch), 86400, far, mode="2F")
    assert errors.mean() < errors_km(blind, level_layer(far, 12e6, "2F")).mean() / 3
    assert (errors < found["error95_km"]).all()


@pytest.mark.parametrize("mode", ["E", "F", "F-high", "EF", "FE", "2F"])
def test_there_and_back_agrees_for_a_bistatic_radar(mode):
    radar = sector(transmitter=(27.5, 32.0))
    atlas = atlas_of([entry(0, radar, push_km=7)])
    asked = {"mode": mode, "carrier_hz": 7e6 if mode == "2F" else 12e6}  # out of the skip zone
    there = locate(atlas, 60, **asked)
    back = locate(atlas, 60, **asked, lat=there["lat"].tolist(), lon=there["lon"].tolist())
    reached = np.isfinite(there["lat"])
    assert reached.mean() > 0.7
    np.testing.assert_allclose(back["range_km"][reached], there["range_km"][reached], atol=0.05)
    if mode == "F":
        assert errors_km(there, solution(radar, push_km=7)).max() < 1.5


def test_there_and_back_agrees_where_a_fix_would_fold_the_ground():
    step_km = np.interp(sector().range_km, [1500, 1600], [240, 420])[:, None]
    atlas = atlas_of([entry(0, height_km=step_km)])
    there = locate(atlas, 0, mode="F")
    back = locate(atlas, 0, mode="F", lat=there["lat"].tolist(), lon=there["lon"].tolist())
    np.testing.assert_allclose(back["range_km"], there["range_km"], atol=0.05)


def test_no_ray_goes_too_near_too_far_behind_or_nowhere(watch):
    ranges = [-1, 0, 300, 6000, 1e300, 1600, 1600, None]
    found = locate(atlas_of(watch), 0, range_km=ranges, azimuth_deg=[0] * 5 + [88, 170, 0])
    assert found["mode"] == [None] * 8
    assert np.isnan([found["lat"], found["error95_km"]]).all()
    found = locate(atlas_of(watch), 0, lat=[27, 15, -27, None], lon=[31, 38, -149, 0])
    assert found["mode"] == [None] * 4
    assert locate(atlas_of(watch), 0, lat=[], lon=[])["mode"] == []


def test_with_refusals_alone_the_operator_s_height_guides_the_prior():
    radar = sector(virtual_height_km=380)
    found = locate(atlas_of([entry(0, radar, status="refused")]), 60)
    assert 330 < found["virtual_height_km"].mean() < 380
    assert (errors_km(found, Mirror(radar)) < found["error95_km"]).all()


def test_the_prior_is_a_covariance():
    seen = Observations.of_solution(solution(sector(), sigma_km=0), 1, 0, 12e6, 60)
    _, _, height, push, both, _ = FittedLayer(seen, LEGS["F"]).at(seen)
    assert (height > 0).all()
    assert (height * push > both**2).all()


def test_a_name_follows_its_radar_when_the_boresight_is_corrected():
    old, new = sector(), sector(boresight_deg=329.5)
    visits = [
        entry(seconds, radar, name="a") for seconds, radar in ((0, old), (60, old), (120, new))
    ]
    atlas = atlas_of(visits)
    for seconds, radar in ((30, old), (200, new)):
        found = locate(atlas, seconds, radar_name="a")
        assert errors_km(found, level_layer(radar, 12e6)).max() < 2
    atlas.log.add(entry(180, old, name="a"))
    with pytest.raises(InputError, match="several sites or boresights"):
        locate(atlas, 200, radar_name="a")
    assert locate(atlas, 200, radar_name="a", **SITE)["age_s"] == 20


@pytest.mark.parametrize(("mode", "range_km", "steer_deg"), [("F", 850, 35), ("2F", 1400, -20)])
def test_a_steep_ray_far_off_boresight_is_found_again(watch, mode, range_km, steer_deg):
    atlas = atlas_of(watch)
    asked = {"mode": mode, "carrier_hz": 7e6}
    there = locate(atlas, 60, **asked, range_km=[range_km], azimuth_deg=[steer_deg])
    back = locate(atlas, 60, **asked, lat=there["lat"].tolist(), lon=there["lon"].tolist())
    assert back["range_km"] == pytest.approx([range_km], abs=0.05)


def test_no_ray_comes_from_a_transmitter_across_the_world(watch):
    assert set(locate(atlas_of(watch), 0, tx_lat=-27, tx_lon=-149)["mode"]) == {None}


def test_a_point_in_the_skip_zone_has_no_place(watch):
    radar = sector(range_km=np.arange(800.0, 2400, 20))
    _, power_db = Fan.trace(HEIGHTS_KM, parabola_mhz(), 15e6).echo(radar.range_km)
    skip_km = radar.range_km[np.isfinite(power_db)][0]
    refusal = entry(280, radar, carrier_hz=15e6, status="refused", echo_db=power_db)

    def nearest_km(entries, seconds=300):
        found = locate(atlas_of(entries), seconds, radar, 15e6)
        assert np.array_equal(np.isnan(found["lat"]), [mode is None for mode in found["mode"]])
        return found["range_km"][np.isfinite(found["lat"])].min()

    assert nearest_km(watch, 7200) < nearest_km(watch) < skip_km
    assert 0.8 * skip_km < nearest_km([*watch, refusal]) < skip_km


def test_a_refused_dwell_s_focusing_shows_a_ledge_that_the_fixes_are_above():
    plasma_mhz = np.sqrt(Ledge(0.4, 60, 80, 0.5).cut_into(HEIGHTS_KM, parabola_mhz() ** 2))
    sea, coast_hz, sea_hz = sector(11), 15e6, 11e6
    (coast_km, _), (sea_km, power_db) = (
        Fan.trace(HEIGHTS_KM, plasma_mhz, hz).echo(sea.range_km) for hz in (coast_hz, sea_hz)
    )
    is_lit = np.isfinite(coast_km)
    coast = sector(range_km=sea.range_km[is_lit])
    fix = entry(0, coast, carrier_hz=coast_hz, height_km=coast_km[is_lit, None], sigma_km=2)
    refusal = entry(40, sea, carrier_hz=sea_hz, status="refused", echo_db=power_db)
    truth = solution(sea, sea_km[:, None])
    blind, found = (locate(atlas_of(own), 160, sea, sea_hz) for own in ([fix], [fix, refusal]))
    assert errors_km(found, truth).mean() < 0.7 * errors_km(blind, truth).mean()
    assert (errors_km(found, truth) < found["error95_km"]).mean() > 0.9


def test_on_a_low_carrier_the_radius_holds_two_hops_unless_one_is_asked_for(watch):
    atlas, far = atlas_of(watch), sector(range_km=np.linspace(1900, 2200, 4))
    either, one = (locate(atlas, 300, far, 8e6, mode=mode) for mode in (None, "F"))
    assert (errors_km(either, level_layer(far, 8e6, "2F")) < either["error95_km"]).all()
    assert (one["error95_km"] < either["error95_km"] / 2).all()
    assert np.array_equal(either["lat"], one["lat"])


@pytest.mark.parametrize("carrier_hz", [3e6, 50e6])
def test_any_echo_leaves_a_sound_answer_on_any_carrier(watch, carrier_hz):
    rng, radar = np.random.default_rng(0), sector(11, range_km=np.linspace(300, 6000, 40))
    echo_db = np.where(rng.random(40) < 0.3, np.nan, rng.uniform(-100, 100, 40))
    refusal = entry(200, radar, carrier_hz=5e6, status="refused", echo_db=echo_db)
    found = locate(atlas_of([*watch, refusal]), 300, radar, carrier_hz)
    assert np.array_equal(np.isfinite(found["lat"]), found["error95_km"] > 0)
    assert np.isfinite(found["lat"]).any() or carrier_hz == 50e6
