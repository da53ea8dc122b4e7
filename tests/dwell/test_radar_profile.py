import io
import tomllib

import h5py
import numpy as np
import pytest
from typer.testing import CliRunner

import coastlock.cli.inspect  # noqa: F401  (it adds its command)
from coastlock.cli.app import app
from coastlock.dwell.radar_profile import RadarProfile, RadarProfiles
from coastlock.dwell.read import DwellFile, read_dwell
from coastlock.dwell.validate import dwell_from_variables
from coastlock.dwell.write import dwell_npz, dwell_variables
from coastlock.errors import InputError
from tests import forms


def profile(text):
    return RadarProfile.from_text(f'name = "a"\n{text}')


@pytest.fixture(scope="module")
def scene():
    return forms.scene_dwell()


def assert_same(dwell, scene):
    found = dwell_variables(dwell)
    for name, value in dwell_variables(scene).items():
        np.testing.assert_allclose(found[name], value, rtol=1e-5, atol=1e-9, err_msg=name)


def test_a_dwell_that_we_wrote_is_not_turned_again(scene):
    variables, text = forms.as_theirs(scene)
    radar = RadarProfile.from_text(text)
    dwell = read_dwell(forms.npz(variables | {"power": 1e4}), radar=radar)
    for each in (dwell, read_dwell(dwell_npz(dwell), radar=radar), read_dwell(dwell_npz(dwell))):
        assert_same(each, scene)
        assert (each.time, each.ignored_variables) == ("2025-03-14T09:30:00Z", ("power",))


def test_a_file_s_own_value_wins_in_whichever_way_it_is_given(spectra, geometry):
    radar = profile(
        "values = {site_lat = 1, site_lon = 2, carrier_hz = 9e6, doppler_hz = [1, 2], "
        "tx_lat = 3, tx_lon = 4, virtual_height_sigma_km = 5}\nunits.carrier_hz = 'MHz'"
    )
    own = {"doppler_hz": None, "prf_hz": 8, "carrier_hz": np.nan, "virtual_height_km": None}
    dwell = dwell_from_variables(spectra | geometry | own, radar)
    assert (dwell.geometry.site_lat, dwell.geometry.transmitter) == (-23.5, (3, 4))
    assert (dwell.axis.carrier_hz, dwell.axis.bin_hz) == (9e6, 8 / 256)


def test_a_file_in_our_own_form_is_not_turned_or_scaled(scene):
    radar = RadarProfile.from_text(forms.as_theirs(scene)[1])
    assert_same(read_dwell(dwell_npz(scene), radar=radar), scene)


def test_a_file_s_own_ranges_win_over_the_profile_s_positions(spectra, geometry):
    fixed = np.ones((24, 8)).tolist()
    radar = profile(f"values = {{site_lat = 1, site_lon = 2, lat = {fixed}, lon = {fixed}}}")
    dwell = dwell_from_variables(spectra | geometry | {"site_lat": None, "site_lon": None}, radar)
    np.testing.assert_array_equal(dwell.geometry.range_km, geometry["range_km"])


def test_the_axes_of_one_dwell_hold_for_a_file_of_several(small):
    power = np.stack([gain * small["power"].T for gain in (1, 2, 3, 4)], -1)
    body = forms.mat5(small | {"power": power, "time": 1741944600.0 + np.arange(4)})
    radar = profile("axes = ['doppler', 'azimuth', 'range']\nunits.time = 'posix'")
    third = DwellFile.read(body, radar=radar).dwell(2)
    np.testing.assert_array_equal(third.values, 3 * small["power"])
    assert third.time == "2025-03-14T09:30:02Z"


def test_names_reach_into_groups_and_attributes(small):
    content = io.BytesIO(forms.hdf5({"data/map": small["power"], "axes/f": small["doppler_hz"]}))
    with h5py.File(content, "a") as file:
        file["axes"].attrs["RF"] = 12.0
    radar = profile(
        "names = {power = 'MAP', doppler_hz = '/axes/f', carrier_hz = 'axes.rf'}\n"
        "units = {carrier_hz = 'MHz', power = 'dB', doppler_hz = 'receding'}"
    )
    dwell = read_dwell(content.getvalue(), radar=radar)
    np.testing.assert_allclose(dwell.values, 10 ** (small["power"][..., ::-1] / 10), rtol=1e-6)
    assert (dwell.axis.carrier_hz, dwell.ignored_variables) == (12e6, ())


@pytest.mark.parametrize(
    ("units", "count"),
    [("posix_ms", 1741944600000), ("datenum", 739690.3958333334), ("mjd", "60748.395833333336")],
)
def test_counts_of_time(small, units, count):
    dwell = dwell_from_variables(small | {"time": count}, profile(f"units.time = '{units}'"))
    assert dwell.time == "2025-03-14T09:30:00Z"


def test_what_is_missing_is_called_by_both_its_names(small):
    with pytest.raises(InputError, match=r"`carrier_hz` \(`freq` in the profile\) is missing"):
        dwell_from_variables(small | {"carrier_hz": None}, profile("names.carrier_hz = 'freq'"))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[value]", "`value`; expected values"),
        ("site_lat = 3", r"under \[names\], \[units\] or \[values\]"),
        ("names.RDmap = 'power_db'", 'our name first, as in power_db = "RDmap"'),
        ("names = {power = 'a', iq = 'b'}", "one of them"),
        ("[units]\naxes = []", "above the first table"),
        ("axes = ['range', 'range', 'doppler']", "each once"),
        ("axes = 'range'", "a list"),
        ("units.range_km = 'furlong'", 'expected "km", "m"'),
        ("units.time = 'seconds'", '"posix"'),
        ("values.site_lat = '27.0'", "one number"),
        ("values.site_lat = 127", "swapped"),
        ("values.carrier_hz = 15", "MHz"),
        ("values.range_km = [[1], [2, 3]]", "a list of numbers"),
        ("values = {site_lat = 1, SITE_LAT = 2}", "twice"),
        ("values.site_lat = 27,5", "not valid TOML.*line 2"),
        ("a = " + "[" * 10_000, "not valid TOML"),
    ],
    ids=lambda text: text[:30],
)
def test_a_mistake_in_a_profile_is_named(text, cause):
    with pytest.raises(InputError, match=cause):
        profile(text)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_profile_as_windows_saves_it(tmp_path, encoding):
    text = 'name = "north"\r\n[values]\r\nsite_lat = 27  # °N\r\n'
    (tmp_path / "a.toml").write_bytes(text.encode(encoding))
    radar = RadarProfile.from_file(tmp_path / "a.toml")
    assert (radar.name, radar.values) == ("north", {"site_lat": 27})
    assert "27" not in repr(radar)


def test_two_radars_cannot_share_a_name(tmp_path):
    for name in "ab":
        (tmp_path / name).write_text(f'name = "north"\nnames.power = "{name}"')
    with pytest.raises(InputError, match="is named 'north', as another is"):
        RadarProfiles.from_files(tmp_path.iterdir())


def test_a_fuzzed_profile_is_used_or_refused(scene):
    variables, text = forms.as_theirs(scene)
    variables |= {"RDmap": variables["RDmap"][:, :2], "gates": [1e6, 2e6], "labels": None}
    refused = 0
    for mutant in forms.mutants(text.encode(), 600):
        try:
            dwell_from_variables(variables, RadarProfile.from_text(str(mutant, "utf-8", "replace")))
        except InputError as error:
            refused += 1
            assert str(error).isprintable()
    assert 300 < refused < 600


@pytest.mark.parametrize("write", [forms.npz, forms.mat73, forms.json_text])
def test_inspect_drafts_the_profile_that_reads_a_file(tmp_path, scene, write):
    variables, text = forms.as_theirs(scene)
    (tmp_path / "north").write_bytes(
        body := write(variables | {"heading": scene.geometry.boresight_deg})
    )
    done = CliRunner().invoke(app, ["inspect", f"{tmp_path}/north", f"--out={tmp_path}/draft"])
    assert "[16, 48, 128]" in done.output
    assert "As it is, it is refused: the data" in done.output
    assert "missing for a fix: site_lat, site_lon; or else" in done.output
    draft, expected = (tmp_path / "draft").read_text(), tomllib.loads(text)
    del expected["values"]
    expected["names"]["boresight_deg"] = "heading"
    assert tomllib.loads(draft) == expected | {"values": {}}
    site = f"site_lat = {scene.geometry.site_lat}\nsite_lon = {scene.geometry.site_lon}"
    radar = RadarProfile.from_text(f"{draft}{site}\nvirtual_height_km = 280")
    assert_same(read_dwell(body, radar=radar), scene)


@pytest.mark.parametrize("write", [forms.npz, forms.mat5, forms.netcdf3, forms.json_text])
def test_inspect_describes_or_refuses_any_fuzzed_file(tmp_path, small, write):
    small["RD"] = small.pop("power")
    for mutant in forms.mutants(write(small), 40):
        (tmp_path / "a").write_bytes(mutant)
        done = CliRunner().invoke(app, ["inspect", f"{tmp_path}/a"])
        assert done.exception is None or isinstance(done.exception, InputError), done.exception
        assert done.output.replace("\n", "").isprintable()


@pytest.mark.parametrize("axes", [["doppler"], ["azimuth", "doppler"], ["doppler", "range"]])
def test_too_few_axes_are_an_error(small, axes):
    with pytest.raises(InputError, match=f"`axes` are only {', '.join(axes)}; expected a name"):
        dwell_from_variables(small, profile(f"axes = {axes}"))
