"""The units that a file or a radar profile may state, and the values that ours allow."""

import math
import re
from dataclasses import dataclass

import numpy as np

from coastlock.dwell.types import Doubles
from coastlock.errors import InputError

LIGHT_M_PER_S = 299_792_458.0

# Each spelling, as a pattern, with its size in our unit. The first word is the usual one.
_KM = {
    "km|kms|kilomet(er|re)s?": 1.0,
    "m|met(er|re)s?": 1e-3,
    "nmi|nm|nautical_miles?": 1.852,
    "mi|miles?": 1.609344,
}
_SECONDS = {
    "s|sec(ond)?s?": 1.0,
    "ms|(m|milli)sec(ond)?s?": 1e-3,
    "us|µs|(u|µ|micro)sec(ond)?s?": 1e-6,
}
_DELAYS = {spelling: size * LIGHT_M_PER_S / 2e3 for spelling, size in _SECONDS.items()}
_DEGREES = {"deg|degs|°|(arc_|angular_|decimal_)?degrees?": 1.0, "rad|radians?": 180 / math.pi}
NORTH, EAST = "degrees_north|deg(rees?)?_?(north|n)", "degrees_east|deg(rees?)?_?(east|e)"
_LATITUDES = _DEGREES | {NORTH: 1.0, "degrees_south|deg(rees?)?_?(south|s)": -1.0}
_LONGITUDES = _DEGREES | {EAST: 1.0, "degrees_west|deg(rees?)?_?(west|w)": -1.0}
_HZ = {r"Hz|hertz|1/s|s\^?-1": 1.0, "kHz|kilohertz": 1e3}
_SPEEDS = {r"m/s|m[_.]s\^?-1|met(er|re)s?(_per_|/)second": 1.0, r"cm/s|cm[_.]s\^?-1": 0.01}
_SPELLINGS = {
    "range_km": _KM | _DELAYS,
    "carrier_hz": _HZ | {"MHz|megahertz": 1e6},
    "prf_hz": _HZ,
    "doppler_hz": _HZ | {"mHz": 1e-3, r"rad/s|rad[_.]s\^?-1": 0.5 / math.pi} | _SPEEDS,
    **dict.fromkeys(("virtual_height_km", "virtual_height_sigma_km"), _KM),
    **dict.fromkeys(("azimuth_deg", "boresight_deg", "beamwidth_deg"), _DEGREES),
    **dict.fromkeys(("site_lat", "tx_lat", "lat"), _LATITUDES),
    **dict.fromkeys(("site_lon", "tx_lon", "lon"), _LONGITUDES),
}
# A word after the unit, or in its place, that says where the values count from or to.
_SENSES = {"azimuth_deg": ("steer", "bearing"), "doppler_hz": ("approaching", "receding")}
_DESCRIBED = {
    "steer": r"boresight|broadside|steer(?!.*north\b)",
    "bearing": r"(from|of|to|wrt|true|geographic)[ _]north\b|(ray|sensor)_azimuth_angle",
    "receding": "away_from_instrument|positive (away|receding)",
    "approaching": "toward_instrument|positive (toward|approaching)",
}
# Words after a unit that leave its size as it is.
_REMARK = re.compile(
    r" \(?(clockwise |cw |east )?(from|off?|relative to) (true )?(north|boresight|broadside)\)?$"
    r"| \(?clockwise\)?$"
)

_LATITUDE = (-90, 90, "degrees", "Latitude and longitude may be swapped")
_LONGITUDE = (-360, 360, "degrees", "")
# Lowest, highest, unit, and the likely cause of a value beyond them.
BOUNDS = {
    "site_lat": _LATITUDE,
    "site_lon": _LONGITUDE,
    "tx_lat": _LATITUDE,
    "tx_lon": _LONGITUDE,
    "lat": _LATITUDE,
    "lon": _LONGITUDE,
    "boresight_deg": (-360, 360, "degrees", ""),
    "beamwidth_deg": (0.01, 180, "degrees", "It may be in radians"),
    "range_km": (0, 20_000, "km", "It may be in metres"),
    "azimuth_deg": (-90, 90, "degrees", "It is the steer angle from boresight, not a bearing"),
    "virtual_height_km": (50, 1000, "km", "It may be in metres"),
    "virtual_height_sigma_km": (0, 1000, "km", "It may be in metres"),
}
CARRIER_HZ = (3e6, 50e6)


@dataclass(frozen=True)
class Unit:
    """What a statement of units says; None and "" where it is silent."""

    size: float | None = None  # in our unit, or in m/s
    is_speed: bool = False
    sense: str = ""

    def over(self, other: "Unit") -> "Unit":
        """This statement, with the other's where it is silent."""
        sized = other if self.size is None else self
        return Unit(sized.size, sized.is_speed, self.sense or other.sense)


def parse(name: str, text: str) -> Unit | None:
    """The unit of our variable `name` that `text` states, or None if it is not one."""
    text = re.sub(r"^(degrees?)[_ ]?(true|t)$", r"\1 bearing", text.strip("[] ").lower())
    text = " ".join(text.replace(",", " ").split())
    if remark := _REMARK.search(text):
        text = f"{text[: remark.start()]} {described(name, remark[0]).sense}"
    words = text.split()
    senses = [word for word in words if word in _SENSES.get(name, ())]
    spelled = "_".join(word for word in words if word not in senses)
    if len(senses) > 1:
        return None
    if not spelled:
        return Unit(sense="".join(senses))
    for spelling, size in _SPELLINGS.get(name, {}).items():
        if re.fullmatch(spelling, spelled, re.IGNORECASE):
            return Unit(size, spelling in _SPEEDS, "".join(senses))
    return None


def described(name: str, description: str) -> Unit:
    """The sense that a variable's standard name or long name gives it."""
    said = [(re.search(_DESCRIBED[sense], description), sense) for sense in _SENSES.get(name, ())]
    first = min(((match.start(), sense) for match, sense in said if match), default=(0, ""))
    return Unit(sense=first[1])


def choices(name: str) -> list[str]:
    """What a profile may say of `name`, in the usual spellings."""
    usual = [spelling.partition("|")[0] for spelling in _SPELLINGS.get(name, {})]
    return [*usual, *_SENSES.get(name, ())]


def wrapped_deg(angle_deg: Doubles) -> Doubles:
    """The same angles, from -180 up to 180."""
    return np.asarray((angle_deg + 180) % 360 - 180)


def bounded(name: str, values: Doubles) -> Doubles:
    """The values, if our variable `name` can have them."""
    low, high, unit, cause = BOUNDS[name]
    if values.size == 1 and low <= values.item() <= high:  # far quicker than an array's test
        return values
    outside = values[~((low <= values) & (values <= high))]
    if outside.size:
        found = outside[0]
        unexplained = np.isnan(found) or (unit == "km" and found < high)
        hint = f". {cause}" if cause and not unexplained else ""
        raise InputError(f"`{name}` holds {found:g}; expected {low} to {high} {unit}{hint}")
    return values


def checked_carrier(carrier: float) -> float:
    """The carrier, if it is in Hz and a sky-wave radar's."""
    low, high = CARRIER_HZ
    if low <= carrier <= high:
        return carrier
    units = [unit for unit, hz in (("MHz", 1e6), ("kHz", 1e3)) if low <= carrier * hz <= high]
    cause = f". It seems to be in {units[0]}" if units else ""
    raise InputError(f"`carrier_hz` is {carrier:g}; expected 3e6 to 50e6 Hz{cause}")
