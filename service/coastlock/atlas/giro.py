"""Scaled values as the Global Ionosphere Radio Observatory (GIRO) exports them in text."""

import math
import re
from typing import Any

from pydantic import ValidationError

from coastlock.atlas.soundings import Sounding
from coastlock.dwell.names import shown
from coastlock.errors import InputError

_NUMBER = r"(-?\d{1,3}(?:\.\d+)?) *°? *"
_LOCATION = re.compile(rf"GEO[ (]*{_NUMBER}([NS])[ ,]*{_NUMBER}([EW])(?:.*URSI-Code (.{{1,100}}))?")
_COLUMNS = {
    "fof2": "fof2_mhz",
    "hmf2": "hmf2_km",
    "md": "m3000f2",
    "yf2": "yf2_km",
    "b0": "b0_km",
    "b1": "b1",
    "fof1": "fof1_mhz",
    "hmf1": "hmf1_km",
    "foe": "foe_mhz",
    "hme": "hme_km",
}
_LEAST_CONFIDENCE = 50  # of the automatic scaling: 0 to 100, 999 if by hand, -1 if unknown


def read_giro(text: str) -> tuple[list[Sounding], int]:
    """Its usable rows, and how many others lack values or were scaled with low confidence."""
    place: dict[str, Any] = {}
    titles: list[str] = []
    soundings, skipped = [], 0
    for number, line in enumerate(text.splitlines(), 1):
        words = line.replace("#", " ", 1).lower().split()
        if line.lstrip().startswith("#") or words[:1] == ["time"]:
            if found := _LOCATION.search(line[:300]):
                lat, north, lon, east, station = found.groups()
                place = {
                    "lat": float(lat) * (1 if north == "N" else -1),
                    "lon": float(lon) * (1 if east == "E" else -1),
                    "station": station and station.strip(),
                }
            elif words[:1] == ["time"] and "fof2" in words:
                titles = words
        elif words:
            if not (place and titles):
                lacking = "`#Time CS foF2 QD ...`" if place else "`# Location: GEO 40.0N 254.7E`"
                raise InputError(
                    f"line {number} is '{shown(line)}'; expected JSON, or a GIRO export, "
                    f"whose rows follow a line such as {lacking}"
                )
            if len(words) != len(titles):
                raise InputError(f"line {number} has {len(words)} columns; expected {len(titles)}")
            if sounding := _sounding(place, dict(zip(titles, words, strict=True))):
                soundings.append(sounding)
            skipped += sounding is None
    if not soundings:
        raise InputError(
            f"none of the GIRO export's {skipped} rows is usable; expected a time, foF2, "
            f"hmF2 or MD, and a confidence score of at least {_LEAST_CONFIDENCE}"
        )
    return soundings, skipped


def _sounding(place: dict[str, Any], row: dict[str, str]) -> Sounding | None:
    numbers = {
        title: float(word) for title, word in row.items() if re.fullmatch(r"-?\d+\.?\d*", word)
    }
    if 0 <= (confidence := numbers.get("cs", -1)) < _LEAST_CONFIDENCE:
        return None
    doubt = 1.5 if confidence < 0 else math.sqrt(100 / min(confidence, 100))
    values = {name: numbers[title] for title, name in _COLUMNS.items() if numbers.get(title, 0) > 0}
    errors = {"height_sigma_km": 10 * doubt, "frequency_sigma_mhz": 0.15 * doubt}
    try:
        return Sounding.model_validate(place | values | errors | {"time": row["time"].upper()})
    except ValidationError:
        return None
