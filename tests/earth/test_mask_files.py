"""One sheet of ice in the Gulf of Bothnia, in each form that a mask can take."""

import json
import sys
from functools import partial

import numpy as np
import pytest
import rasterio
from pyproj import Transformer
from rasterio.transform import Affine

from coastlock.dwell.types import LAND, SEA
from coastlock.earth.land_mask import LAKE, LandMask
from coastlock.errors import CoastlockError, InputError, TooLargeError
from tests import forms

LAT, LON = np.arange(61.05, 63, 0.1), np.arange(18.05, 20, 0.1)  # a square, to hide a transpose
ICE = (LAT[:, None] > 62) & (LON < 19.8)
# On the ice, beside it to the south and east, and beyond the grid at sea and on land.
PLACES = {(62.2, 18.5): LAND, (61.8, 19.5): SEA, (62.5, 19.9): SEA, (58, 20): SEA, (62, 25): LAND}
RING = [[18, 62], [19.8, 62], [19.8, 63], [18, 63], [18, 62]]


@pytest.fixture
def load(tmp_path):
    def from_bytes(content):
        (tmp_path / "mask").write_bytes(content)
        return LandMask.from_file(tmp_path / "mask")

    return from_bytes


def at(mask, places):
    return mask.surface(*np.array(list(places), float).T).tolist()


def geotiff(land, transform, crs="EPSG:4326", **options):
    shape = dict(zip(("count", "height", "width"), land.shape, strict=True))
    with rasterio.MemoryFile() as file:
        with file.open(
            "GTiff", **shape, dtype=land.dtype, crs=crs, transform=transform, **options
        ) as raster:
            raster.write(land)
        return file.read()


def polar_geotiff(lat, lon, is_ice):
    """2 km pixels around a place, in the projection of sea-ice charts."""
    x, y = Transformer.from_crs(4326, 3413, always_xy=True).transform(lon, lat)
    transform = Affine(2e3, 0, x - 1e5, 0, -2e3, y + 1e5)
    centres = np.meshgrid(x + np.arange(-99e3, 1e5, 2e3), y - np.arange(-99e3, 1e5, 2e3))
    ice = is_ice(*Transformer.from_crs(3413, 4326).transform(*centres))
    return geotiff(np.where(ice, 1, 255)[None].astype("u1"), transform, "EPSG:3413", nodata=255)


def geojson(*rings, **properties):
    geometry = {"type": "Polygon", "coordinates": rings}
    feature = {"type": "Feature", "geometry": geometry, "properties": properties}
    return json.dumps({"type": "FeatureCollection", "features": [feature]}).encode()


def described(land, attributes):
    """Only their units say what `x` and `y` are."""
    y, x = ("y", LAT, {"units": "degrees_north"}), ("x", LON, {"units": "degree_E"})
    return forms.netcdf_by_library({"y": y, "x": x, "lsm": (("x", "y"), land.T, attributes)})


GRID = {"lat": LAT, "lon": LON, "land": ICE.astype(float)}
MASKS = {
    **{
        name: lambda w=write: w(GRID)
        for name, write in forms.CONTAINERS.items()
        if "rec" not in name
    },
    "stray entry and rounding": lambda: forms.npz(GRID | {"land": ICE - 1e-9, "meta": {"a": 1}}),
    "mesh": lambda: forms.mat5(
        dict(zip(("lat", "lon"), np.meshgrid(LAT, LON), strict=True)) | {"land": ICE.T}
    ),
    **{
        f"CF {name}": partial(described, land, attributes)
        for name, land, attributes in [
            ("percent", 100.0 * ICE, {"units": "percent"}),
            ("land first", 1 - ICE, {"flag_values": [0, 1], "flag_meanings": "land sea"}),
            ("from 1", 1 + ICE, {"flag_values": [1, 2], "flag_meanings": "Water Land"}),
        ]
    },
    "GeoTIFF in grads from Paris": lambda: geotiff(
        ICE[None].astype("u1"),
        Affine(1 / 9, 0, (18 - 2.33723) / 0.9, 0, 1 / 9, 61 / 0.9),
        "EPSG:4807",
    ),
    "CF": lambda: forms.netcdf_by_library(
        {
            "latitude": (("y",), LAT),
            "longitude": (("x",), LON),
            "lsm": (("time", "x", "y"), np.ma.masked_equal(100 * ICE.T[None], 0), {"units": "%"}),
        }
    ),
    "GeoTIFF": lambda: geotiff(ICE[None, ::-1].astype("u1"), Affine(0.1, 0, 18, 0, -0.1, 63)),
    "polar GeoTIFF": lambda: polar_geotiff(62, 19, lambda lat, lon: (lat > 62) & (lon < 19.8)),
    "GeoJSON": lambda: geojson(RING),
}


@pytest.mark.parametrize("write", MASKS.values(), ids=MASKS)
def test_every_form_puts_the_ice_in_its_place_and_can_travel(load, write):
    mask = load(write())
    carried = LandMask.unpacked(mask.packed)
    assert at(mask, PLACES) == at(carried, PLACES) == list(PLACES.values())
    assert carried.name == mask.name != LandMask.world().name


def test_equal_masks_have_one_name(load):
    assert len({load(MASKS[form]()).name for form in ("npz", "MATLAB v7.3", "mesh")}) == 1


def test_masked_pixels_keep_the_world_s():
    mask = LandMask.from_grid(
        [61, 63], [24, 26], np.ma.masked_array(np.zeros((2, 2)), [[1, 1], [0, 0]])
    )
    assert at(mask, [(60.6, 25), (62.5, 25)]) == [LAND, SEA]


@pytest.mark.parametrize("flip", [1, -1])
@pytest.mark.parametrize(
    ("lon", "west", "east"),
    [([0, 1, 2, 358, 359], -2, 2), ([-180, -179, -178, 178, 179, 180], 178, -178)],
)
def test_a_cut_across_the_seam_of_a_global_grid(lon, west, east, flip):
    land = np.tile(np.where(np.mod(lon, 360) == west % 360, LAND, LAKE), (2, 1))
    mask = LandMask.from_grid([-51, -50], lon[::flip], land[:, ::flip])
    assert at(mask, [(-50, west), (-50, east), (-50, east + 1), (-50, 90)]) == [
        LAND,
        LAKE,
        SEA,
        SEA,
    ]


def test_gis_masks_cross_the_antimeridian(load):
    places = {(75, 179.5): LAND, (75, -179.5): LAND, (75, 0): SEA, (75.9, 179.5): SEA}
    ring = [[179, 74.5], [-179, 74.5], [-179, 75.5], [179, 75.5]]
    halves = [
        [[[s * 179, 74.5], [s * 180, 74.5], [s * 180, 75.5], [s * 179, 75.5]]] for s in (1, -1)
    ]
    for content in (
        geojson(ring),
        json.dumps({"type": "MultiPolygon", "coordinates": halves}).encode(),
        polar_geotiff(75, 180, lambda lat, lon: lat < 75.5),
    ):
        assert at(load(content), places) == list(places.values())


def test_a_polygon_may_have_holes_and_say_what_it_is(load):
    hole = [[19, 62.2], [19.5, 62.2], [19.5, 62.5], [19, 62.5], [19, 62.2]]
    assert at(load(geojson(RING, hole, Land=2)), [(62.2, 18.5), (62.3, 19.2)]) == [LAKE, SEA]


@pytest.mark.filterwarnings("ignore::rasterio.errors.NotGeoreferencedWarning")
@pytest.mark.parametrize(
    ("write", "cause"),
    [
        (lambda: forms.npz({"lat": LAT, "lon": LON, "mask": ICE}), "lacks `land`.*found.*`mask`"),
        (lambda: geojson(np.multiply(RING, 1e5).tolist()), "EPSG:4326"),
        (lambda: geojson(RING, land="ice"), "`land` is 'ice'"),
        (lambda: b'{"type": "LineString", "coordinates": [[0, 0], [1, 1]]}', "no polygon"),
        (lambda: geotiff(np.ones((1, 2, 2), "u1"), Affine.identity(), None), "not georeferenced"),
        (lambda: geotiff(np.ones((3, 2, 2), "u1"), Affine.scale(2)), "3 bands"),
        (lambda: MASKS["GeoTIFF"]()[:-100], "truncated or damaged"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(load, write, cause):
    with pytest.raises(InputError, match=f"the land mask .*{cause}"):
        load(write())


def test_small_files_that_stand_for_huge_masks_are_refused(load):
    settings = {"height": 10**5, "width": 10**5, "count": 1, "dtype": "u1", "sparse_ok": True}
    settings |= {"crs": "EPSG:4326", "transform": Affine.scale(1e-4), "blockysize": 1000}
    with rasterio.MemoryFile() as file:
        file.open("GTiff", **settings).close()
        sparse = file.read()
    for content in (sparse, geojson([[-180, -89], [180, -89], [180, 89], [-180, 89]])):
        with pytest.raises(TooLargeError, match="pixels; the limit"):
            load(content)


@pytest.mark.parametrize("form", ["GeoJSON", "GeoTIFF", "NetCDF 3", "MATLAB v6"])
def test_a_fuzzed_file_gives_a_mask_or_a_refusal(load, form):
    refused = 0
    for mutant in forms.mutants(MASKS[form](), 100):
        try:
            assert set(at(load(mutant), PLACES)) <= {SEA, LAND, LAKE}
        except InputError as error:
            refused += 1
            assert str(error).isprintable()
    assert refused > 20


def test_the_extra_is_named_where_it_is_lacking(load, monkeypatch):
    monkeypatch.setitem(sys.modules, "rasterio", None)
    with pytest.raises(CoastlockError, match=r"\[gis\]") as refusal:
        load(geojson(RING))
    assert not isinstance(refusal.value, InputError)
