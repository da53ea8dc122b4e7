import time
import tracemalloc
from dataclasses import replace

import numpy as np
import pytest

from coastlock.console import cache
from coastlock.console.cache import DwellSummary, KeptDwell, Place
from coastlock.console.history import MAX_SITES, RECENT_DWELLS, TREND_FIXES, History
from coastlock.console.views import cell_view
from coastlock.pipeline import process
from coastlock.settings import MIB


def kept(status="ok", age_s=0, lat=30.0, lon=20.0, is_receiver=True, size=0):
    fix = {"status": status, "east_offset_km": 3, "north_offset_km": 4}
    note = DwellSummary(
        at_s=time.time() - age_s,
        dwell_id=None,
        time=None,
        model_version="1",
        work_ms=1,
        warnings=[],
        place=Place(lat=lat, lon=lon, is_receiver=is_receiver),
        fix=fix | {"covariance_km2": [[4, 0], [0, 9]]},
    )
    return KeptDwell(note, {"spectra": np.zeros(size, np.uint8)} if size else {})


def history_of(*dwells):
    history = History(stale_fix_s=600)
    for dwell in dwells:
        history.add(dwell)
    return history


@pytest.mark.parametrize(
    ("fixes", "lock"),
    [
        ([("refused", 9), ("ok", 5)], "locked"),
        ([("ok", 500), ("refused", 5)], "holding"),
        ([("ok", 500), ("partial", 5)], "holding"),
        ([("ok", 700)], "stale"),
        ([("ok", 700), ("partial", 5)], "stale"),
        ([("partial", 9), ("refused", 5)], "unlocked"),
    ],
)
def test_only_a_recent_ok_fix_is_a_lock(fixes, lock):
    (site,) = history_of(*(kept(*fix) for fix in fixes)).snapshot().sites
    assert site.lock == lock


def test_a_site_is_one_site_however_its_position_is_written():
    history = history_of(
        kept(lat=-12.345, lon=-170.0),
        kept(lat=float(np.float32(-12.345)), lon=190.0),
        kept(lat=-12.5, lon=-170.0),
        kept(lat=-12.4, lon=179.9, is_receiver=False),
        kept(lat=-12.6, lon=-179.8, is_receiver=False),
    )
    names = [site.name for site in history.snapshot().sites]
    assert names == ["Site 12.35°S 170.00°W", "Site 12.50°S 170.00°W", "Cells near 12°S 180°E"]
    assert [len(history.trend(name)) for name in names] == [2, 1, 2]
    assert history.trend(names[2])[0].sigma_km == [2, 3]


def test_history_is_bounded_and_spares_a_quiet_sites_map_and_a_held_one():
    quiet, held = kept(lat=-50, size=MIB), kept(size=MIB)
    history = history_of(quiet, held)
    history.hold(held)
    tracemalloc.start()
    for _ in range(TREND_FIXES + 9):
        history.add(kept(size=4 * MIB))
    assert tracemalloc.get_traced_memory()[0] < 42 * MIB
    tracemalloc.stop()
    state = history.snapshot()
    assert len(state.dwells) == RECENT_DWELLS
    assert len(history.trend(state.sites[1].name)) == TREND_FIXES
    assert history.kept(quiet.note.id) and history.kept(held.note.id)
    assert not history.kept(state.dwells[-1].id)

    for lat in range(2 * MAX_SITES):
        history.add(kept(lat=lat))
    assert len(history.snapshot().sites) == MAX_SITES


@pytest.mark.parametrize("room_bytes", [MIB, 20_000])
def test_a_kept_spectrum_has_its_line_in_place(shipped_model, coast_dwell, monkeypatch, room_bytes):
    monkeypatch.setattr(cache, "_SPECTRA_BYTES", room_bytes)
    values = coast_dwell.values.copy()
    values[0, 0] = np.nan
    dwell = KeptDwell.of(process(replace(coast_dwell, values=values), shipped_model))
    spectra = dwell.arrays["spectra"]
    assert not np.shares_memory(spectra, values)
    assert spectra.nbytes < min(values.nbytes / 2, 1.05 * room_bytes)

    cell = cell_view(dwell, 20, 3)
    peak_hz = coast_dwell.axis.doppler_hz[values[20, 3].argmax()]
    half_bin_hz = np.diff(cell["bins"]).max() / 2
    assert cell["bins"][cell["values"].argmax()] == pytest.approx(peak_hz, abs=half_bin_hz)
    assert cell["shift_hz"] == pytest.approx(peak_hz, abs=0.05)
    assert np.isnan(cell_view(dwell, 0, 0)["values"]).all()
