"""Every form of one dwell gives the same map."""

import io

import h5netcdf
import numpy as np
import pytest
import scipy.signal
from hypothesis import given, settings
from hypothesis import strategies as st

from coastlock.api.tensors import read_request
from coastlock.dwell.limits import Budget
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
    assert expected[NOT_FINITE] == expected[BLANKED] == UNKNOWN
    np.testing.assert_array_equal(process(dwell, shipped_model).map.labels, expected)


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
