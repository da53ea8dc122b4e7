"""Synthetic dwells, which show whether a model still answers here as it did when it was trained."""

from collections.abc import Callable
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from pydantic import BaseModel, Field

from coastlock.clutter.features import FeaturesFrontEnd
from coastlock.clutter.front_ends import FrontEnd, for_graph
from coastlock.dwell.types import DopplerAxis, Dwell, Floats
from coastlock.errors import ModelError

TOLERANCE = 5e-3

Run = Callable[[Floats], tuple[Floats, Floats]]  # inputs to probabilities and domain weights

_AXIS = DopplerAxis(np.arange(-24.0, 24.0) / 16, carrier_hz=15e6)


class NetworkProbes(BaseModel, frozen=True):
    """Those of manifest format 1, which go in after the front end."""

    inputs: list[list[list[float]]] = Field(min_length=1)  # [probe, channel, bin]
    probabilities: list[list[float]]
    domain_weights: list[list[float]]

    def network_inputs(self, front_end: FrontEnd) -> Floats:
        """As they were stored."""
        return np.array(self.inputs, np.float32)


class Probes(BaseModel, frozen=True):
    """A small dwell, and what the front end and the trained network made of it."""

    values: list[list[list[float]]] = Field(min_length=1)  # [range, azimuth, bin]
    doppler_hz: list[float] | None  # none for `features`
    carrier_hz: float | None
    usable: list[list[int]]  # [range, azimuth]
    # [channel, bin], over the cells. A sure network would hide a small change of its input.
    mean_inputs: list[list[float]]
    probabilities: list[list[float]]  # [cell, class]
    domain_weights: list[list[float]]  # [cell, domain]

    @classmethod
    def recorded(cls, front_end: FrontEnd, run: Run) -> Self:
        """The probes of a network that has just been trained behind `front_end`."""
        grid = (4, 1) if isinstance(front_end, FeaturesFrontEnd) else (12, 4)
        dwell = synthetic_dwell(front_end, grid)
        prepared = front_end.prepare(dwell)
        mean_inputs, probabilities, weights = (
            values.astype(float).round(4).tolist()
            for values in (prepared.inputs.mean(axis=0), *run(for_graph(front_end, dwell).inputs))
        )
        return cls(
            values=dwell.values.tolist(),
            doppler_hz=dwell.axis.doppler_hz.tolist() if dwell.axis else None,
            carrier_hz=dwell.axis.carrier_hz if dwell.axis else None,
            usable=prepared.usable.astype(int).tolist(),
            mean_inputs=mean_inputs,
            probabilities=probabilities,
            domain_weights=weights,
        )

    def network_inputs(self, front_end: FrontEnd) -> Floats:
        """What the front end makes of the dwell, unless that is not what it made in training."""
        axis = None
        if self.doppler_hz and self.carrier_hz:
            axis = DopplerAxis(np.array(self.doppler_hz), self.carrier_hz)
        prepared = front_end.prepare(dwell := Dwell(np.array(self.values, np.float32), axis))
        for name, found, expected in (
            ("usable cells", prepared.usable, self.usable),
            ("inputs", prepared.inputs.mean(axis=0), self.mean_inputs),
        ):
            if gap(found, expected) > TOLERANCE:
                raise ModelError(
                    f"revision {front_end.revision} of the {front_end.name} front end does not "
                    f"give the {name} that the manifest expects"
                )
        return for_graph(front_end, dwell).inputs


def synthetic_dwell(front_end: FrontEnd, grid: tuple[int, int]) -> Dwell:
    """Sea, a coast and land, under a sloping shift. One beam is silent and one cell is blank."""
    rng = np.random.default_rng(0)
    if isinstance(front_end, FeaturesFrontEnd):
        normal = rng.standard_normal((*grid, front_end.bins), np.float32)
        return Dwell(front_end.features_like(normal), axis=None)
    along = np.linspace(0, 1, grid[0])[:, None, None]
    offset_hz = np.abs(_AXIS.doppler_hz - along / 8)
    land, sea = (np.exp(-(((offset_hz - at) / _AXIS.bin_hz) ** 2)) for at in (0, _AXIS.bragg_hz))
    land_share = np.clip(3 * along - 1, 0, 1)
    clutter = (land_share * land + (1 - land_share) * sea) * (np.arange(grid[1]) > 0)[:, None]
    power = np.ceil(rng.exponential(20 + 1e5 * clutter)).astype(np.float32)  # short as text
    power[-1, -1] = 0
    return Dwell(power, _AXIS)


def gap(found: ArrayLike, expected: ArrayLike) -> float:
    """The largest difference; infinite where the shapes differ or either holds a NaN."""
    if np.shape(found) != np.shape(expected):
        return np.inf
    return float(np.nan_to_num(np.abs(np.subtract(found, expected, dtype=float)).max(), nan=np.inf))
