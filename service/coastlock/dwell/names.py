"""The variables that a dwell can hold."""

DATA = ("power", "power_db", "spectrum", "iq", "features")
COMPLEX = ("spectrum", "iq")
TEXT = ("dwell_id", "time")
RADAR_GEOMETRY = ("site_lat", "site_lon", "boresight_deg", "range_km", "azimuth_deg")
HEIGHT_HINT = ("virtual_height_km", "virtual_height_sigma_km")
PAIRS = (("site_lat", "site_lon"), ("tx_lat", "tx_lon"), ("lat", "lon"))
KNOWN = frozenset(
    (*DATA, *TEXT, *RADAR_GEOMETRY, "doppler_hz", "prf_hz", "carrier_hz", "beamwidth_deg", "labels")
).union(HEIGHT_HINT, *PAIRS)


def canonical(name: str) -> str:
    return name.strip().lower()


def printable(text: str) -> str:
    """Safe to print on one line, and to encode."""
    if text.isprintable():
        return text
    return "".join(letter if letter.isprintable() else "?" for letter in text)


def shown(value: object) -> str:
    """A name or value from a file, fit to quote in a message."""
    return printable(str(value)[:120])
