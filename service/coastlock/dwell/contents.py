"""A dwell's variables by name, each in the shape, type and units that it should have."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from coastlock.dwell import axes, names, times, units
from coastlock.dwell.limits import MAX_TEXT_LETTERS, check_limit
from coastlock.dwell.radar_profile import NO_PROFILE, RadarProfile
from coastlock.dwell.types import Doubles
from coastlock.dwell.units import Unit
from coastlock.dwell.variable import Array, Variable
from coastlock.errors import InputError

_MAY_BE_BLANK = ("tx_lat", "tx_lon", "beamwidth_deg", "prf_hz", *names.HEIGHT_HINT)
_NOT_A_TIME = -(2.0**63)  # numpy's NaT, as xarray stores it
_WIDEST_STEER_DEG = 60


@dataclass(frozen=True)
class Contents:
    """What a file holds. Take `of_dwell` first, which also adds the profile's values."""

    variables: Mapping[str, Variable]
    data_name: str
    ignored: tuple[str, ...] = ()
    radar: RadarProfile = NO_PROFILE
    stated_units: Mapping[str, str] = field(default_factory=dict)  # the profile's, where they apply
    inferred: frozenset[str] = frozenset()  # found by their units, rather than by name

    def __contains__(self, name: str) -> bool:
        return name in self.variables

    def __getitem__(self, name: str) -> Variable:
        return self.variables[name]

    @property
    def count(self) -> int:
        """The number of dwells."""
        data = self[self.data_name]
        return data.values.shape[data.dimensions.index("time")] if "time" in data.dimensions else 1

    def of_dwell(self, index: int) -> "Contents":
        """One dwell's own variables, and the profile's values for those that it lacks."""
        constants, own = self.radar.values, {}
        for name, variable in self.variables.items():
            if "time" in variable.dimensions and "time" in self[self.data_name].dimensions:
                if variable.values.shape[variable.dimensions.index("time")] <= index:
                    continue  # NetCDF 4 stores nothing for the last records, if none was written
                variable = axes.of_dwell(variable, index)
            if not ((name in _MAY_BE_BLANK or name in constants) and _is_blank(variable)):
                own[name] = variable
        if all(name in own and _is_blank(own[name]) for name in ("lat", "lon")):
            del own["lat"], own["lon"]
        added = {name: Variable(value) for name, value in constants.items() if name not in own}
        # The file's own way to say a thing wins too, even where ours is the one that is preferred.
        if "prf_hz" in own:
            added.pop("doppler_hz", None)
        if own.keys() & (radar := {*names.RADAR_GEOMETRY}) and own.keys() | added >= radar:
            added = {name: value for name, value in added.items() if name not in ("lat", "lon")}
        if "virtual_height_km" not in own.keys() | added:
            added.pop("virtual_height_sigma_km", None)
        stated = {name: unit for name, unit in self.stated_units.items() if name in own}
        return replace(self, variables=own | added, stated_units=stated)

    def missing(self, what: str) -> InputError:
        """The refusal for something absent, with the names that might have been meant."""
        for ours, theirs in self.radar.names.items():
            if ours not in self:
                what = what.replace(
                    f"`{ours}`", f"`{ours}` (`{names.shown(theirs)}` in the profile)"
                )
        return InputError(names.missing(what, self.ignored))

    def data(self) -> Variable:
        """The data variable as [range, azimuth, bin], with any complex parts split."""
        name = self.data_name
        data = self._numeric(name)
        shape = list(data.values.shape)
        if name == "power" and data.units.lower().startswith("db"):
            raise InputError(
                f"`power` has the units '{names.shown(data.units)}'; expected linear power. "
                'Name it `power_db`, or say power = "dB" in the [units] of a radar profile'
            )
        if data.imaginary is not None and list(data.imaginary.shape) != shape:
            raise InputError(f"`{name}` has real and imaginary parts of different shapes")
        if data.imaginary is not None and name not in names.COMPLEX:
            raise InputError(f"`{name}` is complex; expected real values, or the name `spectrum`")
        if data.imaginary is None and name in names.COMPLEX:
            raise InputError(
                f"`{name}` is real-valued; expected complex values, or (real, imaginary) pairs "
                "along a last axis of length 2. Real spectra go in `power` or `power_db`"
            )
        if shape[1:] == [1] and not any(data.dimensions):  # one spectrum, as a column
            data = data.viewed(np.ravel)
        arranged = axes.arranged(data, 3) if shape and data.values.size else None
        if arranged is None:
            several = ". Several dwells need a `time` each, or a radar profile's `axes`"
            raise InputError(
                f"`{name}` has shape {shape}; expected [range, azimuth, doppler], "
                f"or [range, doppler] for one beam{several if len(shape) == 4 else ''}"
            )
        return arranged

    def scalar(self, name: str) -> float:
        """One number, which may be repeated, as for each beam."""
        values = self._numbers(name)
        if values.size != 1 and (values != values.flat[0]).any():
            raise InputError(f"`{name}` has shape {list(values.shape)}; expected one number")
        return float(values.flat[0])

    def vector(self, name: str) -> Doubles:
        """Finite numbers, from a row or a column."""
        values = self._numbers(name)
        if values.size != max(values.shape, default=1):
            raise InputError(f"`{name}` has shape {list(values.shape)}; expected a row or a column")
        if not np.isfinite(values).all():
            raise InputError(f"`{name}` has missing or infinite values; expected finite numbers")
        return values.ravel()

    def per_cell(self, name: str, grid: tuple[int, int]) -> Doubles:
        """[range, azimuth]; a vector will do where the grid is one row or one column."""
        values = self._numbers(name)
        arranged = axes.arranged(Variable(values, dimensions=self[name].dimensions), 2)
        if arranged is not None:
            found = arranged.values.shape
            if found == grid or (1 in grid and found == grid[::-1]):
                return np.ascontiguousarray(arranged.values).reshape(grid)
        cause = "; range and azimuth seem swapped" if values.shape == grid[::-1] else ""
        raise InputError(
            f"`{name}` has shape {list(values.shape)}; expected {list(grid)}, "
            f"one value for each cell of `{self.data_name}`{cause}"
        )

    def text(self, name: str) -> str:
        """One text, or a number as text."""
        texts = _texts(name, self[name].values)
        if len(set(texts)) != 1:
            raise _not_text(name, self[name].values)
        return texts[0]

    def time(self) -> str | None:
        """ISO 8601. Of a time for each beam or pulse, the earliest; None if all are missing."""
        variable, stated = self["time"], self.stated_units.get("time", "")
        unit = variable.units if times.names_an_epoch(variable.units) else stated or variable.units
        if unit and variable.values.dtype.kind in "iuf":
            counts = variable.decoded(variable.values).ravel()
        else:
            texts = {
                re.sub(" ?(UTC|GMT)$", "Z", t.strip()) for t in _texts("time", variable.values)
            }
            texts = {text for text in texts if text.lower() not in ("", "nat", "nan")}
            if not (unit and texts and all(map(times.is_count, texts))):
                return min(sorted(texts), key=times.instant_of, default=None)
            counts = np.array(list(texts), float)
        counts = counts[np.isfinite(counts) & (counts != _NOT_A_TIME)]
        if not counts.size or times.is_elapsed(counts.min(), unit):
            return None
        return times.counted_time(counts.min(), unit, variable.calendar)

    def unit(self, name: str) -> Unit:
        """A variable's units as the file states them or, where it is silent, the profile."""
        variable, stated = self[name], self.stated_units.get(name, "")
        own, profile = units.parse(name, variable.units), units.parse(name, stated) or Unit()
        # Our own names state a unit, but a radar's do not.
        if not (own or profile.size) and name in self.radar.names and units.choices(name):
            raise InputError(
                f"`{name}` has the units '{names.shown(variable.units)}'; expected one of "
                f"{', '.join(units.choices(name))}, there or in the [units] of the radar profile"
            )
        unit = (own or Unit()).over(profile).over(units.described(name, variable.description))
        if unit.is_speed and not (unit.sense or profile.is_speed):
            raise InputError(
                f"`{name}` has the units '{names.shown(variable.units)}'; expected Hz, since a "
                'speed may count either way. A radar profile can say "approaching" or "receding"'
            )
        return unit

    def _numeric(self, name: str) -> Variable:
        if name not in self:
            raise self.missing(f"`{name}`")
        variable = self[name]
        dtype = variable.values.dtype
        if dtype.kind not in ("iufb" if name == "labels" else "iuf"):
            found = "text" if dtype.kind in "US" else f"values of type {names.shown(dtype)}"
            raise InputError(f"`{name}` holds {found}; expected numbers")
        return variable

    def _numbers(self, name: str) -> Doubles:
        variable = self._numeric(name)
        if variable.imaginary is not None:
            raise InputError(f"`{name}` is complex; expected real numbers")
        values = variable.decoded(variable.values)
        if not (variable.units or variable.description or name in self.stated_units):
            return values
        unit = self.unit(name)
        values *= (unit.size or 1) * (-1 if unit.sense == "receding" else 1)
        if unit.is_speed:
            values *= 2 * self.scalar("carrier_hz") / units.LIGHT_M_PER_S
        if unit.sense == "bearing" or (name == "azimuth_deg" and self._is_bearing(values, unit)):
            return units.wrapped_deg(values - self._boresight_deg(values))
        return values

    def _boresight_deg(self, bearing_deg: Doubles) -> float:
        """Without one the dwell cannot be registered, and any that fits will do to classify it."""
        if "boresight_deg" in self:
            return self.scalar("boresight_deg")
        return float(bearing_deg.flat[bearing_deg.size // 2])

    def _is_bearing(self, angle_deg: Doubles, unit: Unit) -> bool:
        """A coordinate that is only called `azimuth` may count from boresight or from north."""
        if unit.sense or "azimuth_deg" not in self.inferred:
            return False
        widest = np.abs(angle_deg).max()
        if widest > 90 or "boresight_deg" not in self:
            return bool(widest > 90)
        as_bearing = np.abs(units.wrapped_deg(angle_deg - self.scalar("boresight_deg"))).max()
        if as_bearing < min(widest, _WIDEST_STEER_DEG) and angle_deg.min() * angle_deg.max() >= 0:
            raise InputError(
                f"the azimuths, {angle_deg.min():g} to {angle_deg.max():g}, may count from "
                "boresight or from north; name them `azimuth_deg` if they are steer angles, "
                'or say azimuth_deg = "bearing" in the [units] of a radar profile'
            )
        return False


def _is_blank(variable: Variable) -> bool:
    values = variable.values
    return values.dtype.kind in "iuf" and bool(np.isnan(variable.decoded(values)).all())


def _texts(name: str, values: Array) -> list[str]:
    kind = values.dtype.kind
    if kind in "US":
        is_letters = values.itemsize == np.dtype(f"{kind}1").itemsize
        rows = np.ascontiguousarray(values, values.dtype.newbyteorder("<"))
        rows = rows.reshape(1 if is_letters else rows.size, -1)
        check_limit(f"`{name}`", rows[0].nbytes // 4, MAX_TEXT_LETTERS, "characters")
        encoding = "utf-32-le" if kind == "U" else "utf-8"
        return [row.tobytes().decode(encoding, "replace").rstrip("\0") for row in rows]
    if kind in "iuM":
        return [str(value) for value in values.ravel()]
    if kind == "f":
        return [str(value).removesuffix(".0") for value in values.ravel().tolist()]
    raise _not_text(name, values)


def _not_text(name: str, values: Array) -> InputError:
    return InputError(f"`{name}` is {values.dtype} of shape {list(values.shape)}; expected text")
