"""The registration table: each mode's positions over a grid, for a radar's processor to load."""

import io
from collections.abc import Mapping
from dataclasses import dataclass
from importlib.metadata import version
from typing import Any

import numpy as np

from coastlock.atlas.moment import Points
from coastlock.dwell.types import Doubles
from coastlock.errors import InputError
from coastlock.results.schema import fields_of
from coastlock.results.summary import csv_text

VALUES = "lat", "lon", "error95_km", "virtual_height_km", "virtual_height_sigma_km"


@dataclass(frozen=True)
class RegistrationTable:
    """Each of `values` is [mode, range, azimuth], and NaN where no ray goes."""

    modes: list[str]
    range_km: Doubles
    azimuth_deg: Doubles
    values: Mapping[str, Doubles]
    setting: Mapping[str, Any]  # radar, carrier_hz, time, age_s and warnings

    def csv(self) -> str:
        """A row for each mode and point."""
        grid = np.meshgrid(
            np.array(self.modes, object), self.range_km, self.azimuth_deg, indexing="ij"
        )
        found = [
            np.where(np.isnan(values), np.array(None), values) for values in self.values.values()
        ]
        same = {name: self.setting[name] for name in ("carrier_hz", "time", "age_s")}
        rows = zip(*(column.ravel().tolist() for column in (*grid, *found)), strict=True)
        titles = ["mode", "range_km", "azimuth_deg", *self.values, *same]
        return csv_text([titles, *((*row, *same.values()) for row in rows)])

    def netcdf(self) -> bytes:
        """NetCDF 4, with the setting in the file's attributes."""
        import h5netcdf
        import h5py

        content, fields = io.BytesIO(), fields_of(Points)
        setting = {**self.setting, "warnings": "\n".join(self.setting["warnings"])}
        with h5netcdf.File(content, "w") as file:
            file.attrs["title"] = f"A registration table from Coastlock {version('coastlock')}"
            file.attrs.update({name: value for name, value in setting.items() if value is not None})
            file.dimensions = dict(
                zip(("mode", "range", "azimuth"), self.values["lat"].shape, strict=True)
            )
            file.create_variable(
                "mode", ("mode",), h5py.string_dtype(), np.array(self.modes, object)
            )
            axes = {"range_km": self.range_km, "azimuth_deg": self.azimuth_deg}
            for name, values in (axes | dict(self.values)).items():
                dimensions = (name.split("_")[0],) if name in axes else tuple(file.dimensions)
                variable = file.create_variable(name, dimensions, float, values, fillvalue=np.nan)
                variable.attrs.update(long_name=fields[name].meaning, units=fields[name].units)
        return content.getvalue()


def axis(name: str, ends: tuple[float | None, float | None], step: float, seen: Doubles) -> Doubles:
    """An end that is not given is the first whole step outside all that has been `seen`."""
    low = np.floor(seen.min() / step) * step if ends[0] is None else ends[0]
    high = np.ceil(seen.max() / step) * step if ends[1] is None else ends[1]
    if low > high:
        raise InputError(f"the table's {name} runs from {low:g} to {high:g}; expected it to rise")
    return np.asarray((low + step * np.arange(int((high - low) / step + 1e-6) + 1)).round(6))
