"""The ray tracer's agreement and speed beside PyRayHF, and the cost of a traced dwell.

python -m benchmarks.tracer
"""

import time
from dataclasses import replace
from functools import partial
from timeit import timeit

import numpy as np
from threadpoolctl import threadpool_limits

from coastlock.propagation.stratified import Fan
from coastlock.simulation.traced.ionosphere import Ionosphere
from coastlock.simulation.traced.kinds import KINDS, draw_watch
from coastlock.simulation.traced.profiles import HEIGHTS_KM, Profile
from coastlock.simulation.traced.rays import shoot
from tests.simulation import layers

CARRIER_HZ = 14e6
DWELLS = 15


def traced(ionosphere: Ionosphere, elevation_deg: np.ndarray) -> tuple[np.ndarray, float]:
    """Ground range and group path [2, elevation], and hops a second."""
    medium = ionosphere.medium(layers.EPOCH, CARRIER_HZ)
    shoot(medium, CARRIER_HZ, 0.0, np.zeros(1), elevation_deg)  # compiles
    start = time.process_time()
    hops = shoot(medium, CARRIER_HZ, 0.0, np.zeros(50), elevation_deg, longest_km=1e4)
    rate = sum(np.isfinite(hop.group_km).sum() for hop in hops) / (time.process_time() - start)
    return np.array([np.abs(hops[0].ground[0]), hops[0].group_km[0]]), rate


def agreement() -> None:
    print("| Against | Rays | Ground range, median, worst km | Group path | Its hops/s | Ours |")
    print("|---|" + "---:|" * 5)

    def row(name: str, gaps_km: np.ndarray, its: str, ours: float) -> None:
        gaps = (f"{np.median(km):.2f}, {km.max():.2f}" for km in np.abs(gaps_km))
        print(f"| {name} | {gaps_km.shape[1]} | {' | '.join(gaps)} | {its} | {ours:.0f} |")

    elevation_deg = np.arange(2, 24, 0.5)
    ours, rate = traced(layers.quasi_parabolic(), elevation_deg)
    exact = layers.closed_form(CARRIER_HZ, elevation_deg)
    row("A quasi-parabolic layer's closed form", ours - exact, "", rate)

    # The worst ray, at 6.5°, skims the E layer's peak, where any error is magnified.
    elevation_deg = np.arange(2, 31, 0.5)
    ours, rate = traced(layers.level(layers.two_layers_mhz(HEIGHTS_KM)), elevation_deg)
    layers.by_pyrayhf(CARRIER_HZ, elevation_deg[:1], 1.0)  # imports
    for step_km in (1.0, 0.05):
        start = time.process_time()
        theirs = layers.by_pyrayhf(CARRIER_HZ, elevation_deg, step_km)
        its = f"{len(elevation_deg) / (time.process_time() - start):.0f}"
        row(f"PyRayHF, heights {step_km:g} km apart", ours - theirs, its, rate)


def level_profile() -> None:
    """Bouguer's integrals, which the matcher's curves and the soundings use, beside PyRayHF."""
    print("\n| Heights apart, km | Rays | Ground range, median, worst km | Group path ", end="")
    print("| PyRayHF, rays/s | Ours | Times as many |\n|---|" + "---:|" * 6)
    elevation_deg = np.arange(2, 31, 0.5)
    for step_km in (0.25, 0.05, 0.01):
        height_km = np.arange(0, 600, step_km)
        trace = partial(
            Fan.trace, height_km, layers.two_layers_mhz(height_km), CARRIER_HZ, elevation_deg
        )
        fan, start = trace(), time.process_time()
        theirs = layers.by_pyrayhf(CARRIER_HZ, elevation_deg, step_km)
        its = len(elevation_deg) / (time.process_time() - start)
        ours = 20 * len(elevation_deg) / timeit(trace, number=20, timer=time.process_time)
        gaps_km = np.abs([fan.ground_km, fan.group_km] - theirs)
        gaps = " | ".join(f"{np.median(km):.2f}, {km.max():.2f}" for km in gaps_km)
        print(f"| {step_km} | {len(elevation_deg)} | {gaps} | {its:.0f} | {ours:.0f} ", end="")
        print(f"| {ours / its:.0f} |")


def dwells() -> None:
    print("\n| 80 × 24 cells, 256 pulses | Truth alone, median s | With spectra | Mean |")
    print("|---|" + "---:|" * 3)
    measured = [Profile(HEIGHTS_KM, layers.two_layers_mhz(HEIGHTS_KM))]
    for kind in KINDS:
        seconds = []
        for seed in range(DWELLS):
            rng, start = np.random.default_rng(seed), time.process_time()
            watch = draw_watch(
                rng,
                kind,
                grid=(80, 24),
                profiles=measured if kind == "measured" else (),
                radar=lambda drawn: replace(drawn, prf_hz=8.0, pulses=256),
            )
            drawn_s = time.process_time() - start  # drawing has traced the truth
            watch.scene(rng)
            seconds.append((drawn_s, time.process_time() - start))
        truth_s, whole_s = np.median(seconds, axis=0)
        print(f"| {kind} | {truth_s:.2f} | {whole_s:.2f} | {np.mean(seconds, axis=0)[1]:.2f} |")


if __name__ == "__main__":
    with threadpool_limits(1):
        agreement()
        level_profile()
        dwells()
