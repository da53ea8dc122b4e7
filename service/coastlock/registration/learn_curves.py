"""Rebuilds `curves.npz`, the library of height curves.

    python -m coastlock.registration.learn_curves

Each curve is the low F ray through one level profile at one carrier. A third of the profiles are
the International Reference Ionosphere as PyIRI gives it, a third are those distorted, and a third
are made of parabolic and Chapman layers, so that days far from climatology are there too.
Over half of each get a ledge, since the curves of ledges differ the most.
"""

import argparse
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from numpy.random import Generator
from scipy.ndimage import gaussian_filter1d

from coastlock.dwell.types import Doubles
from coastlock.propagation.ledge import Ledge
from coastlock.propagation.stratified import Fan
from coastlock.registration.curves import FILE, RANGES_KM, Library

_HEIGHTS_KM = np.arange(80.0, 560, 1.25)
_PLACES_A_DAY = 250
_MHZ2_PER_ELECTRON_M3 = 80.6e-12
_SKIPS_KM = 600.0, 2900.0
_CAUSTIC_KM = 25.0  # this near the skip edge, the low and high rays are one echo
_HIGH_RAY_SHARE = 0.04
_LEDGE_SHARE = 0.6


def learn(count: int, seed: int = 0) -> dict[str, Library]:
    """The low ray's library, of `count` curves, and a smaller one of the high ray."""
    rng = np.random.default_rng(seed)
    rows: dict[str, list[tuple[Doubles, Doubles, float, float, bool]]] = {"F": [], "F-high": []}
    for plasma_mhz, has_ledge in _profiles(rng):
        carrier_hz = 1e6 * plasma_mhz.max() * rng.uniform(1.1, 3.4)
        fan = Fan.trace(_HEIGHTS_KM, plasma_mhz, carrier_hz)
        for leg in ("F", "F-high")[: 1 + (rng.random() < _HIGH_RAY_SHARE)]:
            height_km, power_db = fan.echo(RANGES_KM, leg)
            reached = RANGES_KM[np.isfinite(height_km)]
            if len(reached) > 5 and _SKIPS_KM[0] < reached[0] < _SKIPS_KM[1]:
                skip_km = fan.group_km[fan.group_km > reached[0] - 40].min()
                edge = RANGES_KM.searchsorted(skip_km + _CAUSTIC_KM)
                height_km[:edge] = 2 * height_km[edge] - height_km[edge + 1]
                rows[leg].append((height_km, power_db, skip_km, carrier_hz, has_ledge))
        if len(rows["F"]) == count:
            break
    return {
        leg: Library.of(*map(np.array, zip(*found, strict=True))) for leg, found in rows.items()
    }


def _profiles(rng: Generator) -> Iterator[tuple[Doubles, bool]]:
    """Plasma frequencies at random places and times, and whether each has a ledge; without end."""
    import PyIRI

    while True:
        month, hour, flux = int(rng.integers(1, 13)), rng.uniform(0, 24), rng.uniform(65, 210)
        lat = np.degrees(np.arcsin(rng.uniform(-0.93, 0.93, _PLACES_A_DAY)))
        lon = rng.uniform(-180, 180, _PLACES_A_DAY)
        *_, density = PyIRI.main_library.IRI_density_1day(
            2020, month, 15, np.array([hour]), lon, lat, _HEIGHTS_KM, flux, PyIRI.coeff_dir
        )
        for square in _MHZ2_PER_ELECTRON_M3 * density[0].T:
            change = rng.integers(3)
            if change == 2:
                square = _layered(rng, square)
            if change:
                square = _distorted(rng, square)
            if has_ledge := rng.random() < _LEDGE_SHARE:
                square = Ledge.draw(rng).cut_into(_HEIGHTS_KM, square)
            yield np.sqrt(gaussian_filter1d(square, 2.4, mode="nearest")), has_ledge


def _layered(rng: Generator, like: Doubles) -> Doubles:
    """E, F1 and F2 layers of other shapes, with the E and F2 peaks of the profile given."""

    def layer(peak_km: float, half_km: float) -> Doubles:
        depth = (_HEIGHTS_KM - peak_km) / half_km
        chapman = np.exp(1 - 1.5 * depth - np.exp(-1.5 * depth))
        parabola = rng.uniform(0, 1) ** 0.5
        return np.asarray(parabola * (1 - depth**2).clip(0) + (1 - parabola) * chapman)

    e_peak, f_peak = like[_HEIGHTS_KM <= 116].max(), like.max()
    peak_km = _HEIGHTS_KM[like.argmax()] + rng.normal(-10, 25)
    f2 = f_peak * layer(peak_km, min(rng.uniform(35, 130), max(peak_km - 130, 30)))
    f1 = min(rng.uniform(0.8, 2.2) * e_peak, 0.8 * f_peak) * layer(rng.uniform(160, 210), 55)
    valley = e_peak * rng.uniform(0.1, 0.95) * (_HEIGHTS_KM > 110) * (peak_km > _HEIGHTS_KM)
    return np.asarray(
        np.sum(np.array([e_peak * layer(110, 20), valley, f1, f2]) ** 3, 0) ** (1 / 3)
    )


def _distorted(rng: Generator, square: Doubles) -> Doubles:
    """The F region lifted and stretched, and its density rippled."""
    peak_km = _HEIGHTS_KM[square.argmax()]
    moved_km = rng.normal(0, 18) + rng.normal(0, 0.18) * (_HEIGHTS_KM - peak_km)
    moved_km *= ((_HEIGHTS_KM - 110) / 100).clip(0, 1)
    ripple = gaussian_filter1d(rng.standard_normal(len(square)), 32) * rng.uniform(0, 1.25)
    return np.asarray(np.interp(_HEIGHTS_KM - moved_km, _HEIGHTS_KM, square) * np.exp(ripple))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--curves", type=int, default=24_000)
    parser.add_argument("--out", type=Path, default=FILE)
    options = parser.parse_args()
    Library.save(learn(options.curves), options.out)


if __name__ == "__main__":
    main()
