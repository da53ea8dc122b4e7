"""Other people's tools check the result files, and find a known cell in them."""

import io
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyogrio
import pytest
import rasterio
import xarray as xr
from compliance_checker.runner import CheckSuite, ComplianceChecker
from PIL import Image
from rasterio.warp import reproject

from coastlock.cli.result_folder import render
from coastlock.dwell.types import CLUTTER_CLASSES, Positions
from coastlock.pipeline import process
from tests import forms
from tests.painted import WORLD

RELEASED = Path(__file__).parents[1] / "stored/0ca3a40"
CELL, WGS84 = (30, 5), "EPSG:4326"


@pytest.fixture(scope="module")
def results(shipped_model):
    dwell = replace(forms.scene_dwell(), time="2025-03-14T11:30:00+02:00", dwell_id="Nørd 7")
    ok = process(dwell, shipped_model, WORLD)
    noise = np.random.default_rng(0).exponential(size=dwell.values.shape).astype(np.float32)
    dwells = {
        "refused": replace(dwell, values=noise, time="2025-03-14T09:31:00"),
        "placed": replace(dwell, geometry=Positions(ok.fix.nominal.lat, ok.fix.nominal.lon)),
    }
    found = {"ok": ok, **{name: process(d, shipped_model, WORLD) for name, d in dwells.items()}}
    found["bare"] = process(replace(dwell, geometry=None, time=None), shipped_model)
    found["classified"] = process(dwell, shipped_model)
    assert [found[name].fix.status for name in ("ok", "refused")] == ["ok", "refused"]
    return {name: replace(result, source="/data/monday.nc") for name, result in found.items()}


@pytest.fixture
def saved(results, tmp_path):
    def save(name, kind="netcdf"):
        path = tmp_path / f"{name}.{'nc' if kind == 'netcdf' else kind}"
        path.write_bytes(render(kind, results[name], WORLD))
        return path

    return save


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", ["ok", "refused", "placed", "bare", "classified"])
def test_the_cf_checker_finds_nothing(saved, name, tmp_path):
    CheckSuite.load_all_available_checkers()
    report = tmp_path / "report"
    outcome = ComplianceChecker.run_checker(
        str(saved(name)), ["cf:1.11"], 0, "strict", output_filename=str(report)
    )
    assert outcome == (True, False), report.read_text()


def test_xarray_selects_a_cell_by_time_range_and_azimuth(results, saved):
    ok = results["ok"]
    series = xr.concat(
        [xr.load_dataset(saved(name)) for name in ("refused", "ok", "ok")],
        "time",
        data_vars="all",
        coords="different",
        compat="equals",
    )
    place = {
        "range": ok.dwell.geometry.range_km[CELL[0]],
        "azimuth": ok.dwell.geometry.azimuth_deg[CELL[1]],
    }
    cell = series.drop_duplicates("time").sel(time="2025-03-14T09:30:00", **place)
    assert (cell.lat, cell.lon) == (ok.fix.corrected.lat[CELL], ok.fix.corrected.lon[CELL])
    meanings = dict(zip(cell.labels.flag_values, cell.labels.flag_meanings.split(), strict=True))
    assert meanings[cell.labels.item()] == CLUTTER_CLASSES[ok.map.labels[CELL]]
    assert series.fix_status.values.tolist() == [2, 0, 0]
    assert series.lat[0].isnull().all() and series.east_offset_km[0].isnull()


@pytest.mark.filterwarnings("ignore::rasterio.errors.NotGeoreferencedWarning")
@pytest.mark.parametrize("name", ["ok", "placed"])
def test_gdal_warps_the_netcdf_to_the_cells_places(results, saved, name):
    fix, placed = results[name].fix, np.full((900, 900), np.nan)
    grid = rasterio.Affine(0.01, 0, 20, 0, -0.01, 42)
    with rasterio.open(f"netcdf:{saved(name)}:error95_km") as cells:
        reproject(rasterio.band(cells, 1), placed, dst_transform=grid, src_crs=WGS84, dst_crs=WGS84)
    for cell in (CELL, (4, 12)):
        pixel = rasterio.transform.rowcol(grid, fix.corrected.lon[cell], fix.corrected.lat[cell])
        assert placed[pixel] == fix.fields["error95_km"][cell]


def test_gdal_finds_a_cell_of_the_geojson_at_its_place(results, saved):
    lat, lon = (degrees[CELL] for degrees in vars(results["ok"].fix.corrected).values())
    about, _, _, columns = pyogrio.raw.read(
        saved("ok", "geojson"), bbox=(lon, lat, lon + 1e-6, lat + 1e-6)
    )
    cell = {name: column.item() for name, column in zip(about["fields"], columns, strict=True)}
    assert (cell["range_index"], cell["azimuth_index"], about["crs"]) == (*CELL, WGS84)


@pytest.mark.parametrize("kind", ["json", "npz", "netcdf", "csv", "geojson", "png"])
def test_every_format_carries_the_time_carrier_and_source(saved, kind):
    path = saved("refused", kind)
    text = {
        "npz": lambda: str(
            {name: value.tolist() for name, value in np.load(path).items() if not value.ndim}
        ),
        "netcdf": lambda: str([(opened := xr.load_dataset(path)).attrs, opened.carrier_hz.item()]),
        "png": lambda: str(Image.open(io.BytesIO(path.read_bytes())).info),
    }.get(kind, path.read_text)()
    for expected in ("2025-03-14T09:31:00", "15000000", "/data/monday.nc"):
        assert expected in text


def test_the_first_release_s_fields_keep_their_places(saved):
    old, new = xr.load_dataset(RELEASED / "scene.result.nc"), xr.load_dataset(saved("ok"))
    assert old.attrs.keys() <= new.attrs.keys()
    for name, variable in old.variables.items():
        assert (new[name].dims, new[name].dtype.kind) == (variable.dims, variable.dtype.kind)
    assert new.result_format == old.result_format == 1


def test_a_map_without_a_fix_lies_at_its_nominal_places(results, saved):
    labels = xr.load_dataset(saved("classified")).labels
    np.testing.assert_array_equal(labels.nominal_lat, results["ok"].fix.nominal.lat)
    np.testing.assert_array_equal(labels.nominal_lon, results["ok"].fix.nominal.lon)
