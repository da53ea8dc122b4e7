"""Radars and ionospheres of each kind, drawn at random."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import numpy as np
from numpy.random import Generator

from coastlock.dwell.types import UNKNOWN, RadarGeometry
from coastlock.earth.land_mask import LandMask
from coastlock.earth.plane import Plane, turn
from coastlock.errors import InputError
from coastlock.propagation.ledge import Ledge
from coastlock.propagation.paths import mirror_height_km
from coastlock.simulation.conditions import Conditions, draw_conditions
from coastlock.simulation.fields import GroundField, log_uniform
from coastlock.simulation.radar import Radar, draw_radar
from coastlock.simulation.scenes import sees_coast, site_geometry
from coastlock.simulation.traced.haselgrove import E_REGION_TOP_KM
from coastlock.simulation.traced.ionosphere import Ionosphere, SporadicE, Wave
from coastlock.simulation.traced.paths import MODES, Antenna
from coastlock.simulation.traced.profiles import Background, Climatology, Profile
from coastlock.simulation.traced.rays import Rays, shoot
from coastlock.simulation.traced.watch import Watch

KINDS = "quiet", "day", "waves", "measured", "sporadic", "blanket", "two-hop"

_LOCAL_HOURS = {"quiet": (21, 28), "day": (9, 16)}
_REFLECTED_SHARES = {"sporadic": (0.1, 0.7), "blanket": (0.75, 0.97)}
_FIRST_RANGES_KM = {"sporadic": (950, 1600), "blanket": (950, 1400), "two-hop": (2300, 3000)}
_PROBE_DEG = np.arange(3.0, 60, 1.5)
_CARRIERS_HZ = 4e6, 32e6
_FARTHEST_KM = 3900.0
_ATTEMPTS = 60
_LEDGE_SHARES = 0.05, 0.3  # by night and by day


def draw_watch(
    rng: Generator,
    kind: str,
    *,
    site: tuple[float, float, float] | None = None,
    grid: tuple[int, int] | None = None,
    sector: RadarGeometry | None = None,
    profiles: Sequence[Profile] = (),
    radar: Callable[[Radar], Radar] = lambda drawn: drawn,
    land_mask: LandMask | None = None,
) -> Watch:
    """A radar that sees a coast, on a carrier that lights its sector, as an operator would choose.

    `site` is the latitude, longitude and boresight, and `grid` the ranges and beams; `sector` gives
    the whole geometry instead. `radar` may change the drawn settings. If it sets the carrier, the
    ranges move to where that lands, unless they are a given sector's.
    """
    if kind not in KINDS:
        raise InputError(f"the kind is {kind!r}; expected one of {', '.join(KINDS)}")
    hops, land_mask = 2 if kind == "two-hop" else 1, land_mask or LandMask.world()
    for _ in range(_ATTEMPTS):
        geometry = sector or _draw_sector(rng, kind, site, grid, land_mask)
        ionosphere = draw_ionosphere(rng, kind, geometry, profiles)
        time, range_km = ionosphere.epoch, geometry.range_km
        # Mostly the skip edge lies just before the first range, but at times well inside or before.
        edge_km = rng.uniform(
            *rng.choice([(-200, 30), (30, 200), (-450, -200)], p=[0.7, 0.15, 0.15])
        )
        carrier_hz = carrier_for_skip(ionosphere, time, geometry, (range_km[0] + edge_km) / hops)
        settings = radar(draw_radar(rng, carrier_hz))
        rays = _probe(ionosphere, time, geometry, settings.carrier_hz)
        if not len(rays.group_km):
            continue
        if settings.carrier_hz != carrier_hz and not sector:
            range_km = range_km - range_km[0] + hops * rays.group_km.min() - edge_km
        low = rays[: rays.group_km.argmin() + 1]
        seen = low[low.group_km * hops < range_km[-1]]
        if not len(seen.group_km) or range_km[0] < 800 or range_km[-1] > _FARTHEST_KM:
            continue
        heights_km = mirror_height_km(seen.group_km, np.abs(seen.ground))
        hint_km = np.median(heights_km) + rng.normal(0, rng.choice([25, 50], p=[0.8, 0.2]))
        hint_km = float(np.clip(hint_km, 200, min(500, range_km[0] / 3.2)))
        if kind in _REFLECTED_SHARES:
            share = rng.uniform(*_REFLECTED_SHARES[kind])
            ionosphere = replace(
                ionosphere, sporadic=draw_sporadic(rng, share, settings.carrier_hz)
            )
        watch = Watch(
            ionosphere,
            time,
            replace(geometry, range_km=range_km, virtual_height_km=hint_km),
            settings,
            _draw_conditions(rng),
            Antenna(log_uniform(rng, 1, 6) * hops**2, rng.uniform(30, 60)),
            land_mask,
            GroundField.draw(rng, log_uniform(rng, 80, 400)),
        )
        if _is_of_its_kind(watch, kind):
            return watch
    raise InputError(
        f"none of {_ATTEMPTS} ionospheres of the kind {kind} lit the sector; "
        "expected a carrier, a site and profiles that give a sky wave between 800 and 3,900 km"
    )


def draw_ionosphere(
    rng: Generator, kind: str, geometry: RadarGeometry, profiles: Sequence[Profile] = ()
) -> Ionosphere:
    """Without sporadic E. Its epoch has the kind's local hour where the sector's rays turn."""
    if (kind == "measured") != bool(profiles):
        raise InputError("the kind `measured` needs profiles (--profiles FILE), and no other does")
    site = geometry.site_lat, geometry.site_lon
    _, lon = Plane(*site, geometry.boresight_deg).to_lat_lon(geometry.range_km.mean() / 2)
    hour = rng.uniform(*_LOCAL_HOURS.get(kind, (0, 24))) - float(lon) / 15
    seconds = round(86400 * int(rng.integers(3650)) + 3600 * hour)
    epoch = datetime(2015, 1, 2, tzinfo=UTC) + timedelta(seconds=seconds)
    weather = np.random.default_rng(seconds % 2**32)
    has_ledge = weather.random() < _LEDGE_SHARES[bool(7 < hour + lon / 15 < 17)]
    ledge = Ledge.draw(weather) if has_ledge else None
    background: Background = Climatology(epoch, rng.uniform(70, 200), ledge)
    if profiles:
        background = profiles[int(rng.integers(len(profiles)))]
    return Ionosphere(site, epoch, background, draw_waves(rng, disturbed=kind == "waves"))


def draw_waves(rng: Generator, disturbed: bool) -> tuple[Wave, ...]:
    """Two of medium scale, one of large scale, and the day's own departure from its background."""

    def wave(lift_km: float, length_km: float, speed_mps: float, **more: float) -> Wave:
        bearing_deg, phase_rad = rng.uniform(0, 360), rng.uniform(0, 2 * np.pi)
        return Wave(lift_km, length_km, bearing_deg, speed_mps, phase_rad, **more)

    medium_km, large_km = ((0.5, 3.0), (3.0, 13.0)) if disturbed else ((0.1, 0.7), (0.5, 2.5))
    medium = (
        wave(
            size * rng.uniform(*medium_km),
            rng.uniform(170, 550),
            rng.uniform(80, 250),
            vertical_length_km=log_uniform(rng, 250, 2000),
        )
        for size in (1.0, 0.5)
    )
    large = wave(rng.uniform(*large_km), rng.uniform(1000, 3000), rng.uniform(300, 700))
    departure = wave(
        rng.normal(0, 15), rng.uniform(1e4, 3e4), 300, density_share=rng.uniform(-0.3, 0.3)
    )
    return (*medium, large, departure)


def draw_sporadic(rng: Generator, share: float, carrier_hz: float) -> SporadicE:
    """A sheet whose median patch turns back this share of a ray at 12° of elevation."""
    sheet = SporadicE(
        height_km=rng.uniform(98, 118),
        critical_mhz=1.0,
        patches=GroundField.draw(rng, log_uniform(rng, 50, 300)),
        patchiness=rng.uniform(0.1, 0.5),
        wind_mps=rng.uniform(20, 120) * turn(rng.uniform(0, 360)),
        tide_km=rng.uniform(-6, 6),
    )
    vertical_mhz = carrier_hz / 1e6 * float(sheet.incidence_cosine(np.array(12.0)))
    return replace(sheet, critical_mhz=vertical_mhz * np.sqrt(share / (1 - share)))


def carrier_for_skip(
    ionosphere: Ionosphere, time: datetime, geometry: RadarGeometry, skip_km: float
) -> float:
    """The carrier, to 1 %, whose nearest F ray in the middle beam has this group path."""
    low_hz, high_hz = _CARRIERS_HZ
    while high_hz > 1.01 * low_hz:
        carrier_hz = (low_hz * high_hz) ** 0.5
        if (_probe(ionosphere, time, geometry, carrier_hz, skip_km).group_km < skip_km).any():
            low_hz = carrier_hz
        else:
            high_hz = carrier_hz
    return float(round(low_hz, -4))


def _probe(
    ionosphere: Ionosphere,
    time: datetime,
    geometry: RadarGeometry,
    carrier_hz: float,
    longest_km: float = _FARTHEST_KM,
) -> Rays:
    """A few rays [elevation] of the middle beam that land after one hop by the F region."""
    medium, steer_deg = (
        ionosphere.medium(time, carrier_hz),
        geometry.azimuth_deg.mean(keepdims=True),
    )
    rays, _ = shoot(
        medium, carrier_hz, geometry.boresight_deg, steer_deg, _PROBE_DEG, longest_km=longest_km
    )
    return rays[rays.apex_km >= E_REGION_TOP_KM]


def _draw_sector(
    rng: Generator,
    kind: str,
    site: tuple[float, float, float] | None,
    grid: tuple[int, int] | None,
    land_mask: LandMask,
) -> RadarGeometry:
    """Mostly 8 to 20° wide, and one in five up to 90°. One transmitter in five stands apart."""
    width_deg = rng.uniform(20, 90) if rng.random() < 0.2 and not site else rng.uniform(8, 20)
    ranges, beams = grid or (
        int(rng.integers(56, 104)),
        int(16 + width_deg * rng.uniform(0.3, 0.9)),
    )
    first_km = rng.uniform(*_FIRST_RANGES_KM.get(kind, (1000, 1900)))
    beam_deg = min(width_deg / beams, 2.0)
    sector = site_geometry(
        *(site or (0, 0, 0)),
        grid=(ranges, beams),
        first_range_km=first_km,
        cell_km=min(rng.uniform(6, 15), min(1600, _FARTHEST_KM - first_km) / ranges),
        mid_steer_deg=0 if site else rng.uniform(-1, 1) * min(25, 45 - width_deg / 2),
        beam_deg=beam_deg,
    )
    if site:
        return sector
    for _ in range(10_000):
        lat, lon = float(np.degrees(np.arcsin(rng.uniform(-0.9, 0.9)))), rng.uniform(-180, 180)
        sector = replace(sector, site_lat=lat, site_lon=lon, boresight_deg=rng.uniform(0, 360))
        if sees_coast(sector, land_mask):
            place = Plane(lat, lon, rng.uniform(0, 360)).to_lat_lon(rng.uniform(50, 200))
            apart = rng.random() < 0.2
            return replace(
                sector, transmitter=(float(place[0]), float(place[1])) if apart else None
            )
    raise ValueError("the land mask offers no view of a coast")


def _draw_conditions(rng: Generator) -> Conditions:
    calm = draw_conditions(rng, "calm")
    return replace(
        calm,
        clutter_to_noise_db=rng.uniform(36, 62),
        range_decay_db=rng.uniform(-4, 16),
        ionosphere=replace(calm.ionosphere, fading_spread_db=rng.uniform(0.5, 3)),
    )


def _is_of_its_kind(watch: Watch, kind: str) -> bool:
    """Whether the kind's own mode lights most cells. Without sporadic E, no other may take over."""
    truth, mode = watch.truth, MODES.index("2F" if kind == "two-hop" else "F")
    if kind in _REFLECTED_SHARES:
        return bool(np.mean(truth.mode_share[mode] > 0) > 0.6)
    others = np.mean((truth.mode != mode) & (truth.mode != UNKNOWN))
    return bool(np.mean(truth.mode == mode) > 0.6 and (kind == "two-hop" or others < 0.01))
