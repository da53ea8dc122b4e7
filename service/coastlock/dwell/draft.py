"""A first radar profile, guessed from the names, shapes and values in one file.

Reading never guesses in this way. A person checks the draft, and the profile is then believed.
"""

import json
import re
from collections.abc import Mapping, Sequence

import numpy as np

from coastlock.dwell import names, units
from coastlock.dwell.survey import Item
from coastlock.dwell.times import TimeUnits
from coastlock.dwell.types import Doubles
from coastlock.dwell.variable import Variable

# What processors call our variables, as patterns over a name's letters. The particular come first.
_USUAL = {
    "tx_lat": r"(tx|transmit\w*)lat",
    "tx_lon": r"(tx|transmit\w*)lon",
    "site_lat": r"lat",
    "site_lon": r"lon",
    "boresight_deg": r"bore|broadside|heading|orientation",
    "beamwidth_deg": r"beamwidth|hpbw",
    "virtual_height_km": r"virtual|height|^hv|^hprime",
    "prf_hz": r"prf|wrf|srf|repetition|sweeprate|pulserate",
    "carrier_hz": r"carrier|freq|^f[c0o]|^rf",
    "doppler_hz": r"dop|^fd|freq|vel|^f$",
    "range_km": r"range|rng|gate|delay|dist|^r$",
    "azimuth_deg": r"az|beam|bearing|steer|angle|theta",
    "lat": r"lat",
    "lon": r"lon",
    "labels": r"label|class",
    "time": r"time|date|utc|epoch|^t0?$",
    "dwell_id": r"dwell(id|n)|^id$",
}
# The counts that fall between the years 1980 and 2100.
_TIME_SPANS = {
    "mjd": (44_239, 88_069),
    "datenum": (723_181, 767_011),
    "posix": (3.2e8, 4.1e9),
    "posix_ms": (3.2e11, 4.1e12),
}


def draft_profile(name: str, items: Sequence[Item]) -> str:
    """TOML that loads as it is. What a fix still lacks is there as comments, to fill in."""
    found = _matched([item for item in items if item.variable and item.variable.values.size])
    renamed = {n: item.path for n, item in found.items() if names.canonical(item.path) != n}
    guessed = {n: unit for n, item in found.items() if (unit := _units(n, item, found))}
    lines = [f"name = {_quoted(names.printable(name).strip()[:64] or 'radar')}"]
    if axes := _axes(found):
        lines.append(f"axes = {json.dumps(axes)}")
    for title, table in (("[names]  # ours = theirs", renamed), ("[units]", guessed)):
        if table:
            lines += ["", title, *(f"{ours} = {_quoted(text)}" for ours, text in table.items())]
    needed = ["carrier_hz", *(() if "doppler_hz" in found and "iq" not in found else ["prf_hz"])]
    needed += () if "lat" in found else names.RADAR_GEOMETRY
    if lacking := [
        f"# {each} =" for each in needed if each not in found and "features" not in found
    ]:
        lines += ["", "[values]  # which the file lacks, in our units", *lacking]
    return "\n".join(lines) + "\n"


def _quoted(text: str) -> str:
    return json.dumps(names.printable(text).replace("\ufffd", "?"), ensure_ascii=False)


def _variable(item: Item) -> Variable:
    assert item.variable is not None
    return item.variable


def _matched(items: list[Item]) -> dict[str, Item]:
    """The item that each of our variables most likely is."""
    own = {names.canonical(item.path.rpartition("/")[2]): item for item in reversed(items)}
    arrays = [item for item in items if item.numbers.size and _variable(item).values.ndim > 1]
    ours = [own[name] for name in names.DATA if name in own]
    if not (candidates := [item for item in ours if _variable(item).values.size > 1] or arrays):
        return {}
    data = max(candidates, key=lambda item: _variable(item).values.size)
    found = {_data_name(data): data}
    for name in sorted(own.keys() & names.KNOWN - {*names.DATA}):
        if name not in ("lat", "lon") or _fits(name, own[name], data):  # else it is the site's
            found[name] = own[name]
    taken = {item.path for item in found.values()}
    for name, pattern in _USUAL.items():
        for item in items if name not in found else ():
            letters = re.sub("[^a-z0-9]", "", item.path.rpartition("/")[2].lower())
            if item.path not in taken and re.search(pattern, letters) and _fits(name, item, data):
                found[name] = item
                taken.add(item.path)
                break
    return found


def _data_name(data: Item) -> str:
    variable, own = _variable(data), names.canonical(data.path.rpartition("/")[2])
    if own in names.DATA and own != "power":
        return own
    if variable.imaginary is not None or variable.values.shape[-1] == 2:
        return "iq" if re.search("iq|raw|sample|pulse|sweep|voltage|series", own) else "spectrum"
    numbers = data.numbers
    is_narrow = numbers.size > 0 and 20 < numbers.max() < min(400, 10 * np.median(numbers))
    is_db = "db" in own or variable.units.lower().startswith("db") or (numbers < 0).any()
    return "power_db" if is_db or is_narrow else "power"


def _fits(name: str, item: Item, data: Item) -> bool:
    """Whether an item has the kind and shape of one of our variables."""
    values, lengths = _variable(item).values, _variable(data).values.shape
    if name in names.TEXT:
        return values.size == 1 or values.size in lengths
    long = [length for length in values.shape if length > 1]
    return item.numbers.size > 0 and len(long) == names.RANKS.get(name, 0) and {*long} <= {*lengths}


def _units(name: str, item: Item, found: Mapping[str, Item]) -> str | None:
    """What the values say of their units, where the file says nothing."""
    numbers, stated = item.numbers, _variable(item).units
    if not numbers.size:
        return None
    peak = float(np.abs(numbers).max())
    if name == "time" and not TimeUnits.parse(stated):
        return next((unit for unit, (low, high) in _TIME_SPANS.items() if low < peak < high), None)
    own = units.parse(name, stated) or units.Unit()
    if name == "azimuth_deg":
        is_radians = own.size is None and len(numbers) > 1 and np.ptp(numbers) < 0.04 * len(numbers)
        degrees = numbers * (180 / np.pi if is_radians else own.size or 1)
        words = ["rad"] * bool(is_radians) + ["bearing"] * _are_bearings(degrees, found)
        return " ".join(words) or None
    if name == "doppler_hz" and (own.is_speed or (not own.size and "vel" in item.path.lower())):
        return "m/s approaching"
    if own.size:
        return None
    if name == "carrier_hz":
        return "MHz" if peak < 100 else "kHz" if peak < 1e5 else None
    if name == "range_km" and peak < 50:
        return "s" if peak < 0.05 else "ms"
    return "m" if name.endswith("_km") and peak > 20_000 else None


def _are_bearings(degrees: Doubles, found: Mapping[str, Item]) -> bool:
    widest = np.abs(degrees).max()
    if "boresight_deg" not in found or not (boresight := found["boresight_deg"].numbers).size:
        return bool(widest > 90)
    return bool(widest > 90 or np.abs(units.wrapped_deg(degrees - boresight[0])).max() < widest / 2)


def _axes(found: Mapping[str, Item]) -> list[str] | None:
    """The order of the data's unnamed axes, where the coordinates' lengths say it is not ours."""
    data = next((_variable(found[name]) for name in names.DATA if name in found), None)
    if data is None or any(data.dimensions):
        return None
    shape = list(data.values.shape)
    if shape[-1:] == [2] and data.imaginary is None and found.keys() & {*names.COMPLEX}:
        shape.pop()
    usual = {2: ["range", "doppler"], 3: [*names.COORDINATES], 4: ["time", *names.COORDINATES]}
    if (expected := usual.get(len(shape))) is None:
        return None
    axes, left = [""] * len(shape), []
    for place, axis in enumerate(expected):
        item = found.get(names.COORDINATES.get(axis, axis))
        length = _variable(item).values.size if item else 0
        fitting = [n for n in (place, *range(len(shape))) if shape[n] == length and not axes[n]]
        if fitting:
            axes[fitting[0]] = axis
        else:
            left.append(axis)
    # Of those with no coordinate, Doppler is usually the longest.
    for place in sorted((n for n in range(len(shape)) if not axes[n]), key=lambda n: -shape[n]):
        if "doppler" in left:
            axes[place] = left.pop()
    axes = [axis or left.pop(0) for axis in axes]
    return axes if axes != expected or len(shape) == 4 else None
