import json
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from coastlock.atlas.entry import iso_time
from coastlock.atlas.questions import read_soundings
from coastlock.errors import InputError
from tests.atlas.made import (
    HEIGHTS_KM,
    NOON_S,
    atlas_of,
    entry,
    errors_km,
    level_layer,
    locate,
    parabola_mhz,
    sector,
)

GIRO = """# Global Ionospheric Radio Observatory
# Location: GEO 33.30S 254.70E, URSI-Code AB123 NOWHERE
# foF2 [MHz] - F2 layer critical frequency
#
#Time                     CS   foF2 QD    MD QD   foE QD   hmF2 QD     B0 QD
2024-04-07T21:05:05.000Z 100  9.475 //  3.05 //  3.51 //  288.7 //   95.7 //
2024-04-07T21:10:05.000Z 999  9.400 //  3.00 //   --- __    --- __    --- __
2024-04-07T21:15:05.000Z  20  4.100 //  3.10 //  3.50 //  190.0 //   40.0 //
2024-04-07T21:20:05.000Z  90    --- __   --- __  3.50 //    --- __    --- __
"""
PLACE = {"lat": 33.5, "lon": 26.5, "time": iso_time(NOON_S)}
PROFILE = {"height_km": HEIGHTS_KM.tolist(), "plasma_mhz": parabola_mhz(420).tolist()}
SCALED = {"foF2_MHz": 8.5, "hmF2_km": 420, "yF2_km": 100}


def entries_of(*soundings):
    return [each.entry(NOON_S) for each in read_soundings(json.dumps(soundings).encode())[0]]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_giro_export_gives_its_complete_and_confident_rows(encoding):
    (first, second), skipped = read_soundings(GIRO.replace("\n", "\r\n").encode(encoding))
    assert (first.lat, first.lon, first.station, skipped) == (-33.3, 254.7, "AB123 NOWHERE", 2)
    assert (first.fof2_mhz, first.hmf2_km, first.foe_mhz, first.b0_km) == (9.475, 288.7, 3.51, 95.7)
    assert (second.time.minute, second.hmf2_km) == (10, None)
    assert 60 + 2 * second.profile().argmax() == pytest.approx(1490 / 3 - 176, abs=2)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (GIRO.replace("Location", "").replace("GEO", ""), "Location"),
        (GIRO[:-30], "line 9 has"),
        (GIRO.replace("foF2 QD", "fxI QD"), "foF2"),
        (json.dumps(PLACE | {"fof2_mhz": 7}), "`hmf2_km`"),
        (json.dumps(PLACE | SCALED | {"foF2_MHz": 7e6}), "`fof2_mhz` is 7000000"),
        (json.dumps(PLACE | PROFILE | {"height_km": [1, 2]}), "equal length"),
        (json.dumps(PLACE | PROFILE | {"height_km": (HEIGHTS_KM / 10).tolist()}), "peaks"),
        ("[1]", "objects"),
        (json.dumps(PLACE | SCALED | {"time": 739433.5}), "`time` is 739433.5: expected ISO"),
        (json.dumps(PLACE | SCALED | {"time": "202406300030"}), "expected ISO"),
    ],
    ids=range(10),
)
def test_a_faulty_sounding_is_refused_with_its_cause(text, cause):
    with pytest.raises(InputError, match=cause):
        read_soundings(text.encode())


@pytest.mark.parametrize("time", ["20240630", "20240630T020000+0200", "2024-06-30 00:00"])
def test_a_sounding_s_time_is_read_as_a_dwell_s_is(time):
    (found,) = entries_of(PLACE | SCALED | {"time": time})
    assert iso_time(found.time_s) == "2024-06-30T00:00:00Z"


@settings(max_examples=150, deadline=None, derandomize=True)
@given(st.integers(0, len(GIRO)), st.integers(0, 9), st.text("#-. \n09eNSx{", max_size=6))
def test_a_mangled_export_is_read_or_refused(at, cut, text):
    with suppress(InputError):
        for sounding in read_soundings((GIRO[:at] + text + GIRO[at + cut :]).encode())[0]:
            assert np.isfinite(sounding.profile()).all()


@pytest.mark.parametrize("reading", [PROFILE, SCALED], ids=["profile", "scaled"])
def test_a_sounding_places_a_radar_that_has_no_fix(reading):
    refusal, truth = entry(0, status="refused"), level_layer(sector(), 12e6, peak_km=420)
    before = locate(atlas_of([refusal]), 60)
    after = locate(atlas_of([refusal, *entries_of(PLACE | reading)]), 60)
    assert np.nanmean(errors_km(after, truth)) < 0.25 * np.nanmean(errors_km(before, truth))
    assert np.mean(errors_km(after, truth) > after["error95_km"]) < 0.1
    assert after["age_s"] is None


def test_a_wrong_far_or_repeated_sounding_does_no_harm():
    fix, right = entry(0), PLACE | SCALED | {"hmF2_km": 340}
    alone = locate(atlas_of([fix]), 60)
    wrong = locate(atlas_of([fix, *entries_of(PLACE | SCALED | {"hmF2_km": 500})]), 60)
    far = locate(atlas_of([fix, *entries_of(right | {"lat": -30})]), 60)
    for found in (wrong, far):
        np.testing.assert_allclose(found["lat"], alone["lat"], atol=0.005)
    (once,) = entries_of(right)
    twice = [once, once._replace(id="f" + once.id[1:])]
    radii = [locate(atlas_of([fix, *known]), 7200)["error95_km"] for known in ([once], twice)]
    np.testing.assert_array_equal(*radii)
