import stat
from dataclasses import replace
from threading import Event

import numpy as np
import pytest
from prometheus_client import REGISTRY

from coastlock.clutter.map import ClutterMap
from coastlock.dwell.read import read_dwell_file
from coastlock.pipeline import Result
from coastlock.runtime.drift import Drift
from coastlock.runtime.feed import Feed
from coastlock.runtime.recorder import Recorder
from coastlock.simulation.scenarios import Playback


@pytest.fixture
def result(coast_dwell):
    def make(dwell_id="d", *, sure=0.8, version="1", usable=(True, False)):
        pair = np.array([[[sure, 1 - sure], [0.5, 0.5]]], np.float32)
        clutter = ClutterMap(("sea", "land"), ("a", "b"), pair, pair, np.array([usable]))
        return Result(replace(coast_dwell, dwell_id=dwell_id), version, clutter, None, {})

    return make


def test_a_slow_or_failing_observer_holds_up_nobody(result):
    feed, go, quick, slow = Feed(), Event(), [], []
    feed.subscribe("failing", lambda _: 1 / 0)
    feed.subscribe_in_background("slow", lambda _: slow.append(go.wait(20)))
    feed.subscribe("quick", quick.append)
    for _ in range(100):
        feed.publish(result())
    assert (len(quick), slow) == (100, [])
    go.set()
    feed.close()
    assert slow == [True] * 64
    assert REGISTRY.get_sample_value("coastlock_observer_skipped_total", {"observer": "slow"}) == 36


def test_drift_is_the_mean_over_usable_cells_since_the_last_swap(result):
    def gauges():
        weight = REGISTRY.get_sample_value("coastlock_mean_domain_weight", {"domain": "b"})
        return REGISTRY.get_sample_value("coastlock_mean_confidence"), weight

    drift = Drift()
    for seen in (result(sure=0.9), result(sure=0.7), result(usable=(False, False))):
        drift(seen)
    assert gauges() == pytest.approx((0.8, 0.2))
    drift(result(sure=0.6, version="2"))
    assert gauges() == pytest.approx((0.6, 0.4))


@pytest.mark.parametrize(
    ("limits", "kept"),
    [
        ({"dwells": 3}, ["2", "3", "4"]),
        ({"max_bytes": 450_000}, ["3", "4"]),  # a file has 24 × 8 × 256 × 4 bytes, and a little
        ({"max_bytes": 1000}, []),
        ({"dwells": 2, "interval_s": 3600}, ["1", "2"]),
    ],
)
def test_the_recorder_keeps_the_newest_within_its_limits(tmp_path, result, limits, kept):
    (tmp_path / "live-notes.npz").touch()
    recorder = Recorder(tmp_path, **{"dwells": 99, "max_bytes": 10**9, "interval_s": 0} | limits)
    for number in range(5):
        recorder(result(str(number)))
    *files, notes = sorted(tmp_path.iterdir())
    assert notes.name == "live-notes.npz"
    assert [read_dwell_file(file).dwell_id for file in files] == kept
    for file in files:
        np.testing.assert_array_equal(read_dwell_file(file).values, result().dwell.values)
        assert stat.S_IMODE(file.stat().st_mode) == 0o600


def test_a_played_simulation_is_not_recorded_for_adaptation(tmp_path, result):
    played = next(Playback("calm", None, 8, 4, {}).play(np.random.default_rng(0))).dwell
    recorder = Recorder(tmp_path, dwells=9, max_bytes=10**9, interval_s=0)
    for dwell_id in (played.dwell_id, "live", None):
        recorder(result(dwell_id))
    assert [read_dwell_file(file).dwell_id for file in sorted(tmp_path.iterdir())] == ["live", None]
