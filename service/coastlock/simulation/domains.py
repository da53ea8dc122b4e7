"""Domains to train on: dwells over invented coasts, and the MSADGN paper's unrelated cells."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from numpy.random import Generator
from scipy import ndimage

from coastlock.dwell.types import UNKNOWN, Doubles, Dwell, Labels, bragg_hz
from coastlock.simulation.clutter import Path, Shares, clear_cut, labels_of, receive, simulate_dwell
from coastlock.simulation.conditions import (
    Conditions,
    draw_conditions,
    draw_other_ground,
    draw_scatter,
    draw_surface_wave_conditions,
)
from coastlock.simulation.fields import log_uniform, smooth_field
from coastlock.simulation.radar import Radar, draw_any_radar, draw_radar, draw_surface_wave_radar

Kind = Literal["calm", "rough", "unusual", "surface-wave", "split", "crowded", "layered"]

_SUBCELLS = 3
_SAMPLES_PER_DWELL = 250_000  # long or averaged dwells get fewer cells


@dataclass(frozen=True)
class Setting:
    land_share: Doubles
    radar: Radar
    conditions: Conditions

    def simulate(self, rng: Generator) -> Dwell:
        """The dwell, with labels on its clear-cut cells."""
        return self.with_paths(rng)[0]

    def with_paths(self, rng: Generator) -> tuple[Dwell, tuple[Path, ...]]:
        """The same, and the truth of its paths. A label is that of the cell's strongest path."""
        reception = receive(rng, self.land_share, self.radar, self.conditions)
        labels = clear_labels(strongest_land_share(reception.paths))
        labels[reception.silent] = UNKNOWN
        return Dwell(*self.radar.spectra(reception.samples), labels=labels), reception.paths


def strongest_land_share(paths: tuple[Path, ...]) -> Doubles:
    """[range, azimuth]: the land that each cell's strongest path sees."""
    strongest = np.argmax([path.power for path in paths], axis=0)
    shares = np.array([path.land_share for path in paths], float)
    return np.take_along_axis(shares, strongest[None], axis=0).squeeze(0)


def clear_labels(land_share: Shares) -> Labels:
    """The class of each clear-cut cell, and 255 for the others."""
    return np.where(clear_cut(land_share), labels_of(land_share), np.uint8(UNKNOWN))


def draw_setting(rng: Generator, kind: Kind) -> Setting:
    if kind == "surface-wave":
        radar = draw_surface_wave_radar(rng)
        conditions = draw_surface_wave_conditions(rng)
        beams = int(rng.choice([1, 1, 8]))
    elif kind == "unusual":
        radar = draw_any_radar(rng, looks=int(rng.choice([1, 1, 2, 4, 8])))
        conditions = _draw_unusual_conditions(rng)
        beams = int(rng.choice([1, 1, 3, 8, 16]))
    elif kind in ("calm", "rough"):
        radar, conditions, beams = draw_radar(rng), draw_conditions(rng, kind), 16
    else:
        radar, conditions, beams = draw_radar(rng), _draw_disturbed_conditions(rng, kind), 20
        radar = with_few_pulses(radar)
    ranges = int(np.clip(_SAMPLES_PER_DWELL / (radar.pulses * radar.looks * beams), 12, 48))
    if beams == 1 and rng.random() < 0.4:
        ranges = 1
    land_share = draw_land_share(rng, (ranges, beams))
    if kind == "surface-wave" and rng.random() < 0.15:
        # Under a notch only the sea can be told.
        radar = replace(radar, notch_hz=rng.uniform(0.02, 0.25) * bragg_hz(radar.carrier_hz))
        land_share = np.zeros_like(land_share)
    if rng.random() < 0.1:
        low_hz, high_hz = rng.uniform(1.6, 5, 2) * bragg_hz(radar.carrier_hz)
        shift_hz = conditions.ionosphere.shift_hz
        radar = replace(radar, crop_hz=(min(shift_hz, 0) - low_hz, max(shift_hz, 0) + high_hz))
    return Setting(land_share, radar, conditions)


def with_few_pulses(radar: Radar) -> Radar:
    """The same resolution at a low repetition rate, so that many cells are cheap to simulate."""
    pulses = 128 if radar.resolution_hz > 0.03 else 256
    return replace(radar, pulses=pulses, prf_hz=pulses * radar.resolution_hz)


def draw_land_share(rng: Generator, grid: tuple[int, int]) -> Doubles:
    """Mostly a ragged coast; sometimes open sea, all land, or mixed cells throughout."""
    scene = rng.choice(["coast", "sea", "land", "mixed"], p=[0.72, 0.11, 0.07, 0.1])
    if scene in ("sea", "land"):
        return np.full(grid, float(scene == "land"))
    if scene == "mixed" or grid == (1, 1):
        return (0.5 + 0.5 * smooth_field(rng, grid, log_uniform(rng, 0.3, 12))).clip(0, 1)
    fine = (grid[0] * _SUBCELLS, grid[1] * _SUBCELLS)
    height = smooth_field(rng, fine, _SUBCELLS * rng.uniform(2, 8))
    height += rng.uniform(0, 0.5) * smooth_field(rng, fine, _SUBCELLS * rng.uniform(0.3, 1.5))
    land = height > np.quantile(height, rng.uniform(0.15, 0.85))
    seen = ndimage.gaussian_filter(land.astype(float), _SUBCELLS * rng.uniform(0, 0.5, 2))
    return np.asarray(seen.reshape(grid[0], _SUBCELLS, grid[1], _SUBCELLS).mean(axis=(1, 3)))


def _draw_disturbed_conditions(rng: Generator, kind: Kind) -> Conditions:
    usual = draw_conditions(rng, "calm" if rng.random() < 0.8 else "rough")
    if kind == "crowded":
        noise = replace(
            usual.noise,
            tones=int(rng.integers(5)),
            bands=int(rng.integers(4)),
            interference_db=usual.clutter_to_noise_db - rng.uniform(3, 30),
        )
        return replace(usual, noise=noise)
    ionosphere = replace(usual.ionosphere, modes=())
    if kind == "layered":
        return replace(usual, ionosphere=replace(ionosphere, other_ground=draw_other_ground(rng)))
    if rng.random() < 0.75:
        return replace(usual, ionosphere=replace(ionosphere, scatter=draw_scatter(rng)))
    modes = tuple(
        (rng.choice([-1, 1]) * log_uniform(rng, 0.06, 0.9), rng.uniform(-10, 0))
        for _ in range(rng.integers(1, 4))
    )
    return replace(usual, ionosphere=replace(ionosphere, modes=modes))


def _draw_unusual_conditions(rng: Generator) -> Conditions:
    conditions = draw_conditions(rng, "calm" if rng.random() < 0.6 else "rough")
    return replace(
        conditions,
        clutter_to_noise_db=rng.uniform(22, 85),
        scale_cells=log_uniform(rng, 3, 30) * (rng.random() < 0.9),
        noise=replace(
            conditions.noise,
            colour_db=rng.uniform(0, 15) * (rng.random() < 0.1),
            silent_share=rng.uniform(0, 0.3) * (rng.random() < 0.2),
        ),
    )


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
