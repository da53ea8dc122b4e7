"""A dwell, and its cells, as the page draws them."""

from contextlib import suppress
from types import EllipsisType
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, Field

from coastlock.atlas.entry import NO_SITE, LogEntry
from coastlock.console.backdrop import Backdrop, Backdrops, Point, east_north, plane_near
from coastlock.console.cache import KeptDwell, whole_power
from coastlock.console.coverage import HeightCurve, height_curve, spread
from coastlock.console.summary import DwellSummary
from coastlock.dwell.types import Doubles, Positions
from coastlock.earth.plane import Plane, Points, corners
from coastlock.earth.unplaced import completed
from coastlock.errors import InputError
from coastlock.propagation.mirror import nominal_positions

_Mesh = list[list[Point]]

_SHOWN_DB = 100.0
_OUTLINE_POINTS, _CURVE_RANGES = 9, 60


class Ground(BaseModel, extra="forbid"):
    """Points are km east and north of the backdrop's centre."""

    nominal: _Mesh = Field(description="[range + 1][azimuth + 1] corners of cells.")
    corrected: _Mesh | None = None
    modes: list[_Mesh | None] | None = Field(None, description="`corrected`, by each mode.")
    anchor: Point | None = Field(None, description="The nominal place at which the offsets hold.")
    unplaced: list[tuple[int, int]] = Field([], description="The cells that have no position.")
    backdrop: Backdrop


class DwellView(BaseModel, extra="forbid"):
    """Once its cells are no longer kept, it has no `labels`, and its meshes are only outlines."""

    note: DwellSummary
    classes: list[str] | None = None
    labels: list[list[int]] | None = None
    mode: list[list[int]] | None = Field(None, description="An index into the fix's `modes`.")
    ground: Ground | None = Field(description="Null for a dwell without geometry.")
    heights: list[HeightCurve]


class Share(BaseModel):
    name: str
    share: float


class CellView(BaseModel, extra="forbid"):
    row: int
    beam: int
    label: int
    mode: int | None = None
    probabilities: list[Share]
    domain_weights: list[Share]
    bins: list[float] = Field(description="Doppler in Hz around the clutter, or feature indices.")
    values: list[float | None] = Field(description="dB from the cell's peak, or bare features.")
    bragg_hz: float | None = None
    shift_hz: float | None = Field(None, description="Where the land line lies.")
    nominal_lat: float | None = None
    nominal_lon: float | None = None
    lat: float | None = Field(None, description="Corrected.")
    lon: float | None = None
    error95_km: float | None = None


def dwell_view(kept: KeptDwell, backdrops: Backdrops) -> dict[str, Any]:
    """A `DwellView`."""
    arrays, entry = kept.arrays, kept.entry
    if entry and entry.site == NO_SITE:
        entry = None
    view = {name: arrays[name] for name in ("classes", "labels", "mode") if name in arrays}
    return view | {
        "note": kept.note.model_dump(),
        "ground": _ground(kept, backdrops) if arrays else entry and _outlines(entry, backdrops),
        "heights": _heights(entry) if entry else [],
    }


def cell_view(kept: KeptDwell, at: tuple[int, int] | EllipsisType) -> dict[str, Any]:
    """A `CellView`. For `...`, each value of a cell is instead [range][azimuth] of them."""
    arrays = kept.arrays
    by_cell: dict[str, Any] = dict(
        zip(("row", "beam"), np.indices(arrays["labels"].shape), strict=True)
    )
    by_cell |= {"label": arrays["labels"], "values": arrays["spectra"]}
    by_cell |= {name: arrays[name] for name in ("mode", "shift_hz", "error95_km") if name in arrays}
    if (nominal := _nominal(kept)) is not None:
        by_cell["nominal_lat"], by_cell["nominal_lon"] = nominal
    if "corrected" in arrays:
        by_cell["lat"], by_cell["lon"] = arrays["corrected"]
    view = {name: values[at] for name, values in by_cell.items()}
    if "bragg_hz" in arrays:
        power = whole_power(view["values"])
        with np.errstate(all="ignore"):  # a blank cell becomes NaN, which is sent as null
            level_db = 10 * np.log10(power / np.fmax.reduce(power, axis=-1, keepdims=True))
        view["values"] = np.maximum(level_db, -_SHOWN_DB).round(1)
        view["bragg_hz"] = float(arrays["bragg_hz"])
    return view | {
        "probabilities": _named(arrays["classes"], arrays["probabilities"][at]),
        "domain_weights": _named(arrays["domains"], arrays["domain_weights"][at]),
        "bins": arrays["bins"].round(5),
    }


def _named(names: NDArray[np.str_], shares: NDArray[np.floating]) -> list[dict[str, Any]]:
    """A list, since a browser reorders an object's keys when they look like numbers."""
    pairs = zip(names.tolist(), np.moveaxis(shares, -1, 0).round(3), strict=True)
    return [{"name": name, "share": share} for name, share in pairs]


def _nominal(kept: KeptDwell) -> Doubles | None:
    if kept.geometry:
        with suppress(InputError):  # nothing has yet checked that its paths can exist
            positions = nominal_positions(kept.geometry)
            return np.array([positions.lat, positions.lon])
    return kept.arrays.get("nominal")


def _ground(kept: KeptDwell, backdrops: Backdrops) -> dict[str, Any] | None:
    if (nominal := _nominal(kept)) is None:
        return None
    arrays, plane = kept.arrays, plane_near(*nominal)
    mesh = _mesh(plane, nominal)
    ground: dict[str, Any] = {
        "nominal": east_north(mesh),
        "backdrop": backdrops.around(plane, mesh),
    }
    if "corrected" in arrays:
        ground["corrected"] = east_north(_mesh(plane, arrays["corrected"]))
        ground["anchor"] = east_north(plane.from_lat_lon(*arrays["anchor"]))
    if "by_mode" in arrays:  # one mesh would smear the cells where the mode changes
        ground["modes"] = [
            east_north(_mesh(plane, each)) if np.isfinite(each).any() else None
            for each in arrays["by_mode"]
        ]
    if (unplaced := np.argwhere(np.isnan(nominal[0]))).size:
        ground["unplaced"] = unplaced
    return ground


def _mesh(plane: Plane, lat_lon: Doubles) -> Points:
    whole = completed(Positions(*lat_lon))
    return corners(plane.from_lat_lon(whole.lat, whole.lon))


def _outlines(entry: LogEntry, backdrops: Backdrops) -> dict[str, Any]:
    """What the log alone can show of where a dwell lay."""
    grid = spread(entry.radar(), _OUTLINE_POINTS, _OUTLINE_POINTS)
    nominal = nominal_positions(grid)
    plane = plane_near(nominal.lat, nominal.lon)
    mesh = plane.from_lat_lon(nominal.lat, nominal.lon)
    ground = {"nominal": east_north(mesh), "backdrop": backdrops.around(plane, mesh)}
    for _, solution in entry.solutions()[:1]:
        places = solution.ground(grid.range_km[:, None], grid.azimuth_deg)
        ground["corrected"] = east_north(plane.from_lat_lon(*solution.plane.to_lat_lon(places)))
    return ground


def _heights(entry: LogEntry) -> list[dict[str, Any]]:
    beam = spread(entry.radar(), _CURVE_RANGES, 1)
    at, curves = (beam.range_km, beam.azimuth_deg), []
    for _, solution in entry.solutions():
        height_km = np.where(solution.has_path(*at), solution.reflection(*at)[0], np.nan)
        sigma_km = np.sqrt(solution.covariances(*at)[0])
        curves.append(height_curve(solution.mode, beam, height_km, sigma_km))
    return list(filter(None, curves))
