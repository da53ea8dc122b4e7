"""The front ends that a manifest can name. Each has `shape` (channels, bins) and `prepare`.

Stored models depend on what a revision gives, so that never changes. Any change of the network's
input is a new revision, beside the old one.
"""

from dataclasses import replace
from typing import Annotated, Literal

import numpy as np
from pydantic import BaseModel, Field

from coastlock.clutter import screening
from coastlock.clutter.channels import BINS, centred, channels, find_lines
from coastlock.clutter.features import FeaturesFrontEnd
from coastlock.clutter.gaps import borrow_neighbours, fill_gaps
from coastlock.clutter.map import Prepared
from coastlock.clutter.resample import interpolate
from coastlock.clutter.shift import track_shift
from coastlock.dwell.types import Dwell

_PAPER_BINS = 512
_PAPER_DYNAMIC_RANGE = np.float32(1e-12)


class BraggFrontEnd(BaseModel, frozen=True, extra="forbid"):
    """Spectra in Bragg frequencies around each cell's own shift.

    That takes carrier, repetition rate, dwell length, gain and ionosphere out of the input. The
    channels are the cell's spectrum, the mean of its 3 × 3 neighbours, and the line powers around
    it. Without `neighbours` each cell stands alone, with the first channel only.
    """

    name: Literal["bragg"] = "bragg"
    revision: Literal[1] = 1
    neighbours: bool = True

    @property
    def shape(self) -> tuple[int, int]:
        return 3 if self.neighbours else 1, BINS

    def prepare(self, dwell: Dwell) -> Prepared:
        axis = screening.resolved_axis(dwell)
        filled = fill_gaps(dwell.values, axis)
        power = filled.power
        noise = screening.noise_floor(power)
        wide = screening.with_margins(power, axis, noise)
        shift = track_shift(*wide, smooth=self.neighbours)
        screening.check_crop(axis, shift)

        spectra = centred(*wide, shift)
        live = filled.live & ~filled.hides_a_line(axis, shift)
        if filled.unseen is not None:  # half a cell's lines would mislead its neighbours
            borrow_neighbours(live, spectra, noise)
        echoes, has_line = find_lines(spectra, noise, shift, neighbours=self.neighbours)
        return Prepared(
            channels(spectra, echoes, neighbours=self.neighbours),
            usable=live & has_line,
            echoes=echoes,
            land_line_notched=screening.is_notched(power, live, axis, shift.hz),
            unseen_share=1 - float(live.mean()),
        )


class PaperFrontEnd(BaseModel, frozen=True, extra="forbid"):
    """The MSADGN paper's input: every spectrum resized to 512 bins.

    The paper gives no scaling; ours is dB, with zero mean and unit variance in each cell.
    """

    name: Literal["paper"] = "paper"
    revision: Literal[1] = 1

    @property
    def shape(self) -> tuple[int, int]:
        return 1, _PAPER_BINS

    def prepare(self, dwell: Dwell) -> Prepared:
        # What counts as usable clutter is a matter of physics, whatever the network is shown.
        screened = BraggFrontEnd(revision=1, neighbours=False).prepare(dwell)
        power = fill_gaps(dwell.values, screening.resolved_axis(dwell)).power
        power = power.reshape(-1, dwell.values.shape[-1])
        peak = np.maximum(power.max(axis=1, keepdims=True), np.finfo(np.float32).tiny)
        level = np.log(power / peak + _PAPER_DYNAMIC_RANGE)

        resized = interpolate(
            level, np.linspace(0, power.shape[1] - 1, _PAPER_BINS, dtype=np.float32)
        )
        resized -= resized.mean(axis=1, keepdims=True)
        resized /= np.maximum(resized.std(axis=1, keepdims=True), 1e-6)
        return replace(screened, inputs=resized[:, None], echoes=None)


FrontEnd = Annotated[BraggFrontEnd | PaperFrontEnd | FeaturesFrontEnd, Field(discriminator="name")]
