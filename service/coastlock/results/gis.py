"""A registered dwell for other programs: GeoJSON for maps and CSV for tables."""

import csv
import io
from itertools import pairwise
from typing import Any

import numpy as np
import orjson
from numpy.typing import NDArray

from coastlock.clutter.map import ClutterMap
from coastlock.dwell.types import Doubles, label_names
from coastlock.earth.plane import Plane, corners, unwrapped
from coastlock.registration.fix import Fix

_DEGREE_DIGITS = 5  # about a metre


def to_csv(clutter_map: ClutterMap, fix: Fix) -> str:
    """One row a cell. A refused fix leaves the corrected position and its error empty."""
    cells = _cells(clutter_map, fix)
    text = io.StringIO()
    writer = csv.DictWriter(text, list(cells[0]), lineterminator="\n")
    writer.writeheader()
    writer.writerows(cells)
    return text.getvalue()


def to_geojson(clutter_map: ClutterMap, fix: Fix) -> bytes:
    """RFC 7946: each cell's outline, at its nominal place if the fix was refused."""
    positions = fix.positions
    plane = Plane.amid(positions.lat, positions.lon)
    grid = corners(plane.from_lat_lon(positions.lat, positions.lon))
    lat, lon = plane.to_lat_lon(grid)
    places = np.stack([lon, lat], axis=-1)
    ring = [places[:-1, :-1], places[:-1, 1:], places[1:, 1:], places[1:, :-1], places[:-1, :-1]]
    # Outer rings run counter-clockwise, whichever way the axes do.
    if ((grid[0, 1] - grid[0, 0]) * (grid[1, 0] - grid[0, 0]).conjugate()).imag < 0:
        ring.reverse()
    rings = np.stack(ring, axis=2).reshape(-1, len(ring), 2)
    rings[..., 0] = unwrapped(rings[..., 0], rings[:, :1, 0])
    features = [
        {"type": "Feature", "geometry": _outline(ring), "properties": cell}
        for ring, cell in zip(rings.round(_DEGREE_DIGITS), _cells(clutter_map, fix), strict=True)
    ]
    summary = {name: v for name, v in fix.fields().items() if not isinstance(v, np.ndarray)}
    return orjson.dumps(
        {"type": "FeatureCollection", "registration": summary, "features": features}
    )


def _cells(clutter_map: ClutterMap, fix: Fix) -> list[dict[str, Any]]:
    names = label_names(clutter_map.classes)
    labels, found = clutter_map.labels, fix.correction
    indices = np.indices(labels.shape)
    absent = np.full(labels.shape, None)
    columns: dict[str, NDArray[Any]] = {
        "range_index": indices[0],
        "azimuth_index": indices[1],
        "class": np.array([names[label] for label in labels.ravel().tolist()]),
        "confidence": clutter_map.confidence.astype(float).round(3),
        "status": np.full(labels.shape, fix.status),
        "lat": found.lat.round(_DEGREE_DIGITS) if found else absent,
        "lon": found.lon.round(_DEGREE_DIGITS) if found else absent,
        "error95_km": found.error95_km.round(2) if found else absent,
        "nominal_lat": fix.nominal.lat.round(_DEGREE_DIGITS),
        "nominal_lon": fix.nominal.lon.round(_DEGREE_DIGITS),
    }
    rows = zip(*(column.ravel().tolist() for column in columns.values()), strict=True)
    return [dict(zip(columns, row, strict=True)) for row in rows]


def _outline(ring: Doubles) -> dict[str, Any]:
    """A polygon, cut in two where it crosses the antimeridian."""
    farthest = ring[np.abs(ring[:, 0]).argmax(), 0]
    if abs(farthest) <= 180:
        return {"type": "Polygon", "coordinates": [ring.tolist()]}
    side = float(np.sign(farthest))
    parts = _cut(ring, 180 * side, -side), _cut(ring - [360 * side, 0], -180 * side, side)
    return {"type": "MultiPolygon", "coordinates": [[part] for part in parts if len(part) > 3]}


def _cut(ring: Doubles, lon: float, side: float) -> list[list[float]]:
    """The part of a closed ring that lies east (`side` 1) or west (-1) of a meridian."""
    kept = []
    for start, end in pairwise(ring):
        if (start[0] - lon) * side >= 0:
            kept.append(start.tolist())
        if (start[0] - lon) * (end[0] - lon) < 0:
            share = (lon - start[0]) / (end[0] - start[0])
            kept.append([lon, float(start[1] + share * (end[1] - start[1]))])
    return kept + kept[:1]
