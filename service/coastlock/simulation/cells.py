"""Unrelated single cells, as in the MSADGN paper, where a domain is a number of pulses."""

from dataclasses import replace

import numpy as np
from numpy.random import Generator

from coastlock.dwell.types import Dwell
from coastlock.simulation.clutter import simulate_dwell
from coastlock.simulation.conditions import draw_conditions
from coastlock.simulation.radar import Radar

# At this rate 128 pulses just resolve the lines, and 1024 take a minute.
PAPER_RADAR = Radar(carrier_hz=15e6, prf_hz=16.0, pulses=512)
_CELLS_PER_DRAW = 4  # of each class, under one set of conditions


def paper_domain(
    rng: Generator, pulses: int, cells_per_class: int = 1000, radar: Radar = PAPER_RADAR
) -> Dwell:
    """Sea, land and boundary cells in random order, as one beam of 3 × `cells_per_class` ranges."""
    radar = replace(radar, pulses=pulses)
    parts = []
    for start in range(0, cells_per_class, _CELLS_PER_DRAW):
        count = min(_CELLS_PER_DRAW, cells_per_class - start)
        land_share = np.r_[np.zeros(count), np.ones(count), rng.uniform(0.25, 0.75, count)]
        conditions = draw_conditions(rng, "calm" if rng.random() < 0.75 else "rough")
        conditions = replace(
            conditions,
            scale_cells=0,
            range_decay_db=0,
            # Coherent integration: each doubling of the pulses gains 3 dB.
            clutter_to_noise_db=conditions.clutter_to_noise_db + 10 * np.log10(pulses / 512),
        )
        parts.append(simulate_dwell(rng, land_share[:, None], radar, conditions))
    order = rng.permutation(3 * cells_per_class)
    return Dwell(
        np.concatenate([part.values for part in parts])[order],
        parts[0].axis,
        labels=np.concatenate([np.asarray(part.labels) for part in parts])[order],
    )
