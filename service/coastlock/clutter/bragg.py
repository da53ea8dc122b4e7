"""The steps of the Bragg front end, from a dwell to the network's input for each of its modes."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from coastlock.clutter import doubt, screening, tones
from coastlock.clutter.band import clutter_centres_hz
from coastlock.clutter.blocks import Pooled
from coastlock.clutter.channels import channels, lone_channel
from coastlock.clutter.context import surroundings, surroundings_and_channel
from coastlock.clutter.gaps import Filled, borrow_neighbours, fill_gaps
from coastlock.clutter.lines import Centred, find_lines, is_faint
from coastlock.clutter.map import Echoes, Prepared, of_strongest
from coastlock.clutter.modes import Mode, find_modes, separate
from coastlock.clutter.shift import LARGEST_SHIFT_HZ, Shift, track_shift
from coastlock.clutter.slopes import flattened
from coastlock.clutter.spacing import Doubt, check_spacing
from coastlock.clutter.tracks import Track, find_tracks, scored_band
from coastlock.dwell.types import DopplerAxis, Dwell, Floats, Mask

_SURE_SHIFT = 0.1  # the probability of a path below which its cells are not mapped
_MOSTLY = 0.99  # with more of its cells lit, a dwell has no faint or silent region
_FEWEST_FOR_FAINT = 9  # cells along each axis


@dataclass(frozen=True)
class Screened:
    """A dwell that can be mapped."""

    power: Floats  # [range, azimuth, bin], finite, with margins around a tight crop
    axis: DopplerAxis
    filled: Filled  # without the margins, on `given_axis`
    given_axis: DopplerAxis
    noise: Floats  # [range, azimuth]
    spacing_doubt: Doubt = Doubt.NONE

    @classmethod
    def of(cls, dwell: Dwell) -> Self:
        """Refuses what is too short or too narrow."""
        axis = screening.resolved_axis(dwell)
        filled = fill_gaps(dwell.values, axis)
        noise = screening.noise_floor(filled.power, filled.survey)
        wide = screening.with_margins(filled.power, axis, noise)
        return cls(*wide, filled, axis, noise)

    @cached_property
    def pooled(self) -> Pooled:
        if self.power is not self.filled.power:
            return Pooled.of(self.power, self.axis)
        return Pooled(self.power, self.axis, self.filled.survey.blocks, self.filled.survey.pooled)

    @cached_property
    def flat(self) -> Pooled:
        return flattened(self.pooled, self.noise)

    @cached_property
    def fitted(self) -> Pooled:
        return self.flat.coarsened()

    @property
    def for_spacing(self) -> Pooled:
        """Blocks of neighbours, or else single cells."""
        return self.flat if self.related else Pooled.apart(self.power, self.axis)

    @cached_property
    def relation(self) -> doubt.Relation:
        """Of adjacent cells. A steep shift can hide that they are neighbours."""
        found = doubt.Relation.of(self.power, self.noise)
        if found.holds or self.flat.cells is self.power:
            return found
        return doubt.Relation.of(self.flat.cells, self.noise)

    @property
    def related(self) -> bool:
        return self.relation.holds

    @cached_property
    def only_tones(self) -> Mask:
        """The cells that hold interference and no clutter."""
        if self.related and not tones.fill(self.fitted):
            return tones.stand_alone(self.pooled, self.noise)
        return np.full(self.noise.shape, self.related)

    def with_spacing_checked(self) -> Self:
        found = check_spacing(self.for_spacing, self.noise, ~self.only_tones)
        return self if found is Doubt.NONE else replace(self, spacing_doubt=found)

    def cell_by_cell(self) -> Shift:
        return track_shift(Pooled.apart(self.power, self.axis), smooth=False)

    def measured(
        self, path: Centred, shift: Shift, *, neighbours: bool, narrow: bool = False
    ) -> "Measured":
        """The lines of centred spectra, and the cells that can be trusted."""
        live, noise = self.filled.live, self.noise
        if self.filled.unseen is not None:  # half a cell's lines would mislead its neighbours
            live = live & ~self.filled.hides_a_line(self.given_axis, shift)
            borrow_neighbours(live, path.spectra, noise := noise.copy())
            path = Centred.measured(path.spectra)
        echoes, has_line = find_lines(path, noise, shift, neighbours=neighbours, narrow=narrow)
        notched = screening.is_notched(self.filled.power, live, self.given_axis, shift.hz)
        garbled = self.spacing_doubt is Doubt.GRAVE
        trusted = live & ~self.only_tones & (not garbled)
        if self.related and (notched or _share(has_line) < _MOSTLY):
            trusted &= ~doubt.beside_hidden_land(path.lines, echoes.noise, shift, notched=notched)
        if notched:
            trusted &= ~doubt.may_be_sea(path.lines, echoes.noise, shift)
        return Measured(path, echoes, has_line, trusted, notched, 1 - _share(live), garbled)


@dataclass(frozen=True)
class Measured:
    """One mode's lines."""

    path: Centred
    echoes: Echoes
    has_line: Mask
    trusted: Mask  # whatever the cell holds, nothing is known to hide or to mimic it
    land_line_notched: bool
    unseen_share: float
    garbled: bool

    def prepared(self, inputs: Floats, has_clutter: Mask) -> Prepared:
        usable, notched = self.trusted & has_clutter, self.land_line_notched
        return Prepared(
            inputs,
            usable,
            self.echoes,
            notched,
            unseen_share=self.unseen_share,
            garbled=self.garbled,
        )


def one_mode(dwell: Dwell, *, neighbours: bool) -> Prepared:
    """Revision 1, and cells that stand alone: one shift for each cell, found by rule."""
    screened = Screened.of(dwell).with_spacing_checked()
    smooth = neighbours and screened.related
    shift = _far_shift(screened) if screened.related else None
    if shift is None and smooth:
        shift = track_shift(screened.pooled)
    shift = shift or screened.cell_by_cell()
    screening.check_crop(screened.given_axis, shift)
    path = Centred.of(screened.power, screened.axis, shift)
    lines = screened.measured(path, shift, neighbours=smooth)
    if not neighbours:
        return lines.prepared(lone_channel(lines.path.spectra, lines.echoes), lines.has_line)
    context = surroundings(lines.echoes, int(smooth))
    return lines.prepared(channels(lines.path.spectra, context), lines.has_line)


def every_mode(dwell: Dwell) -> Prepared:
    """Revision 2: each mode that the learned tracker tells apart, and each cell's strongest."""
    screened = Screened.of(dwell).with_spacing_checked()
    axis, noise = screened.axis, screened.noise
    if screened.related:
        tracks = find_tracks(screened.fitted, *scored_band(screened.fitted))
    else:
        ones = np.ones_like(noise)
        tracks = [Track(screened.cell_by_cell(), 0.8 * ones, 0 * ones)]
    screening.check_crop(screened.given_axis, tracks[0].shift)
    modes, separation = separate(find_modes(tracks, screened.power, axis, noise), axis, noise)
    separated = tuple(
        _prepare_mode(screened, mode, share, narrow=len(modes) > 1)
        for mode, share in zip(modes, separation.shares, strict=True)
    )
    strongest, first = separation.strongest, separated[0]
    if len(separated) > 1:
        first = replace(
            first,
            inputs=of_strongest([mode.inputs for mode in separated], strongest.ravel()),
            usable=of_strongest([mode.usable for mode in separated], strongest),
            echoes=Echoes.of_strongest([mode.echoes for mode in separated], strongest),
            separated=separated,
        )
    return replace(
        first,
        separation=separation.within(first.usable),
        in_doubt=screened.spacing_doubt is Doubt.SLIGHT or screened.relation.is_doubtful,
        smeared=doubt.are_smeared(modes[0].centred, noise)
        and not tones.interfere(screened.pooled, noise),
    )


def _prepare_mode(screened: Screened, mode: Mode, share: Floats, *, narrow: bool) -> Prepared:
    track, reach = mode.track, int(screened.related)
    lines = screened.measured(mode.centred, track.shift, neighbours=screened.related, narrow=narrow)
    path, echoes, has_line = lines.path, lines.echoes, lines.has_line
    if reach and min(share.shape) >= _FEWEST_FOR_FAINT and _share(has_line) < _MOSTLY:
        has_line |= is_faint(path.lines, echoes.noise)
    has_line &= (share > 0) & (track.probability > _SURE_SHIFT)
    resolution = min(screened.axis.bin_hz / screened.axis.bragg_hz, 0.5)
    ratios = (share / 10) ** 2 + 1e-5, track.probability**3 / 10 + 1e-4, resolution**2 + 1e-4
    context = surroundings_and_channel(path, echoes, reach, ratios)
    prepared = lines.prepared(channels(path.spectra, context), has_line)
    return replace(prepared, by_consensus=screened.related)


def _share(cells: Mask) -> float:
    return np.count_nonzero(cells) / cells.size


def _far_shift(screened: Screened) -> Shift | None:
    """The learned tracker's shift, where that lies beyond the reach of the one by rule."""
    axis, pooled = screened.axis, screened.fitted
    reach_hz = min(LARGEST_SHIFT_HZ, axis.doppler_hz[-1]) if axis.is_whole else LARGEST_SHIFT_HZ
    if abs(clutter_centres_hz(pooled)[0]) + 2 * axis.bragg_hz < reach_hz:
        return None
    track = find_tracks(pooled, *scored_band(pooled))[0]
    beyond = (np.abs(track.shift.hz) > reach_hz - axis.bragg_hz / 4) & (track.probability > 0.5)
    return track.shift if beyond.mean() > 0.03 else None
