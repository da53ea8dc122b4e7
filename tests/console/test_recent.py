import tracemalloc
from dataclasses import replace
from secrets import token_hex

import numpy as np
import pytest

from coastlock.console import cache
from coastlock.console.cache import KeptDwell
from coastlock.console.recent import RECENT_DWELLS, RecentDwells
from coastlock.console.summary import DwellSummary
from coastlock.console.views import cell_view
from coastlock.pipeline import process
from coastlock.settings import MIB


def kept(size, sector="busy"):
    note = DwellSummary(
        id=token_hex(8), at_s=0, time_s=0, dwell_id=None, model_version="1", sector=sector
    )
    return KeptDwell(note, {"spectra": np.zeros(size, np.uint8)})


def test_memory_is_bounded_and_spares_a_quiet_sectors_map_and_a_held_one():
    quiet, held, recent = kept(MIB, "quiet"), kept(MIB), RecentDwells()
    recent.add(quiet)
    recent.add(held)
    recent.hold(held)
    tracemalloc.start()
    for _ in range(3 * RECENT_DWELLS):
        recent.add(kept(4 * MIB))
    assert tracemalloc.get_traced_memory()[0] < 26 * MIB
    tracemalloc.stop()
    listed = recent.latest().dwells
    assert len(listed) == RECENT_DWELLS
    assert recent.kept(quiet.note.id) and recent.kept(held.note.id)
    assert not recent.kept(listed[-1].id)


@pytest.mark.parametrize("room_bytes", [MIB, 20_000])
def test_a_kept_spectrum_has_its_line_in_place(shipped_model, coast_dwell, monkeypatch, room_bytes):
    monkeypatch.setattr(cache, "_SPECTRA_BYTES", room_bytes)
    values = coast_dwell.values.copy()
    values[0, 0] = np.nan
    dwell = KeptDwell.of(process(replace(coast_dwell, values=values), shipped_model))
    spectra = dwell.arrays["spectra"]
    assert not np.shares_memory(spectra, values)
    assert spectra.nbytes < min(values.nbytes / 2, 1.05 * room_bytes)

    cell = cell_view(dwell, (20, 3))
    peak_hz = coast_dwell.axis.doppler_hz[values[20, 3].argmax()]
    half_bin_hz = np.diff(cell["bins"]).max() / 2
    assert cell["bins"][cell["values"].argmax()] == pytest.approx(peak_hz, abs=half_bin_hz)
    if room_bytes == MIB:
        own = values[20, 3][np.isin(coast_dwell.axis.doppler_hz.round(5), cell["bins"])]
        np.testing.assert_allclose(cell["values"], 10 * np.log10(own / own.max()), atol=0.1)
    assert cell["shift_hz"] == pytest.approx(peak_hz, abs=0.05)
    assert np.isnan(cell_view(dwell, (0, 0))["values"]).all()
    np.testing.assert_array_equal(cell_view(dwell, ...)["values"][20, 3], cell["values"])
