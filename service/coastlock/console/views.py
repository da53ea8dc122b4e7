"""A kept dwell, and one of its cells, as the page draws them."""

from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, Field

from coastlock.console.backdrop import Backdrops, east_north, plane_near
from coastlock.console.cache import DwellSummary, KeptDwell
from coastlock.console.history import Snapshot
from coastlock.dwell.types import Positions
from coastlock.earth.plane import Plane, Points, corners
from coastlock.earth.unplaced import completed
from coastlock.errors import InputError
from coastlock.propagation.mirror import nominal_positions

_Point = tuple[float, float]


class ConsoleState(Snapshot):
    queue_trouble: str | None = Field(description="Why scans cannot be taken, if they cannot.")
    radars: list[str] = Field(description="The names of the radar profiles, for a trial.")


class GraticuleLine(BaseModel):
    name: str
    line: list[_Point]


class Backdrop(BaseModel):
    half_km: float
    land: list[list[_Point]] = Field(description="Closed rings, to fill by the even-odd rule.")
    graticule: list[GraticuleLine]


class Ground(BaseModel, extra="forbid"):
    """Points are km east and north of a centre near the dwell's."""

    nominal: list[list[_Point]] = Field(description="[range + 1][azimuth + 1] corners of cells.")
    corrected: list[list[_Point]] | None = None
    anchor: _Point | None = Field(None, description="The nominal place at which the offsets hold.")
    unplaced: list[tuple[int, int]] = Field([], description="The cells that have no position.")
    backdrop: Backdrop


class DwellView(BaseModel, extra="forbid"):
    note: DwellSummary
    classes: list[str]
    labels: list[list[int]]
    ground: Ground | None = Field(description="Null for a dwell without geometry.")


class Share(BaseModel):
    name: str
    share: float


class CellView(BaseModel, extra="forbid"):
    label: int
    probabilities: list[Share]
    domain_weights: list[Share]
    bins: list[float] = Field(description="Doppler in Hz around the clutter, or feature indices.")
    values: list[float | None] = Field(description="dB from the cell's peak, or bare features.")
    bragg_hz: float | None = None
    shift_hz: float | None = Field(None, description="Where the land line lies.")
    lat: float | None = Field(None, description="Corrected.")
    lon: float | None = None
    error95_km: float | None = None


_SHOWN_DB = 100.0


def dwell_view(kept: KeptDwell, backdrops: Backdrops) -> dict[str, Any]:
    return {
        "note": kept.note.model_dump(),
        "classes": kept.arrays["classes"].tolist(),
        "labels": kept.arrays["labels"],
        "ground": _ground(kept, backdrops),
    }


def cell_view(kept: KeptDwell, row: int, beam: int) -> dict[str, Any]:
    arrays = kept.arrays
    values = arrays["spectra"][row, beam].astype(float)
    view = {
        "label": int(arrays["labels"][row, beam]),
        "probabilities": _named(arrays["classes"], arrays["probabilities"][row, beam]),
        "domain_weights": _named(arrays["domains"], arrays["domain_weights"][row, beam]),
        "bins": arrays["bins"].round(5),
        "values": values,
    }
    if "bragg_hz" in arrays:
        with np.errstate(all="ignore"):  # a blank cell becomes NaN, which is sent as null
            level_db = 10 * np.log10(values / np.fmax.reduce(values))
        view["values"] = np.maximum(level_db, -_SHOWN_DB).round(1)
        view["bragg_hz"] = float(arrays["bragg_hz"])
    if "shift_hz" in arrays:
        view["shift_hz"] = float(arrays["shift_hz"][row, beam])
    if "corrected" in arrays and np.isfinite(arrays["corrected"][0, row, beam]):
        view["lat"], view["lon"] = arrays["corrected"][:, row, beam].tolist()
        view["error95_km"] = float(arrays["error95_km"][row, beam])
    return view


def _named(names: NDArray[np.str_], shares: NDArray[np.floating]) -> list[dict[str, Any]]:
    """A list, since a browser reorders an object's keys when they look like numbers."""
    pairs = zip(names.tolist(), shares.tolist(), strict=True)
    return [{"name": name, "share": share} for name, share in pairs]


def _ground(kept: KeptDwell, backdrops: Backdrops) -> dict[str, Any] | None:
    arrays, nominal = kept.arrays, kept.arrays.get("nominal")
    if kept.geometry:
        with suppress(InputError):  # nothing has yet checked that its paths can exist
            positions = nominal_positions(kept.geometry)
            nominal = np.array([positions.lat, positions.lon])
    if nominal is None:
        return None
    plane = plane_near(*nominal)
    mesh = _mesh(plane, nominal)
    ground = {"nominal": east_north(mesh), "backdrop": backdrops.around(plane, mesh)}
    if "corrected" in arrays:
        ground["corrected"] = east_north(_mesh(plane, arrays["corrected"]))
        ground["anchor"] = east_north(plane.from_lat_lon(*arrays["anchor"]))
    if (unplaced := np.argwhere(np.isnan(nominal[0]))).size:
        ground["unplaced"] = unplaced
    return ground


def _mesh(plane: Plane, lat_lon: NDArray[np.float64]) -> Points:
    whole = completed(Positions(*lat_lon))
    return corners(plane.from_lat_lon(whole.lat, whole.lon))
