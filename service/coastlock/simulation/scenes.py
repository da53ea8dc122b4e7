"""Simulated dwells over real coasts, with their truth."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from coastlock.dwell.types import SEA, Doubles, Dwell, RadarGeometry
from coastlock.earth.land_mask import LandMask
from coastlock.earth.plane import unwrapped
from coastlock.propagation.mirror import Mirror
from coastlock.propagation.paths import PropagationModel
from coastlock.simulation.clutter import simulate_dwell
from coastlock.simulation.conditions import Conditions, Weather, draw_conditions
from coastlock.simulation.layer import Layer, draw_layer
from coastlock.simulation.radar import Radar, draw_radar

View = Literal["coast", "sea"]

GRID = (80, 24)
_WORLD = LandMask.world()
_FOOTPRINT_OFFSETS = np.linspace(-0.9, 0.9, 7)  # in range cells and in beamwidths


@dataclass(frozen=True)
class Truth:
    """Each [range, azimuth]. Lakes count as land."""

    lat: Doubles
    lon: Doubles
    land_share: Doubles

    def variables(self) -> dict[str, Doubles]:
        """Under the names that they have in a dwell file."""
        return {"true_lat": self.lat, "true_lon": self.lon, "true_land_share": self.land_share}


@dataclass(frozen=True)
class Scene:
    dwell: Dwell
    truth: Truth


def simulate_scene(
    rng: np.random.Generator,
    geometry: RadarGeometry | None = None,
    *,
    weather: Weather = "calm",
    radar: Radar | None = None,
    conditions: Conditions | None = None,
    layer: Layer | None = None,
    land_mask: LandMask = _WORLD,
) -> Scene:
    """One dwell. What is not given is drawn, the geometry from the coasts of the world."""
    geometry = geometry or draw_geometry(rng, land_mask=land_mask)
    truth = trace(geometry, layer or draw_layer(rng), land_mask)
    dwell = simulate_dwell(
        rng, truth.land_share, radar or draw_radar(rng), conditions or draw_conditions(rng, weather)
    )
    return Scene(replace(dwell, geometry=geometry), truth)


def trace(
    geometry: RadarGeometry,
    layer: Layer,
    land_mask: LandMask = _WORLD,
    propagation: PropagationModel = Mirror,
) -> Truth:
    """Where the cells truly lie, and how much of each one's Gaussian footprint is land."""
    path = propagation(geometry, None, None, "F")
    range_km, steer_deg = geometry.range_km[:, None], geometry.azimuth_deg
    nominal = path.ground(range_km, steer_deg)
    departure = layer.departure(nominal - nominal.mean())
    cell_km = path.range_cell_km[:, None]

    def place(down: float, across: float) -> tuple[Doubles, Doubles]:
        points = path.ground(
            range_km + down * cell_km, steer_deg + across * path.beamwidth_deg, *departure
        )
        return path.plane.to_lat_lon(points)

    return Truth(*place(0, 0), footprint_land_share(place, land_mask))


def footprint_land_share(
    place: Callable[[float, float], tuple[Doubles, Doubles]], land_mask: LandMask
) -> Doubles:
    """`place` gives latitudes and longitudes, so many range cells and beamwidths off centre."""
    # Footprints are small enough to be flat, so two more points give all of their samples.
    centre = np.stack(place(0, 0))
    down, across = (unwrapped(np.stack(place(*step)) - centre, 0) for step in ((1, 0), (0, 1)))
    u, v = (offsets.ravel() for offsets in np.meshgrid(_FOOTPRINT_OFFSETS, _FOOTPRINT_OFFSETS))
    lat, lon = centre[..., None] + down[..., None] * u + across[..., None] * v
    is_land = land_mask.surface(np.clip(lat, -90, 90), lon) != SEA
    return np.asarray(np.average(is_land, axis=-1, weights=0.5 ** (4 * (u**2 + v**2))))


def site_geometry(
    site_lat: float,
    site_lon: float,
    boresight_deg: float,
    *,
    grid: tuple[int, int] = GRID,
    first_range_km: float = 1400.0,
    cell_km: float = 10.0,
    mid_steer_deg: float = 0.0,
    beam_deg: float = 0.5,
    virtual_height_km: float = 280.0,
) -> RadarGeometry:
    """An evenly spaced dwell from a site."""
    ranges, beams = grid
    return RadarGeometry(
        site_lat,
        site_lon,
        boresight_deg,
        range_km=first_range_km + cell_km * np.arange(ranges, dtype=float),
        azimuth_deg=mid_steer_deg + beam_deg * (np.arange(beams) - (beams - 1) / 2),
        virtual_height_km=virtual_height_km,
    )


def draw_geometry(
    rng: np.random.Generator,
    view: View = "coast",
    grid: tuple[int, int] = GRID,
    land_mask: LandMask = _WORLD,
) -> RadarGeometry:
    """A site anywhere within 65° of the equator that sees 15 to 85 % land, or none at all."""
    ranges, beams = grid
    for _ in range(10_000):
        geometry = site_geometry(
            float(np.degrees(np.arcsin(rng.uniform(-0.9, 0.9)))),
            rng.uniform(-180, 180),
            rng.uniform(0, 360),
            grid=grid,
            first_range_km=rng.uniform(1100, 1800),
            cell_km=min(rng.uniform(6, 15), 1600 / ranges),
            mid_steer_deg=rng.uniform(-20, 20),
            beam_deg=min(rng.uniform(0.35, 0.6), 30 / beams),
            virtual_height_km=rng.uniform(220, 340),
        )
        if view == "coast" and sees_coast(geometry, land_mask):
            return geometry
        if view == "sea" and land_in_view(geometry, land_mask, 100) == 0:
            return geometry
    raise ValueError(f"the land mask offers no view of {view}")


def sees_coast(geometry: RadarGeometry, land_mask: LandMask) -> bool:
    """Whether 15 to 85 % of the sector is land, or of the 100 km of range around a lone cell."""
    if geometry.range_km.size == geometry.azimuth_deg.size == 1:
        geometry = replace(geometry, range_km=geometry.range_km + np.array([-50, 50]))
    return 0.15 < land_in_view(geometry, land_mask, 12) < 0.85


def land_in_view(geometry: RadarGeometry, land_mask: LandMask, samples: int) -> float:
    """The share of land among samples × samples nominal positions across the sector."""
    path = Mirror(geometry)
    range_km, steer_deg = (
        np.linspace(axis[0], axis[-1], samples)
        for axis in (geometry.range_km, geometry.azimuth_deg)
    )
    places = path.plane.to_lat_lon(path.ground(range_km[:, None], steer_deg))
    return float(np.mean(land_mask.surface(*places) != SEA))
