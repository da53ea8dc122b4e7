"""Radars' states, lists and charts, all from the fix log."""

from itertools import pairwise

import numpy as np
import pytest

from coastlock.atlas.database import Selection
from coastlock.atlas.entry import first_id, packed
from coastlock.console import history
from coastlock.console.sites import Sites
from tests.atlas.made import NOON_S, atlas_of, entry, sector
from tests.painted import WORLD

FIX = {"dwell_id": None, "model_version": "1", "carrier_hz": 12e6, "reason": "made"}
FIX |= {"range_offset_km": 3, "cross_range_offset_km": 4, "covariance_km2": [[4, 0], [0, 9]]}
MODES = [
    {"name": name, "status": status, "virtual_height_km": km, "virtual_height_sigma_km": 2}
    for name, status, km in (("F", "ok", 300), ("E", "refused", 110))
]
SAHARA_DEG = -70
REFUSALS = {deg: entry(0, sector(deg), status="refused") for deg in (SAHARA_DEG, -20, 0, 20)}


def seen(seconds, status="ok", mid_deg=0, serial=0):
    """A dwell that arrives on time, so many seconds after NOON_S."""
    return REFUSALS[mid_deg]._replace(
        id=f"{first_id(NOON_S + seconds)}{serial:010}",
        time_s=NOON_S + seconds,
        status=status,
        summary=packed(FIX | {"status": status, "modes": MODES}),
    )


def every(step_s, last_s, *look):
    return [seen(last_s - n * step_s, *look) for n in range(20)]


@pytest.mark.parametrize(
    ("dwells", "lock"),
    [
        ([seen(-9, "refused"), seen(-5)], "locked"),
        ([seen(-500), seen(-5, "refused")], "holding"),
        ([seen(-500), seen(-5, "partial")], "holding"),
        ([seen(-700), seen(-5, "partial")], "stale"),
        ([seen(-9, "partial"), seen(-5, "refused")], "unlocked"),
        ([*every(4, -1), *every(4, -3, "refused", 20)], "partial"),
        ([*every(4, -3), *every(4, -1, "refused", 20)], "partial"),
        ([*every(4, -1), seen(-900, "refused", 20)], "locked"),  # no longer visited
        ([seen(-5), seen(-3, "refused", SAHARA_DEG)], "coastal"),
        ([seen(-9), seen(-5, "refused"), seen(-3, "refused", SAHARA_DEG)], "holding"),
        ([seen(-9), seen(-5, "refused", 20), seen(-3, "refused", SAHARA_DEG)], "partial"),
        ([seen(-3, "refused", SAHARA_DEG)], "unlocked"),
        (every(2, -20), "silent"),
        (every(120, -200), "locked"),  # its usual pace
        (every(120, -400), "silent"),
        ([*every(2, -20), *every(2, -500)], "silent"),  # an earlier outage is not its pace
        ([seen(-700)], "silent"),
    ],
)
def test_a_radars_lock_follows_all_its_sectors_and_its_pace(dwells, lock):
    (site,) = Sites(atlas_of(dwells), WORLD, stale_fix_s=600).states(NOON_S)
    assert site.lock == lock


def test_a_radar_whose_fixes_last_longer_may_pause_for_longer():
    atlas = atlas_of(every(2, -80))
    locks = [Sites(atlas, WORLD, stale_s).states(NOON_S)[0].lock for stale_s in (3000, 3600)]
    assert locks == ["silent", "locked"]


def test_pages_hold_each_fix_once_although_many_share_a_time():
    dwells = [seen(-(n // 7), serial=n) for n in range(330)]
    atlas, found, until_s = atlas_of(dwells), [], np.inf
    while until_s:
        page = history.page(atlas, Selection(dwells[0].site, until=(until_s, "")))
        found += page.fixes
        until_s = page.has_older and found[-1].time_s
    assert sorted(note.id for note in found) == sorted(dwell.id for dwell in dwells)


def test_a_long_span_is_sampled_evenly_with_every_sector_and_its_gap():
    times_s = [*range(-3600, -2000, 2), *range(-1400, 0, 2)]
    dwells = [seen(seconds, "ok", (-20, 0, 20)[n % 3]) for n, seconds in enumerate(times_s)]
    log, own = atlas_of(dwells).log, Selection(dwells[0].site)
    points = history.trend(log, own, NOON_S, 3600)
    assert len(points) <= history.TREND_FIXES and all(point.is_sample for point in points)
    for name in {dwell.sector for dwell in dwells}:
        drawn_s = [-3600, *(p.time_s - NOON_S for p in points if p.sector == name), 0]
        (gap,) = [(a, b) for a, b in pairwise(drawn_s) if b - a > 60]
        assert gap == pytest.approx((-2000, -1400), abs=30)

    latest = history.trend(log, own, NOON_S, 60)
    assert [point.time_s - NOON_S for point in latest] == times_s[-30:]
    assert (latest[0].sigma_km, latest[0].heights_km) == ([2, 3], {"F": (300, 2)})
