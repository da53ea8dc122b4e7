"""Each near miss is named, and good data that resembles one is not refused."""

import numpy as np
import pytest

from coastlock.dwell.read import read_dwell
from coastlock.dwell.types import Positions
from coastlock.dwell.validate import dwell_from_variables
from coastlock.errors import InputError
from tests import forms

BY_PRF = {"doppler_hz": None, "prf_hz": 8.0}
NO_GRID = {"range_km": None, "azimuth_deg": None}
GRID = np.ones((24, 8))


def db(v):
    return 10 * np.log10(v["power"] / np.median(v["power"]))


def instead(name, values):
    return {"power": None, name: values}


def unshifted(v):
    return np.fft.ifftshift(v["power"], -1)


NEAR_MISSES = [
    (lambda v: {"carrier_hz": 15.0}, "`carrier_hz` is 15;.*MHz"),
    (lambda v: {"carrier_hz": 15e3}, "`carrier_hz`.*kHz"),
    (lambda v: {"carrier_hz": np.nan}, "`carrier_hz` is nan"),
    (lambda v: {"carrier_hz": [1e7, 2e7]}, "`carrier_hz`.*one number"),
    (lambda v: {"carrier_hz": None, "carrier": 1e7}, "`carrier_hz` is missing.*`carrier`"),
    (lambda v: {"CARRIER_HZ": 1e7}, "both `carrier_hz` and `CARRIER_HZ`"),
    (lambda v: {"range_km": v["range_km"] * 1e3}, "`range_km`.*metres"),
    (lambda v: {"virtual_height_km": 280e3}, "`virtual_height_km`.*metres"),
    (lambda v: {"azimuth_deg": np.radians(v["azimuth_deg"])}, "`azimuth_deg`.*radians"),
    (lambda v: {"azimuth_deg": v["azimuth_deg"] + 325}, "`azimuth_deg`.*not a bearing"),
    (lambda v: {"range_km": np.full(24, 1500)}, "`range_km` repeats"),
    (lambda v: {"range_km": v["range_km"][1:]}, "`range_km` has 23 values.*24 ranges"),
    (lambda v: {"site_lat": 144.1, "site_lon": -23.5}, "`site_lat`.*swapped"),
    (lambda v: {"tx_lat": 10.0}, "`tx_lat` is given, but `tx_lon` is missing"),
    (lambda v: {"lon": GRID}, "`lon` is given, but `lat` is missing"),
    (lambda v: {"lat": GRID.T, "lon": GRID.T}, r"`lat` has shape \[8, 24\].*swapped"),
    (lambda v: {"lat": GRID * np.nan, "lon": GRID}, "`lat` holds nan"),
    (lambda v: {"power": db(v)}, "`power` has negative.*`power_db`"),
    (lambda v: {"power": db(v) + 80}, "`power`.*look like dB"),
    (lambda v: instead("power_db", v["power"] / v["power"].max()), "`power_db`.*linear"),
    (lambda v: instead("power_db", v["power"] / v["power"].min()), "`power_db`.*linear"),
    (lambda v: instead("power_db", np.where(db(v) > 30, 9999, db(v))), "`power_db` reaches 9999"),
    (lambda v: {"power": v["power"] + 0j}, "`power` is complex"),
    (lambda v: {"power": v["power"].astype(str)}, "`power` holds text"),
    (lambda v: {"power": [[1, 2], [3]]}, "`power`.*equal length"),
    (lambda v: {"power": v["power"][:0]}, r"`power` has shape \[0, 8, 256\]"),
    (lambda v: {"power": np.stack([v["power"]] * 2)}, r"`power` has shape \[2, 24, 8, 256\]"),
    (lambda v: {"power": v["power"].T}, "`doppler_hz` has 256 values.*swapped"),
    (lambda v: {"power": v["power"].swapaxes(0, 1)}, "`range_km`.*swapped"),
    (lambda v: {"power": v["power"].T} | BY_PRF | NO_GRID, "`power`.*axis 0.*swapped"),
    (lambda v: {"power": unshifted(v)} | BY_PRF, "`power`.*unshifted.*`prf_hz`"),
    (lambda v: {"power": unshifted(v), "doppler_hz": np.arange(256) / 32}, "starts at 0"),
    (lambda v: {"power": unshifted(v)}, "`power`.*unshifted.*both `power` and `doppler_hz`"),
    (lambda v: {"doppler_hz": np.fft.fftfreq(256, 1 / 8)}, "unshifted.*or to neither"),
    (lambda v: instead("iq", v["power"]) | BY_PRF, "`iq` is real-valued"),
    (lambda v: instead("iq", v["power"] + 0j) | BY_PRF, "`iq` is real-valued"),
    (lambda v: instead("iq", np.ones((24, 8, 256, 2), np.uint16)) | BY_PRF, "`iq` is unsigned"),
    (lambda v: instead("iq", v["power"] * 1j), "`prf_hz`, which `iq` needs"),
    (lambda v: instead("spectrum", v["power"]), "`spectrum` is real-valued"),
    (lambda v: {"power_db": db(v)}, "`power` and `power_db`.*exactly one"),
    (lambda v: instead("pwr", v["power"]), "is missing; not recognised: `pwr`"),
    (lambda v: {"doppler_hz": None}, r"`doppler_hz` \(or `prf_hz`\) is missing"),
    (lambda v: {"doppler_hz": v["doppler_hz"][1:]}, "`doppler_hz` has 255 values.*256"),
    (lambda v: {"doppler_hz": v["doppler_hz"] ** 3}, "`doppler_hz`.*evenly"),
    (lambda v: {"doppler_hz": np.delete(np.arange(-128, 129), 128) / 32}, "`doppler_hz`.*evenly"),
    (lambda v: {"doppler_hz": v["doppler_hz"] + 15e6}, "`doppler_hz`.*from the carrier"),
    (lambda v: BY_PRF | {"prf_hz": 0}, "`prf_hz` is 0"),
    (lambda v: {"labels": GRID * 3}, "`labels` holds 3.*MATLAB"),
    (lambda v: {"labels": GRID / 2}, "`labels` holds 0.5"),
    (lambda v: {"time": "03/04/2025"}, "`time` is '03/04/2025'.*ISO 8601"),
    (lambda v: {"dwell_id": np.array(["ab", "cd"])}, "`dwell_id`.*expected text"),
]


@pytest.mark.parametrize(("change", "message"), NEAR_MISSES, ids=[m for _, m in NEAR_MISSES])
def test_a_near_miss_is_named(spectra, geometry, change, message):
    variables = spectra | geometry
    with pytest.raises(InputError, match=message):
        dwell_from_variables(variables | change(variables))


@pytest.mark.parametrize("write", [forms.netcdf3, forms.netcdf4])
def test_declared_units_are_believed(write, small):
    with pytest.raises(InputError, match="`power` has the units 'dBm'"):
        read_dwell(write(small, attributes={"units": "dBm"}))


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (b"", "empty"),
        (b"\x93NUMPY\1\0", "bare .npy"),
        (b"\x1f\x8b\x08", "gzipped"),
        (b"\x80\x04\x95", "pickle"),
        (b"# Created by Octave 7", "-v7"),
        (b"----boundary\r\n", "--data-binary"),
        (b"dwells/monday.npz", "write @"),
        (b"[1, 2]", "expected an object"),
        (b'{"power": [1], "power": [2]}', "duplicate key"),
        (b"range,azimuth\n", "starts with b'range,"),
    ],
)
def test_a_file_of_another_kind_is_named(body, cause):
    with pytest.raises(InputError, match=cause):
        read_dwell(body)


def test_text_in_a_matlab_cell_is_named(small):
    old = forms.mat5(small | {"dwell_id": np.array(["a"], object)})
    for body in (old, forms.mat73(small).replace(b"char", b"cell")):
        with pytest.raises(InputError, match=r"`dwell_id` is a MATLAB string, cell.*char\(\)"):
            read_dwell(body)


def test_two_dwells_in_a_file_are_refused(small):
    with pytest.raises(InputError, match="`a` and `b` each hold a dwell"):
        read_dwell(forms.mat5({"a": small, "b": small}))


@pytest.mark.parametrize("averages", [1, 4, 16, 200])
@pytest.mark.parametrize("shape", [(1, 1, 512), (40, 1, 128), (64, 8, 64)])
def test_noise_alone_is_never_a_near_miss(shape, averages):
    rng = np.random.default_rng(averages)
    for level in np.geomspace(0.01, 1000, 16):
        power = rng.gamma(averages, level / averages, shape)
        power[len(power) // 2] *= 100  # lightning
        for data in ({"power": power}, {"power_db": 10 * np.log10(power)}):
            assert dwell_from_variables(data | {"prf_hz": 4, "carrier_hz": 1e7}).grid == shape[:2]


@pytest.mark.parametrize(
    ("prf_hz", "shift_hz"), [(0.6, 0), (1, 0), (1, 0.2), (2, 0.5), (4, -1), (5, 1.5), (8, 2.4)]
)
@pytest.mark.parametrize("lines", [(1, 0, 1), (0, 1, 0), (0.003, 0, 1), (1, 1, 1)])
def test_aliased_and_shifted_clutter_is_not_called_unshifted(prf_hz, shift_hz, lines):
    doppler_hz = np.fft.fftshift(np.fft.fftfreq(128, 1 / prf_hz))
    mean = np.ones(128)
    for strength, line_hz in zip(lines, (-0.39, 0, 0.39), strict=True):
        away_hz = (doppler_hz - shift_hz - line_hz + prf_hz / 2) % prf_hz - prf_hz / 2
        mean += 1e4 * strength * np.exp(-((away_hz / 0.04) ** 2))
    power = np.random.default_rng(0).exponential(mean, (10, 4, 128))
    dwell = dwell_from_variables({"power": power, "prf_hz": prf_hz, "carrier_hz": 15e6})
    np.testing.assert_allclose(dwell.values, power, rtol=1e-6)


@pytest.mark.parametrize(("prf_hz", "line_hz"), [(4, 2), (5, 2.4), (6, 2.5), (6, 2.9)])
def test_a_given_axis_is_believed_for_any_possible_shift(prf_hz, line_hz):
    doppler_hz = np.fft.fftshift(np.fft.fftfreq(256, 1 / prf_hz))
    power = 1 + 1e4 * np.exp(-(((doppler_hz - line_hz) / 0.04) ** 2)) * np.ones((10, 4, 1))
    dwell = dwell_from_variables({"power": power, "doppler_hz": doppler_hz, "carrier_hz": 15e6})
    np.testing.assert_allclose(dwell.values, power, rtol=1e-6)


@pytest.mark.parametrize("window", [np.ones, np.hanning, np.blackman])
@pytest.mark.parametrize("name", ["iq", "spectrum"])
def test_zero_padding_does_not_hide_a_short_dwell(name, window):
    def padded(pulses):
        rng = np.random.default_rng(0)
        tone = 30 * np.exp(2j * np.pi * (0.39 * np.arange(pulses) / 4 + rng.random((10, 4, 1))))
        iq = np.zeros((10, 4, 256), complex)
        iq[..., :pulses] = (tone + rng.standard_normal(tone.shape)) * window(pulses)
        data = iq if name == "iq" else np.fft.fftshift(np.fft.fft(iq), -1)
        return dwell_from_variables({name: data, "prf_hz": 4, "carrier_hz": 15e6})

    assert padded(24).grid == (10, 4)  # 6 s, where 5.1 s are needed
    with pytest.raises(InputError, match=f"too short.*`{name}`.*zero-padded.*5.1 s"):
        padded(10)


@pytest.mark.parametrize(("bins", "prf_hz"), [(64, 8), (128, 4)])
def test_an_axis_that_fits_iq_wins_over_its_prf(bins, prf_hz):
    iq = np.exp(0.3j * np.arange(64))
    given = {"iq": iq, "prf_hz": 4, "doppler_hz": np.fft.fftfreq(bins, 1 / 8), "carrier_hz": 5e7}
    assert dwell_from_variables(given).axis.bin_hz == pytest.approx(prf_hz / 64)


def test_db_that_is_never_negative_is_still_db(spectra):
    for levels_db in (db(spectra) + 100, np.maximum(db(spectra), 0)):
        dwell = dwell_from_variables(spectra | instead("power_db", levels_db))
        assert dwell.values.argmax() == spectra["power"].argmax()


def test_a_rounded_axis_is_accepted_and_wins_over_the_prf(spectra):
    dwell = dwell_from_variables(
        spectra | {"doppler_hz": spectra["doppler_hz"].round(2), "prf_hz": 1}
    )
    np.testing.assert_allclose(dwell.axis.doppler_hz, spectra["doppler_hz"], atol=0.005)


def test_positions_win_over_the_radar_geometry(spectra, geometry):
    dwell = dwell_from_variables(spectra | geometry | {"lat": GRID, "lon": 2 * GRID})
    assert isinstance(dwell.geometry, Positions)
    assert dwell.geometry.lon[3, 4] == 2


def test_an_incomplete_geometry_says_what_it_lacks(spectra, geometry):
    dwell = dwell_from_variables(spectra | geometry | {"boresight_deg": None})
    assert (dwell.geometry, dwell.missing_geometry) == (None, ("boresight_deg",))
    assert dwell_from_variables(spectra).missing_geometry == ()


def test_labels_can_be_left_unread(spectra):
    assert read_dwell(forms.npz(spectra | {"labels": GRID * 3}), labels=False).labels is None
