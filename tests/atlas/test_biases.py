from dataclasses import replace

import numpy as np
import pytest

from coastlock.atlas.entry import iso_time
from coastlock.atlas.soundings import Sounding
from tests.atlas.made import HEIGHTS_KM, NOON_S, atlas_of, entry, level_layer, parabola_mhz, sector


def day(boresight_deg=0.0, delay_km=0.0, sounded=False):
    """Twelve fixes under a layer that rises and sinks, by a radar that misstates these."""
    entries = []
    for n in range(12):
        true, peak_km = sector(15 - 30 * (n % 2)), 330 + 25 * np.sin(n / 2)
        stated = replace(true, boresight_deg=330 + boresight_deg, range_km=true.range_km + delay_km)
        place = level_layer(true, 12e6, peak_km=peak_km).to_ground(
            true.range_km[:, None], true.azimuth_deg
        )
        path = level_layer(stated, 12e6)
        goal, cells = (
            path.plane.from_lat_lon(*place),
            (stated.range_km[:, None], stated.azimuth_deg),
        )
        height_km, push_km = np.full(goal.shape, 280.0), np.zeros(goal.shape)
        for _ in range(30):  # the mirror that lands each stated cell on its true ground
            here = path.land(*cells, height_km, push_km)
            height_km += np.abs(here) - np.abs(goal)
            push_km += np.angle(goal / here) * np.abs(goal)
        entries.append(entry(7200 * n, stated, height_km=height_km, push_km=push_km))
        if sounded:
            profile = {
                "height_km": HEIGHTS_KM.tolist(),
                "plasma_mhz": parabola_mhz(peak_km).tolist(),
            }
            sounding = Sounding(
                lat=33, lon=27, time=iso_time(NOON_S + 7200 * n), height_sigma_km=3, **profile
            )
            entries.append(sounding.entry(NOON_S))
    return atlas_of(entries).describe()[0]


def test_each_injected_error_moves_its_own_estimate_by_as_much():
    plain, turned, delayed = day(), day(boresight_deg=0.5), day(delay_km=15)
    assert turned["boresight_error_deg"] - plain["boresight_error_deg"] == pytest.approx(
        0.5, abs=0.05
    )
    assert delayed["delay_error_km"] - plain["delay_error_km"] == pytest.approx(15, abs=2)
    assert delayed["boresight_error_deg"] == pytest.approx(plain["boresight_error_deg"], abs=0.05)
    assert turned["boresight_interval_deg"][0] < 0.5 < turned["boresight_interval_deg"][1]
    assert plain["calibration_fixes"] == 12


def test_soundings_tell_a_delay_from_a_higher_layer():
    alone, sounded = (day(delay_km=15, sounded=s)["delay_interval_km"] for s in (False, True))
    assert sounded[0] < 15 < sounded[1]
    assert np.ptp(sounded) < 0.7 * np.ptp(alone)
