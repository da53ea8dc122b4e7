"""The front ends that a manifest can name. Each has `shape` (channels, bins) and `prepare`.

Stored models depend on what a revision gives, so that never changes. Any change of the network's
input is a new revision, beside the old one.
"""

from dataclasses import replace
from typing import Annotated, Literal

import numpy as np
from pydantic import BaseModel, Field

from coastlock.clutter import screening
from coastlock.clutter.bragg import every_mode, one_mode
from coastlock.clutter.features import FeaturesFrontEnd
from coastlock.clutter.gaps import fill_gaps
from coastlock.clutter.lines import BINS
from coastlock.clutter.map import Prepared
from coastlock.clutter.resample import interpolate
from coastlock.dwell.types import Dwell

_PAPER_BINS = 512
_PAPER_DYNAMIC_RANGE = np.float32(1e-12)


class BraggFrontEnd(BaseModel, frozen=True, extra="forbid"):
    """Spectra in Bragg frequencies around each cell's own shift.

    That takes carrier, repetition rate, dwell length, gain and ionosphere out of the input. The
    channels are the cell's spectrum, the mean of its 3 × 3 neighbours, and the line powers around
    it. Revision 2 finds several modes, and also describes the channel. Without `neighbours` each
    cell stands alone, with the first channel only, and both revisions give the same.
    """

    name: Literal["bragg"] = "bragg"
    revision: Literal[1, 2] = 2
    neighbours: bool = True

    @property
    def shape(self) -> tuple[int, int]:
        return 3 if self.neighbours else 1, BINS

    def prepare(self, dwell: Dwell) -> Prepared:
        if self.revision == 2 and self.neighbours:
            return every_mode(dwell)
        return one_mode(dwell, neighbours=self.neighbours)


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


def for_graph(front_end: FrontEnd, dwell: Dwell) -> Prepared:
    """What a model's graph takes. One that holds the scaling must not get scaled rows."""
    if isinstance(front_end, FeaturesFrontEnd) and front_end.revision > 1:
        return front_end.unscaled(dwell)
    return front_end.prepare(dwell)


def graph_shape(front_end: FrontEnd) -> tuple[int, int | str]:
    """The channels and bins of that. A name stands for a size that varies."""
    is_open = isinstance(front_end, FeaturesFrontEnd) and front_end.resizes
    return (1, "bin") if is_open else front_end.shape
