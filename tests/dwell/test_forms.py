"""Every form of one dwell gives the same map."""

import io
import json
from functools import partial

import cftime
import h5netcdf
import numpy as np
import pytest
import scipy.signal
from hypothesis import given, settings
from hypothesis import strategies as st

from coastlock.api.tensors import read_request
from coastlock.dwell.limits import Budget
from coastlock.dwell.radar_profile import RadarProfile
from coastlock.dwell.read import read_dwell
from coastlock.dwell.types import BOUNDARY, LAND, SEA, UNKNOWN
from coastlock.dwell.validate import dwell_from_variables
from coastlock.pipeline import process
from tests import forms

PRF_HZ, CARRIER_HZ = 6.0, 15e6
NOT_FINITE, BLANKED = (1, 1), (9, 2)
# Each kind of data, with the types and the gains in dB that it can be stored in.
STORAGE = [
    *[("power", "f4", gain_db) for gain_db in (0, -300, 280)],
    *[("power", "f8", gain_db) for gain_db in (-600, 600)],
    *[("power", dtype, 60) for dtype in ("i8", "u8")],
    *[("power_db", "f4", gain_db) for gain_db in (0, 130, -600)],
    ("power_db", "f8", 600),
    *[(kind, "c8", gain_db) for kind in ("spectrum", "iq") for gain_db in (0, 600)],
    *[(kind, "c16", -1200) for kind in ("spectrum", "iq")],
]


def echoes(pulses):
    """[range, azimuth, pulse]: sea, a coast and land, with one lost and one blanked cell."""
    rng = np.random.default_rng(pulses)
    time_s = np.arange(pulses) / PRF_HZ
    land = np.repeat([0, 0.5, 1], [5, 2, 5])[:, None, None] * np.ones((12, 3, 1))

    def line(hz, amplitude):
        return amplitude * np.exp(2j * np.pi * ((hz + 0.1) * time_s + rng.random(land.shape)))

    iq = np.sqrt(1 - land) * (line(0.39, 8) + line(-0.39, 4)) + np.sqrt(land) * line(0, 8)
    iq += rng.standard_normal(iq.shape) + 1j * rng.standard_normal(iq.shape)
    iq[NOT_FINITE], iq[BLANKED] = np.nan, 0
    return iq


def spectrum_of(iq):
    return np.fft.fftshift(np.fft.fft(iq * scipy.signal.get_window("hann", iq.shape[-1])), -1)


def stored(iq, kind, dtype, gain_db):
    iq = iq * 10 ** (gain_db / 20)
    power = np.abs(spectrum_of(iq)) ** 2
    with np.errstate(divide="ignore"):
        values = {
            "iq": iq,
            "spectrum": spectrum_of(iq),
            "power": power if dtype[0] == "f" else np.nan_to_num(power).round(),
            "power_db": 10 * np.log10(power),
        }[kind]
    return values.astype(dtype)


def through(container, variables):
    if container == "arrays":
        return dwell_from_variables(variables)
    if container == "tensors":
        body, header_bytes = forms.tensors(variables)
        return read_request(memoryview(bytearray(body)), header_bytes, Budget())[1]
    return read_dwell(forms.CONTAINERS[container](variables))


@pytest.mark.parametrize("container", [*forms.CONTAINERS, "arrays", "tensors"])
@settings(max_examples=20, derandomize=True, deadline=None, database=None)
@given(
    storage=st.sampled_from(STORAGE),
    axis=st.sampled_from(["prf", "rising", "falling", "fft", "falling fft"]),
    pulses=st.sampled_from([128, 135]),
    cropped=st.booleans(),
    byte_order=st.sampled_from("<>"),
    memory_order=st.sampled_from("CF"),
    spell=st.sampled_from([str.lower, str.upper, str.title]),
    vector_shape=st.sampled_from([(-1,), (1, -1), (-1, 1)]),
)
def test_every_form_gives_the_same_labels(
    shipped_model,
    container,
    storage,
    axis,
    pulses,
    cropped,
    byte_order,
    memory_order,
    spell,
    vector_shape,
):
    kind, dtype, gain_db = storage
    iq = echoes(pulses)
    doppler_hz = np.fft.fftshift(np.fft.fftfreq(pulses, 1 / PRF_HZ))
    values = stored(iq, kind, dtype, gain_db)
    variables = {"prf_hz": PRF_HZ}
    bins = np.arange(pulses)
    if axis != "prf" and kind != "iq":
        bins = bins[np.abs(doppler_hz - 0.2) < 1.8] if cropped else bins
        order = np.roll(bins, -np.sum(doppler_hz[bins] < 0)) if "fft" in axis else bins
        order = order[::-1] if "falling" in axis else order
        values = values[..., order]
        variables = {"doppler_hz": doppler_hz[order].reshape(vector_shape)}
    values = np.asarray(values, byte_order + dtype, memory_order)
    variables |= {kind: values, "carrier_hz": np.array([CARRIER_HZ]), "dwell_id": "Nørd 7"}

    dwell = through(container, {spell(name): value for name, value in variables.items()})

    power = np.abs(spectrum_of(iq)[..., bins]) ** 2
    np.testing.assert_allclose(dwell.axis.doppler_hz, doppler_hz[bins], atol=1e-9)
    np.testing.assert_allclose(
        np.nan_to_num(dwell.values / np.nanmax(dwell.values)),
        np.nan_to_num(power / np.nanmax(power)),
        rtol=1e-3,
        atol=1e-9,
    )
    assert (dwell.dwell_id, dwell.ignored_variables) == ("Nørd 7", ())
    plain = {"power": power, "doppler_hz": doppler_hz[bins], "carrier_hz": CARRIER_HZ}
    expected = process(dwell_from_variables(plain), shipped_model).map.labels
    assert {SEA, LAND, BOUNDARY} <= set(expected.ravel())
    assert (expected[0] == SEA).all()  # although it never fades
    assert expected[NOT_FINITE] == expected[BLANKED] == UNKNOWN
    np.testing.assert_array_equal(process(dwell, shipped_model).map.labels, expected)


CODECS = [None, "zlib", "zstd", "bzip2", "blosc_lz4", "blosc_zstd"]
# How missing samples of dB are marked: the type, the value and the attributes.
FILLS = [
    ("f4", np.nan, {}),
    ("f8", 1e20, {}),
    ("f4", 9.969209968386869e36, {}),
    ("f4", -99.9, {"missing_value": "-99.9f"}),
    ("f4", 999, {"valid_max": np.float32(200)}),
    ("f8", 5e3, {"valid_range": [-300.0, 300.0]}),
    ("i4", -(2**31) + 1, {"scale_factor": 1e-6}),
    ("u4", 2**32 - 1, {"scale_factor": 1e-6, "add_offset": -200.0}),
    ("i4", 7, {"scale_factor": 1e-6, "_FillValue": np.int32(7)}),
]
CF_TIMES = st.tuples(
    st.sampled_from(["seconds", "ms", "min", "hours", "days"]),
    st.sampled_from(["1970-01-01", "1-1-1", "1900-1-1 0:0:0", "2025-03-14T08:17:01Z"]),
    st.sampled_from(["standard", "proleptic_gregorian", "julian"]),
)


@settings(max_examples=80, derandomize=True, deadline=None, database=None)
@given(
    container=st.sampled_from([*CODECS, "npz", "MATLAB v7 struct", "MATLAB v7.3", "JSON"]),
    order=st.permutations(range(3)),
    renamed=st.sets(st.sampled_from(["power_db", "carrier_hz", "range_km", "azimuth_deg", "time"])),
    constants=st.sets(st.sampled_from(["site_lat", "boresight_deg", "doppler_hz", "carrier_hz"])),
    range_units=st.sampled_from([("km", 1), ("m", 1e3), ("ms", 2 / 299.792458)]),
    is_bearing=st.booleans(),
    fill=st.sampled_from(FILLS),
    time_units=CF_TIMES,
    gap_seed=st.integers(0, 99),
)
def test_any_radar_s_own_form_gives_the_same_dwell(
    shipped_model,
    container,
    order,
    renamed,
    constants,
    range_units,
    is_bearing,
    fill,
    time_units,
    gap_seed,
):
    power = np.abs(spectrum_of(echoes(128))) ** 2
    power[BLANKED] = np.nan
    ours = {"site_lat": 27.0, "site_lon": 31.0, "boresight_deg": 359.0, "carrier_hz": CARRIER_HZ}
    ours["doppler_hz"] = np.fft.fftshift(np.fft.fftfreq(128, 1 / PRF_HZ))
    ours |= {"range_km": 1500 + 10.0 * np.arange(12), "azimuth_deg": np.array([0.0, 1.5, 3.0])}
    clean = process(dwell_from_variables(ours | {"power": power}), shipped_model).map.labels
    power[np.random.default_rng(gap_seed).random(power.shape) < 0.002] = np.nan

    is_netcdf = container in CODECS
    dtype, mark, attributes = fill if is_netcdf else FILLS[gap_seed % 3]
    levels = 10 * np.log10(power) - attributes.get("add_offset", 0)
    levels = np.where(np.isnan(power), mark, levels / attributes.get("scale_factor", 1))
    step, epoch, calendar = time_units if is_netcdf else (*time_units[:2], "standard")
    moment = cftime.datetime(2025, 3, 1 if calendar == "julian" else 14, 9, 30, calendar=calendar)
    units = {"time": f"{step} since {epoch}", "range_km": range_units[0], "carrier_hz": "MHz"}
    theirs = ours | {
        "power_db": levels.astype(dtype).transpose(order),
        "range_km": ours["range_km"] * range_units[1],
        "azimuth_deg": (ours["azimuth_deg"] + 359 * is_bearing) % 360,
        "carrier_hz": CARRIER_HZ / 1e6,
        "time": float(cftime.date2num(moment, units["time"], calendar)),
    }
    profile = {"name": "any", "names": {name: f"Their_{name[:4]}" for name in renamed}}
    profile["values"] = {name: np.asarray(ours[name]).tolist() for name in constants}
    profile["units"] = {"azimuth_deg": "bearing"} if is_bearing else {}
    if is_netcdf:  # which says for itself what the profile says for the others
        axes = {"range_km": "gate", "azimuth_deg": "beam", "doppler_hz": "bin"}
        for name, values in theirs.items():
            stated = {"units": units.get(name, ""), "calendar": calendar}
            theirs[name] = ((axes[name],) if name in axes else (), values, stated)
        dimensions = [[*axes.values()][axis] for axis in order]
        theirs["power_db"] = (dimensions, theirs["power_db"][1], attributes)
        write = partial(forms.netcdf_by_library, compression=container)
    else:
        profile["units"] |= units
        profile["axes"] = [forms.AXES[axis] for axis in order]
        write = forms.CONTAINERS[container]
    body = write({profile["names"].get(n, n): v for n, v in theirs.items() if n not in constants})

    dwell = read_dwell(body, radar=RadarProfile.from_text(toml(profile)))

    np.testing.assert_allclose(dwell.values, power, rtol=1e-4)
    for name, value in (vars(dwell.axis) | vars(dwell.geometry)).items():
        if name in ours:
            np.testing.assert_allclose(value, ours[name], atol=1e-9)
    assert (dwell.time, dwell.radar, dwell.ignored_variables) == ("2025-03-14T09:30:00Z", "any", ())
    labels = process(dwell, shipped_model).map.labels
    np.testing.assert_array_equal(labels == UNKNOWN, clean == UNKNOWN)
    assert (labels != clean).sum() <= 1  # a sample lost from a line can tip a cell at the coast


def toml(content):
    tables = {name: part for name, part in content.items() if isinstance(part, dict)}
    lines = [f"{name} = {json.dumps(v)}" for name, v in content.items() if name not in tables]
    for title, table in tables.items():
        lines += [f"[{title}]", *(f"{name} = {json.dumps(v)}" for name, v in table.items())]
    return "\n".join(lines)


@pytest.mark.parametrize("lost", [np.s_[60], np.s_[50:54], np.s_[7::13]])
def test_missing_pulses_leave_the_floor_and_the_lines_where_they_were(lost):
    time_s = np.arange(128) / PRF_HZ
    rng = np.random.default_rng(0)
    iq = 300 * np.exp(2j * np.pi * 0.39 * time_s) + 100 * np.exp(-2j * np.pi * 0.39 * time_s)
    iq = iq + rng.standard_normal((3, 128)) + 1j * rng.standard_normal((3, 128))
    clean = np.abs(spectrum_of(iq)) ** 2 / 128
    iq[0, lost], iq[1, :40] = np.nan, np.nan
    power = dwell_from_variables({"iq": iq, "prf_hz": PRF_HZ, "carrier_hz": 15e6}).values[:, 0]
    assert np.median(power[0]) == pytest.approx(np.median(clean[0]), rel=0.4)
    assert power[0].max() == pytest.approx(clean[0].max(), rel=0.01)
    assert np.isnan(power[1]).all()
    np.testing.assert_allclose(power[2], clean[2], rtol=1e-5)


@pytest.mark.parametrize(
    ("name", "dtype", "mark"),
    [
        ("power", "f4", -9999),
        ("power", "u2", 65535),
        ("power_db", "f4", 999),
        ("power_db", "u1", 255),
    ],
)
def test_a_cell_of_one_value_was_filled_with_it(small, name, dtype, mark):
    stored = (1 + 3 * small.pop("power")).astype(dtype)
    expected = dwell_from_variables(small | {name: stored}).values.copy()
    stored[1], expected[1] = mark, np.nan
    np.testing.assert_array_equal(dwell_from_variables(small | {name: stored}).values, expected)


@pytest.mark.parametrize(("name", "dtype"), [("power", "f4"), ("power", "i8"), ("spectrum", "c8")])
def test_a_masked_array_s_own_fill_is_missing(small, name, dtype):
    stored = np.ma.masked_greater(1 + 100 * small.pop("power"), 250).astype(dtype)
    values = read_dwell(forms.npz(small | {name: stored.filled()})).values
    np.testing.assert_array_equal(np.isnan(values), stored.mask)


def test_linear_power_less_its_noise_is_missing_where_negative(spectra):
    less = spectra["power"] - np.median(spectra["power"], -1, keepdims=True) / np.log(2)
    values = dwell_from_variables(spectra | {"power": less}).values
    np.testing.assert_allclose(values, np.where(less < 0, np.nan, less), rtol=1e-6)


@pytest.mark.parametrize("container", [*forms.CONTAINERS, "tensors"])
def test_geometry_labels_and_remarks_survive_every_container(container, spectra, geometry):
    labels = (np.arange(24 * 8).reshape(24, 8) % 3).astype(np.uint8)
    extra = {"labels": labels, "time": "2025-03-14T09:30:00Z", "tx_lat": -23.6, "tx_lon": 144.0}
    dwell = through(container, spectra | geometry | extra | {"Gain": 3.0})
    for name, value in geometry.items():
        np.testing.assert_array_equal(getattr(dwell.geometry, name), value)
    np.testing.assert_array_equal(dwell.labels, labels)
    assert dwell.geometry.transmitter == (-23.6, 144.0)
    assert (dwell.time, dwell.ignored_variables) == ("2025-03-14T09:30:00Z", ("Gain",))


@pytest.mark.parametrize("write", [forms.netcdf3, forms.netcdf4])
def test_netcdf_packing_and_fill_values(write, small):
    counts = np.arange(-48, 48, dtype=np.int16).reshape(3, 2, 16) * 100
    counts[1, 0] = -32768
    attributes = {"scale_factor": 0.01, "add_offset": -20.0, "_FillValue": np.int16(-32768)}
    del small["power"]
    dwell = read_dwell(write(small | {"power_db": counts}, attributes=attributes))
    expected = 10 ** ((counts / 100 - 20) / 10)
    expected[1, 0] = np.nan
    np.testing.assert_allclose(dwell.values, expected, rtol=1e-5)


@pytest.mark.parametrize("write", [forms.netcdf3, forms.netcdf4])
@pytest.mark.parametrize(
    ("fill", "attributes"),
    [(9.969209968386869e36, {}), (-999.9, {"missing_value": -999.9}), (1e6, {"_FillValue": 1e6})],
)
def test_filled_cells_are_missing(write, small, fill, attributes):
    small["power"][2, 1] = fill
    values = read_dwell(write(small, attributes=attributes)).values
    assert np.isnan(values).all(axis=-1).tolist() == [[0, 0], [0, 0], [0, 1]]
    np.testing.assert_array_equal(values[:2], small["power"][:2])


@pytest.mark.parametrize("dtype", ["f4", "f8"])
@pytest.mark.parametrize("name", ["power", "power_db"])
def test_netcdfs_fill_is_missing_in_any_container(small, name, dtype):
    stored = small.pop("power").astype(dtype) - (name == "power_db")
    clean = read_dwell(forms.npz(small | {name: stored})).values
    stored[2, 1] = 9.969209968386869e36
    values = read_dwell(forms.npz(small | {name: stored})).values
    assert np.isnan(values[2, 1]).all()
    np.testing.assert_array_equal(values[:2], clean[:2])


@pytest.mark.parametrize("dtype", ["f2", "i1", "i2", "u1", ">u2", "i4"])
def test_narrow_types(small, dtype):
    levels_db = np.arange(96).reshape(3, 2, 16) % 40
    del small["power"]
    dwell = read_dwell(forms.npz(small | {"power_db": levels_db.astype(dtype)}))
    np.testing.assert_allclose(dwell.values, 10 ** (levels_db / 10), rtol=1e-6)


def test_integer_iq_pairs_have_positive_doppler_approaching():
    tone = 1000 * np.exp(2j * np.pi * 0.5 * np.arange(64) / 4)
    pairs = forms.as_pairs(tone).round().astype(np.int16)
    dwell = dwell_from_variables({"iq": pairs[None], "prf_hz": 4, "carrier_hz": 1e7})
    assert dwell.axis.doppler_hz[dwell.values[0, 0].argmax()] == 0.5


def test_blocks_of_very_different_strength_share_one_gain():
    levels = 1e-70 * np.geomspace(1, 1e12, 600)
    power = levels[:, None] * np.ones(512)
    values = dwell_from_variables({"power": power, "prf_hz": 4, "carrier_hz": 1e7}).values
    np.testing.assert_allclose(values[:, 0, 0] / values[0, 0, 0], levels / levels[0], rtol=1e-6)


@pytest.mark.parametrize("name", ["power_db", "spectrum"])
def test_single_precision_data_whose_power_outgrows_it_midway(name):
    levels_db = np.linspace(-20, 420, 600)[:, None] * np.ones(512)
    stored = levels_db.astype("f4") if name == "power_db" else (10 ** (levels_db / 20)).astype("c8")
    values = dwell_from_variables({name: stored, "prf_hz": 4, "carrier_hz": 1e7}).values
    found_db = 10 * np.log10(values[:, 0].astype(float) / values[0, 0])
    np.testing.assert_allclose(found_db, levels_db + 20, atol=1e-3)


def test_infinities_are_missing_and_the_callers_array_is_untouched(small):
    small["power"][0, 0, :2] = np.inf, -np.inf
    values = dwell_from_variables(small).values
    assert np.isnan(values[0, 0, :2]).all()
    assert np.isinf(small["power"][0, 0, :2]).all()
    np.testing.assert_array_equal(values[1:], small["power"][1:])


def test_masked_samples_are_missing(small):
    masked = np.ma.masked_greater(small["power"], 2)
    values = dwell_from_variables(small | {"power": masked}).values
    np.testing.assert_array_equal(np.isnan(values), small["power"] > 2)


@pytest.mark.parametrize(
    ("shape", "grid"),
    [((6, 16), (6, 1)), ((16,), (1, 1)), ((16, 1), (1, 1)), ((1, 3, 2, 16), (3, 2))],
)
def test_axes_of_length_one_may_be_left_out_or_added(small, shape, grid):
    power = small["power"].ravel()[: np.prod(shape)]
    dwell = read_dwell(forms.npz(small | {"power": power.reshape(shape)}))
    np.testing.assert_array_equal(dwell.values, power.reshape(*grid, 16))


def test_features_need_no_axis_and_keep_their_values():
    features = np.random.default_rng(0).standard_normal((5, 12)) * 1e-20
    dwell = read_dwell(forms.mat5({"features": features, "labels": np.array([0, 8, 3, 255, 1])}))
    assert dwell.axis is None
    np.testing.assert_array_equal(dwell.values[:, 0], features.astype(np.float32))
    assert dwell.labels.tolist() == [[0], [8], [3], [255], [1]]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le"])
def test_json_as_windows_saves_it(small, encoding):
    text = "\r\n " + forms.json_text(small).decode().replace("], ", "],\r\n")
    np.testing.assert_array_equal(read_dwell(text.encode(encoding)).values, small["power"])


def test_json_with_nulls_and_named_complex_parts():
    text = b"""{"dwell": {"spectrum": {"real": [3, null, 0, 1], "imag": [4, 0, 0, -1]},
        "prf_hz": "2", "carrier_hz": 1e7, "dwell_id": 17, "time": null}}"""
    dwell = read_dwell(text)
    np.testing.assert_array_equal(dwell.values, [[[25, np.nan, 0, 2]]])
    assert (dwell.dwell_id, dwell.time) == ("17", None)


def test_matlab_empties_are_unset_and_other_variables_are_not_unpacked(small):
    notes = np.array([["a", 1]], object)
    extra = {"time": np.empty((0, 0)), "notes": notes, "settings": {"power": 1.0}}
    dwell = read_dwell(forms.mat5(small | extra, compressed=True))
    assert (dwell.time, dwell.ignored_variables) == (None, ("notes", "settings"))


def test_netcdf_time_since_an_epoch(small):
    content = io.BytesIO(forms.netcdf4(small))
    with h5netcdf.File(content, "a") as file:
        file.create_variable("time", (), data=90).attrs["units"] = "minutes since 2025-03-14 08:00"
    assert read_dwell(content.getvalue()).time == "2025-03-14T09:30:00Z"


@pytest.mark.parametrize("padding", range(4))
def test_float32_power_stays_in_a_writable_body_at_any_offset(spectra, padding):
    body = np.frombuffer(bytearray(forms.npz({"x" * (1 + padding): 0} | spectra)), np.uint8)
    reserved = []
    dwell = read_dwell(body.data, reserved.append)
    assert np.shares_memory(dwell.values, body)
    assert dwell.values.flags.aligned
    assert reserved == []
    np.testing.assert_array_equal(dwell.values, spectra["power"])


@pytest.mark.parametrize("padding", range(4))
def test_aligning_a_tensor_spares_the_one_before_it(small, padding):
    variables = dict.fromkeys(["dwell_id", "doppler_hz", "power"]) | small  # in this order
    body, header_bytes = forms.tensors(variables | {"dwell_id": "x" * padding})
    body = np.frombuffer(bytearray(body), np.uint8)
    dwell = read_request(body.data, header_bytes, Budget())[1]
    assert np.shares_memory(dwell.values, body)
    np.testing.assert_array_equal(dwell.values, small["power"])
    np.testing.assert_array_equal(dwell.axis.doppler_hz, small["doppler_hz"])


def test_a_bytearray_can_be_read_twice(spectra):
    body = bytearray(forms.npz(spectra))
    np.testing.assert_array_equal(read_dwell(body).values, read_dwell(body).values)
