"""What the path through the ionosphere does to an echo."""

import numpy as np
from numpy.random import Generator

from coastlock.dwell.types import Doubles
from coastlock.simulation.conditions import Ionosphere
from coastlock.simulation.fields import from_db, log_uniform, phasor, smooth_field
from coastlock.simulation.radar import Radar, Samples


def propagation(
    rng: Generator, grid: tuple[int, ...], radar: Radar, ionosphere: Ionosphere, scale_cells: float
) -> tuple[Samples, Doubles]:
    """The path's gain [range, azimuth, pulse], and the main mode's shift in Hz [range, azimuth]."""

    def field() -> Doubles:
        return smooth_field(rng, grid, scale_cells)[..., None]

    def mode(shift_hz: Doubles, level_db: Doubles) -> Samples:
        wobble = 2 * np.pi * radar.seconds / log_uniform(rng, 15, 150)
        phase = 2 * np.pi * shift_hz * radar.seconds + rng.uniform(0, 2 * np.pi, (*grid, 1))
        phase += ionosphere.wobble_rad * (field() * np.sin(wobble) + field() * np.cos(wobble)) / 2
        return np.sqrt(from_db(level_db)) * phasor(phase)

    shift_hz = ionosphere.shift_hz + ionosphere.shift_spread_hz * field()
    level_db = ionosphere.fading_spread_db * field()
    gain = mode(shift_hz, level_db)
    for offset_hz, mode_db in ionosphere.modes:
        gain += mode(shift_hz + offset_hz * (1 + 0.1 * field()), level_db + mode_db + 1.5 * field())
    return gain, shift_hz[..., 0]
