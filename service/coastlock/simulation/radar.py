"""The simulated radar: its waveform, and how it turns pulses into spectra."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from scipy import fft

from coastlock.dwell.types import DopplerAxis, Floats, bragg_hz
from coastlock.simulation.fields import log_uniform

Samples = NDArray[np.complex64]

# Coefficients of the cosine series.
WINDOWS = {
    "hann": (0.5, 0.5),
    "hamming": (0.54, 0.46),
    "blackman": (0.42, 0.5, 0.08),
    "blackman-harris": (0.35875, 0.48829, 0.14128, 0.01168),
    "rectangular": (1.0,),
}
_PULSE_ODDS = {
    64: 0.06,
    100: 0.06,
    128: 0.25,
    192: 0.1,
    256: 0.27,
    512: 0.18,
    1024: 0.06,
    2048: 0.02,
}
_COARSEST_BIN_BRAGG = 0.45  # just inside what the front end accepts


@dataclass(frozen=True)
class Radar:
    carrier_hz: float
    prf_hz: float
    pulses: int
    window: str = "hann"
    looks: int = 1  # periodograms averaged
    padding: int = 1  # transform length over pulses
    crop_hz: tuple[float, float] = (-np.inf, np.inf)
    notch_hz: float = 0.0  # half-width blanked around zero Doppler

    @property
    def seconds(self) -> Floats:
        return np.arange(self.pulses, dtype=np.float32) / np.float32(self.prf_hz)

    @property
    def resolution_hz(self) -> float:
        return self.prf_hz / self.pulses

    def spectra(self, samples: Samples) -> tuple[Floats, DopplerAxis]:
        """Power [..., bin] of samples [look, ..., pulse]; unit noise gives 1 in each bin."""
        angle = 2 * np.pi * np.arange(self.pulses) / self.pulses
        taper = sum((-1) ** k * a * np.cos(k * angle) for k, a in enumerate(WINDOWS[self.window]))
        taper = (taper / np.linalg.norm(taper)).astype(np.float32)
        bins = self.pulses * self.padding
        power = fft.fftshift((np.abs(fft.fft(samples * taper, bins)) ** 2).mean(axis=0), axes=-1)
        doppler_hz = fft.fftshift(fft.fftfreq(bins, 1 / self.prf_hz))
        notch = np.abs(doppler_hz) < self.notch_hz
        power[..., notch] = 0.5 * power.min(axis=-1, keepdims=True)
        kept = (self.crop_hz[0] <= doppler_hz) & (doppler_hz <= self.crop_hz[1])
        return power.compress(kept, axis=-1), DopplerAxis(doppler_hz[kept], self.carrier_hz)


def draw_radar(rng: Generator, carrier_hz: float | None = None) -> Radar:
    """A typical sky-wave radar: 5-28 MHz, 10-60 s, one periodogram."""
    carrier_hz = carrier_hz or rng.uniform(5e6, 28e6)
    pulses = int(rng.choice([128, 256, 512, 1024]))
    shortest_s = max(10, 1 / (_COARSEST_BIN_BRAGG * bragg_hz(carrier_hz)), pulses / 50)
    dwell_s = rng.uniform(shortest_s, min(60, pulses / 2.5))
    window = str(rng.choice(["hann", "hamming", "blackman", "blackman-harris"]))
    return Radar(carrier_hz, pulses / dwell_s, pulses, window)


def draw_any_radar(rng: Generator, looks: int = 1) -> Radar:
    """Any HF radar: 3-50 MHz, from barely resolved to very long dwells, some of them aliased."""
    carrier_hz = log_uniform(rng, 3e6, 50e6)
    bragg = bragg_hz(carrier_hz)
    pulses = int(rng.choice(list(_PULSE_ODDS), p=list(_PULSE_ODDS.values())))
    lowest_prf_hz = max(2.6 * bragg, pulses * bragg / 200)
    prf_hz = log_uniform(rng, lowest_prf_hz, pulses * bragg * _COARSEST_BIN_BRAGG)
    window = str(rng.choice(list(WINDOWS)))
    padding = int(rng.choice([1, 2, 4], p=[0.8, 0.14, 0.06]))
    return Radar(carrier_hz, prf_hz, pulses, window, looks, padding)


def draw_surface_wave_radar(rng: Generator) -> Radar:
    """Such radars mostly dwell for minutes at a low repetition rate, and average."""
    radar = draw_any_radar(rng, looks=int(log_uniform(rng, 1, 24)))
    if rng.random() < 0.3:
        return radar
    prf_hz = log_uniform(rng, 4, 14) * bragg_hz(radar.carrier_hz)
    return replace(radar, prf_hz=prf_hz, pulses=int(rng.choice([128, 256, 512])), padding=1)
