"""From slow-time samples to spectra, also where some of the pulses are missing."""

from functools import lru_cache

import numpy as np
from numpy.typing import DTypeLike

from coastlock.dwell.types import Mask
from coastlock.dwell.variable import Array

_MOST_MISSING = 0.25  # of a cell's pulses; beyond that it has no spectrum
_ROUNDS, _STEPS = 3, 8


def power(real: Array, imaginary: Array, precision: DTypeLike) -> Array:
    """Of the Hann-windowed FFT along the last axis, by rising Doppler."""
    pulses = real.shape[-1]
    samples = np.empty(real.shape, np.result_type(precision, 1j))
    samples.real, samples.imag = real, imaginary
    samples *= _window(pulses, samples.dtype)
    spectra = np.fft.fft(samples, norm="ortho")  # unscaled, it is half as fast
    if (broken := ~np.isfinite(spectra[..., 0])).any():
        gaps = ~np.isfinite(samples)
        broken &= gaps.mean(axis=-1) <= _MOST_MISSING
        spectra[broken] = np.fft.fft(_completed(samples[broken], gaps[broken]), norm="ortho")
    amplitudes = np.abs(spectra)
    return np.square(amplitudes, out=amplitudes)


@lru_cache(4)
def _window(pulses: int, dtype: np.dtype[np.complexfloating]) -> Array:
    """Hann's, turned so that the FFT has zero Doppler in the middle."""
    turns = np.arange(pulses) * (pulses // 2) % pulses / pulses
    return np.asarray(np.hanning(pulses + 1)[:-1] * np.exp(2j * np.pi * turns), dtype)


def _completed(samples: Array, gaps: Mask) -> Array:
    """Windowed samples [cell, pulse], with the gaps filled so as to add the least to the spectrum.

    A zero would spread the clutter over every bin. The fill minimises Σ |X|² / P by conjugate
    gradients, where P is the smoothed spectrum from the round before.
    """
    samples = np.where(gaps, 0, samples).astype(complex)
    for _ in range(_ROUNDS):
        power = np.abs(np.fft.fft(samples)) ** 2
        power = np.sum([np.roll(power, shift, -1) for shift in range(-2, 3)], axis=0)
        floor = np.median(power, axis=-1, keepdims=True) + 1e-12 * power.max(-1, keepdims=True)
        weights = _ratio(floor, power + floor)
        residual = -np.fft.ifft(weights * np.fft.fft(samples)) * gaps
        direction = residual
        for _ in range(min(_STEPS, gaps.sum(axis=-1).max(initial=0))):
            bent = np.fft.ifft(weights * np.fft.fft(direction)) * gaps
            size = _dot(residual, residual)
            step = _ratio(size, _dot(direction, bent))
            samples += step * direction
            residual = residual - step * bent
            direction = residual + _ratio(_dot(residual, residual), size) * direction
    return samples


def _dot(first: Array, second: Array) -> Array:
    return np.asarray(np.vecdot(first, second).real[:, None])


def _ratio(above: Array, below: Array) -> Array:
    return np.asarray(above / np.where(below > 0, below, np.inf))
