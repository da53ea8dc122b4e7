"""A real coast under each scene, turned and stretched at random, as the footprints see it."""

from math import pi

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import grid_sample

from coastlock.dwell.types import SEA
from coastlock.earth.land_mask import LandMask
from coastlock_training.unmixer.chance import Chance
from coastlock_training.unmixer.paths import Paths

_PER_DEGREE, _KM_PER_DEGREE = 48, 111.2
_FARTHEST_DEG, _CENTRE_DEG = 78, 62  # of latitude: in the raster, and at the middle of a scene
_PIXELS = 576, 128
_NEARER_KM, _BESIDE_DEG = 700.0, 4.0  # the margins around the cells' own ranges and beams
_SIGMA_PER_WIDTH = 0.425


class World:
    def __init__(self, device: torch.device) -> None:
        lon = np.arange(360 * _PER_DEGREE) / _PER_DEGREE
        lats = np.arange(2 * _FARTHEST_DEG * _PER_DEGREE) / _PER_DEGREE - _FARTHEST_DEG
        land = np.array([LandMask.world().surface(lat + 0.01, lon + 0.01) != SEA for lat in lats])
        share = land[::6, ::6].reshape(2 * _FARTHEST_DEG, 8, 360, 8).mean(axis=(1, 3))
        coasts = np.argwhere(np.abs(share - 0.5) < 0.46) + 0.5 - (_FARTHEST_DEG, 0)
        self.land = torch.from_numpy(land).to(device)
        self.coasts = torch.tensor(coasts[np.abs(coasts[:, 0]) < _CENTRE_DEG]).float().to(device)


class Coast:
    """Land against ground range and bearing."""

    def __init__(self, world: World, paths: Paths, chance: Chance) -> None:
        self._paths, self._chance = paths, chance
        self._first_km = paths.range_km[:, :, :1] - _NEARER_KM
        self._depth_km = paths.range_km[:, :, -1:] + 30 - self._first_km
        self._first_deg = paths.steer_deg[..., :1] - _BESIDE_DEG
        self._width_deg = paths.steer_deg[..., -1:] + _BESIDE_DEG - self._first_deg
        down, across = (torch.linspace(0, 1, n, device=chance.device) for n in _PIXELS)
        ground_km = self._first_km + self._depth_km * down[:, None]
        angle = (self._first_deg + self._width_deg * across).deg2rad() + chance.uniform(0, 2 * pi)
        points = torch.polar(ground_km, angle)
        centre_km = self._first_km + _NEARER_KM - 100
        centre_km = centre_km + chance.uniform(0.1, 0.85) * (self._depth_km - _NEARER_KM)
        points = points - torch.polar(centre_km, angle.mean(3, True) + chance.normal(0.04))
        degrees = points * (chance.log_uniform(0.75, 1.3) / _KM_PER_DEGREE)
        chosen = torch.randint(len(world.coasts), (chance.scenes,), device=chance.device)
        lat, lon = world.coasts[chosen].T[..., None, None, None]
        rows = ((lat + _FARTHEST_DEG + degrees.real) * _PER_DEGREE).long()
        columns = ((lon + degrees.imag / lat.deg2rad().cos()) * _PER_DEGREE).long()
        land = world.land[rows.clamp(0, len(world.land) - 1), columns % world.land.shape[1]]
        self._land = (land ^ chance.at_times(0.2)).float()
        self._beamwidth = torch.where(chance.at_times(0.15), chance.uniform(1, 2), 1)

    def blurred(self, spread: float) -> Tensor:
        """By a footprint whose sizes are off by up to this factor."""
        chance, paths, kernels = self._chance, self._paths, []
        sizes = paths.cell_km / self._depth_km, self._beamwidth * paths.beam_deg / self._width_deg
        for size, count in zip(sizes, _PIXELS, strict=True):
            sigma = _SIGMA_PER_WIDTH * size * chance.log_uniform(1 / spread, spread)
            x = torch.linspace(0, 1, count, device=chance.device)
            kernels.append((-(((x[:, None] - x) / sigma) ** 2) / 2).clamp(min=-40).softmax(-1))
        return kernels[0] @ self._land @ kernels[1].mT

    def share(self, blurred: Tensor, short_km: Tensor, turn_deg: Tensor) -> Tensor:
        """[scene, path, range, azimuth]: the land in the footprints at these places."""
        down = (self._paths.range_km - short_km - self._first_km) / self._depth_km
        across = (self._paths.steer_deg + turn_deg - self._first_deg) / self._width_deg
        grid = 2 * torch.stack([across, down], -1).flatten(1, 2) - 1
        share = grid_sample(blurred, grid, padding_mode="reflection", align_corners=True)
        return share.view(down.shape).clamp(0, 1)
