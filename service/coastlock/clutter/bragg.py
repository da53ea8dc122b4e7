"""The physical front end: spectra in Bragg frequencies around each cell's own shift.

That takes carrier, repetition rate, dwell length, gain and ionosphere out of the input.
"""

from typing import Literal

import numpy as np
from pydantic import BaseModel

from coastlock.clutter import screening
from coastlock.clutter.centring import Centring
from coastlock.clutter.channels import BINS, channels, sure_together
from coastlock.clutter.prepared import Echoes, Prepared
from coastlock.clutter.shift import track_shift
from coastlock.dwell.types import Dwell, Floats
from coastlock.inference.devices import CPU, Processor
from coastlock.inference.resident import Resident


class BraggFrontEnd(BaseModel, frozen=True, extra="forbid"):
    """Channels: the cell's spectrum; the mean of its 3 × 3 neighbours; line powers around it.

    Without `neighbours` each cell stands alone, with the first channel only.
    """

    name: Literal["bragg"] = "bragg"
    neighbours: bool = True

    @property
    def shape(self) -> tuple[int, int]:
        return 3 if self.neighbours else 1, BINS

    def prepare(self, dwell: Dwell, processor: Processor = CPU) -> Prepared:
        axis = screening.resolved_axis(dwell)
        power, live = screening.without_gaps(dwell.values)
        noise = screening.noise_floor(power)
        wide = screening.with_margins(power, axis, noise)
        shift = track_shift(*wide, smooth=self.neighbours)
        screening.check_crop(axis, shift)

        centring = Centring.of(*wide, shift)
        together = sure_together(dwell.grid) if self.neighbours else None
        inputs: Floats | Resident
        if processor.resident:
            from coastlock.clutter.recorded import channels_on  # only a GPU needs onnx loaded

            inputs, echoes = channels_on(processor, centring, noise[..., None], together)
        else:
            inputs, echoes = channels(centring.spectra(), noise[..., None], together)
        land, sea, noise, has_line = np.moveaxis(echoes, -1, 0).copy()
        return Prepared(
            inputs,
            usable=live & (has_line > 0),
            echoes=Echoes(land, sea, noise, shift.hz),
            land_line_notched=screening.is_notched(power, live, axis, shift.hz),
        )
