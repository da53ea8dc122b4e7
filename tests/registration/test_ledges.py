from dataclasses import replace
from datetime import UTC, datetime

import numpy as np
import pytest

from coastlock.dwell.types import Dwell
from coastlock.earth.land_mask import LandMask
from coastlock.propagation.ledge import Ledge
from coastlock.propagation.stratified import Fan
from coastlock.registration.climatology import sun_sine
from coastlock.registration.register import register
from coastlock.simulation.scenes import trace
from tests.painted import errors_km, fix_of, looking_at, paint

HEIGHTS_KM = np.arange(80.0, 600)
LAYER = (1 - ((HEIGHTS_KM - 300) / 110) ** 2).clip(0)


def test_a_ledge_thickens_the_underside_and_keeps_the_peaks_density():
    cut = Ledge(level=0.5, slab_km=20, stretch_km=40, downwards=0).cut_into(HEIGHTS_KM, LAYER)
    assert HEIGHTS_KM[cut.argmax()] == 340
    assert cut.max() == 1
    np.testing.assert_array_equal(cut[HEIGHTS_KM < 200], LAYER[HEIGHTS_KM < 200])


def test_over_a_ledge_the_equivalent_height_climbs_and_then_falls():
    cut = Ledge(0.45, 30, 45, 0.5).cut_into(HEIGHTS_KM, LAYER)
    range_km = np.arange(1500.0, 2100, 50)
    plain, ledged = (
        Fan.trace(HEIGHTS_KM, 8 * np.sqrt(density), 13e6).echo(range_km)[0]
        for density in (LAYER, cut)
    )
    assert (np.diff(plain) < 0).all()
    assert ledged.max() > max(ledged[0] + 3, ledged[-1] + 20)


@pytest.mark.parametrize(
    ("time", "place", "elevation_deg"),
    [
        (datetime(2024, 6, 21, 12, tzinfo=UTC), (51.5, 0), 62),
        (datetime(2024, 12, 21, 0, tzinfo=UTC), (-33.9, 180), 79.5),
        (datetime(2024, 3, 20, 12, tzinfo=UTC), (0, -90), 0),
    ],
)
def test_the_sun_stands_where_an_almanac_puts_it(time, place, elevation_deg):
    assert np.degrees(np.arcsin(sun_sine(time, *place))) == pytest.approx(elevation_deg, abs=2.5)


class Hump:
    """The height over a ledge, drawn freehand: it climbs 12 km and then falls 60."""

    def departure(self, points):
        knots = [-400, -100, 0, 60, 400], [-8, 0, 4, -6, -56]
        return np.interp(points.real, *knots), np.zeros(points.shape)


def test_by_day_the_radius_holds_a_height_that_falls_out_of_sight_of_the_coast():
    held = []
    for place in ((43.5, -8.5), (32.5, 22.0), (45.0, 13.0)):
        geometry = looking_at(*place, from_deg=280)
        truth = trace(geometry, Hump())
        dwell = Dwell(np.ones((80, 24, 1), "f"), None, geometry, time="2024-06-21T12:00:00Z")
        fix = register(dwell, paint(truth.land_share), LandMask.world())
        held.append(errors_km(fix.corrected, truth) <= fix.fields["error95_km"])
    assert np.mean(held) > 0.85


def test_a_coast_in_the_skip_zone_does_not_cost_the_fix():
    geometry = looking_at(38.0, 24.0, from_deg=340)
    truth = trace(geometry, Hump())
    lit = np.indices((80, 24))[0] >= 55
    fix = fix_of(geometry, replace(paint(truth.land_share), usable=lit))
    assert fix.status == "ok", fix.reason
    assert errors_km(fix.corrected, truth)[lit].mean() < 3
