"""Level ionospheres whose rays are known by other means."""

from datetime import UTC, datetime

import numpy as np

from coastlock.earth.plane import EARTH_RADIUS_KM as R
from coastlock.simulation.traced.ionosphere import Ionosphere
from coastlock.simulation.traced.profiles import HEIGHTS_KM, Profile

SITE = 27.0, 31.0
EPOCH = datetime(2024, 3, 20, 10, tzinfo=UTC)
CRITICAL_MHZ, PEAK_KM, THICKNESS_KM = 7.0, 300.0, 100.0
_PEAK, _BASE = R + PEAK_KM, R + PEAK_KM - THICKNESS_KM


def level(plasma_mhz, **more):
    return Ionosphere(SITE, EPOCH, Profile(HEIGHTS_KM, plasma_mhz, smoothing_km=0), **more)


def quasi_parabolic(**more):
    radius = R + HEIGHTS_KM
    shape = 1 - ((radius - _PEAK) / THICKNESS_KM * _BASE / radius) ** 2
    return level(CRITICAL_MHZ * np.sqrt(shape.clip(0)), **more)


def closed_form(carrier_hz, elevation_deg):
    """Ground range and group path through it (Croft and Hoogasian 1968); NaN if a ray escapes."""
    elevation, ratio = np.radians(elevation_deg), (1e6 * CRITICAL_MHZ / carrier_hz) ** 2
    entry = np.arccos(R / _BASE * np.cos(elevation))
    depth, sine = ratio * (_BASE / THICKNESS_KM) ** 2, np.sin(entry)
    a, b = 1 - ratio + depth, -2 * _PEAK * depth
    c = depth * _PEAK**2 - (R * np.cos(elevation)) ** 2
    root = np.where(b**2 > 4 * a * c, b**2 - 4 * a * c, np.nan)
    turn = np.log(root / (4 * c * (sine + c**0.5 / _BASE + b / (2 * c**0.5)) ** 2))
    ground = 2 * R * (entry - elevation - R * np.cos(elevation) / (2 * c**0.5) * turn)
    delay = np.log(root / (2 * a * _BASE + b + 2 * _BASE * a**0.5 * sine) ** 2)
    inside = (-_BASE * sine - b / (4 * a**0.5) * delay) / a
    return ground, 2 * (_BASE * sine - R * np.sin(elevation) + inside)


def two_layers_mhz(height_km):
    """Chapman's E and F layers by day."""
    layers = (3.0, 110, 10), (8.0, 290, 50)
    depths = ((mhz, (height_km - peak_km) / scale_km) for mhz, peak_km, scale_km in layers)
    return np.sqrt(sum(mhz**2 * np.exp((1 - z - np.exp(-z)) / 2) for mhz, z in depths))


def by_pyrayhf(carrier_hz, elevations_deg, step_km):
    """Ground range and group path through the two layers, by Snell's law on a grid of heights."""
    from PyRayHF.library import freq2den, trace_ray_spherical_snells

    height_km = np.arange(0, 400, step_km)
    density, none = freq2den(1e6 * two_layers_mhz(height_km)), np.zeros(len(height_km))
    rays = [
        trace_ray_spherical_snells(carrier_hz, angle, height_km, density, none, none, R_E=R)
        for angle in elevations_deg
    ]
    return np.array(
        [(ray["ground_range_km"], 299_792.458 * ray["group_delay_sec"]) for ray in rays]
    ).T
