"""The front end for bare `features`, which have no Doppler axis or carrier."""

from typing import Literal

import numpy as np
from pydantic import BaseModel

from coastlock.clutter.prepared import Prepared
from coastlock.dwell.types import Dwell
from coastlock.errors import InputError


class FeaturesFrontEnd(BaseModel, frozen=True, extra="forbid"):
    name: Literal["features"] = "features"
    bins: int

    @property
    def shape(self) -> tuple[int, int]:
        return 1, self.bins

    def prepare(self, dwell: Dwell) -> Prepared:
        if dwell.axis is not None:
            raise InputError("this model takes `features`, but the dwell holds Doppler spectra")
        if dwell.values.shape[-1] != self.bins:
            raise InputError(f"`features` has {dwell.values.shape[-1]} bins; expected {self.bins}")
        usable = np.isfinite(dwell.values).all(axis=-1)
        inputs = np.where(usable[..., None], dwell.values, np.float32(0))
        return Prepared(inputs.reshape(-1, *self.shape), usable)
