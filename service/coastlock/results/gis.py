"""A registered dwell for other programs: GeoJSON for maps and CSV for tables."""

from itertools import pairwise
from typing import Any

import numpy as np
import orjson

from coastlock.dwell.types import Doubles, Positions, label_names
from coastlock.earth.plane import Plane, corners, unwrapped
from coastlock.earth.unplaced import completed
from coastlock.pipeline import Result
from coastlock.registration.fix_fields import ModeFields
from coastlock.results.formats import answer_of, flat_values
from coastlock.results.schema import Declaration, fields_of, flat_fields, without_cells
from coastlock.results.summary import csv_text

_DEGREE_DIGITS = 5  # about a metre
_DIGITS = {"km": 2, None: 3}  # by units


def to_csv(result: Result) -> str:
    """One row a cell, then the dwell's own single values. What is absent is left empty."""
    columns, values = _columns(result), flat_values(result)
    for name, field in flat_fields().items():
        if field.is_single:
            columns[name] = [values.get(name)] * result.map.labels.size
    return csv_text([columns, *zip(*columns.values(), strict=True)])


def to_geojson(result: Result) -> bytes:
    """RFC 7946: each cell's outline, at its nominal place if the fix was refused.

    A cell with no position has no geometry.
    """
    fix, columns = result.fix, _columns(result)
    assert fix is not None
    rings = np.zeros((result.map.labels.size, 5, 2))
    for positions, own in fix.smooth_parts:
        if own.any():
            rings[own.ravel()] = _rings(positions)[own.ravel()]
    cells = (dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True))
    features = [
        {"type": "Feature", "geometry": _outline(ring) if is_placed else None, "properties": cell}
        for ring, cell, is_placed in zip(
            rings.round(_DEGREE_DIGITS), cells, fix.positions.placed.ravel(), strict=True
        )
    ]
    summary = without_cells(answer_of(result))
    return orjson.dumps({"type": "FeatureCollection", **summary, "features": features})


def _rings(positions: Positions) -> Doubles:
    """[cell, corner, longitude or latitude], each closed."""
    positions = completed(positions)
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
    return rings


def _columns(result: Result) -> dict[str, list[Any]]:
    """A value for each cell. Any further per-cell field of the schema follows these.

    Last, where there are several modes, come each one's own, such as `E_lat`.
    """
    assert result.fix is not None
    values, labels, nominal = flat_values(result), result.map.labels.ravel(), result.fix.nominal
    names, indices = label_names(result.map.classes), np.indices(result.dwell.grid)
    cells = _rounded(values, flat_fields(), labels.size)
    del cells["labels"]
    modes = values.get("modes", [])
    mode_names = dict(enumerate(mode["name"] for mode in modes))
    cells["mode"] = [mode_names.get(index) for index in cells["mode"].ravel().tolist()]
    for mode in modes if len(modes) > 1 else ():
        own = _rounded(mode, fields_of(ModeFields), labels.size)
        cells |= {f"{mode['name']}_{name}": column for name, column in own.items()}
    columns: dict[str, Any] = {
        "range_index": indices[0],
        "azimuth_index": indices[1],
        "class": [names[label] for label in labels.tolist()],
        "confidence": cells.pop("confidence"),
        "status": np.full(labels.size, result.fix.status),
        **{name: cells.pop(name) for name in ("lat", "lon", "error95_km")},
        "nominal_lat": nominal.lat.round(_DEGREE_DIGITS),
        "nominal_lon": nominal.lon.round(_DEGREE_DIGITS),
        **cells,
    }
    return {name: np.ravel(column).tolist() for name, column in columns.items()}


def _rounded(values: dict[str, Any], fields: dict[str, Declaration], count: int) -> dict[str, Any]:
    """The per-cell fields, as None where they are absent."""
    return {
        name: np.round(values[name].astype(float), _DIGITS.get(field.units, _DEGREE_DIGITS))
        if name in values
        else np.full(count, None)
        for name, field in fields.items()
        if field.cell_type
    }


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
