"""A whole dwell of clutter, made in the time domain."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from scipy import fft

from coastlock.dwell.types import BOUNDARY, LAND, SEA, UNKNOWN, Doubles, Dwell, Labels, Mask
from coastlock.simulation.conditions import Conditions, Ionosphere, Scatter
from coastlock.simulation.fields import complex_noise, from_db, log_uniform, phasor, smooth_field
from coastlock.simulation.noise import noise_samples
from coastlock.simulation.radar import Radar, Samples
from coastlock.simulation.surfaces import land_echo, sea_echo

Shares = NDArray[np.floating]


@dataclass(frozen=True)
class Path:
    """What is true of one path; all [range, azimuth]."""

    shift_hz: Doubles
    power: Shares  # on one scale for the dwell, if all ground scattered alike
    land_share: Shares


@dataclass(frozen=True)
class Reception:
    samples: Samples  # [look, range, azimuth, pulse]
    paths: tuple[Path, ...]
    silent: Mask  # [range, azimuth]; cells with noise only


def simulate_dwell(
    rng: Generator,
    land_share: Shares,
    radar: Radar,
    conditions: Conditions,
    channel: Samples | None = None,
) -> Dwell:
    """Labelled spectra of cells whose footprints hold the given [range, azimuth] share of land."""
    reception = receive(rng, land_share, radar, conditions, channel)
    power, axis = radar.spectra(reception.samples)
    labels = labels_of(land_share)
    labels[reception.silent] = UNKNOWN
    return Dwell(power, axis, labels=labels)


def receive(
    rng: Generator,
    land_share: Shares,
    radar: Radar,
    conditions: Conditions,
    channel: Samples | None = None,
) -> Reception:
    """The slow-time samples. A `channel` [pulse], such as a recorded one, multiplies every echo."""
    grid, scale_cells = land_share.shape, conditions.scale_cells
    ionosphere, noise = conditions.ionosphere, conditions.noise
    echo = _ground_echo(rng, land_share, radar, conditions)
    gain, paths = _channel(rng, land_share, radar, ionosphere, scale_cells)
    echo *= gain
    first = paths[0]
    for mode in ionosphere.other_ground:
        rows = np.arange(grid[0])
        seen = land_share.take(rows + mode.displacement_cells, axis=0, mode="clip")
        steady = replace(ionosphere, shift_spread_hz=0.02, fading_spread_db=2, modes=())
        gain, [path] = _channel(rng, seen, radar, steady, scale_cells)
        offset_hz = mode.offset_hz + mode.follows * (first.shift_hz - ionosphere.shift_hz)
        level = (
            first.power * from_db(mode.level_db + mode.slope_db * (rows / grid[0] - 0.5))[:, None]
        )
        gain *= _amplitude(level) * phasor(2 * np.pi * offset_hz[..., None] * radar.seconds)
        echo += gain * _ground_echo(rng, seen, radar, conditions)
        paths.append(Path(path.shift_hz + offset_hz, path.power * level, seen))
    if channel is None and ionosphere.scatter:
        channel = _scattered(rng, radar, ionosphere.scatter)
    if channel is not None:
        echo *= channel / np.sqrt(np.mean(np.abs(channel) ** 2))
        paths = [
            replace(path, shift_hz=path.shift_hz + offset_hz, power=path.power * share)
            for offset_hz, share in _peaks(channel, radar)
            for path in paths
        ]
    echo += np.sqrt(from_db(noise.leak_db))

    decay_db = conditions.range_decay_db * np.linspace(0, 1, grid[0])[:, None]
    silent = rng.random(grid) < noise.silent_share
    power = ~silent * from_db(conditions.clutter_to_noise_db - decay_db) / radar.pulses
    samples = _amplitude(power) * echo + noise_samples(rng, grid, radar, noise)
    return Reception(samples, tuple(paths), silent)


def labels_of(land_share: Shares) -> Labels:
    return np.select([land_share < 0.1, land_share > 0.9], [SEA, LAND], BOUNDARY).astype(np.uint8)


def clear_cut(land_share: Shares) -> Mask:
    """Cells far enough from the class limits for their spectra to show the class."""
    mixed: Mask = np.abs(land_share - 0.5) < 0.25
    return (land_share < 0.02) | mixed | (land_share > 0.98)


def _amplitude(power: Shares) -> NDArray[np.float32]:
    return np.sqrt(power.clip(0).astype(np.float32))[..., None]


def _ground_echo(
    rng: Generator, land_share: Shares, radar: Radar, conditions: Conditions
) -> Samples:
    grid, scale_cells, land = land_share.shape, conditions.scale_cells, conditions.land
    texture = 0.8 * rng.standard_normal(grid) + 0.6 * smooth_field(rng, grid, scale_cells / 3)
    land_power = land_share * from_db(land.level_db + land.texture_db * texture)
    echo = _amplitude(1 - land_share) * sea_echo(rng, grid, radar, conditions.sea, scale_cells)
    echo += _amplitude(land_power) * land_echo(rng, grid, radar, land)
    return echo


def _channel(
    rng: Generator, land_share: Shares, radar: Radar, ionosphere: Ionosphere, scale_cells: float
) -> tuple[Samples, list[Path]]:
    """The gain [range, azimuth, pulse] of all paths to the same ground, and those paths."""
    grid, paths = land_share.shape, []

    def field() -> Doubles:
        return smooth_field(rng, grid, scale_cells)[..., None]

    def mode(shift_hz: Doubles, level_db: Doubles) -> Samples:
        paths.append(Path(shift_hz[..., 0], from_db(level_db[..., 0]), land_share))
        wobble = 2 * np.pi * radar.seconds / log_uniform(rng, 15, 150)
        phase = 2 * np.pi * shift_hz * radar.seconds + rng.uniform(0, 2 * np.pi, (*grid, 1))
        phase += ionosphere.wobble_rad * (field() * np.sin(wobble) + field() * np.cos(wobble)) / 2
        return np.sqrt(from_db(level_db)) * phasor(phase)

    shift_hz = ionosphere.shift_hz + ionosphere.shift_spread_hz * field()
    level_db = ionosphere.fading_spread_db * field()
    gain = mode(shift_hz, level_db)
    for offset_hz, mode_db in ionosphere.modes:
        gain += mode(shift_hz + offset_hz * (1 + 0.1 * field()), level_db + mode_db + 1.5 * field())
    return gain, paths


def _scattered(rng: Generator, radar: Radar, humps: tuple[Scatter, ...]) -> Samples:
    """A Gaussian gain [pulse], each of whose humps has exactly its level."""
    doppler_hz = fft.fftfreq(4 * radar.pulses, 1 / radar.prf_hz)
    gain = np.zeros(radar.pulses, np.complex64)
    for hump in humps:
        shape = np.exp(-((doppler_hz / hump.width_hz) ** 2) / 4)
        part = fft.ifft(shape * complex_noise(rng, shape.shape))[: radar.pulses]
        part *= np.sqrt(from_db(hump.level_db) / np.mean(np.abs(part) ** 2))
        gain += part * phasor(2 * np.pi * hump.offset_hz * radar.seconds)
    return gain


def _peaks(channel: Samples, radar: Radar) -> list[tuple[float, float]]:
    """The offset in Hz and the relative power of each strong peak of a channel's spectrum."""
    whole = Radar(radar.carrier_hz, radar.prf_hz, radar.pulses, radar.window, padding=4)
    power, axis = whole.spectra(channel[None])
    power /= power.max()
    stands = (power >= np.roll(power, 1)) & (power > np.roll(power, -1)) & (power > 0.05)
    return list(zip(axis.doppler_hz[stands], power[stands], strict=True))
