"""NetCDF as the CF conventions define it, and the other ways in which real files come."""

import io
from pathlib import Path
from tempfile import TemporaryDirectory

import cftime
import h5py
import hdf5plugin
import netCDF4
import numpy as np
import pytest
import scipy.io
import xarray as xr

from coastlock.dwell.radar_profile import RadarProfile
from coastlock.dwell.read import DwellFile, read_dwell
from coastlock.dwell.validate import dwell_from_variables
from coastlock.dwell.write import hdf5_bytes
from coastlock.errors import InputError, SeveralDwellsError
from tests import forms

HALF_PAST_NINE = "2025-03-14T09:30:00Z"
FORMATS = ["NETCDF4", "NETCDF3_64BIT_DATA"]


@pytest.fixture
def square():
    """As many ranges as beams, so that only the coordinates can tell them apart."""
    power = np.random.default_rng(0).exponential(size=(4, 4, 16)).astype(np.float32)
    return {
        "power": (("gate", "beam", "bin"), power),
        "range_km": (("gate",), [1500.0, 1510, 1520, 1530]),
        "azimuth_deg": (("beam",), [-1.0, 0, 1, 2]),
        "doppler_hz": (("bin",), np.linspace(-1, 1, 16)),
        **{"carrier_hz": 12e6, "site_lat": 27.0, "site_lon": 31.0, "boresight_deg": 330.0},
    }


def read(variables, *options):
    present = {name: value for name, value in variables.items() if value is not None}
    return DwellFile.read(forms.netcdf_by_library(present, *options))


def assert_is(dwell, square):
    np.testing.assert_array_equal(dwell.values, square["power"][1])
    np.testing.assert_allclose(dwell.axis.doppler_hz, square["doppler_hz"][1], atol=1e-6)
    for name in ("range_km", "azimuth_deg"):
        np.testing.assert_allclose(getattr(dwell.geometry, name), square[name][1], atol=1e-6)
    assert dwell.ignored_variables == ()


@pytest.mark.parametrize(
    ("count", "units", "calendar"),
    [
        (4379, "seconds since 2025-03-14 08:17:01 0:00", ""),
        (1741944600, "sec since 1970-1-1 0:00:00 GMT", "gregorian"),
        (1741944600 * 10**9, "nanoseconds since 1970-01-01T00:00:00Z", "proleptic_gregorian"),
        (1097481.5, "Hours Since 1900-01-01 00:00:0.0", ""),
        (739325.3958333334, "days since 0001-01-01 00:00:00", "standard"),
        (739323.3958333334, "days since 0001-01-01", "proleptic_gregorian"),
        (0.5, "h since 2025-3-14 3:00:00 -6:00", ""),
        (0, "s since 2025-03-14T15:00:00+0530", ""),
        (90, "minutes since 2025-03-14 08", "utc"),
        (30, "min since 20250314T0900Z", ""),
        (570, "minutes since 2025-03-01", "julian"),
        (365 + 72 + 9.5 / 24, "days since 2024-01-01", "noleap"),
        (73 + 9.5 / 24, "days since 2025", "360_day"),
        (37, "seconds since 2025-03-14 09:30 UTC", "tai"),
    ],
)
def test_any_time_units_give_the_instant(square, count, units, calendar):
    time = (), count, {"units": units, "calendar": calendar}
    assert read(square | {"time": time}).only().time == HALF_PAST_NINE


@pytest.mark.parametrize(
    ("units", "calendar", "cause"),
    [
        ("months since 2025-01-01", "", "steps of a fixed length"),
        ("days since 2025-01-01 00:00 EST", "", "numeric zone"),
        ("days since 2025-01-01", "360_day", "no real date"),
        ("days since 2025-01-01", "lunar", "not one of CF's"),
        ("", "", "A count needs `units`"),
    ],
)
def test_a_time_that_cannot_be_known_is_named(square, units, calendar, cause):
    with pytest.raises(InputError, match=cause):
        read(square | {"time": ((), 59.0, {"units": units, "calendar": calendar})}).only()


@pytest.mark.parametrize(
    ("dimensions", "counts", "expected"),
    [
        (("beam",), [3.0, np.nan, 0.0, 1.0], HALF_PAST_NINE),
        ((), np.int64(-(2**63)), None),
        ((), np.ma.masked_all((), "i4"), None),
    ],
)
def test_the_earliest_time_that_is_there_counts(square, dimensions, counts, expected):
    time = dimensions, counts, {"units": "seconds since 2025-03-14 09:30"}
    assert read(square | {"time": time}).only().time == expected


@pytest.mark.parametrize("file_format", FORMATS)
@pytest.mark.parametrize("order", [(1, 0, 2), (2, 1, 0)])
def test_coordinates_say_which_axis_is_which(square, order, file_format):
    dimensions, power = square["power"]
    labels = np.arange(16).reshape(4, 4) % 2
    turned = {"power": ([dimensions[axis] for axis in order], power.transpose(order))}
    dwell = read(square | turned | {"labels": (("beam", "gate"), labels.T)}, file_format).only()
    assert_is(dwell, square)
    np.testing.assert_array_equal(dwell.labels, labels)


@pytest.mark.parametrize("file_format", FORMATS)
@pytest.mark.parametrize("names", [("range", "azimuth", "doppler"), ("gate", "beam", "frequency")])
@pytest.mark.parametrize("azimuth", [("degree", 1, 0), ("rad", np.pi / 180, 0), ("deg", 1, 330)])
def test_coordinates_are_known_by_their_units(square, names, azimuth, file_format):
    gate, beam, bin_ = names
    units, size, start = azimuth
    variables = square | dict.fromkeys(["range_km", "azimuth_deg", "doppler_hz"])
    variables |= {
        "power": ((beam, gate, bin_), square["power"][1].swapaxes(0, 1)),
        gate: ((gate,), np.multiply(square["range_km"][1], 1e3), {"units": "meters"}),
        beam: ((beam,), np.multiply(square["azimuth_deg"][1], size) + start, {"units": units}),
        bin_: ((bin_,), square["doppler_hz"][1], {"units": "s-1"}),
        "carrier_hz": ((), 12.0, {"units": "MHz"}),
    }
    assert_is(read(variables, file_format).only(), square)


def test_an_azimuth_that_could_be_either_is_refused_unless_it_says(square):
    def azimuth(**more):
        values = ("beam",), [29.0, 30, 31, 32], {"units": "degree", **more}
        return square | {"azimuth_deg": None, "azimuth": values, "boresight_deg": 30.0}

    with pytest.raises(InputError, match="from boresight or from north"):
        read(azimuth()).only()
    assert_is(read(azimuth(long_name="Azimuth from true north")).only(), square)


def test_a_speed_needs_its_sense(square):
    speed = -square["doppler_hz"][1] * 299_792_458 / 12e6 / 2
    with pytest.raises(InputError, match="may count either way"):
        read(square | {"doppler_hz": (("bin",), speed, {"units": "m s-1"})}).only()
    said = {"units": "m s-1", "standard_name": "radial_velocity_of_scatterers_away_from_instrument"}
    assert_is(read(square | {"doppler_hz": (("bin",), speed, said)}).only(), square)


@pytest.mark.parametrize("attributes", [{}, {"units": "km", "long_name": "Ground range"}])
def test_a_coordinate_that_may_be_something_else_is_left_alone(square, attributes):
    variables = square | {"range_km": None, "gate": (("gate",), [0.0, 1, 2, 3], attributes)}
    dwell = read(variables).only()
    assert (dwell.missing_geometry, dwell.ignored_variables) == (("range_km",), ("gate",))


@pytest.mark.parametrize("file_format", FORMATS)
@pytest.mark.parametrize("place", [0, 3])
def test_several_dwells_along_time_each_have_their_own_values(square, place, file_format):
    dimensions, power = square["power"]
    series = square | {
        "power": (np.insert(dimensions, place, "t").tolist(), np.stack([power, 2 * power], place)),
        "t": (("t",), [0, 40], {"units": "seconds since 2025-03-14 09:30:00"}),
        "carrier_hz": (("t",), [12e6, 13e6]),
        "range_km": (("t", "gate"), np.add.outer([0, 5], square["range_km"][1])),
        "dwell_id": (("t", "letter"), np.array([[*"ab"], [*"c\0"]], "S1")),
    }
    file = read(series, file_format)
    first, second = file.dwell(0), file.dwell(1)
    assert_is(first, square)
    np.testing.assert_array_equal(second.values, 2 * power)
    assert (len(file), first.time, first.dwell_id, second.dwell_id) == (
        2,
        HALF_PAST_NINE,
        "ab",
        "c",
    )
    assert (second.time, second.axis.carrier_hz) == ("2025-03-14T09:30:40Z", 13e6)
    assert second.geometry.range_km[0] == 1505
    with pytest.raises(SeveralDwellsError, match=r"2 dwells along `time`.*scan"):
        file.only()


@pytest.mark.parametrize("place", [0, 3])
@pytest.mark.parametrize("write", [forms.npz, forms.mat5, forms.json_text])
def test_unnamed_axes_hold_several_dwells_if_each_has_a_time(small, write, place):
    times = np.array(["2025-03-14T09:30:00Z", "2025-03-14T09:31:00Z"] * 2 + [HALF_PAST_NINE])
    power = np.stack([small["power"] * gain for gain in range(1, 6)], place)
    file = DwellFile.read(write(small | {"power": power, "time": times}))
    assert [file.dwell(index).time for index in range(len(file))] == times.tolist()
    np.testing.assert_allclose(file.dwell(3).values, 4 * small["power"])


def test_one_time_is_one_dwell(square):
    dimensions, power = square["power"]
    time = ("time",), ["2025-03-14 09:30:00 UTC"]
    dwell = read(square | {"power": (("time", *dimensions), power[None]), "time": time}).only()
    assert_is(dwell, square)
    assert dwell.time == "2025-03-14 09:30:00Z"


def test_time_may_stamp_the_beams_or_count_the_pulses(square):
    time = ("time",), np.arange(4.0), {"units": "seconds since 2025-03-14 09:30:00"}
    beams = {"power": (("time", "gate", "bin"), square["power"][1].swapaxes(0, 1)), "time": time}
    beams |= {
        "azimuth_deg": (("time",), square["azimuth_deg"][1]),
        "carrier_hz": (("time",), [12e6] * 4),
    }
    assert_is(read(square | beams).only(), square)
    iq = ("gate", "beam", "time", "part"), np.random.default_rng(0).normal(size=(4, 4, 32, 2))
    pulses = {"power": None, "doppler_hz": None, "iq": iq, "prf_hz": 2.0}
    dwell = read(square | pulses | {"time": (("time",), np.arange(32) / 2, time[2])}).only()
    assert (dwell.values.shape, dwell.time) == ((4, 4, 32), HALF_PAST_NINE)


def test_a_dataset_in_memory_is_read_as_its_file_is(square):
    dataset = xr.Dataset(square).rename(range_km="gate").set_coords("azimuth_deg")
    dataset = dataset.assign_coords(gate=("gate", 1e3 * dataset.gate.values, {"units": "m"}))
    dataset = dataset.transpose("bin", "beam", "gate").drop_vars("carrier_hz")
    dataset = dataset.assign_attrs(carrier_hz=12e6, title="A dwell")
    dataset["time"] = np.datetime64("2025-03-14T09:30:00")
    for dwell in (dwell_from_variables(dataset), read_dwell(hdf5_bytes(dataset))):
        assert_is(dwell, square)
        assert dwell.time == "2025-03-14T09:30:00"


@pytest.mark.parametrize(
    ("dtype", "mark", "attributes"),
    [
        ("i2", -32767, {}),
        ("u2", 65535, {"missing_value": np.uint16(1)}),
        ("i2", -1, {"_Unsigned": "true", "valid_range": np.array([0, -2], "i2")}),
        ("i2", -5, {"valid_min": np.int16(0)}),
        ("i2", 3001, {"valid_range": [-30.0, 30.0]}),
        ("u2", 65535, {"valid_range": [0.0, 65534.0], "_FillValue": np.uint16(0)}),
        ("f4", 99900, {}),
        ("i2", -9990, {"missing_value": -99.9}),
        ("i2", 9, {"missing_value": np.array([8, 9], "i2")}),
    ],
)
def test_every_kind_of_missing_value(square, dtype, mark, attributes):
    counts = (10 + 100 * square["power"][1]).astype(dtype)
    expected = 10 ** (counts / 1000)
    counts[1, 2, 3], expected[1, 2, 3] = mark, np.nan
    data = square["power"][0], counts, attributes | {"scale_factor": 0.01}
    values = read(square | {"power": None, "power_db": data}).only().values
    np.testing.assert_allclose(values, expected, rtol=1e-5)


@pytest.mark.parametrize("codec", ["Zstd", "BZip2", "LZ4", "Blosc", "Blosc2", "Bitshuffle"])
def test_the_usual_codecs(spectra, codec):
    hdf5plugin.register(force=True)  # over any that the NetCDF library has brought
    body = forms.hdf5(spectra, **getattr(hdf5plugin, codec)())
    np.testing.assert_array_equal(read_dwell(body).values, spectra["power"])


@pytest.mark.parametrize("block", [bytes(512), b'{"a header": 1}'.ljust(4096)], ids=len)
def test_hdf5_after_a_user_block_and_with_latin_1_names(small, block):
    body = forms.hdf5(small | {"temp_°C".encode("latin-1"): 3.0}, user_block=block)
    dwell = read_dwell(body)
    np.testing.assert_array_equal(dwell.values, small["power"])
    assert dwell.ignored_variables == ("temp_?C",)


def test_hdf5_under_the_header_of_an_early_matlab(small):
    body = forms.mat73(small).replace(b"MATLAB 7.3", b"MATLAB 7.0")
    np.testing.assert_array_equal(read_dwell(body).values, small["power"])


def test_other_structs_beside_the_dwell_s_are_ignored(small):
    others = {
        "log": np.array([(1.0,), (2.0,)], [("power", "O")]),
        "transmitter": {"power": 1e4},
        "none": {},
    }
    dwell = read_dwell(forms.mat5({"run": {"dwell": small} | others} | {"log": others["log"]}))
    np.testing.assert_array_equal(dwell.values, small["power"])
    assert dwell.ignored_variables == ("log", "transmitter", "none", "log")


def test_none_in_an_npz_is_not_set(small):
    dwell = read_dwell(forms.npz(small | {"tx_lat": None, "tx_lon": None, "time": None}))
    assert (dwell.time, dwell.ignored_variables) == (None, ())


def test_a_constant_at_two_levels_must_agree(small):
    def file(outer_hz):
        content = io.BytesIO(forms.hdf5({f"a/b/{name}": value for name, value in small.items()}))
        with h5py.File(content, "a") as opened:
            opened.attrs["carrier_hz"] = np.float32(outer_hz)
        return content.getvalue()

    assert read_dwell(file(12e6)).axis.carrier_hz == 12e6
    with pytest.raises(InputError, match=r"1\.2e\+07 beside the data, but 9e\+06 further out"):
        read_dwell(file(9e6))


def matlab_4(small):
    scipy.io.savemat(file := io.BytesIO(), small | {"power": small["power"][0]}, format="4")
    return file.getvalue()


@pytest.mark.parametrize(
    ("write", "cause"),
    [
        (matlab_4, "MATLAB v4.*-v7"),
        (lambda v: forms.hdf5({f"{name}/value": x for name, x in v.items()}), "Octave.*-v7"),
        (lambda v: forms.hdf5(v, **hdf5plugin.Zfp(reversible=True)), "filter 32013 .*expected"),
        (lambda v: forms.mat5({"d": np.array([(1,), (2,)], [("power", "O")])}), "struct array"),
    ],
)
def test_a_sound_file_that_cannot_be_read_is_not_called_damaged(small, write, cause):
    with pytest.raises(InputError, match=cause) as refusal:
        read_dwell(write(small))
    assert "damaged" not in str(refusal.value)


def under(profile, variables):
    present = {name: value for name, value in variables.items() if value is not None}
    radar = RadarProfile.from_text(f'name = "a"\n{profile}')
    return DwellFile.read(forms.netcdf_by_library(present), radar=radar).only()


@pytest.mark.parametrize(
    ("units", "per_km"), [("NM", 1 / 1.852), ("usec", 2e9 / 299_792_458), ("[m]", 1e3)]
)
def test_units_as_engineers_spell_them(square, units, per_km):
    gates = ("gate",), np.multiply(square["range_km"][1], per_km), {"units": units}
    assert_is(under("names.range_km = 'r'", square | {"range_km": None, "r": gates}), square)


def test_unknown_units_are_not_taken_for_ours(square):
    variables = square | {"range_km": None, "r": (*square["range_km"], {"units": "kyd"})}
    with pytest.raises(InputError, match="`range_km` has the units 'kyd'; expected one of km"):
        under("names.range_km = 'r'", variables)
    assert_is(under("names.range_km = 'r'\nunits.range_km = 'km'", variables), square)


def test_degrees_west_and_south_count_backwards(square):
    site = {
        "site_lat": ((), 27, {"units": "degrees_south"}),
        "site_lon": ((), 31, {"units": "degW"}),
    }
    geometry = read(square | site).only().geometry
    assert (geometry.site_lat, geometry.site_lon) == (-27, -31)


@pytest.mark.parametrize(
    ("start", "attributes"),
    [
        (30, {"units": "degrees clockwise from true north"}),
        (30, {"units": "degree", "long_name": "Beam steering direction from north"}),
        (30, {"long_name": "Azimuth east of north"}),
        (0, {"units": "degree", "long_name": "Beam angle of the north array"}),
        (0, {"units": "deg", "long_name": "Angle from boresight, which is east of north"}),
    ],
)
def test_an_azimuth_counts_from_where_it_says(square, start, attributes):
    beams = ("beam",), np.add(square["azimuth_deg"][1], start), attributes
    assert_is(read(square | {"azimuth_deg": beams, "boresight_deg": 30.0}).only(), square)


def test_a_speed_of_unknown_sense_is_ignored_beside_prf_hz(square):
    speed = ("bin",), np.arange(16.0), {"units": "m/s"}
    dwell = read(square | {"doppler_hz": None, "prf_hz": 2.0, "doppler": speed}).only()
    assert (dwell.axis.bin_hz, dwell.ignored_variables) == (2 / 16, ("doppler",))


def test_a_coordinate_in_the_profile_s_units_wins_over_its_values(square):
    metres = ("gate",), np.multiply(square["range_km"][1], 1e3)
    profile = "units.range_km = 'm'\nvalues.range_km = [1, 2, 3, 4]"
    assert_is(under(profile, square | {"range_km": None, "range": metres}), square)


def ways_in(dataset):
    """As a file, and as the library and the client take it."""
    with TemporaryDirectory() as folder:
        dataset.to_netcdf(path := Path(folder, "a.nc"))
        opened, stored = xr.load_dataset(path), DwellFile.at(path).only()
    return stored, dwell_from_variables(opened), read_dwell(hdf5_bytes(opened))


def test_auxiliary_coordinates_are_known_by_their_units(square):
    dataset = xr.Dataset(square).drop_vars(["range_km", "azimuth_deg", "doppler_hz"])
    dataset = dataset.transpose("beam", "bin", "gate").assign_coords(
        slant=(*square["range_km"], {"units": "km"}),
        steer=(*square["azimuth_deg"], {"units": "degree"}),
        shift=(*square["doppler_hz"], {"units": "Hz", "long_name": "Shift over the ground"}),
        valid_time=np.datetime64("2025-03-14T09:30:00"),
    )
    for dwell in ways_in(dataset):
        assert_is(dwell, square)
        assert dwell.time.startswith("2025-03-14T09:30:00")
    twice = dataset.assign_coords(path=(*square["range_km"], {"units": "km"}))
    assert dwell_from_variables(twice).missing_geometry == ("range_km",)


def test_latitude_and_longitude_place_the_cells_unless_the_radar_s_geometry_does(square):
    lat = 30 + np.arange(16).reshape(4, 4) / 10
    dataset = xr.Dataset(square).assign_coords(
        latitude=(("beam", "gate"), lat.T, {"units": "degrees_north"}),
        longitude=(("beam", "gate"), -lat.T, {"units": "degrees_east"}),
    )
    assert dwell_from_variables(dataset).geometry.site_lat == 27
    for dwell in ways_in(dataset.drop_vars("boresight_deg")):
        np.testing.assert_array_equal([dwell.geometry.lat, dwell.geometry.lon], [lat, -lat])


def test_a_valid_range_of_packed_values_holds_once_xarray_has_unpacked_them(square):
    dimensions, power = square["power"]
    levels = 10 * np.log10(power)
    levels[1, 2, 3] = 210
    packing = {"dtype": "i2", "scale_factor": 0.01, "add_offset": -100, "_FillValue": -1}
    packed = xr.Variable(dimensions, levels, {"valid_range": np.int16([0, 30_000])}, packing)
    for dwell in ways_in(xr.Dataset(square).drop_vars("power").assign(power_db=packed)):
        np.testing.assert_allclose(dwell.values, np.where(levels > 200, np.nan, power), rtol=2e-3)


@pytest.mark.parametrize("name", ["time", "t"])
@pytest.mark.parametrize("count", [1, 4])
def test_dwells_of_one_beam_along_a_time_of_any_name(square, name, count):
    power = square["power"][1].swapaxes(0, 1)[:count]
    series = {
        "power": ((name, "gate", "bin"), power),
        name: ((name,), np.arange(count), {"units": "minutes since 2025-03-14 09:30"}),
        "azimuth_deg": ((name,), [2.0] * count),
    }
    file = read(square | series)
    last = file.dwell(count - 1)
    assert (len(file), last.time) == (count, f"2025-03-14T09:3{count - 1}:00Z")
    np.testing.assert_array_equal(last.values[:, 0], power[-1])


def test_the_pulses_own_times_are_no_date(square):
    iq = ("gate", "beam", "time", "part"), np.random.default_rng(0).normal(size=(4, 4, 32, 2))
    pulses = {"power": None, "doppler_hz": None, "iq": iq, "prf_hz": 2.0}
    dwell = read(square | pulses | {"time": (("time",), np.arange(32) / 2, {"units": "s"})}).only()
    assert (dwell.values.shape, dwell.time) == ((4, 4, 32), None)


def test_a_profile_s_epoch_never_replaces_the_file_s(square):
    time = (), 5, {"units": "seconds since 2025-03-14 09:30 EST"}
    with pytest.raises(InputError, match="numeric zone"):
        under("units.time = 'posix'", square | {"time": time})


def test_milliseconds_without_units_are_not_a_date_in_1711(small):
    with pytest.raises(InputError, match="A count needs `units`"):
        dwell_from_variables(small | {"time": 1711011200000})


def test_a_date_that_xarray_has_decoded_in_a_model_s_calendar(square):
    dataset = xr.Dataset(square).assign(time=cftime.DatetimeNoLeap(2025, 3, 14, 9, 30))
    assert dwell_from_variables(dataset).time == "2025-03-14T09:30:00"


def test_a_record_that_was_never_written_is_missing(small, tmp_path):
    with netCDF4.Dataset(tmp_path / "a.nc", "w") as file:
        for name, length in zip(("time", *forms.AXES), (None, 3, 2, 16), strict=True):
            file.createDimension(name, length)
        file.setncatts({"carrier_hz": 12e6, "prf_hz": 2.0})
        file.createVariable("power", "f4", tuple(file.dimensions))[:2] = [small["power"]] * 2
        file.createVariable("time", "i4", "time")[0] = 5
        file["time"].units = "minutes since 2025-03-14 09:25"
        file.createEnumType("u1", "mode_t", {"off": 0})
    first, second = map(DwellFile.at(tmp_path / "a.nc").dwell, (0, 1))
    assert (first.time, second.time, second.ignored_variables) == (HALF_PAST_NINE, None, ())


@pytest.mark.parametrize("mark", [-999, -9999, -32768])
def test_a_negative_mark_in_linear_power_is_missing(small, mark):
    gaps = np.random.default_rng(0).random(small["power"].shape) < 0.05
    values = dwell_from_variables(small | {"power": np.where(gaps, mark, small["power"])}).values
    np.testing.assert_array_equal(values, np.where(gaps, np.nan, small["power"]))
