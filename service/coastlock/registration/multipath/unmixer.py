"""The unmixer: a learned network that says how a dwell's echo divides among the ways that it came.

Its reader takes the spectra, once. Its comparer sets that reading beside the chart of each way,
wherever the way is now thought to land. `coastlock_training.unmixer` trains both.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache, cached_property
from importlib import resources

import numpy as np

from coastlock.clutter.gaps import fill_gaps
from coastlock.clutter.map import ClutterMap
from coastlock.clutter.resample import resample
from coastlock.dwell.types import DopplerAxis, Doubles, Dwell, Floats
from coastlock.inference.devices import CPU, ort
from coastlock.registration.cells import Indices, RadarCells

WAYS = "E", "mixed", "F", "2F", "other"  # the last is the high ray, or a second low one
E, MIXED, F, TWO_HOPS, OTHER = range(len(WAYS))

BINS, BINS_PER_BRAGG = 80, 10
CENTRED_BRAGG = 1.5  # the band stays on zero Doppler, where E lies, until the shift is larger
SHIFTS = 57  # the bins around the band's middle at which a way's land line may lie
# In ranges and beams: the network takes whole blocks, and so many cells share a shift.
BLOCK, TRACKED = (16, 8), (4, 2)
# What each graph takes and gives.
GRAPHS = {
    "reader": (["band", "range_km", "facts"], ["fine", "coarse", "valid", "heard", "shifts"]),
    "comparer": (["fine", "coarse", "valid", "heard", "land", "short_km"], ["answer"]),
}
# The comparer's channels: shares, leads, maps, `wrong`, `change`, `weight`, `sway` and `part`.
ANSWERS = 5, 10, 9, 4, 4, 4, 4, 4

_FINEST_KM = 4.9


@dataclass(frozen=True)
class Comparison:
    """Arrays are [way, cell]. From `change` on, they are for the ways that had a chart."""

    share: Doubles  # of the echo, if all ground scattered alike
    leads: Doubles  # the chance that one of its paths is the strongest
    dominates: Doubles  # the chance that this path has two thirds of the echo
    maps: Floats  # [way less 1, sea or half or land, cell]: logits, for the ways without a chart
    change: Doubles  # the land share that the way sees, less its chart's
    weight: Doubles  # the inverse variance of that, allowing for the errors that cells share
    sway: Doubles  # how far the land's level, if misjudged throughout, would move it: one sigma
    part: Floats  # its part of the echo at its own shift
    wrong: Doubles  # the chance that the chart is over 15 km off

    @cached_property
    def claims(self) -> Doubles:
        """Each cell goes to the way with the largest. To misplace a clear echo is the worse."""
        return self.leads + 3 * self.dominates

    def map_of(self, way: int) -> tuple[Doubles, Doubles]:
        """The land share that the way sees, and how surely, from 0 to 1."""
        _, half, land = _softmax(self.maps[way - 1])
        mean = half / 2 + land
        return mean, 1 - 4 * (half / 4 + land - mean**2)


class Reading:
    """One dwell's spectra, as the unmixer has read them."""

    def __init__(self, dwell: Dwell, clutter_map: ClutterMap, cells: RadarCells) -> None:
        from scipy.sparse import csr_array

        assert dwell.axis is not None
        assert clutter_map.echoes is not None
        axis, radar, self._grid = dwell.axis, cells.path.radar, cells.grid
        self._step_hz = axis.bragg_hz / BINS_PER_BRAGG
        usual_hz = float(np.median(clutter_map.echoes.shift_hz[clutter_map.usable]))
        most_hz = CENTRED_BRAGG * axis.bragg_hz
        self._centre = round((usual_hz - np.clip(usual_hz, -most_hz, most_hz)) / self._step_hz)
        filled = fill_gaps(dwell.values, axis)
        band = band_of(filled.power, axis, self._centre, usual_hz) * filled.live.reshape(-1, 1)
        band /= band.max()
        self.power: Floats = band.sum(axis=1)  # [cell]

        (rows, depth_km), (beams, width_km) = map(_ranks, cells.axes_km)
        self._shape = [int(x.max() // n + 1) * n for x, n in zip((rows, beams), BLOCK, strict=True)]
        self._places = (rows[:, None] * self._shape[1] + beams).ravel()
        self._part = 1 / np.bincount(self._places)[self._places]
        self._pool = csr_array(
            (self._part.astype(np.float32), (self._places, cells.every)),
            (np.prod(self._shape), len(band)),
        )
        range_km = np.bincount(rows, radar.range_km) / np.bincount(rows)
        range_km = np.pad(range_km, (0, self._shape[0] - len(range_km)), "edge")
        facts = depth_km, width_km, axis.bragg_hz / axis.bin_hz, axis.bragg_hz, self._centre
        *self._features, self._shifts = _run(
            "reader",
            (self._pool @ band).reshape(1, *self._shape, BINS),
            range_km.reshape(1, 1, -1, 1),
            np.array([[*facts, radar.virtual_height_km or 0]]),
        )

    def shift_hz(self, way: int) -> Doubles:
        """[range, azimuth]."""
        logits = self._shifts[0, way * SHIFTS : (way + 1) * SHIFTS]
        bins = np.arange(SHIFTS)[:, None, None]
        near = np.where(np.abs(bins - logits.argmax(axis=0)) < 3, logits, -np.inf)
        hz = ((_softmax(near) * bins).sum(axis=0) - SHIFTS // 2 + self._centre) * self._step_hz
        return np.reshape(np.kron(hz, np.ones(TRACKED)).take(self._places), self._grid)

    def compare(self, charts: Mapping[int, tuple[Doubles, float]]) -> Comparison:
        """Each chart is a way's land shares [cell], and the mean by which its ground falls short of
        the group range, in km. E must have one."""
        land, short_km = np.zeros((4, np.prod(self._shape)), np.float32), np.zeros((1, 4))
        for way, (shares, km) in charts.items():
            land[way], short_km[0, way] = self._pool @ shares, km
        [answer] = _run("comparer", *self._features, land.reshape(1, 4, *self._shape), short_km)
        answer = answer.reshape(sum(ANSWERS), -1).take(self._places, axis=1)
        share, lead, maps, wrong, change, weight, sway, part = np.split(
            answer, np.cumsum(ANSWERS[:-1])
        )
        weakly, dominates = _softmax(lead).reshape(2, len(WAYS), -1)
        return Comparison(
            _softmax(share),
            weakly + dominates,
            dominates,
            maps.reshape(3, 3, -1),
            change.astype(float),
            weight * self._part,
            sway.astype(float),
            part,
            0.5 + 0.5 * np.tanh(wrong / 2).astype(float),
        )


def band_of(power: Floats, axis: DopplerAxis, centre: int, clutter_hz: float) -> Floats:
    """[cell, BINS] around the bin `centre`, from power [..., bin]; 0 beyond the axis.

    A whole axis aliases, so it counts as the one period around the clutter.
    """
    step_hz, first = axis.bragg_hz / BINS_PER_BRAGG, centre - BINS // 2
    doppler_hz = (first + np.arange(BINS)) * step_hz - clutter_hz * axis.is_whole
    band = resample(power, axis, step_hz, first, BINS)
    band[:, (doppler_hz < axis.doppler_hz[0]) | (doppler_hz > axis.doppler_hz[-1])] = 0
    return band


@cache
def session(graph: str) -> ort.InferenceSession:
    """Of one of `GRAPHS`. Registration runs on the CPU, wherever the map was made."""
    return CPU.open((resources.files(__package__) / f"{graph}.onnx").read_bytes(), arena=False)


def _ranks(axis_km: Doubles) -> tuple[Indices, float]:
    """Each cell's place in the network's grid, which runs outwards and clockwise, and that grid's
    step. Cells finer than any that it was trained on are pooled."""
    step_km = float(np.ptp(axis_km)) / max(len(axis_km) - 1, 1)
    pooled = min(int(_FINEST_KM / (step_km + 1e-9)) + 1, len(axis_km))
    return axis_km.argsort().argsort() // pooled, pooled * step_km


def _run(graph: str, *inputs: Doubles | Floats) -> list[Floats]:
    takes, gives = GRAPHS[graph]
    feed = {name: np.asarray(x, np.float32) for name, x in zip(takes, inputs, strict=True)}
    return list(session(graph).run(gives, feed))


def _softmax(logits: Floats) -> Doubles:
    odds = np.exp(np.maximum(logits - logits.max(axis=0), -40))
    return np.asarray(odds / odds.sum(axis=0), float)
