"""Everything that the radar hears besides clutter: [look, range, azimuth, pulse]."""

import numpy as np
from numpy.random import Generator
from scipy import fft

from coastlock.dwell.types import Floats
from coastlock.simulation.conditions import Noise
from coastlock.simulation.fields import complex_noise, from_db, log_uniform, phasor, smooth_field
from coastlock.simulation.radar import Radar, Samples


def noise_samples(rng: Generator, grid: tuple[int, ...], radar: Radar, noise: Noise) -> Samples:
    """A floor of unit power, with meteors, lightning and interference on top."""
    samples = complex_noise(rng, (radar.looks, *grid, radar.pulses))
    if noise.colour_db or noise.bands:
        samples = fft.ifft(fft.fft(samples) * np.sqrt(_floor(rng, grid, radar, noise)))

    # Lightning reaches every beam of the ranges that it strikes.
    struck = rng.random(grid[0]) < noise.lightning_share
    samples[:, struck] *= np.sqrt(1 + from_db(noise.interference_db))

    trails = rng.random(grid) < noise.meteor_share
    samples[0, trails] += _meteors(rng, int(trails.sum()), radar, noise.interference_db)

    for _ in range(noise.tones):
        level_db = noise.interference_db + 3 * smooth_field(rng, grid[1:], 6)[:, None]
        phase = 2 * np.pi * (_interferer_hz(rng, radar) * radar.seconds + rng.random((*grid, 1)))
        samples += np.sqrt(from_db(level_db) / radar.pulses) * phasor(phase)
    return samples


def _floor(rng: Generator, grid: tuple[int, ...], radar: Radar, noise: Noise) -> Floats:
    """Noise power [range, azimuth, bin], in the transform's order."""
    doppler_hz = fft.fftfreq(radar.pulses, 1 / radar.prf_hz)
    floor = from_db(noise.colour_db * np.abs(2 * doppler_hz / radar.prf_hz) ** rng.uniform(2, 8))
    for _ in range(noise.bands):
        level_db = noise.interference_db + 3 * smooth_field(rng, grid, rng.uniform(1, 20))
        offset = (doppler_hz - _interferer_hz(rng, radar)) / log_uniform(rng, 0.08, 0.5)
        floor = floor + from_db(level_db)[..., None] * np.exp(-(offset**2) / 2, dtype=np.float32)
    return floor


def _interferer_hz(rng: Generator, radar: Radar) -> float:
    return rng.uniform(-1, 1) * min(radar.prf_hz / 2, 3)


def _meteors(rng: Generator, count: int, radar: Radar, level_db: float) -> Samples:
    """Trails that appear at once, drift with the wind and decay within a second or so."""

    def draw(low: float, high: float) -> np.ndarray:
        return rng.uniform(low, high, (count, 1))

    age_s = radar.seconds - rng.choice(radar.seconds, (count, 1))
    envelope = (age_s >= 0) * np.exp(-np.abs(age_s) / draw(0.03, 1))
    amplitude = np.sqrt(from_db(level_db + draw(-5, 12)) * radar.pulses) / envelope.sum(-1)[:, None]
    trails = amplitude * envelope * phasor(2 * np.pi * draw(-3, 3) * age_s)
    return np.asarray(trails, np.complex64)
