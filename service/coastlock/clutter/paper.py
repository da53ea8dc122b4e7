"""The MSADGN paper's front end: every spectrum resized to 512 bins."""

from typing import Literal

import numpy as np
from pydantic import BaseModel

from coastlock.clutter.bragg import BraggFrontEnd
from coastlock.clutter.prepared import Prepared
from coastlock.clutter.resample import interpolate
from coastlock.clutter.screening import without_gaps
from coastlock.dwell.types import Dwell
from coastlock.inference.devices import CPU, Processor

BINS = 512
_DYNAMIC_RANGE = np.float32(1e-12)


class PaperFrontEnd(BaseModel, frozen=True, extra="forbid"):
    """The paper gives no scaling; ours is dB, with zero mean and unit variance in each cell."""

    name: Literal["paper"] = "paper"

    @property
    def shape(self) -> tuple[int, int]:
        return 1, BINS

    def prepare(self, dwell: Dwell, processor: Processor = CPU) -> Prepared:
        # What counts as usable clutter is a matter of physics, whatever the network is shown.
        screened = BraggFrontEnd(neighbours=False).prepare(dwell, processor)
        power = without_gaps(dwell.values)[0].reshape(-1, dwell.values.shape[-1])
        peak = np.maximum(power.max(axis=1, keepdims=True), np.finfo(np.float32).tiny)
        level = np.log(power / peak + _DYNAMIC_RANGE)

        resized = interpolate(level, np.linspace(0, power.shape[1] - 1, BINS, dtype=np.float32))
        resized -= resized.mean(axis=1, keepdims=True)
        resized /= np.maximum(resized.std(axis=1, keepdims=True), 1e-6)
        return Prepared(
            resized[:, None], screened.usable, land_line_notched=screened.land_line_notched
        )
