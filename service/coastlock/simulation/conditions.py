"""The state of sea, land, ionosphere and noise during one dwell.

A `*_spread` is the standard deviation of a smooth field across the dwell.
"""

from dataclasses import dataclass, field, replace
from typing import Literal

from numpy.random import Generator

from coastlock.simulation.fields import log_uniform

Weather = Literal["calm", "rough"]


@dataclass(frozen=True)
class Sea:
    wind_ratio_db: float = 6.0  # the approaching Bragg line over the receding one
    wind_spread_db: float = 4.0
    line_width_hz: float = 0.012  # standard deviation
    continuum_db: float = -18.0  # second order over first, in total power
    current_mps: float = 0.0  # towards the radar
    current_spread_mps: float = 0.1
    grazing_deg: float = 15.0


@dataclass(frozen=True)
class Land:
    level_db: float = -8.0  # over the sea
    texture_db: float = 3.0  # from cell to cell
    line_width_hz: float = 0.004
    steady_share: float = 0.0  # of the power; the rest fades
    sidebands: tuple[tuple[float, float], ...] = ()  # ± offset in Hz, level in dB


@dataclass(frozen=True)
class Scatter:
    """One hump of a spread channel's Doppler spectrum."""

    offset_hz: float
    width_hz: float  # standard deviation
    level_db: float


@dataclass(frozen=True)
class OtherGround:
    """A mode by another layer, which brings each cell the echo of other ground."""

    offset_hz: float
    level_db: float  # over the first mode, in the middle of the dwell
    slope_db: float  # from the first range to the last
    displacement_cells: int  # along range
    follows: float = 0.0  # how much of the first mode's changes of shift it shares


@dataclass(frozen=True)
class Ionosphere:
    shift_hz: float = 0.1
    shift_spread_hz: float = 0.05
    wobble_rad: float = 0.3
    fading_spread_db: float = 3.0
    # Further paths to the same ground: offset in Hz, level in dB.
    modes: tuple[tuple[float, float], ...] = ()
    scatter: tuple[Scatter, ...] = ()  # a random gain with this spectrum multiplies every cell
    other_ground: tuple[OtherGround, ...] = ()


@dataclass(frozen=True)
class Noise:
    meteor_share: float = 0.0  # of the cells
    lightning_share: float = 0.0  # of the ranges
    tones: int = 0  # narrow-band interferers, each along one Doppler line
    bands: int = 0  # wide-band ones, each raising a stretch of the floor
    interference_db: float = 15.0  # over the noise, for all four kinds
    colour_db: float = 0.0  # how much the floor rises towards the ends of the axis
    leak_db: float = -100.0  # the receiver's own zero-Doppler line, over the clutter
    silent_share: float = 0.0  # of the cells, which hold noise only


@dataclass(frozen=True)
class Conditions:
    clutter_to_noise_db: float = 45.0  # the sea's whole echo over the noise in one bin
    range_decay_db: float = 0.0  # from the first range to the last
    scale_cells: float = 12.0  # of the smooth fields; 0 makes the cells unrelated
    sea: Sea = field(default_factory=Sea)
    land: Land = field(default_factory=Land)
    ionosphere: Ionosphere = field(default_factory=Ionosphere)
    noise: Noise = field(default_factory=Noise)


def draw_conditions(rng: Generator, weather: Weather) -> Conditions:
    """Sky-wave conditions. Rough ones have weak clutter, large shifts, multipath and meteors."""
    calm = Conditions(
        clutter_to_noise_db=rng.uniform(35, 70),
        range_decay_db=rng.uniform(-3, 10),
        scale_cells=log_uniform(rng, 6, 30),
        sea=_draw_sea(rng),
        land=_draw_land(rng),
        ionosphere=Ionosphere(
            shift_hz=rng.uniform(-0.5, 0.5),
            shift_spread_hz=rng.uniform(0, 0.12),
            wobble_rad=rng.uniform(0, 0.7),
            fading_spread_db=rng.uniform(1, 5),
        ),
        noise=Noise(meteor_share=rng.uniform(0, 0.005)),
    )
    if weather == "calm":
        return calm
    modes = int(rng.choice(3, p=[0.25, 0.68, 0.07]))
    return replace(
        calm,
        clutter_to_noise_db=rng.uniform(24, 45),
        ionosphere=Ionosphere(
            shift_hz=rng.uniform(-1, 1) * rng.choice([1, 2], p=[0.75, 0.25]),
            shift_spread_hz=rng.uniform(0.03, 0.2),
            wobble_rad=rng.uniform(0.2, 1.5),
            fading_spread_db=rng.uniform(2, 6),
            modes=tuple(
                (rng.choice([-1, 1]) * log_uniform(rng, 0.06, 0.6), rng.uniform(-18, -3))
                for _ in range(modes)
            ),
        ),
        noise=Noise(
            meteor_share=rng.uniform(0, 0.04),
            lightning_share=rng.uniform(0, 0.04) * (rng.random() < 0.4),
            tones=int(rng.random() < 0.2),
            bands=int(rng.random() < 0.1),
            interference_db=rng.uniform(5, 20),
        ),
    )


def draw_scatter(rng: Generator) -> tuple[Scatter, ...]:
    """One to four rays, some of them diffuse, on skirts and a floor of scattered power."""
    humps = []
    for ray in range(rng.choice([1, 2, 3, 4], p=[0.25, 0.35, 0.25, 0.15])):
        offset_hz = rng.choice([-1, 1]) * log_uniform(rng, 0.06, 1.5) if ray else 0.0
        level_db = -24 * rng.random() ** 1.5 if ray else 0.0
        humps.append(Scatter(offset_hz, log_uniform(rng, 0.004, 0.09), level_db))
        if rng.random() < 0.6:
            width_hz = log_uniform(rng, 0.06, 0.5)
            skirt_hz = offset_hz + rng.normal(0, 0.7 * width_hz)
            humps.append(Scatter(skirt_hz, width_hz, level_db - rng.uniform(2, 25)))
    for _ in range(rng.integers(3)):
        humps.append(Scatter(rng.normal(0, 1.2), log_uniform(rng, 0.2, 2), -rng.uniform(10, 35)))
    return tuple(humps)


def draw_other_ground(rng: Generator) -> tuple[OtherGround, ...]:
    """A second layer and, mostly, the mixed paths, which lie halfway in shift and on the ground."""
    second = OtherGround(
        offset_hz=rng.choice([-1, 1]) * log_uniform(rng, 0.06, 1.2),
        level_db=rng.uniform(-13, 2),
        slope_db=rng.normal(0, 10),
        displacement_cells=int(rng.choice([-1, 1]) * rng.integers(3, 16)),
    )
    mixed = OtherGround(
        second.offset_hz / 2,
        second.level_db / 2 + rng.uniform(-3, 3),
        second.slope_db / 2,
        second.displacement_cells // 2,
        follows=0.5,
    )
    return (second, mixed) if rng.random() < 0.6 else (second,)


def draw_surface_wave_conditions(rng: Generator) -> Conditions:
    """No ionosphere, but stronger currents, a fast decay with range and receiver artefacts."""
    clutter_to_noise_db = rng.uniform(25, 75)
    return Conditions(
        clutter_to_noise_db=clutter_to_noise_db,
        range_decay_db=rng.uniform(0, clutter_to_noise_db - 20),
        scale_cells=log_uniform(rng, 3, 20),
        sea=replace(
            _draw_sea(rng),
            current_mps=rng.normal(0, 0.35),
            current_spread_mps=rng.uniform(0, 0.25),
            grazing_deg=0.0,
        ),
        land=replace(
            _draw_land(rng),
            level_db=rng.uniform(-16, 8),
            line_width_hz=log_uniform(rng, 3e-4, 5e-3),
        ),
        ionosphere=Ionosphere(0.0, 0.0, 0.0, rng.uniform(0.5, 4)),
        noise=Noise(
            lightning_share=rng.uniform(0, 0.1) * (rng.random() < 0.3),
            tones=int(rng.random() < 0.15),
            bands=int(rng.choice(4, p=[0.35, 0.3, 0.25, 0.1])),
            interference_db=rng.uniform(3, 26),
            colour_db=rng.uniform(0, 25) * (rng.random() < 0.3),
            leak_db=rng.uniform(-50, -24),
        ),
    )


def _draw_sea(rng: Generator) -> Sea:
    return Sea(
        wind_ratio_db=rng.uniform(-20, 20),
        wind_spread_db=rng.uniform(0, 9),
        line_width_hz=log_uniform(rng, 0.004, 0.03),
        continuum_db=rng.uniform(-29, -6),
        current_mps=rng.normal(0, 0.2),
        current_spread_mps=rng.uniform(0, 0.25),
        grazing_deg=rng.uniform(3, 35),
    )


def _draw_land(rng: Generator) -> Land:
    return Land(
        level_db=rng.uniform(-20, 5),
        texture_db=rng.uniform(0.5, 5),
        line_width_hz=log_uniform(rng, 0.001, 0.015),
        steady_share=rng.choice([0, rng.random(), 1]),
    )
