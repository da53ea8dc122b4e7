"""One entry of the fix log: a dwell's fix or refusal, or a sounding. This is a stored format."""

import hashlib
import zlib
from collections.abc import Iterator
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from secrets import token_hex
from typing import Any, NamedTuple, Self

import numpy as np
import orjson

from coastlock.clutter.map import ClutterMap
from coastlock.dwell.times import instant_of
from coastlock.dwell.types import UNKNOWN, Labels, RadarGeometry
from coastlock.pipeline import Result
from coastlock.registration.channel import Channel
from coastlock.registration.evidence import Classes
from coastlock.registration.fix import Fix
from coastlock.registration.solution import Solution
from coastlock.results.formats import json_bytes
from coastlock.results.schema import without_cells

FORMAT = 1
SOUNDING = "sounding"  # the `site` and `status` of an ionosonde's reading
NO_SITE = "none"  # the `site` of a dwell that gave its own `lat` and `lon`
SIMULATED = " simulated"  # ends the `site` of a played dwell, to keep it from a real radar there
# A mode's `reach` at a knot is 0 where it did not arrive, else the strongest's place here, from 1.
MODE_NAMES = "E", "F", "F-high", "EF", "FE", "2F"
HEAD = 7  # how many of an entry's fields are not compressed

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_FIRST_S, _LAST_S = -62_135_596_800.0, 253_402_300_799.0  # the years 1 to 9999, in UTC
_SECTOR_KM, _STEPS_PER_UNIT = 50, 100
_LEAST_LIT_SHARE, _FEWEST_BANDS = 0.2, 4


class LogEntry(NamedTuple):
    """The last two fields are compressed JSON, and are empty where only the head was read."""

    id: str  # begins with the arrival, so ids sort by it
    time_s: float  # the dwell's own time, else its arrival
    site: str
    name: str  # of its radar profile, or empty
    sector: str
    status: str
    digest: str  # equal for a dwell that was sent twice
    summary: bytes = b""
    detail: bytes = b""

    @classmethod
    def of(cls, result: Result, arrival_s: float) -> Self | None:
        """None for a dwell that was only classified."""
        dwell, fix = result.dwell, result.fix
        if fix is None:
            return None
        summary: dict[str, Any] = {
            "dwell_id": dwell.dwell_id,
            "carrier_hz": dwell.axis and dwell.axis.carrier_hz,
            "model_version": result.model_version,
            **without_cells(fix.fields),
        }
        site, name, sector, detail = NO_SITE, dwell.radar or "", "", dict[str, Any]()
        if isinstance(radar := dwell.geometry, RadarGeometry):
            range_km, azimuth_deg = (
                np.array([axis.min(), axis.max()]) for axis in (radar.range_km, radar.azimuth_deg)
            )
            summary |= {"range_km": range_km, "azimuth_deg": azimuth_deg}
            site = site_key(radar.site_lat, radar.site_lon, radar.boresight_deg)
            if dwell.is_simulated:
                site, name = site + SIMULATED, ""
            near_km, far_km = (_SECTOR_KM * round(km / _SECTOR_KM) for km in range_km)
            left_deg, right_deg = map(round, azimuth_deg)
            sector = f"{near_km}..{far_km} km, {left_deg}..{right_deg} deg"
            detail["radar"] = vars(replace(radar, range_km=range_km, azimuth_deg=azimuth_deg))
            detail["modes"] = list(_modes(fix, radar))
            if dwell.axis and (fix.solution is None or fix.solution.mode == "F"):
                detail["echo"] = _echo(result.map, radar)
        time_s = seconds_of(dwell.time) if dwell.time else arrival_s
        packed_detail = packed(detail)
        own_time = str(time_s if dwell.time else "").encode()
        digest = hashlib.sha256(own_time + packed_detail).hexdigest()[:16]
        head = site, name, sector, fix.status, digest
        return cls(
            first_id(arrival_s) + token_hex(5), time_s, *head, packed(summary), packed_detail
        )

    @property
    def arrival_s(self) -> float:
        return int(self.id[:14], 16) / 1e6

    @property
    def has_fix(self) -> bool:
        return self.status in ("ok", "partial")

    def radar(self) -> RadarGeometry:
        """The dwell's geometry, with only the two ends of each axis."""
        radar = unpacked(self.detail)["radar"]
        radar |= {name: np.array(radar[name]) for name in ("range_km", "azimuth_deg")}
        radar["transmitter"] = radar["transmitter"] and tuple(radar["transmitter"])
        return RadarGeometry(**radar)

    def modes(self) -> list[dict[str, Any]]:
        """Of each that has a fix, strongest first: its `share`, `reach` and stored `solution`."""
        modes: list[dict[str, Any]] = unpacked(self.detail).get("modes", [])
        for mode in modes:
            table = np.cumsum(mode["solution"].pop("table_steps"), axis=-1).T / _STEPS_PER_UNIT
            mode["solution"]["table"] = table.tolist()
        return modes

    def solutions(self) -> list[tuple[Labels, Solution]]:
        """Each mode's reach at the knots, and its solution."""
        return [
            (np.array(m["reach"], np.uint8), Solution.from_stored(m["solution"]))
            for m in self.modes()
        ]

    def encoded(self) -> bytes:
        """For Redis: a line of JSON, then the two compressed fields."""
        head = orjson.dumps([FORMAT, len(self.summary), *self[:HEAD]])
        return head + b"\n" + self.summary + self.detail

    @classmethod
    def decoded(cls, content: bytes) -> Self:
        """The inverse of `encoded`."""
        line, _, rest = content.partition(b"\n")
        version, length, *head = orjson.loads(line)
        if version != FORMAT:
            raise ValueError(f"the entry has format {version}; expected {FORMAT}")
        return cls._make([*head, rest[:length], rest[length:]])


def first_id(arrival_s: float) -> str:
    """It sorts before the id of every entry that arrived then or later."""
    return f"{max(0, round(arrival_s * 1e6)):014x}"


def site_key(lat: float, lon: float, boresight_deg: float) -> str:
    """Equal for one receiving array, whether its files hold single or double precision."""
    lat, lon, boresight_deg = np.array([lat, lon, boresight_deg], np.float32).tolist()
    north, east = round(lat * 1e3), round(lon * 1e3) % 360_000
    return f"{north / 1e3} {east / 1e3} {round(boresight_deg * 100) % 36_000 / 100}"


def site_of(key: str) -> tuple[float, float, float]:
    """The inverse of `site_key`, with the longitude from 0 to 360."""
    lat, lon, boresight_deg = map(float, key.removesuffix(SIMULATED).split())
    return lat, lon, boresight_deg


def packed(content: object) -> bytes:
    """Compressed JSON, whose checksum shows damage that SQLite would not notice."""
    return zlib.compress(json_bytes(content), 1)


def unpacked(content: bytes) -> dict[str, Any]:
    """The inverse of `packed`."""
    return dict(orjson.loads(zlib.decompress(content)))


def seconds_of(time: str | datetime) -> float:
    """POSIX seconds. A time with no zone is UTC."""
    instant = instant_of(time if isinstance(time, str) else time.isoformat())
    return min(max(instant.timestamp(), _FIRST_S), _LAST_S)


def iso_time(seconds: float) -> str:
    """POSIX seconds as ISO 8601, in UTC."""
    return (_EPOCH + timedelta(seconds=seconds)).isoformat().replace("+00:00", "Z")


def _echo(clutter_map: ClutterMap, radar: RadarGeometry) -> dict[str, Any] | None:
    """Its power in bands of range, if enough of them are lit."""
    if not clutter_map.echoes or clutter_map.usable.mean() < _LEAST_LIT_SHARE:
        return None
    channel = Channel.of(clutter_map, Classes(clutter_map), (radar.range_km, radar.azimuth_deg))
    range_km, power_db, _ = channel.bands()
    if len(range_km) < _FEWEST_BANDS:
        return None
    has_edge = channel.skip_edge_km() is not None
    return {"range_km": range_km.round(1), "power_db": power_db.round(1), "has_edge": has_edge}


def _modes(fix: Fix, radar: RadarGeometry) -> Iterator[dict[str, Any]]:
    """A table is kept as whole steps from one range to the next, which compress to a third."""
    named = {mode["name"]: mode for mode in fix.fields.get("modes", [])}
    for share, solution in fix.solutions:  # a mixed path has none but its two layers'
        mode = named[solution.mode]
        knots, stored = solution.radar, solution.stored()
        at = np.ix_(
            np.abs(radar.range_km - knots.range_km[:, None]).argmin(axis=1),
            np.abs(radar.azimuth_deg - knots.azimuth_deg[:, None]).argmin(axis=1),
        )
        strongest = fix.fields["mode"][at]  # the dwell's strongest stands for a blank cell
        numbers = np.array([1 + MODE_NAMES.index(each["name"]) for each in fix.fields["modes"]])
        reach = numbers[np.where(strongest == UNKNOWN, 0, strongest)] * np.isfinite(mode["lat"][at])
        if np.isfinite(steps := np.rint(np.array(stored.pop("table")).T * _STEPS_PER_UNIT)).all():
            stored["table_steps"] = np.diff(steps.astype(int), prepend=0)
            yield {"share": share, "reach": reach, "solution": stored}
