"""GeoTIFF and GeoJSON land masks as grids of latitude and longitude. This needs the `gis` extra."""

import math
import warnings
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import rasterio
from rasterio import features, warp
from rasterio.errors import CRSError, NotGeoreferencedWarning, RasterioError
from rasterio.transform import Affine

from coastlock.dwell.containers.detect import refusing_damage
from coastlock.dwell.limits import MAX_SAMPLES, MAX_UNPACKED_BYTES, check_limit
from coastlock.dwell.names import shown
from coastlock.dwell.types import LAND, Doubles, Floats
from coastlock.errors import InputError

_Grid = tuple[Doubles, Doubles, Floats]  # lat, lon, and land [lat, lon], NaN where it is silent
_Polygon = list[Doubles]  # rings [vertex, (lon, lat)], the outer one first

_WGS84 = "EPSG:4326"
_GDAL_OUT_OF_MEMORY = 2
_PER_DEGREE = (96, 48)  # twice as fine as the world's mask or, for a very wide one, as fine


def from_geotiff(content: bytes) -> _Grid:
    """The one band of a GeoTIFF, in any projection. No other file is opened."""
    with refusing_damage("the GeoTIFF"), warnings.catch_warnings():
        warnings.simplefilter("ignore", NotGeoreferencedWarning)
        try:
            with rasterio.MemoryFile(content) as file, file.open(driver="GTiff") as raster:
                land, crs, transform = _band(raster), raster.crs, raster.transform
        except (RasterioError, CRSError) as error:  # OSErrors, though mostly the file's fault
            if getattr(error.__cause__, "errno", None) == _GDAL_OUT_OF_MEMORY:
                raise MemoryError(str(error.__cause__)) from error
            raise ValueError(error.__cause__ or error) from error
        height, width = land.shape
        if _is_in_degrees(crs) and transform.b == transform.d == 0:
            return *_centres(transform, land.shape), land
        x, y = rasterio.transform.xy(transform, [0, 0, height, height], [0, width] * 2, offset="ul")
        west, south, east, north = warp.transform_bounds(
            crs, _WGS84, min(x), min(y), max(x), max(y)
        )
        target, placed = _canvas(west, south, east + 360 * (east < west), north)
        warp.reproject(
            land, placed, transform, src_crs=crs, src_nodata=np.nan,
            dst_transform=target, dst_crs=_WGS84, dst_nodata=np.nan,
        )  # fmt: skip
    return *_centres(target, placed.shape), placed


def _is_in_degrees(crs: Any) -> bool:
    """Whether its numbers are longitude and latitude, unlike grads or those of a rotated pole."""
    place = [10], [40]
    return bool(crs.is_geographic) and np.allclose(
        warp.transform(crs, _WGS84, *place), place, atol=0.01
    )


def _band(raster: Any) -> Floats:
    if not raster.crs or raster.transform.is_identity:
        raise InputError("the TIFF is not georeferenced; expected a projection and a transform")
    if raster.count - (raster.colorinterp[-1].name == "alpha") != 1:
        raise InputError(f"the GeoTIFF has {raster.count} bands; expected one, 1 over land")
    check_limit("the GeoTIFF", raster.width * raster.height, MAX_SAMPLES, "pixels")
    block_bytes = math.prod(raster.block_shapes[0]) * np.dtype(raster.dtypes[0]).itemsize
    check_limit("a block of the GeoTIFF", block_bytes, MAX_UNPACKED_BYTES, "bytes")
    land: Floats = raster.read(1, out_dtype=np.float32)
    land[raster.read_masks(1) == 0] = np.nan
    land *= raster.scales[0]
    land += raster.offsets[0]
    return land


def from_geojson(content: Mapping[str, Any]) -> _Grid:
    """Polygons are land, or what their property `land` says. A later one lies over an earlier."""
    try:
        shapes = list(_polygons(content, LAND))
    except (AttributeError, IndexError, KeyError, OverflowError, TypeError, ValueError) as error:
        raise InputError(f"the GeoJSON is not valid: {shown(repr(error))}") from error
    if not shapes:
        raise InputError("the GeoJSON has no polygon; expected areas of land, not lines or points")
    outlines = [polygon[0] for polygon, _ in shapes]
    if _span(outlines, 360) < _span(outlines, 0):  # its parts meet at the antimeridian
        shapes = [([ring + _turn(p[0], 360) for ring in p], surface) for p, surface in shapes]
    vertices = np.vstack([polygon[0] for polygon, _ in shapes])
    transform, land = _canvas(*vertices.min(axis=0), *vertices.max(axis=0))
    drawn = (({"type": "Polygon", "coordinates": [r.tolist() for r in p]}, s) for p, s in shapes)
    features.rasterize(drawn, out=land, transform=transform)
    return *_centres(transform, land.shape), land


def _polygons(item: Any, surface: Any) -> Iterator[tuple[_Polygon, float]]:
    kind = item["type"] if item else None
    if kind == "Feature":
        properties = {key.lower(): value for key, value in (item.get("properties") or {}).items()}
        own = properties.get("land")
        yield from _polygons(item["geometry"], surface if own is None else own)
    elif kind in ("FeatureCollection", "GeometryCollection"):
        for part in item["features" if kind == "FeatureCollection" else "geometries"]:
            yield from _polygons(part, surface)
    elif kind in ("Polygon", "MultiPolygon"):
        if str(surface).removesuffix(".0") not in ("0", "1", "2", "False", "True"):
            raise InputError(f"a feature's `land` is '{shown(surface)}'; expected 0, 1 or 2")
        for rings in filter(
            None, [item["coordinates"]] if kind == "Polygon" else item["coordinates"]
        ):
            yield [_ring(ring) for ring in rings], float(surface)
    elif kind not in (None, "Point", "MultiPoint", "LineString", "MultiLineString"):
        raise InputError(f"the GeoJSON has the unknown type '{shown(kind)}'")


def _ring(positions: Any) -> Doubles:
    ring = np.array([position[:2] for position in positions], float)
    if ring.shape[1:] != (2,) or len(ring) < 3:
        raise InputError("a ring of the GeoJSON has fewer than three positions")
    if (wrong := ring[~(np.abs(ring) <= [360, 90]).all(axis=1)]).size:
        raise InputError(
            f"the GeoJSON has the position {wrong[0].tolist()}; expected longitude, then latitude, "
            "in degrees. Export it in WGS84 (EPSG:4326)"
        )
    # An edge across the antimeridian goes the short way, unless the ring runs round a pole.
    lon = np.unwrap(np.append(ring[:, 0], ring[0, 0]), period=360)
    is_cut_there = (np.abs(ring[:, 0]) == 180).any()
    if abs(lon[-1] - lon[0]) < 180 and not is_cut_there:
        ring[:, 0] = lon[:-1]
    return np.vstack([ring, ring[:1]])


def _turn(outline: Doubles, degrees: float) -> list[float]:
    return [degrees * (outline[:, 0].mean() < 0), 0]


def _span(outlines: list[Doubles], degrees: float) -> float:
    return float(np.ptp(np.vstack([each + _turn(each, degrees) for each in outlines])[:, 0]))


def _canvas(west: float, south: float, east: float, north: float) -> tuple[Affine, Floats]:
    """An empty grid, north up, that covers these bounds."""
    for per_degree in _PER_DEGREE:
        left, top = math.floor(west * per_degree), math.ceil(north * per_degree)
        shape = top - math.floor(south * per_degree), math.ceil(east * per_degree) - left
        shape = max(shape[0], 2), max(shape[1], 2)
        if math.prod(shape) <= MAX_SAMPLES // 4:
            break
    check_limit("the mask, at 48 pixels a degree,", math.prod(shape), MAX_SAMPLES, "pixels")
    step = 1 / per_degree
    return Affine(step, 0, left * step, 0, -step, top * step), np.full(shape, np.nan, np.float32)


def _centres(transform: Affine, shape: tuple[int, ...]) -> tuple[Doubles, Doubles]:
    rows, columns = (np.arange(length) + 0.5 for length in shape)
    return transform.f + transform.e * rows, transform.c + transform.a * columns
