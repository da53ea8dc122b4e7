"""A kept dwell, and one of its cells, as the page draws them."""

from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from coastlock.api.console.backdrop import Backdrops, east_north, plane_near
from coastlock.errors import InputError
from coastlock.live.shelf import KeptDwell
from coastlock.registration.geometry import nominal_positions
from coastlock.registration.plane import corners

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
    if "corrected" in arrays:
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
    mesh = corners(plane.from_lat_lon(*nominal))
    ground = {"nominal": east_north(mesh), "backdrop": backdrops.around(plane, mesh)}
    if "corrected" in arrays:
        ground["corrected"] = east_north(corners(plane.from_lat_lon(*arrays["corrected"])))
        ground["anchor"] = east_north(plane.from_lat_lon(*arrays["anchor"]))
    return ground
