"""Which paths are modes of their own, and which only split the echo of the same ground.

Ground fades at random from cell to cell. Paths to the same ground repeat that fading, and paths to
different ground do not.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations
from typing import Literal

import numpy as np

from coastlock.clutter.lines import Centred
from coastlock.clutter.map import Separation
from coastlock.clutter.neighbours import box_mean
from coastlock.clutter.tracks import Track, least_jump_hz, least_separation_hz
from coastlock.dwell.types import DopplerAxis, Floats, Mask

_SAME_FADING = 0.5  # the correlation of two paths' fading
_CLEAR = 10.0  # over the noise, for a line's fading to be its own
_CONTINUUM = 0.03  # of a line, at most, in any one bin
_FEWEST_CELLS, _LEAST_EXTENT = 30, 0.1
_REACHES = 0.35  # the probability from which a mode has a share of a cell
_LEAST_SHARE = 0.02
_OVERLAPS = 0.4  # the probability from which a cell is marked
_LAND_LEVELS_DB = np.arange(-20, 6, 3, dtype=np.float32)  # against the sea
_USUAL_LAND_DB = -8


@dataclass(frozen=True)
class Mode:
    track: Track
    centred: Centred

    @cached_property
    def means(self) -> Floats:
        """[(receding, land, approaching), range, azimuth], over 3 × 3 cells."""
        return box_mean(self.centred.lines)


def find_modes(tracks: list[Track], power: Floats, axis: DopplerAxis, noise: Floats) -> list[Mode]:
    """One mode for each ground.

    A path whose lines fall on those of an earlier one has no map, but is marked as an overlap.
    """
    modes: list[Mode] = []
    for track in tracks:
        path = Mode(track, Centred.of(power, axis, track.shift))
        relations = [_relation(mode, path, axis, noise) for mode in modes]
        if "same ground" in relations:
            continue
        if "overlap" in relations:
            index = relations.index("overlap")
            known = modes[index].track
            known = replace(known, overlap=np.maximum(known.overlap, track.probability))
            modes[index] = replace(modes[index], track=known)
        else:
            modes.append(path)
    return modes


def separate(modes: list[Mode], axis: DopplerAxis, noise: Floats) -> tuple[list[Mode], Separation]:
    """The modes, strongest first, and how they share each cell."""
    if len(modes) == 1:
        whole, first = np.ones((1, *noise.shape), np.float32), np.zeros(noise.shape, np.uint8)
        return modes, Separation(whole, first, modes[0].track.overlap > _OVERLAPS)
    strengths = _strengths(np.array([mode.means for mode in modes]), noise)
    probabilities = np.array([mode.track.probability for mode in modes])
    strengths *= probabilities >= np.minimum(_REACHES, probabilities.max(axis=0))
    strengths *= strengths > _LEAST_SHARE * strengths.sum(axis=0)
    shares = strengths / strengths.sum(axis=0)
    is_lit = strengths.sum(axis=0) > noise
    order = np.argsort(-(shares * is_lit).sum(axis=(1, 2)), kind="stable")
    modes, shares = [modes[index] for index in order], shares[order]
    strongest = shares.argmax(axis=0)
    overlap = np.choose(strongest, [mode.track.overlap for mode in modes]) > _OVERLAPS
    for pair in map(list, combinations(range(len(modes)), 2)):
        tracks = (modes[index].track for index in pair)
        overlap |= _collide(next(tracks), next(tracks), axis) & (shares[pair].min(axis=0) > 0.2)
    return modes, Separation(shares, strongest.astype(np.uint8), overlap)


def _strengths(means: Floats, noise: Floats) -> Floats:
    """[mode, range, azimuth]: the echo that each mode would bring if all its ground were sea.

    Land's level against the sea's is the one that leaves no step at the first mode's coast.
    """
    lines = np.maximum(means - box_mean(noise), noise / 100 + np.float32(1e-36))
    sea, land = lines[:, 0] + lines[:, 2], lines[:, 1]
    gains = 10 ** (-_LAND_LEVELS_DB / 10)
    levels = np.log(sea[0, ::3, ::3] + gains[:, None, None] * land[0, ::3, ::3])
    steps = (np.diff(levels, axis=1) ** 2).sum(axis=(1, 2))
    steps += (np.diff(levels, axis=2) ** 2).sum(axis=(1, 2))
    gain = gains[np.argmin(steps * (1 + ((_LAND_LEVELS_DB - _USUAL_LAND_DB) / 40) ** 2))]
    # Land's texture is as large as many a difference between modes, so the leader has the benefit.
    strengths = box_mean(sea + gain * land, 2)
    leads = (strengths / strengths.sum(axis=0)).mean(axis=(1, 2), keepdims=True)
    led: Floats = strengths * (leads / leads.max()) ** 0.3
    return led


def _relation(
    first: Mode, second: Mode, axis: DopplerAxis, noise: Floats
) -> Literal["same ground", "overlap", "apart"]:
    """A second path that hardly shows counts as the same ground, so that no mode is invented."""
    lines = np.array([first.centred.lines, second.centred.lines])
    reach = np.array([mode.track.probability > 0.5 for mode in (first, second)])
    means = np.array([first.means, second.means])  # cells chosen by their own fading would agree
    peaks = means.max(axis=1, keepdims=True)
    strong = reach[:, None] & (means > np.maximum(0.3 * peaks, _CLEAR * noise))
    if _fade_together(lines, strong.all(axis=0)):
        return "same ground"
    # Lines of its own are neither the first path's, nor as faint as the continuum beside those.
    shown = strong[1] & (means[1] > _CONTINUUM * peaks[0])
    places_hz = [
        mode.track.shift.hz
        + np.arange(-1, 2, dtype=np.float32)[:, None, None] * mode.track.shift.bragg_hz
        for mode in (first, second)
    ]
    taken = np.abs(places_hz[0][:, None] - places_hz[1]) < 0.8 * least_separation_hz(axis)
    own = shown & ~(taken & (means[0] > 0.3 * peaks[1])[:, None]).any(axis=0)
    if shown.any(axis=0).sum() < max(_FEWEST_CELLS, _LEAST_EXTENT * noise.size):
        return "same ground"
    offset_hz = np.abs(places_hz[0][1] - places_hz[1][1])[shown.any(axis=0)].mean()
    if offset_hz < least_jump_hz(axis) or own.sum() < 0.55 * shown.sum():
        return "overlap"
    return "same ground" if _show_one_coast(means, strong) else "apart"


def _collide(first: Track, second: Track, axis: DopplerAxis) -> Mask:
    """Where a line of one path falls on a line of the other."""
    offset_hz, bragg_hz = np.abs(first.shift.hz - second.shift.hz), first.shift.bragg_hz
    lines = np.minimum(np.rint(offset_hz / bragg_hz), 2)
    collide: Mask = np.abs(offset_hz - lines * bragg_hz) < least_separation_hz(axis) / 2
    return collide


def _fade_together(lines: Floats, strong: Mask) -> bool:
    """Whether lines [path, line, range, azimuth] rise and fall alike from range to range."""
    pairs = strong[:, 1:] & strong[:, :-1]
    levels = np.log(lines + np.float32(1e-36))
    ours, theirs = np.diff(levels, axis=2)[:, pairs].clip(-2, 2)  # a coast is no fade
    alike = ours @ theirs > _SAME_FADING * np.sqrt((ours @ ours) * (theirs @ theirs))
    return bool(pairs.sum() >= _FEWEST_CELLS and alike)


def _show_one_coast(means: Floats, strong: Mask) -> bool:
    """Whether both paths see land and sea, and hardly anywhere one of them land and the other sea.

    Their echoes may fade apart even so, if their phases differ across a cell's footprint.
    """
    land_over_sea = means[:, 1] / (means[:, 0] + means[:, 2] + np.float32(1e-36))
    both = np.asarray(strong.any(axis=1).all(axis=0))
    land, sea = both & (land_over_sea > 2), both & (land_over_sea < 0.2)
    opposed = np.sum(land & sea[::-1])
    coast = np.sum((land[0, 1:] ^ land[0, :-1]) & both[1:] & both[:-1])
    agreed = min(land.all(axis=0).sum(), sea.all(axis=0).sum())
    return bool(agreed >= _FEWEST_CELLS and opposed < 0.1 * coast)
