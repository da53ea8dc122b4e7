"""Sites whose clutter has a peculiarity that calm and rough dwells lack.

A site keeps its place, its radar and its peculiarity. The sector in view, the sea and the
ionosphere change from dwell to dwell.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

from numpy.random import Generator

from coastlock.simulation.conditions import Conditions, draw_conditions
from coastlock.simulation.radar import Radar
from coastlock.simulation.scenes import Scene, simulate_scene, site_geometry


@dataclass(frozen=True)
class Site:
    place: tuple[float, float, float]  # latitude, longitude, boresight
    radar: Radar
    peculiarity: Callable[[Generator, Conditions], Conditions]

    def simulate(self, rng: Generator) -> Scene:
        geometry = site_geometry(
            *self.place,
            first_range_km=rng.uniform(1300, 1600),
            mid_steer_deg=rng.uniform(-12, 12),
        )
        conditions = self.peculiarity(rng, draw_conditions(rng, "calm"))
        return simulate_scene(rng, geometry, radar=self.radar, conditions=conditions)


def _wind_farms(rng: Generator, usual: Conditions) -> Conditions:
    """Rotors modulate the land's echo, here at about the Bragg frequency and at twice that."""
    rotor_hz, level_db = rng.uniform(0.33, 0.41), rng.uniform(-11, -6)
    sidebands = (rotor_hz, level_db), (2 * rotor_hz, level_db - 6)
    return replace(usual, land=replace(usual.land, sidebands=sidebands))


def _layered_ionosphere(rng: Generator, usual: Conditions) -> Conditions:
    """Four paths of like strength: both magneto-ionic rays, by two layers."""
    split_hz, layer_hz = rng.uniform(0.08, 0.14), rng.uniform(0.2, 0.3)
    offsets_hz = split_hz, layer_hz, layer_hz + split_hz
    modes = tuple((offset_hz, rng.uniform(-5, -1)) for offset_hz in offsets_hz)
    return replace(usual, ionosphere=replace(usual.ionosphere, modes=modes))


def _crowded_band(rng: Generator, usual: Conditions) -> Conditions:
    """Three carriers and two modulated signals, often stronger than the land's echo."""
    noise = replace(usual.noise, tones=3, bands=2, interference_db=rng.uniform(25, 35))
    return replace(usual, clutter_to_noise_db=rng.uniform(42, 58), noise=noise)


def _leaking_transmitter(rng: Generator, usual: Conditions) -> Conditions:
    """Its direct signal puts a line at zero Doppler in every cell, sea included."""
    return replace(usual, noise=replace(usual.noise, leak_db=rng.uniform(-18, -10)))


SITES = {
    "sidebands": Site((47.0, 0.0, 115.0), Radar(14e6, 8.0, 256), _wind_farms),
    "multipath": Site((-21.0, 123.0, 350.0), Radar(18e6, 8.0, 256), _layered_ionosphere),
    "interference": Site((45.0, 122.0, 140.0), Radar(10e6, 6.0, 256), _crowded_band),
    "leakage": Site((33.0, -82.0, 168.0), Radar(21e6, 10.0, 256), _leaking_transmitter),
}
