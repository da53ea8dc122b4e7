from dataclasses import replace
from datetime import UTC, datetime

import numpy as np
import pytest

from coastlock.atlas.combine import combine, sector
from coastlock.dwell.types import DopplerAxis, Positions
from coastlock.simulation.scenes import site_geometry


def summary(down, across, variances=(1, 1), *, sector="a", **more):
    """From a radar that looks east, so that clockwise is south."""
    fix = {
        "status": "ok",
        "range_offset_km": down,
        "cross_range_offset_km": across,
        "east_offset_km": down,
        "north_offset_km": -across,
        "covariance_km2": np.diag(variances).tolist(),
        "virtual_height_km": 300 + down,
    }
    return {"sector": sector, "registration": fix | more}


def test_agreeing_fixes_are_weighted_by_their_errors():
    (fix,) = combine([summary(10, 2, (1, 4)), summary(12, 4, (3, 4))])
    assert (fix["status"], fix["dwells"], fix["left_out"]) == ("ok", [0, 1], [])
    assert (fix["range_offset_km"], fix["cross_range_offset_km"]) == pytest.approx((10.5, 3))
    assert (fix["east_offset_km"], fix["north_offset_km"]) == pytest.approx((10.5, -3))
    assert fix["virtual_height_km"] == pytest.approx(311)
    np.testing.assert_allclose(fix["covariance_km2"], [[1.5, 0], [0, 4]])


def test_sending_one_dwell_many_times_does_not_shrink_its_error():
    (fix,) = combine([summary(5, 0, (2, 3))] * 20)
    np.testing.assert_allclose(fix["covariance_km2"], [[2, 0], [0, 3]])


def test_an_outlier_is_left_out_and_a_tie_is_refused():
    (fix,) = combine([summary(10, 0), summary(60, 0), summary(11, 0)])
    assert (fix["dwells"], fix["left_out"], fix["range_offset_km"]) == ([0, 2], [1], 10.5)
    for offsets in ((10, 60), (10, 11, 60, 61)):
        (fix,) = combine([summary(offset, 0) for offset in offsets])
        assert fix["status"] == "refused"
        assert "range_offset_km" not in fix


def test_only_fixes_of_one_sector_are_combined():
    refused = {"sector": "a", "registration": {"status": "refused"}}
    others = [{"error": "bad"}, {"sector": None}, refused, None, summary(1, 1, sector="b")]
    assert combine([summary(1, 1), *others]) == []
    assert [fix["dwells"] for fix in combine([summary(1, 1), *others, summary(1, 1)])] == [[0, 6]]


def test_partial_fixes_stay_partial():
    partials = [summary(1, 0, status="partial", constrained_bearing_deg=deg) for deg in (178, 4)]
    (fix,) = combine(partials)
    assert (fix["status"], fix["constrained_bearing_deg"]) == ("partial", pytest.approx(1))


def test_only_fixes_within_five_minutes_of_each_other_are_combined():
    times = "12:08:00Z", "12:00:00", "14:05:00+02:00", "12:05:01Z", "13:00:00Z"
    timed = [summary(1, 1) | {"time": f"2025-01-01T{time}"} for time in times]
    arrival = datetime(2025, 1, 1, 13, 1, tzinfo=UTC)
    found = combine([*timed, summary(1, 1)], arrival)
    assert [fix["dwells"] for fix in found] == [[0, 3], [1, 2], [4, 5]]


def test_fixes_of_nominal_positions_are_combined_on_the_map():
    def on_map(east):
        fix = {"status": "ok", "east_offset_km": east, "north_offset_km": 1}
        return {"sector": "a", "registration": fix | {"covariance_km2": [[1, 0], [0, 1]]}}

    (fix,) = combine([on_map(2), on_map(3)])
    assert (fix["east_offset_km"], fix["north_offset_km"]) == (2.5, 1)
    assert "range_offset_km" not in fix


@pytest.mark.parametrize("correlation", [0, 0.5, 1])
def test_the_combined_error_holds_the_truth_however_correlated_the_fixes(correlation):
    rng, inside = np.random.default_rng(0), []
    for _ in range(300):
        sigmas = rng.uniform(0.5, 3, (4, 2))
        shared, own = rng.standard_normal(2), rng.standard_normal((4, 2))
        errors = sigmas * (np.sqrt(correlation) * shared + np.sqrt(1 - correlation) * own)
        (fix,) = combine(
            [summary(*error, sigma**2) for error, sigma in zip(errors, sigmas, strict=True)]
        )
        if fix["status"] == "ok":
            error = np.array([fix["range_offset_km"], fix["cross_range_offset_km"]])
            inside.append(error @ np.linalg.solve(fix["covariance_km2"], error) <= 5.99)
    assert len(inside) > 285
    assert np.mean(inside) > 0.93


def test_a_sector_is_a_site_a_carrier_and_its_cells(coast_dwell):
    geometry = site_geometry(-23.1, 133.7, 320)
    dwell = replace(coast_dwell, geometry=geometry)
    assert sector(coast_dwell) is None
    assert sector(replace(dwell, values=dwell.values * 2, time="later")) == sector(dwell)
    others = [
        replace(dwell, axis=DopplerAxis(dwell.axis.doppler_hz, 16e6)),
        replace(dwell, geometry=replace(geometry, site_lat=-23.2)),
        replace(dwell, geometry=replace(geometry, azimuth_deg=geometry.azimuth_deg + 10)),
        replace(dwell, geometry=replace(geometry, transmitter=(-23, 133))),
        replace(dwell, geometry=Positions(np.ones((2, 2)), np.ones((2, 2)))),
    ]
    assert len({sector(each) for each in (dwell, *others)}) == 6
