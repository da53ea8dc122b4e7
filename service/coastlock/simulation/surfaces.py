"""Slow-time echoes of sea and land, at unit power: [look, range, azimuth, pulse]."""

from collections.abc import Callable

import numpy as np
from numpy.random import Generator
from scipy import fft

from coastlock.dwell.types import Doubles, Floats, bragg_hz
from coastlock.simulation.conditions import Land, Sea
from coastlock.simulation.fields import complex_noise, from_db, phasor, smooth_field
from coastlock.simulation.radar import Radar, Samples

_LIGHT_MPS = 299_792_458.0
_LARGEST_WIND_RATIO_DB = 25.0


def sea_echo(
    rng: Generator, grid: tuple[int, ...], radar: Radar, sea: Sea, scale_cells: float
) -> Samples:
    """Two Bragg lines, each with its second-order continuum, moved together by the current."""
    grazing_deg = np.array(sea.grazing_deg)
    return sea_echo_of(rng, radar, sea, grazing_deg, lambda: smooth_field(rng, grid, scale_cells))


def sea_echo_of(
    rng: Generator, radar: Radar, sea: Sea, grazing_deg: Doubles, draw_field: Callable[[], Doubles]
) -> Samples:
    """The same at any places, each with its grazing angle and its value of each smooth field."""
    braggs = bragg_hz(radar.carrier_hz) * np.sqrt(np.cos(np.radians(grazing_deg[..., None])))
    bragg = braggs.mean()
    frequency_hz = _frequencies(radar, 4 * bragg)
    line = _line(frequency_hz - braggs, sea.line_width_hz, radar)
    continuum = _continuum(rng, frequency_hz / bragg)

    def field(mean: float, spread: float) -> Doubles:
        return (mean + spread * draw_field())[..., None]

    approaching = line + from_db(field(sea.continuum_db, 1.5)) * continuum
    ratio_db = field(sea.wind_ratio_db, sea.wind_spread_db)
    ratio = from_db(ratio_db.clip(-_LARGEST_WIND_RATIO_DB, _LARGEST_WIND_RATIO_DB))
    density = (ratio * approaching + approaching[..., ::-1]) / (1 + ratio)
    current_hz = 2 * field(sea.current_mps, sea.current_spread_mps) * radar.carrier_hz / _LIGHT_MPS
    return _realise(rng, density, radar) * phasor(2 * np.pi * current_hz * radar.seconds)


def land_echo(rng: Generator, grid: tuple[int, ...], radar: Radar, land: Land) -> Samples:
    """One narrow line at zero Doppler, part steady and part fading."""
    reach_hz = max((offset for offset, _ in land.sidebands), default=0)
    frequency_hz = _frequencies(radar, reach_hz + 5 * land.line_width_hz + radar.resolution_hz)
    density = (1 - land.steady_share) * _line(frequency_hz, land.line_width_hz, radar)
    for offset_hz, level_db in land.sidebands:
        density += from_db(level_db) * _line(
            np.abs(frequency_hz) - offset_hz, land.line_width_hz, radar
        )
    fading = _realise(rng, np.broadcast_to(density, (*grid, len(density))), radar)
    steady = phasor(rng.uniform(0, 2 * np.pi, (*grid, 1))) * np.float32(land.steady_share**0.5)
    return fading + steady


def _frequencies(radar: Radar, reach_hz: float) -> Doubles:
    # Half a bin apart, so that the echo does not repeat within the dwell.
    step_hz = radar.resolution_hz / 2
    steps = int(reach_hz / step_hz) + 1
    return np.linspace(-steps, steps, 2 * steps + 1) * step_hz


def _line(offset_hz: Doubles, width_hz: float, radar: Radar) -> Floats:
    shape = _bump(offset_hz, max(width_hz, radar.resolution_hz / 8))
    return np.asarray(shape / shape.sum(-1, keepdims=True), np.float32)


def _continuum(rng: Generator, bragg_units: Doubles) -> Floats:
    """Second-order echo around the approaching line, in a shape drawn for this sea state."""
    wind_sea, swell = rng.uniform(0.2, 0.55), rng.uniform(0.1, 0.3)
    offset = bragg_units - 1
    parts = [
        _bump(offset, rng.uniform(0.15, 0.7)),
        np.exp(-np.abs(offset) / rng.uniform(0.1, 0.45)),
        _bump(offset - wind_sea, wind_sea * rng.uniform(0.2, 0.6)),
        _bump(offset + wind_sea, wind_sea * rng.uniform(0.2, 0.8)),
        _bump(offset - swell, 0.04) + rng.uniform(0, 2) * _bump(offset + swell, 0.04),
        # The second harmonic and the corner reflection.
        _bump(bragg_units - 2**0.5, 0.04) + 0.3 * _bump(bragg_units - 2**0.75, 0.04),
        _bump(bragg_units, rng.uniform(0.5, 1.3)),
    ]
    shares = rng.dirichlet([0.6, 0.4, 0.6, 0.5, 0.25, 0.2, 0.25])
    return np.asarray(shares @ [part / (part.sum() + 1e-9) for part in parts], np.float32)


def _bump(offset: Doubles, width: float) -> Doubles:
    return np.exp(-0.5 * (offset / width) ** 2)


def _realise(rng: Generator, density: Floats, radar: Radar) -> Samples:
    """Gaussian echoes with the given power at each of `_frequencies`, aliased as sampled."""
    amplitudes = np.sqrt(density) * complex_noise(rng, (radar.looks, *density.shape))
    length, count = 2 * radar.pulses, density.shape[-1]
    folded = np.zeros((*amplitudes.shape[:-1], length), np.complex64)
    for start in range(0, count, length):
        part = amplitudes[..., start : start + length]
        folded[..., : part.shape[-1]] += part
    samples: Samples = fft.ifft(np.roll(folded, -(count // 2), -1), norm="forward")
    return samples[..., : radar.pulses]
