"""A radar profile: what one radar's files leave out or call otherwise, said once in TOML."""

import json
import tomllib
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from difflib import get_close_matches
from pathlib import Path
from typing import Any, Self

import numpy as np

from coastlock.dwell import names, times, units
from coastlock.dwell.limits import MIB, check_limit
from coastlock.dwell.names import shown
from coastlock.dwell.types import Doubles
from coastlock.errors import InputError

MAX_PROFILE_BYTES = MIB // 4
_MAX_NAME_LETTERS = 64
_CONSTANTS = names.KNOWN - {*names.DATA, *names.TEXT, "labels", names.CLASSES}
_SCALES = {"power": ("linear", "dB"), "power_db": ("dB",)}


@dataclass(frozen=True)
class RadarProfile:
    """`RadarProfile()` is that of files in our own names, order and units."""

    name: str | None = None
    axes: tuple[str, ...] = ()  # the order in this radar's files
    names: Mapping[str, str] = field(default_factory=dict)  # ours to theirs
    units: Mapping[str, str] = field(default_factory=dict)  # of what the files hold
    # A site's coordinates must stay out of logs.
    values: Mapping[str, Doubles] = field(default_factory=dict, repr=False, compare=False)
    text: str = field(default="", repr=False)  # the TOML, which travels with a queued scan

    @classmethod
    def from_file(cls, path: Path) -> Self:
        """The profile in a TOML file; a refusal names the file."""
        with path.open("rb") as file:
            content = file.read(MAX_PROFILE_BYTES + 1)
        try:
            check_limit("it", len(content), MAX_PROFILE_BYTES, "bytes or more")
            return cls.from_text(content.decode(json.detect_encoding(content), "replace"))
        except InputError as error:
            raise type(error)(f"the radar profile {shown(path)}: {error}") from error

    @classmethod
    def from_text(cls, text: str) -> Self:
        """The profile in TOML text, checked throughout, so that a mistake shows at the start."""
        try:
            content = tomllib.loads(text)
        except (ValueError, RecursionError) as error:
            raise InputError(f"it is not valid TOML: {shown(error)}") from error
        parts = _table("the profile", content, ("name", "axes", "names", "units", "values"))
        renamed = _table("[names]", parts.get("names", {}), names.KNOWN)
        stated = _table("[units]", parts.get("units", {}), names.KNOWN)
        values = _table("[values]", parts.get("values", {}), _CONSTANTS)
        if len(data := [name for name in names.DATA if name in renamed]) > 1:
            raise InputError(f"[names] has `{data[0]}` and `{data[1]}`; expected one of them")
        return cls(
            _name(parts.get("name")),
            _axes(parts.get("axes", [])),
            {ours: _text(f"`{ours}` in [names]", theirs) for ours, theirs in renamed.items()},
            {name: _units(name, unit) for name, unit in stated.items()},
            {name: _value(name, value) for name, value in values.items()},
            text,
        )

    @classmethod
    def chosen(cls, path: Path | None) -> Self:
        """The user's file if they name one, else no profile."""
        return cls.from_file(path) if path else cls()


NO_PROFILE = RadarProfile()


class RadarProfiles(dict[str, RadarProfile]):
    """A service's profiles, by name."""

    @classmethod
    def from_files(cls, paths: Iterable[Path]) -> Self:
        """Two files may share a name only if they say the same."""
        profiles = cls()
        for path in paths:
            profile = RadarProfile.from_file(path)
            if profiles.setdefault(str(profile.name), profile) != profile:
                raise InputError(
                    f"the radar profile {shown(path)} is named '{profile.name}', as another is; "
                    "expected a name for each radar"
                )
        return profiles

    def named(self, name: str | None) -> RadarProfile:
        """The profile that a request picks; none if it names none."""
        if not name:
            return NO_PROFILE
        if name not in self:
            known = ", ".join(f"'{each}'" for each in self) or "none, as no --radar was given"
            raise InputError(f"`radar` is '{shown(name)}'; the service's profiles are {known}")
        return self[name]


def _table(what: str, content: object, allowed: Collection[str]) -> dict[str, Any]:
    if not isinstance(content, dict):
        raise InputError(f"{what} is a {type(content).__name__}; expected a table")
    table = {}
    for written, value in content.items():
        key = names.canonical(written)
        if key not in allowed:
            expected = ", ".join(get_close_matches(key[:64], allowed, 1) or sorted(allowed))
            if what == "the profile" and key in names.KNOWN:
                expected = "it under [names], [units] or [values]"
            elif what == "[names]" and names.canonical(str(value)) in allowed:
                expected = f'our name first, as in {names.canonical(value)} = "{shown(written)}"'
            elif key in ("name", "axes"):
                expected = "it above the first table"
            raise InputError(f"{what} has the key `{shown(written)}`; expected {expected}")
        if key in table:
            raise InputError(f"{what} has `{key}` twice, as letter case is ignored")
        table[key] = value
    return table


def _text(what: str, value: object) -> str:
    if not isinstance(value, str) or not value.strip():
        raise InputError(f"{what} is {shown(repr(value))}; expected text in quotes")
    if "\ufffd" in value:
        raise InputError(f"{what} has a letter that is not in UTF-8; save the file as UTF-8")
    return value.strip()


def _name(value: object) -> str:
    if value is None:
        raise InputError('it has no `name`; expected one on its first line, as in name = "north"')
    name = _text("`name`", value)
    if len(name) > _MAX_NAME_LETTERS or not name.isprintable():
        raise InputError(
            f"`name` is '{shown(name)}'; expected up to {_MAX_NAME_LETTERS} printable characters"
        )
    return name


def _axes(value: object) -> tuple[str, ...]:
    axes = tuple(names.axis_of(str(axis)) for axis in value) if isinstance(value, list) else ("",)
    if "" in axes or len(set(axes)) < len(axes) or (axes and "doppler" not in axes):
        raise InputError(
            f'`axes` is {shown(value)}; expected a list of "doppler" and any of "range", '
            '"azimuth" and "time", each once'
        )
    return axes


def _units(name: str, value: object) -> str:
    text = _text(f"`{name}` in [units]", value)
    if name == "time":
        choices = [*times.NAMED, "seconds since 2000-01-01"]
        is_known = times.TimeUnits.parse(text) is not None
    elif name in _SCALES:
        choices = list(_SCALES[name])
        is_known = text.lower().startswith(tuple(choice.lower() for choice in choices))
    else:
        choices, is_known = units.choices(name), units.parse(name, text) is not None
    if not is_known:
        expected = ", ".join(f'"{choice}"' for choice in choices) or "none for this variable"
        raise InputError(f"`{name}` in [units] is '{shown(text)}'; expected {expected}")
    return text


def _value(name: str, value: object) -> Doubles:
    rank = names.RANKS.get(name, 0)
    try:
        numbers = np.array(value)
    except ValueError:  # rows of unequal length
        numbers = np.array(None)
    if numbers.dtype.kind not in "iuf" or not numbers.size or np.squeeze(numbers).ndim > rank:
        expected = ("one number", "a list of numbers", "rows of numbers, of equal length")[rank]
        raise InputError(f"`{name}` in [values] is {shown(repr(value))}; expected {expected}")
    numbers = numbers.astype(float)
    numbers.flags.writeable = False
    if name == "carrier_hz":
        units.checked_carrier(numbers.item())
    elif name in units.BOUNDS:
        units.bounded(name, numbers[~np.isnan(numbers)] if rank == 2 else numbers)
    return numbers
