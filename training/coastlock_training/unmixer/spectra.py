"""The spectra of a batch of scenes, made in the Doppler domain so that every scene can be new.

This shares no echo with the time-domain simulator, which is therefore a fair test of the network.
"""

from math import pi

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor

from coastlock.dwell.types import DopplerAxis
from coastlock.registration.multipath.unmixer import BINS_PER_BRAGG, band_of
from coastlock.simulation.fields import log_uniform
from coastlock.simulation.radar import WINDOWS
from coastlock_training.unmixer.chance import Chance, from_db
from coastlock_training.unmixer.paths import TWO_HOPS, Paths, grazing_cosine

_STEPS, _PER_BRAGG = 256, 30  # of the fine axis on which the echo is drawn
_RADARS = 200


class Radars:
    """Each one's response [fine step, own bin], and the band [own bin, bin] made of those bins."""

    def __init__(self, rng: Generator, device: torch.device) -> None:
        drawn = zip(*(self._draw(rng) for _ in range(_RADARS)), strict=True)
        self.response, self.band, self.per_bragg = (
            torch.tensor(np.array(part)).float().to(device) for part in drawn
        )

    @staticmethod
    def _draw(rng: Generator) -> tuple[np.ndarray, np.ndarray, float]:
        resolved = log_uniform(rng, *rng.choice([(2.2, 28), (4, 18)]))
        per_bragg = resolved * (2 if resolved < 14 and rng.random() < 0.1 else 1)
        half = int(min(rng.uniform(2.2, 16), 4.2) * per_bragg)
        bins = (np.arange(-half, half + 1) + rng.uniform(-0.5, 0.5)) / per_bragg
        gaps = resolved * ((np.arange(_STEPS)[:, None] - _STEPS // 2) / _PER_BRAGG - bins)
        window = WINDOWS[rng.choice(list(WINDOWS), p=[0.35, 0.2, 0.2, 0.2, 0.05])]
        response = sum(a * (np.sinc(gaps - k) + np.sinc(gaps + k)) for k, a in enumerate(window))
        axis = DopplerAxis(bins * 0.102, 1e6)
        band = band_of(np.eye(len(bins), dtype=np.float32), axis, 0, 0.0)
        spare = 0, _STEPS - len(bins)
        response = np.pad(response / (2 * window[0]), ((0, 0), spare))
        return response, np.pad(band, (spare, (0, 0))), per_bragg


def draw_spectra(
    paths: Paths, land: Tensor, power: Tensor, centre: Tensor, radars: Radars, chance: Chance
) -> tuple[Tensor, Tensor]:
    """The band [scene, range, azimuth, bin] around the bin `centre`, and the radar's own bins in a
    Bragg frequency. `power` is each path's, over the noise in one bin."""
    count, hz = land.shape[1], 1 / paths.bragg_hz
    shift = paths.shift - centre / BINS_PER_BRAGG

    def ground(scale_cells: float) -> Tensor:
        """Each path sees its own stretch of one field."""
        field = chance.field(scale_cells).expand_as(land)
        rows, last = torch.arange(land.shape[2], device=land.device)[:, None], land.shape[2] - 1
        rows = (rows - paths.short_km / paths.cell_km).long()
        return field.gather(2, (rows % (2 * last) - last).abs())

    texture = 0.8 * torch.randn_like(land) + 0.6 * ground(4)
    on_land = power * land * from_db(chance.uniform(-22, 8) + chance.uniform(0.5, 5) * texture)
    wind = from_db((chance.uniform(-20, 20) + chance.uniform(0, 9) * ground(14)).clamp(-25, 25))
    receding = power * (1 - land) * from_db(chance.uniform(0, 2) * ground(10)) / (1 + wind)
    hops = 1 + (torch.arange(count, device=land.device)[:, None, None] == TWO_HOPS)
    bragg = grazing_cosine(paths.range_km, paths.short_km, hops).sqrt()
    bragg = torch.where(chance.at_times(0.1), chance.uniform(0.92, 1), bragg)
    drift = shift + (chance.normal(0.2) + chance.uniform(0, 0.25) * ground(12)) / hz / 1.56

    sea_at = _steps(torch.cat([drift - bragg, drift + bragg], 1))
    sea = _lines(*sea_at, torch.cat([receding, receding * wind], 1))
    land_at, steady = _steps(shift), chance.uniform(-1, 2).clamp(0, 1)
    phase = 2 * pi * torch.rand_like(land)
    tones = [_lines(*land_at, (on_land * steady).sqrt() * x) for x in (phase.cos(), phase.sin())]
    sea_shape, land_shape = _shapes(chance, hz)
    density = sea @ sea_shape + _lines(*land_at, on_land * (1 - steady)) @ land_shape

    radar = torch.randint(_RADARS, (chance.scenes,), device=land.device)
    response, band = radars.response[radar], radars.band[radar]
    density = density + _noise(chance) / response.square().sum(1, True).amax(2, True)
    amplitude = (density / 2).sqrt()
    real, imaginary = ((x + amplitude * torch.randn_like(x)) @ response for x in tones)
    seen = (real * real + imaginary * imaginary) @ band
    mean = (density + tones[0] ** 2 + tones[1] ** 2) @ (response.square() @ band)
    seen = seen.lerp(mean, (chance.at_times(0.08) * chance.uniform())[:, 0])  # several looks
    return torch.unflatten(seen, 1, chance.grid), radars.per_bragg[radar]


def _steps(place: Tensor) -> tuple[Tensor, Tensor]:
    """[scene, cell, 2 × line]: the fine steps to either side of each line, and their parts."""
    step = place.flatten(2).mT * _PER_BRAGG + _STEPS // 2
    below, inside = step.floor(), (step > 0) & (step < _STEPS - 1)
    parts = torch.cat([(1 - step + below) * inside, (step - below) * inside], 2)
    return torch.cat([below, below + 1], 2).clamp(0, _STEPS - 1).long(), parts


def _lines(steps: Tensor, parts: Tensor, size: Tensor) -> Tensor:
    spectra = size.new_zeros(*steps.shape[:2], _STEPS)
    return spectra.scatter_add_(2, steps, parts * size.flatten(2).mT.repeat(1, 1, 2))


def _shapes(chance: Chance, per_hz: Tensor) -> tuple[Tensor, Tensor]:
    """[scene, from, to]: how a Bragg line and the land line spread, with the channel's part."""
    gap = torch.arange(1 - _STEPS, _STEPS, device=chance.device) / _PER_BRAGG
    wobble = chance.at_times(0.5) * chance.log_uniform(0.002, 0.03) * per_hz
    copy = chance.at_times(0.1) * from_db(chance.uniform(-18, -2))
    copy_at = chance.sign() * chance.log_uniform(0.06, 0.6) * per_hz

    def bump(at: Tensor | float, width: Tensor) -> Tensor:
        return (-(((gap - at) / width.hypot(wobble).clamp(min=0.005)) ** 2) / 2).clamp(min=-40)

    def line(width_hz: Tensor) -> Tensor:
        width = width_hz * per_hz
        return bump(0, width).softmax(-1) + copy * bump(copy_at, width).softmax(-1)

    humps = bump(chance.normal(0.35, 4), chance.log_uniform(0.04, 0.9, 4)).softmax(-1)
    continuum = (humps * chance.normal(1, 4).softmax(1)).sum(1, True)
    sea = line(chance.log_uniform(0.004, 0.03)) + continuum * from_db(chance.uniform(-30, -6))
    land = line(chance.log_uniform(0.001, 0.015))
    steps = torch.arange(_STEPS, device=chance.device)
    lag = steps - steps[:, None] + _STEPS - 1
    return sea[:, 0, 0, lag], land[:, 0, 0, lag]


def _noise(chance: Chance) -> Tensor:
    """[scene, cell, fine step]: a floor of 1, with meteors, lightning, a tone and a band."""
    cells = torch.rand(chance.scenes, 1, *chance.grid, device=chance.device)
    struck = (cells < chance.log_uniform(1e-4, 0.04)) | (
        cells[..., :1] > 1 - chance.at_times(0.1) * chance.uniform(0, 0.04)
    )
    floor = 1 + struck * from_db(chance.uniform(5, 22) + 4 * torch.randn_like(cells))
    steps = torch.arange(_STEPS, device=chance.device)
    gaps = (steps - chance.uniform(0, _STEPS, 2)) / chance.log_uniform(0.5, 30, 2)
    profiles = chance.at_times(0.06, 2) * (-gaps.square() / 2).clamp(min=-40).exp()
    levels = from_db(chance.uniform(5, 30, 2) + 3 * chance.field(10, 2))
    return floor.flatten(1)[..., None] + levels.flatten(2).mT @ profiles[:, :, 0]
