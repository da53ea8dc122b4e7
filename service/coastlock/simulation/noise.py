"""Everything that the radar hears besides clutter: [look, range, azimuth, pulse]."""

import numpy as np
from numpy.random import Generator
from scipy import fft

from coastlock.simulation.conditions import Noise
from coastlock.simulation.fields import complex_noise, from_db, phasor, smooth_field
from coastlock.simulation.radar import Radar, Samples


def noise_samples(rng: Generator, grid: tuple[int, ...], radar: Radar, noise: Noise) -> Samples:
    """A floor of unit power, with meteors, lightning and interference on top."""
    samples = complex_noise(rng, (radar.looks, *grid, radar.pulses))
    if noise.colour_db:
        edge = np.abs(2 * fft.fftfreq(radar.pulses)) ** rng.uniform(2, 8)
        samples = fft.ifft(fft.fft(samples) * np.sqrt(from_db(noise.colour_db * edge)))

    # Lightning reaches every beam of the ranges that it strikes.
    struck = rng.random(grid[0]) < noise.lightning_share
    samples[:, struck] *= np.sqrt(1 + from_db(noise.interference_db))

    trails = rng.random(grid) < noise.meteor_share
    samples[0, trails] += _meteors(rng, int(trails.sum()), radar, noise.interference_db)

    for _ in range(noise.tones):
        level_db = noise.interference_db + 3 * smooth_field(rng, grid[1:], 6)[:, None]
        tone_hz = rng.uniform(-1, 1) * min(radar.prf_hz / 2, 4)
        phase = 2 * np.pi * (tone_hz * radar.seconds + rng.random((*grid, 1)))
        samples += np.sqrt(from_db(level_db) / radar.pulses) * phasor(phase)
    return samples


def _meteors(rng: Generator, count: int, radar: Radar, level_db: float) -> Samples:
    """Trails that appear at once, drift with the wind and decay within a second or so."""

    def draw(low: float, high: float) -> np.ndarray:
        return rng.uniform(low, high, (count, 1))

    age_s = radar.seconds - rng.choice(radar.seconds, (count, 1))
    envelope = (age_s >= 0) * np.exp(-np.abs(age_s) / draw(0.03, 1))
    amplitude = np.sqrt(from_db(level_db + draw(-5, 12)) * radar.pulses) / envelope.sum(-1)[:, None]
    trails = amplitude * envelope * phasor(2 * np.pi * draw(-3, 3) * age_s)
    return np.asarray(trails, np.complex64)
