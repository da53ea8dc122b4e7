"""Simulated watches: one radar visits two sectors that see a coast, and one of open sea."""

import pickle
from dataclasses import dataclass, replace
from datetime import timedelta

import numpy as np

from coastlock.dwell.types import Dwell, Positions
from coastlock.earth.land_mask import LandMask
from coastlock.errors import InputError
from coastlock.propagation.ledge import Ledge
from coastlock.simulation.radar import Radar
from coastlock.simulation.scenes import land_in_view, sees_coast, site_geometry
from coastlock.simulation.traced.kinds import carrier_for_skip, draw_watch

KINDS = "quiet", "day", "waves"
DWELL_S, DWELLS, LATER_S = 40, 15, 1800
SECTOR_DEG = 11.0


@dataclass(frozen=True)
class Visit:
    dwell: Dwell
    truth: Positions  # NaN where no one path has most of the echo
    is_sea: bool


def draw_sectors(rng, apart_deg=SECTOR_DEG):
    """Two sectors that see a coast, and last the one beside them that sees no land."""
    world = LandMask.world()
    while True:
        site = np.degrees(np.arcsin(rng.uniform(-0.85, 0.85))), *rng.uniform([-180, 0], [180, 360])
        shape = {"first_range_km": rng.uniform(1100, 1700), "cell_km": rng.uniform(8, 12)}
        sectors = [
            site_geometry(*map(float, site), mid_steer_deg=mid_deg, beam_deg=0.45, **shape)
            for mid_deg in rng.choice([-1, 1]) * apart_deg * np.array([-1, 0, 1])
        ]
        see_coasts = all(sees_coast(each, world) for each in sectors[:2])
        if see_coasts and not land_in_view(sectors[2], world, 30):
            return sectors


def tuned(rng, watch, sector, time):
    """On the carrier, to 250 kHz, that puts the skip edge a little before the first range."""
    skip_km = sector.range_km[0] - rng.uniform(0, 200)
    carrier_hz = carrier_for_skip(watch.ionosphere, time, sector, skip_km) // 25e4 * 25e4
    hint_km = watch.geometry.virtual_height_km
    return watch.at(time, replace(sector, virtual_height_km=hint_km), carrier_hz)


def begin(rng, kind, apart_deg=SECTOR_DEG):
    """The watch in its middle sector, and the three sectors."""
    while True:
        sectors = draw_sectors(rng, apart_deg)
        try:
            watch = draw_watch(
                rng, kind, sector=sectors[1], radar=lambda r: Radar(r.carrier_hz, 4.0, 128)
            )
        except InputError:
            continue
        return watch, sectors


def visit(rng, watch, is_sea=False):
    scene = watch.scene(rng)
    return Visit(
        replace(scene.dwell, labels=None), Positions(scene.truth.lat, scene.truth.lon), is_sea
    )


def simulate_watch(seed):
    """Fifteen visits in ten minutes, then one to each sector half an hour after the last fix."""
    rng = np.random.default_rng([17, seed])
    watch, sectors = begin(rng, KINDS[seed % 3])
    views = [tuned(rng, watch, sector, watch.time) for sector in sectors]
    seconds = [DWELL_S * n for n in range(DWELLS)] + [DWELL_S * (DWELLS - 2) + LATER_S] * 3
    return [
        visit(rng, views[n % 3].at(watch.time + timedelta(seconds=s)), n % 3 == 2)
        for n, s in enumerate(seconds)
    ]


def simulate_low_watch(seed):
    """Two rounds, with the sea sector's carrier 10 to 30 % below the one that would suit it."""
    rng = np.random.default_rng([19, seed])
    watch, sectors = begin(rng, KINDS[seed % 3])
    views = [tuned(rng, watch, sector, watch.time) for sector in sectors]
    carrier_hz = views[2].radar.carrier_hz * rng.uniform(0.7, 0.9)
    views[2] = views[2].at(watch.time, views[2].geometry, carrier_hz)
    return rounds(rng, views, 2)


def simulate_ledge_watch(seed):
    """Three rounds under a ledge, by night or by day."""
    rng = np.random.default_rng([20, seed])
    watch, sectors = begin(rng, KINDS[seed % 2])
    background = replace(watch.ionosphere.background, ledge=Ledge.draw(rng))
    watch = replace(watch, ionosphere=replace(watch.ionosphere, background=background))
    return rounds(rng, [tuned(rng, watch, sector, watch.time) for sector in sectors], 3)


def rounds(rng, views, count):
    start = views[0].time
    return [
        visit(rng, views[n % 3].at(start + timedelta(seconds=DWELL_S * n)), n % 3 == 2)
        for n in range(3 * count)
    ]


def simulate_day(seed):
    """Two coast sectors in turn, one visit an hour, retuned each time."""
    rng = np.random.default_rng([18, seed])
    watch, sectors = begin(rng, KINDS[seed % 3], rng.uniform(SECTOR_DEG, 30))
    times = (watch.time + timedelta(hours=n) for n in range(24))
    return [visit(rng, tuned(rng, watch, sectors[n % 2], time)) for n, time in enumerate(times)]


def cached(folder, simulate, seed):
    """Tracing takes most of a run's time, so what it made is kept in `folder`, if there is one."""
    if folder is None:
        return simulate(seed)
    file = folder / f"{simulate.__name__}-{seed}.pickle"
    if not file.exists():
        folder.mkdir(parents=True, exist_ok=True)
        file.write_bytes(pickle.dumps(simulate(seed)))
    return pickle.loads(file.read_bytes())
