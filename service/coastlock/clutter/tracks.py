"""The shift of every path across a dwell, from the blocks' scores: the tracker of revision 2."""

from dataclasses import dataclass

import numpy as np

from coastlock.clutter.band import Band, clutter_centres_hz
from coastlock.clutter.blocks import STEPS_PER_BRAGG, Pooled
from coastlock.clutter.heights import line_heights
from coastlock.clutter.scores import Scores, score
from coastlock.clutter.shift import Shift, fit_lines
from coastlock.clutter.smoothing import peak, smoothed
from coastlock.dwell.types import DopplerAxis, Floats

_MOST_TRACKS = 3  # two layers, and the mixed paths between them
_FEWEST_BLOCKS, _LEAST_EXTENT = 8, 0.12  # that a further path must reach, and as a share
_SEEN = 0.6  # the probability from which a block counts towards that
_LEAST_POWER = 0.015
_ABSENT = -4.0  # the log-likelihood of a place where a path is not seen
_FOUND = 0.4  # the mean probability below which the clutter is looked for elsewhere


@dataclass(frozen=True)
class Track:
    """One path; all [range, azimuth]."""

    shift: Shift
    probability: Floats  # that it reaches the cell, with this shift
    overlap: Floats  # the probability that it holds the echoes of several grounds


def least_separation_hz(axis: DopplerAxis) -> float:
    """Paths whose shifts differ by less than this cannot be told apart."""
    return max(2.5 * axis.bin_hz, axis.bragg_hz / 4)


def least_jump_hz(axis: DopplerAxis) -> float:
    """Tracks that are closer than this can change places unnoticed."""
    return max(least_separation_hz(axis), 2.8 * axis.bragg_hz / STEPS_PER_BRAGG)


def find_tracks(spectra: Pooled, band: Band, scores: Scores) -> list[Track]:
    """The paths in a scored band. The first is mostly the strongest."""
    blocks, axis = spectra.blocks, spectra.axis
    candidates_hz, step_hz = band.candidates_hz, axis.bragg_hz / STEPS_PER_BRAGG
    gap, _, both_seen = fit_lines(line_heights(band.sample))
    # Of the copies that an aliased axis shows, the smallest shift is the likeliest.
    prior = -0.01 * np.abs(candidates_hz) - 30 * _beyond_crop(candidates_hz, axis)
    power = np.exp(scores.power - scores.power.max(axis=-1, keepdims=True))
    power /= power.sum(axis=-1, keepdims=True)
    path = _probability(scores.path)
    # A further path must stand by itself, and not be the shoulder of the last.
    is_peak = (power > _LEAST_POWER) & (
        power > np.maximum(np.roll(power, 1, -1), np.roll(power, -1, -1)) / 2
    )
    period_hz = np.float32(len(axis.doppler_hz) * axis.bin_hz)
    apart_hz = least_separation_hz(axis)

    tracks: list[Track] = []
    most = _MOST_TRACKS if blocks.grid[1] > 1 else 1  # one beam shows too little to confirm more
    evidence, enough = 0.6 * scores.evidence, max(_FEWEST_BLOCKS, _LEAST_EXTENT * path[..., 0].size)
    while True:
        evidence = np.add(evidence, prior, dtype=np.float32)
        shift_hz = _follow(evidence, path, candidates_hz, least_jump_hz(axis))
        offset_hz = np.abs(candidates_hz - shift_hz[..., None])
        nearest = offset_hz.argmin(axis=-1)[..., None]
        probability = (path * (offset_hz < step_hz)).max(axis=-1)
        if tracks and np.sum(probability > _SEEN) < enough:
            return tracks
        measures = (
            probability,
            _probability(np.take_along_axis(scores.overlap, nearest, axis=-1)[..., 0]),
        )
        shift = Shift(blocks.spread(shift_hz) + spectra.taken_out_hz, gap * step_hz, both_seen)
        tracks.append(Track(shift, *map(blocks.spread, measures)))
        if period_hz < np.ptp(candidates_hz) + apart_hz:
            offset_hz = np.abs(offset_hz - period_hz * np.rint(offset_hz / period_hz))
        path = path * (offset_hz > apart_hz) * is_peak
        if len(tracks) == most or np.sum(path.max(axis=-1) > _SEEN) < enough:
            return tracks
        evidence = np.log(path + np.exp(np.float32(_ABSENT)))


def _follow(evidence: Floats, path: Floats, candidates_hz: Floats, jump_hz: float) -> Floats:
    """The shift of one path in each block, from [range, azimuth, candidate] scores.

    Where another path takes over, the best surface jumps to it. That part is then ruled out, so
    that it is left for a track of its own.
    """
    shift_hz = peak(smoothed(evidence), candidates_hz)
    joined = np.ones(2 * np.array(shift_hz.shape) - 1, bool)  # blocks, and the edges between them
    joined[1::2, 1::2] = False
    for edges, shifts_hz in ((joined[1::2, ::2], shift_hz), (joined.T[1::2, ::2], shift_hz.T)):
        change_hz = np.abs(np.diff(shifts_hz, axis=0))
        if np.any(change_hz > jump_hz):  # a steep slope goes on to either side, and a jump does not
            around_hz = np.pad(change_hz, [(1, 1), (0, 0)], constant_values=jump_hz)
            edges[:] = change_hz < jump_hz + 2 * np.minimum(around_hz[:-2], around_hz[2:])
    if joined[::2].all() and joined[:, ::2].all():
        return shift_hz
    from scipy.ndimage import label

    parts = label(joined)[0][::2, ::2]
    near = np.abs(candidates_hz - shift_hz[..., None]) < jump_hz
    kept = np.bincount(parts.ravel(), (path * near).max(axis=-1).ravel()).argmax()
    ruled_out = near & (parts != kept)[..., None]
    floor = np.median(evidence, axis=-1, keepdims=True)
    return peak(smoothed(np.where(ruled_out, floor, evidence)), candidates_hz)


def scored_band(spectra: Pooled) -> tuple[Band, Scores]:
    """The band that holds the clutter, and its scores.

    Interference can outshine the clutter, so after a band without a path the next is tried.
    """
    tried = []
    for centre_hz in clutter_centres_hz(spectra):
        band = Band.around(centre_hz, spectra)
        scores = score(band)
        tried.append((_probability(scores.path.max(axis=-1)).mean(), band, scores))
        if tried[-1][0] > _FOUND:
            break
    return max(tried, key=lambda each: each[0])[1:]


def _beyond_crop(candidates_hz: Floats, axis: DopplerAxis) -> Floats:
    low_hz, high_hz = axis.doppler_hz[[0, -1]]
    beyond = (candidates_hz < low_hz) | (candidates_hz > high_hz)
    return np.asarray(beyond & (not axis.is_whole), np.float32)


def _probability(logits: Floats) -> Floats:
    probability: Floats = 0.5 + 0.5 * np.tanh(0.5 * logits)
    return probability
