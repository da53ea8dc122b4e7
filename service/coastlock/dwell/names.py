"""The variables that a dwell can hold."""

from collections.abc import Sequence

DATA = ("power", "power_db", "spectrum", "iq", "features")
COMPLEX = ("spectrum", "iq")
TEXT = ("dwell_id", "time")
RADAR_GEOMETRY = ("site_lat", "site_lon", "boresight_deg", "range_km", "azimuth_deg")
HEIGHT_HINT = ("virtual_height_km", "virtual_height_sigma_km")
PAIRS = (("site_lat", "site_lon"), ("tx_lat", "tx_lon"), ("lat", "lon"))
CLASSES = "coastlock_classes"  # the name of each label, as `coastlock import` writes them
KNOWN = frozenset(
    (*DATA, *TEXT, *RADAR_GEOMETRY, "doppler_hz", "prf_hz", "carrier_hz", "beamwidth_deg", "labels")
).union([CLASSES], HEIGHT_HINT, *PAIRS)
COORDINATES = {"range": "range_km", "azimuth": "azimuth_deg", "doppler": "doppler_hz"}
# The axes of a variable in one dwell, where it is neither the data nor a single value.
RANKS = {**dict.fromkeys(COORDINATES.values(), 1), "lat": 2, "lon": 2, "labels": 2}
LAND = "land"  # a land mask's data, which the same readers load

_AXES = {"time": "time"} | {
    name: axis for axis, ours in COORDINATES.items() for name in (axis, ours)
}


def canonical(name: str) -> str:
    """The spelling in which names are compared."""
    return name.strip().lower()


def axis_of(dimension: str) -> str:
    """`range`, `azimuth`, `doppler` or `time` if the name says so, and otherwise empty."""
    return _AXES.get(canonical(dimension), "")


def missing(what: str, ignored: Sequence[str]) -> str:
    """The message for something absent, with the names that might have been meant."""
    others = ", ".join(f"`{name}`" for name in ignored[:10])
    return f"{what} is missing" + (f"; not recognised: {others}" if others else "")


def printable(text: str) -> str:
    """Safe to print on one line, and to encode."""
    if text.isprintable():
        return text
    return "".join(letter if letter.isprintable() else "?" for letter in text)


def shown(value: object) -> str:
    """A name or value from a file, fit to quote in a message."""
    return printable(str(value)[:120])
