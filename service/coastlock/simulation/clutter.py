"""A whole dwell of clutter, made in the time domain."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from coastlock.dwell.types import BOUNDARY, LAND, SEA, UNKNOWN, Doubles, Dwell, Labels, Mask
from coastlock.simulation.conditions import Conditions, Ionosphere
from coastlock.simulation.fields import from_db, log_uniform, phasor, smooth_field
from coastlock.simulation.noise import noise_samples
from coastlock.simulation.radar import Radar, Samples
from coastlock.simulation.surfaces import land_echo, sea_echo

Shares = NDArray[np.floating]


@dataclass(frozen=True)
class Reception:
    samples: Samples  # [look, range, azimuth, pulse]
    shift_hz: Doubles  # [range, azimuth]
    silent: Mask  # [range, azimuth]; cells with noise only


def simulate_dwell(
    rng: Generator, land_share: Shares, radar: Radar, conditions: Conditions
) -> Dwell:
    """Labelled spectra of cells whose footprints hold the given [range, azimuth] share of land."""
    reception = receive(rng, land_share, radar, conditions)
    power, axis = radar.spectra(reception.samples)
    labels = labels_of(land_share)
    labels[reception.silent] = UNKNOWN
    return Dwell(power, axis, labels=labels)


def receive(rng: Generator, land_share: Shares, radar: Radar, conditions: Conditions) -> Reception:
    grid, scale_cells = land_share.shape, conditions.scale_cells
    land, noise = conditions.land, conditions.noise
    texture = 0.8 * rng.standard_normal(grid) + 0.6 * smooth_field(rng, grid, scale_cells / 3)
    land_power = land_share * from_db(land.level_db + land.texture_db * texture)

    echo = _amplitude(1 - land_share) * sea_echo(rng, grid, radar, conditions.sea, scale_cells)
    echo += _amplitude(land_power) * land_echo(rng, grid, radar, land)
    path, shift_hz = _channel(rng, grid, radar, conditions.ionosphere, scale_cells)
    echo = echo * path + np.sqrt(from_db(noise.leak_db))

    decay_db = conditions.range_decay_db * np.linspace(0, 1, grid[0])[:, None]
    silent = rng.random(grid) < noise.silent_share
    power = ~silent * from_db(conditions.clutter_to_noise_db - decay_db) / radar.pulses
    samples = _amplitude(power) * echo + noise_samples(rng, grid, radar, noise)
    return Reception(samples, shift_hz, silent)


def labels_of(land_share: Shares) -> Labels:
    return np.select([land_share < 0.1, land_share > 0.9], [SEA, LAND], BOUNDARY).astype(np.uint8)


def clear_cut(land_share: Shares) -> Mask:
    """Cells far enough from the class limits for their spectra to show the class."""
    mixed: Mask = np.abs(land_share - 0.5) < 0.25
    return (land_share < 0.02) | mixed | (land_share > 0.98)


def _amplitude(power: Shares) -> NDArray[np.float32]:
    return np.sqrt(power.clip(0).astype(np.float32))[..., None]


def _channel(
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
