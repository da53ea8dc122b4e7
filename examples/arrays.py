"""Classify arrays in your own process, with no server: python arrays.py"""

import numpy as np

import coastlock

# Stand-in spectra for 20 ranges and 4 beams: two Bragg lines out to range 10, then a land line.
doppler_hz = np.fft.fftshift(np.fft.fftfreq(256, 1 / 4))
sea = np.exp(-(((abs(doppler_hz) - 0.39) / 0.03) ** 2))
land = np.exp(-((doppler_hz / 0.02) ** 2))
mean_power = 1 + 1e4 * np.repeat([[sea], [land]], 10, axis=0)
power = np.random.default_rng(0).exponential(mean_power, (20, 4, 256))

model = coastlock.load_model()
answer = coastlock.classify({"power": power, "doppler_hz": doppler_hz, "carrier_hz": 15e6}, model)

for cell in (0, 19):
    print(f"range {cell}: {answer['classes'][answer['labels'][cell, 0]]}")
