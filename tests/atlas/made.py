"""Entries of the fix log for known ionospheres, and a dwell to register."""

import time
from dataclasses import replace
from functools import cache
from types import SimpleNamespace

import numpy as np

from coastlock.atlas.atlas import Atlas
from coastlock.atlas.entry import LogEntry, iso_time
from coastlock.atlas.log import FixLog
from coastlock.atlas.questions import Locate
from coastlock.clutter.map import Echoes
from coastlock.dwell.types import DopplerAxis, Dwell, RadarGeometry
from coastlock.earth.plane import displacement_km
from coastlock.propagation.stratified import Stratified
from coastlock.registration.fix import Fix
from coastlock.registration.modes import ModeFix, joined
from coastlock.registration.solution import Solution
from coastlock.simulation.radar import Radar
from coastlock.simulation.scenes import simulate_scene, site_geometry

NOON_S = 1_700_000_000.0
SITE = {"site_lat": 27.0, "site_lon": 31.0, "boresight_deg": 330.0}
HEIGHTS_KM = np.arange(60.0, 600, 2)


def sector(mid_deg=0.0, **changes):
    range_km, azimuth_deg = np.linspace(1400, 2200, 33), mid_deg + np.linspace(-5, 5, 6)
    return replace(RadarGeometry(**SITE, range_km=range_km, azimuth_deg=azimuth_deg), **changes)


def parabola_mhz(peak_km=340.0, critical_mhz=8.5, half_km=100.0):
    return critical_mhz * np.sqrt((1 - ((HEIGHTS_KM - peak_km) / half_km) ** 2).clip(0))


def level_layer(radar, carrier_hz, mode="F", **layer):
    """Rays through a parabolic layer."""
    return Stratified(HEIGHTS_KM, parabola_mhz(**layer), radar, carrier_hz, mode=mode)


def solution(radar, height_km=None, push_km=0.0, carrier_hz=12e6, mode="F", sigma_km=1.0):
    """By default, what a perfect matcher would find under `level_layer`."""
    if height_km is None:
        path = level_layer(radar, carrier_hz, mode)
        height_km, _ = path.reflection(radar.range_km[:, None], radar.azimuth_deg)
    table = np.zeros((len(radar.range_km), len(radar.azimuth_deg), 5))
    table[..., 0], table[..., 1], table[..., 2:4] = height_km, push_km, sigma_km
    return Solution(radar, mode, table)


def grid_of(radar):
    return len(radar.range_km), len(radar.azimuth_deg)


def mode_fix(fix, found, share, status=None):
    cells = np.zeros(grid_of(found.radar))
    fields = (
        fix.fields
        | dict.fromkeys(("lat", "lon", "error95_km"), cells)
        | {"virtual_height_km": 0, "virtual_height_sigma_km": 1}
    )
    fields["status"] = status or fix.status
    return ModeFix(
        found.mode,
        Fix(fields, None, solution=found),
        share + cells,
        share + cells > 0,
        cells > 0,
        share + cells,
    )


def lit(radar, echo_db):
    """A map of open sea whose echo has this power [range], and is NaN where there is none."""
    if echo_db is None:
        return SimpleNamespace(echoes=None)
    power = np.broadcast_to(10 ** (echo_db[:, None] / 10), grid_of(radar))
    usable, power = np.isfinite(power), np.nan_to_num(power)
    chances = np.broadcast_to([1.0, 0, 0], (*power.shape, 3))
    echoes = Echoes(0 * power, power, 0 * power, 0 * power)
    return SimpleNamespace(echoes=echoes, usable=usable, probabilities=chances)


def entry(
    seconds,
    radar=None,
    *,
    status="ok",
    name=None,
    arrival_s=None,
    carrier_hz=12e6,
    modes=(),
    dwell_id=None,
    echo_db=None,
    **fit,
):
    """So many seconds after NOON_S, or with no time. `modes` are solutions and shares."""
    radar = radar or sector()
    own_time = None if seconds is None else iso_time(NOON_S + seconds)
    axis = DopplerAxis(np.zeros(2), carrier_hz)
    dwell = Dwell(
        np.zeros((1, 1, 2)),
        axis,
        radar,
        dwell_id=dwell_id or f"at {seconds}",
        time=own_time,
        radar=name,
    )
    fix = Fix({"status": status, "reason": "made"}, None)
    if status != "refused":
        modes = modes or [(solution(radar, carrier_hz=carrier_hz, **fit), 1.0)]
        fix = joined([mode_fix(fix, *mode) for mode in modes], np.ones(grid_of(radar), bool))
    return LogEntry.of(
        SimpleNamespace(dwell=dwell, map=lit(radar, echo_db), fix=fix, model_version="1"),
        arrival_s or time.time(),
    )


@cache
def coast_scene():
    """A small simulated dwell of Greece, for tests that register one."""
    geometry = site_geometry(*SITE.values(), grid=(64, 20), first_range_km=1280, beam_deg=0.8)
    return simulate_scene(np.random.default_rng(0), geometry, radar=Radar(15e6, 4.0, 128))


def atlas_of(entries):
    atlas = Atlas(FixLog())
    for each in entries:
        atlas.log.add(each)
    return atlas


def locate(atlas, seconds, radar=None, carrier_hz=12e6, radar_name=None, **question):
    """By default, of every cell of a sector."""
    radar = radar or sector()
    grid = np.meshgrid(radar.range_km, radar.azimuth_deg, indexing="ij")
    if "lat" not in question:
        question = {
            "range_km": grid[0].ravel().tolist(),
            "azimuth_deg": grid[1].ravel().tolist(),
        } | question
    return atlas.locate(
        Locate(radar=radar_name, carrier_hz=carrier_hz, time=iso_time(NOON_S + seconds), **question)
    )


def errors_km(found, path):
    truth = path.to_ground(found["range_km"], found["azimuth_deg"])
    return np.abs(displacement_km(found["lat"], found["lon"], *truth))
