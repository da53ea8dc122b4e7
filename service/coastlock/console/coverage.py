"""Where a radar's sectors lie now, how well, and through what ionosphere."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from pydantic import BaseModel, Field

from coastlock.atlas.atlas import Atlas, Located
from coastlock.atlas.entry import NO_SITE, LogEntry, unpacked
from coastlock.atlas.questions import Locate
from coastlock.atlas.radars import LoggedRadar, Sector
from coastlock.console.backdrop import Backdrop, Backdrops, Point, east_north, plane_near
from coastlock.dwell.types import Doubles, RadarGeometry
from coastlock.earth.plane import displacement_km
from coastlock.errors import NotInLogError
from coastlock.propagation.mirror import nominal_positions
from coastlock.propagation.paths import MODES

Sectors = Sequence[tuple[Sector, LogEntry]]

_MIXED_MODES = "EF", "FE"  # they have no height of their own
_RANGES, _BEAMS, _CURVE_RANGES = 5, 5, 25


class HeightCurve(BaseModel):
    """One mode's virtual height along the middle beam, wherever a ray goes."""

    mode: str
    range_km: list[float]
    height_km: list[float]
    sigma_km: list[float]


class SectorCoverage(BaseModel):
    name: str
    carrier_hz: float = Field(description="That of its latest dwell.")
    mesh: list[list[Point]] = Field(description="[range][azimuth], from edge to edge.")
    error95_km: float | None = Field(description="The median over the sector.")
    heights: list[HeightCurve]


class Coverage(BaseModel, extra="forbid"):
    """Points are km east and north of the backdrop's centre."""

    receiver: Point
    extent: list[Point] = Field(description="The nominal outlines, which do not move.")
    sectors: list[SectorCoverage]
    backdrop: Backdrop


class ModeAtPoint(BaseModel):
    mode: str
    is_seen: bool = Field(description="Whether any sector's latest fix has this mode.")
    range_km: float
    azimuth_deg: float
    error95_km: float


class PointView(BaseModel):
    carrier_hz: float = Field(description="That of the chosen sector, or else of the nearest.")
    modes: list[ModeAtPoint] = Field(description="Those that reach the point, seen ones first.")


def coverage(
    atlas: Atlas, radar: LoggedRadar, sectors: Sectors, backdrops: Backdrops
) -> dict[str, Any]:
    """A `Coverage`. Where no ray goes, a sector's outline is its nominal one."""
    entries, seen = _placeable(radar, sectors), _seen_modes(atlas, sectors)
    modes = [mode for mode in seen if mode not in _MIXED_MODES] or ["F"]
    grids = [spread(entry.radar(), _RANGES, _BEAMS) for entry in entries]
    nominal = np.array([[at.lat, at.lon] for at in map(nominal_positions, grids)])
    plane = plane_near(*nominal[len(nominal) // 2])
    extent = plane.from_lat_lon(nominal[:, 0], nominal[:, 1])
    receiver = plane.from_lat_lon(grids[0].site_lat, grids[0].site_lon)

    def covered(entry: LogEntry, grid: RadarGeometry, nominal_mesh: Doubles) -> dict[str, Any]:
        found = _on_grid(atlas, radar, entry, grid)
        mesh = plane.from_lat_lon(found["lat"], found["lon"]).reshape(nominal_mesh.shape)
        radii_km = found["error95_km"][np.isfinite(found["error95_km"])]
        beam = spread(grid, _CURVE_RANGES, 1)
        along = ((mode, _on_grid(atlas, radar, entry, beam, mode)) for mode in modes)
        curves = (
            height_curve(mode, beam, at["virtual_height_km"], at["virtual_height_sigma_km"])
            for mode, at in along
        )
        return {
            "name": entry.sector,
            "carrier_hz": found["carrier_hz"],
            "mesh": east_north(np.where(np.isfinite(mesh), mesh, nominal_mesh)),
            "error95_km": float(np.median(radii_km)) if len(radii_km) else None,
            "heights": list(filter(None, curves)),
        }

    return {
        "receiver": east_north(receiver),
        "extent": east_north(extent.ravel()),
        "sectors": list(map(covered, entries, grids, extent)),
        "backdrop": backdrops.around(plane, np.append(extent, receiver), reach=1.5),
    }


def point_view(
    atlas: Atlas, radar: LoggedRadar, sectors: Sectors, lat: float, lon: float, sector: str | None
) -> PointView:
    """The radar coordinates of a place on the ground, now."""

    def distance_km(entry: LogEntry) -> float:
        middle = nominal_positions(spread(entry.radar(), 1, 1))
        away_km = abs(displacement_km(lat, lon, middle.lat, middle.lon).item())
        return 0 if entry.sector == sector else float(away_km)

    entry, seen = min(_placeable(radar, sectors), key=distance_km), _seen_modes(atlas, sectors)
    modes = []
    for mode in dict.fromkeys([*seen, *MODES]):
        found: Any = _locate(atlas, radar, entry, mode, lat=[lat], lon=[lon])
        if found["mode"][0]:
            values = {name: found[name][0] for name in ("range_km", "azimuth_deg", "error95_km")}
            modes.append(ModeAtPoint(mode=mode, is_seen=mode in seen, **values))
    return PointView(carrier_hz=found["carrier_hz"], modes=modes)


def spread(radar: RadarGeometry, ranges: int, beams: int) -> RadarGeometry:
    """The same sector with so many cells from edge to edge. A lone one lies in the middle."""

    def axis(own: Doubles, count: int) -> Doubles:
        shares = np.linspace(0, 1, count) if count > 1 else np.array([0.5])
        return np.asarray(own.min() + shares * np.ptp(own))

    return replace(
        radar, range_km=axis(radar.range_km, ranges), azimuth_deg=axis(radar.azimuth_deg, beams)
    )


def height_curve(
    mode: str, beam: RadarGeometry, height_km: Doubles, sigma_km: Doubles
) -> dict[str, Any] | None:
    """A `HeightCurve`; None if the mode reaches none of the beam."""
    values = np.array([beam.range_km, height_km, sigma_km])
    if not (values := values[:, np.isfinite(values).all(axis=0)].round(1)).size:
        return None
    return {"mode": mode, **dict(zip(("range_km", "height_km", "sigma_km"), values, strict=True))}


def _placeable(radar: LoggedRadar, sectors: Sectors) -> list[LogEntry]:
    entries = [entry for _, entry in sectors if unpacked(entry.summary)["carrier_hz"]]
    if radar.site == NO_SITE or not entries:
        raise NotInLogError(
            "these dwells gave no radar coordinates or no carrier, so they have no coverage"
        )
    return entries


def _seen_modes(atlas: Atlas, sectors: Sectors) -> list[str]:
    fixes = (atlas.log.whole(sector.latest_fix) for sector, _ in sectors if sector.latest_fix)
    modes = (mode for fix in fixes if fix for mode in unpacked(fix.summary).get("modes", []))
    seen = {mode["name"] for mode in modes if mode["status"] != "refused"}
    return [name for name in MODES if name in seen]


def _on_grid(
    atlas: Atlas, radar: LoggedRadar, entry: LogEntry, grid: RadarGeometry, mode: str | None = None
) -> Located:
    range_km, azimuth_deg = np.meshgrid(grid.range_km, grid.azimuth_deg, indexing="ij")
    points = {"range_km": range_km.ravel().tolist(), "azimuth_deg": azimuth_deg.ravel().tolist()}
    return _locate(atlas, radar, entry, mode, **points)


def _locate(atlas: Atlas, radar: LoggedRadar, entry: LogEntry, mode: Any, **points: Any) -> Located:
    carrier_hz = unpacked(entry.summary)["carrier_hz"]
    return atlas.locate(Locate(radar=radar.opaque_id, carrier_hz=carrier_hz, mode=mode, **points))
