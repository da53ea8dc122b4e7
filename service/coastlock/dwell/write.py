"""A dwell as the variables, and the `.npz` file, that the readers take."""

import io
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from coastlock.dwell import names, remarks
from coastlock.dwell.containers.objects import self_described, unmasked
from coastlock.dwell.names import shown
from coastlock.dwell.types import Dwell
from coastlock.errors import InputError
from coastlock.system.files import write_atomically


def dwell_variables(dwell: Dwell) -> dict[str, Any]:
    found: dict[str, Any] = {"features": dwell.values}
    if dwell.axis is not None:
        found = {"power": dwell.values, **asdict(dwell.axis)}
    if dwell.geometry is not None:
        found |= asdict(dwell.geometry)
    if transmitter := found.pop("transmitter", None):
        found["tx_lat"], found["tx_lon"] = transmitter
    found |= {"labels": dwell.labels, "dwell_id": dwell.dwell_id, "time": dwell.time}
    found[names.CLASSES] = dwell.classes
    return {name: value for name, value in found.items() if value is not None}


def npz_bytes(variables: Mapping[str, Any]) -> bytes:
    """Uncompressed, which is the quickest form to read."""
    file = io.BytesIO()
    np.savez(file, allow_pickle=False, **variables)
    return file.getvalue()


def dwell_npz(dwell: Dwell, **extra: ArrayLike) -> bytes:
    """It reads the same with or without the profile that the dwell came by."""
    return npz_bytes(dwell_variables(dwell) | (remarks.of(dwell) if dwell.radar else {}) | extra)


def write_dwell(dwell: Dwell, path: Path, **extra: ArrayLike) -> None:
    """The file appears whole or not at all."""
    write_atomically(path, dwell_npz(dwell, **extra))


def hdf5_bytes(variables: Mapping[str, Any]) -> bytes:
    """Variables under any names, with the masks, dimensions and units that an `.npz` would lose."""
    import h5py

    def store(group: Any, variables: Mapping[str, Any]) -> None:
        for name, value in getattr(variables, "variables", variables).items():
            if isinstance(value, Mapping):
                store(group.create_group(name), value)
            elif value is not None:
                dataset = group.create_dataset(name, data=_storable(name, value))
                for axis, label in zip(dataset.dims, getattr(value, "dims", ()), strict=False):
                    axis.label = str(label)
                _store_attributes(dataset, value)
        _store_attributes(group, variables)

    content = io.BytesIO()
    with h5py.File(content, "w", track_order=True) as file:
        store(file, self_described(variables))
    return content.getvalue()


def _store_attributes(holder: Any, value: Any) -> None:
    for key, setting in getattr(value, "attrs", {}).items():
        holder.attrs[key] = _storable(key, setting)


def _storable(name: str, value: Any) -> Any:
    try:
        values = np.asarray(unmasked(value))
        if values.dtype.kind in "biufcS":
            return values
        with suppress(TypeError, ValueError):  # numbers, with None for the missing ones
            if values.dtype.kind == "O":
                return values.astype(float)
        return np.char.encode(values.astype(str))
    except ValueError as error:
        raise InputError(f"`{shown(name)}` should hold rows of equal length") from error
