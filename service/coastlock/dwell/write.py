"""A dwell as the variables, and the `.npz` file, that the readers take."""

import io
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from coastlock.dwell.types import Dwell


def dwell_variables(dwell: Dwell) -> dict[str, Any]:
    found: dict[str, Any] = {"features": dwell.values}
    if dwell.axis is not None:
        found = {"power": dwell.values, **asdict(dwell.axis)}
    if dwell.geometry is not None:
        found |= asdict(dwell.geometry)
    if transmitter := found.pop("transmitter", None):
        found["tx_lat"], found["tx_lon"] = transmitter
    found |= {"labels": dwell.labels, "dwell_id": dwell.dwell_id, "time": dwell.time}
    return {name: value for name, value in found.items() if value is not None}


def npz_bytes(variables: Mapping[str, Any]) -> bytes:
    """Uncompressed, which is the quickest form to read."""
    file = io.BytesIO()
    np.savez(file, allow_pickle=False, **variables)
    return file.getvalue()


def write_dwell(dwell: Dwell, path: Path, **extra: ArrayLike) -> None:
    path.write_bytes(npz_bytes(dwell_variables(dwell) | extra))
