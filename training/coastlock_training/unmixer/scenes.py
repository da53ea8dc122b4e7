"""Batches of scenes: what the network is shown, and what it should answer.

Each scene is shown twice. At first sight there is only E's chart, at its usual height. Then every
way has a chart, which is a little off, or at times quite wrong.
"""

from dataclasses import dataclass
from math import pi
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import avg_pool2d, one_hot, pad

from coastlock.propagation.paths import E_HEIGHT_KM
from coastlock.registration.multipath.mixed import F_PART
from coastlock.registration.multipath.unmixer import BINS_PER_BRAGG, CENTRED_BRAGG, WAYS
from coastlock_training.unmixer import skies
from coastlock_training.unmixer.chance import Chance, from_db
from coastlock_training.unmixer.coasts import Coast, World
from coastlock_training.unmixer.paths import (
    EF,
    FE,
    TWO_HOPS,
    E,
    F,
    Paths,
    draw_paths,
    short_of_mirror,
)
from coastlock_training.unmixer.spectra import Radars, draw_spectra

_WAY_OF_PATH = [0, 2, 4, 1, 1, 3, 4]
_WAVES = 6, 3  # the cosines along range and across it of which a chart's error is made
_WRONG_KM = 15.0


@dataclass(frozen=True)
class Charts:
    """Those of E, the mixed paths, F and two hops: [scene, way, range, azimuth]."""

    land: Tensor
    short_km: Tensor  # [scene, way]: the mean, and 0 for a way that has no chart
    is_wrong: Tensor


@dataclass(frozen=True)
class Errors:
    """Of the second charts. The fields are E's, F's and two hops', each along and then across."""

    slopes: Tensor  # [scene, way, field, cell]: of the chart's land, per km
    waves: Tensor  # [scene, cell, wave]
    sigmas_km: Tensor  # [scene, field × wave]
    unknowns: Tensor  # [scene, field × wave]: standard normal, from the chart to the truth
    are_all: Tensor  # [scene]: whether nothing else is wrong


@dataclass(frozen=True)
class Batch:
    band: Tensor  # [scene, range, azimuth, bin]; 0 in the padding
    range_km: Tensor  # [scene, 1, range, 1]
    facts: Tensor  # [scene, fact], as `Reader` takes them
    first: Charts
    second: Charts
    errors: Errors
    # The truth, [scene, way, range, azimuth].
    share: Tensor
    land: Tensor
    shift: Tensor  # in bins from the band's middle
    lead: Tensor  # [scene, range, azimuth]: the strongest path's way, plus 5 if it has two thirds
    lit: Tensor  # [scene, 1, range, azimuth]: from 0 in noise to 1 in clear clutter


class Scenes:
    def __init__(self, path: Path, device: torch.device) -> None:
        tables, sectors = skies.load(path)
        self._tables = torch.from_numpy(tables).to(device)
        self._sectors = torch.tensor(sectors).float().to(device)
        self._steps = torch.tensor(skies.STEPS[:, None, None, None]).float().to(device)
        self._way = torch.tensor(_WAY_OF_PATH).to(device)
        self._world, self._radars = World(device), Radars(np.random.default_rng(0), device)

    @torch.no_grad()
    def draw(self, scenes: int, grid: tuple[int, int]) -> Batch:
        chance = Chance(scenes, grid, self._tables.device)
        chosen = torch.randint(len(self._tables), (scenes,), device=chance.device)
        paths = draw_paths(self._tables[chosen] * self._steps, self._sectors[chosen], chance)
        coast = Coast(self._world, paths, chance)
        land = coast.share(coast.blurred(1.2), paths.short_km, paths.turn_deg)
        total = paths.power.sum(1, True)
        strongest, path = paths.power.max(1, True)
        reached = paths.valid & (total > 0)

        def median(values: Tensor) -> Tensor:
            values = values.where(reached, torch.nan).flatten(1).nanmedian(1).values
            return values.nan_to_num(1.0)[:, None, None, None]

        gain = from_db(chance.uniform(34, 64) - chance.at_times(0.2) * chance.uniform(0, 14))
        gain = gain / median(total)
        usual = median(paths.shift.gather(1, path))
        centre = (BINS_PER_BRAGG * (usual - usual.clamp(-CENTRED_BRAGG, CENTRED_BRAGG))).round()
        band, per_bragg = draw_spectra(
            paths, land, paths.power * gain, centre, self._radars, chance
        )
        dead = torch.rand_like(total) < chance.at_times(0.05) * chance.uniform(0, 0.1)
        width_km = paths.beam_deg.deg2rad() * paths.range_km.mean(2, True)
        facts = paths.cell_km, width_km, per_bragg, paths.bragg_hz, centre, paths.hint_km
        by_way = one_hot(self._way, len(WAYS)).float()
        first, second, errors = _charts(paths, coast, chance)
        return Batch(
            band * (paths.valid & ~dead)[:, 0, ..., None],
            paths.range_km,
            torch.stack([fact.flatten() for fact in facts], 1),
            first,
            second,
            errors,
            share=torch.einsum("spra,pw->swra", paths.power / (total + 1e-20), by_way),
            land=_by_way(land),
            shift=BINS_PER_BRAGG * _by_way(paths.shift) - centre,
            lead=(self._way[path] + len(WAYS) * (strongest > 2 / 3 * total))[:, 0],
            lit=reached * ((total * gain + 1e-9).log10() - 0.8).clamp(0.03, 1),
        )


def _by_way(values: Tensor) -> Tensor:
    mixed = (values[:, EF] + values[:, FE]) / 2
    return torch.stack([values[:, E], mixed, values[:, F], values[:, TWO_HOPS]], 1)


def _charts(paths: Paths, coast: Coast, chance: Chance) -> tuple[Charts, Charts, Errors]:
    blurred, valid = coast.blurred(1.05), paths.valid
    deg_per_km = 180 / pi / (paths.range_km - paths.short_km.clamp(max=600))
    # With the boresight or the site wrong, no chart is of any use.
    astray_deg = chance.at_times(0.06) * chance.sign() * chance.uniform(2, 14)

    def charts(short_km: Tensor, turn_deg: Tensor, given: Tensor) -> Charts:
        turn_deg = turn_deg + astray_deg
        error_km = (short_km - paths.short_km).hypot((turn_deg - paths.turn_deg) / deg_per_km)
        mean_km = (_by_way(short_km) * valid).sum((2, 3)) / valid.sum((2, 3))
        land = _by_way(coast.share(blurred, short_km, turn_deg))
        return Charts(land, mean_km * given[..., 0, 0], _by_way(error_km) > _WRONG_KM)

    only_e = torch.arange(4, device=chance.device)[:, None, None] == 0
    usual_km = short_of_mirror(paths.range_km, E_HEIGHT_KM).expand_as(paths.short_km)
    off = chance.at_times(0.15) * chance.normal(6, 2)
    first = charts(usual_km + off[:, :1], paths.turn_deg + off[:, 1:] * deg_per_km, only_e)

    waves, sigmas_km = _waves(paths, chance)
    unknowns = torch.randn_like(sigmas_km)
    is_far = chance.at_times(0.12).flatten(1)  # too far for one linear step to be judged by
    unknowns = unknowns * torch.where(is_far, 2.5, 1)
    fields = torch.unflatten(sigmas_km * unknowns, 1, (6, -1)) @ waves.mT
    along, across = torch.unflatten(torch.unflatten(fields, 2, chance.grid), 1, (3, 2)).unbind(2)
    share = (paths.power / (paths.power.sum(1, True) + 1e-20) * valid).mean((2, 3), True)
    by_f, has_hops = chance.at_times(0.88), share[:, TWO_HOPS, None] > 0.03
    by_hops = chance.uniform() < torch.where(has_hops, 0.9, 0.15)
    by_hops = by_hops & (paths.range_km[:, :, -1:] > 1900)
    given = torch.cat([torch.ones_like(by_f), by_f, by_f, by_hops], 1)
    blunder_km = _blunders(paths, has_hops, chance) * torch.cat([given[:, :1], given[:, 2:]] * 2, 1)
    smooth_km = avg_pool2d(pad(paths.short_km, (0, 0, 2, 2), "replicate"), (5, 1), 1)
    short_km = smooth_km - _by_path(along + blunder_km[:, :3], F_PART, F_PART)
    turn_deg = paths.turn_deg - _by_path(across + blunder_km[:, 3:], 1, 0) * deg_per_km
    second = charts(short_km, turn_deg, given)

    nudged = [(short_km + km, turn_deg) for km in (1, -1)]
    nudged += [(short_km, turn_deg + km * deg_per_km) for km in (1, -1)]
    nearer, farther, right, left = (coast.share(blurred, *place) * valid for place in nudged)
    layers = torch.eye(3, device=chance.device)[..., None, None]
    slopes = [
        _by_way(change / 2 * _by_path(layer[None], *parts)) * given
        for layer in layers
        for change, parts in ((nearer - farther, (F_PART, F_PART)), (right - left, (1, 0)))
    ]
    are_all = (astray_deg.flatten() == 0) & (blunder_km == 0).flatten(1).all(1) & ~is_far[:, 0]
    errors = Errors(torch.stack(slopes, 2).flatten(3), waves, sigmas_km, unknowns, are_all)
    return first, second, errors


def _by_path(layers: Tensor, f_in_ef: float, f_in_fe: float) -> Tensor:
    """Each path's move, from those of E, F and two hops."""
    e, f, hops = layers.unbind(1)
    return torch.stack([e, f, f, e.lerp(f, f_in_ef), e.lerp(f, f_in_fe), hops, f], 1)


def _waves(paths: Paths, chance: Chance) -> tuple[Tensor, Tensor]:
    """Cosines over each scene's cells, and the size of each in each field."""
    cosines, orders = [], []
    for axis, count in zip((2, 3), _WAVES, strict=True):
        size = paths.valid.any(5 - axis).sum(2)
        x = torch.arange(chance.grid[axis - 2], device=chance.device) / size
        orders.append(torch.arange(count, device=chance.device))
        cosines.append((pi * x[..., None] * orders[-1]).cos())
    waves = (cosines[0][:, :, None, :, None] * cosines[1][:, None, :, None]).flatten(3)
    order = (orders[0][:, None] + orders[1]).flatten()
    sizes_km = torch.cat([chance.log_uniform(1, 5), chance.log_uniform(1.8, 6.5, 2)], 1)
    decays = torch.cat([chance.uniform(0.1, 0.5), chance.uniform(0.4, 0.85, 2)], 1) ** order
    decays = decays / (decays.square() * 0.6 ** order.clamp(max=2)).sum(3, True).sqrt()
    sigmas_km = sizes_km * decays * chance.log_uniform(0.6, 1.2, 6).view(-1, 3, 2, 1)
    return waves.flatten(1, 2), sigmas_km.flatten(1)


def _blunders(paths: Paths, has_hops: Tensor, chance: Chance) -> Tensor:
    """[scene, 6, range, azimuth]: gross errors along, of E, F and two hops, and then across.

    A search may take one way's coast for another's, or be right in only a part of the dwell.
    """
    ways, kind = _by_way(paths.short_km), chance.uniform(count=3)
    own = torch.cat([ways[:, :1], ways[:, 2:]], 1)
    others = torch.where(chance.at_times(0.5), ways[:, 1:2], ways[:, :1])
    others = torch.where(paths.range_km[:, :, :1] > 1900, ways[:, 3:], others)
    mistaken = own - torch.cat([ways[:, :1], others, ways[:, 2:3]], 1)
    far = chance.sign() * chance.log_uniform(15, 120, 3) + 12 * chance.field(40, 3)
    step_km = paths.range_km[:, :, :1] + chance.uniform() * chance.grid[0] * paths.cell_km
    stepped = far * (chance.sign() * (paths.range_km - step_km) / 25).sigmoid()
    along = torch.where(kind < 0.3, mistaken, torch.where(kind < 0.65, far, stepped))
    across = (kind > 0.3) * chance.at_times(0.5, 3) * (chance.normal(25, 3) + 6 * chance.field(30))
    by_hops = chance.uniform() < torch.where(has_hops, 0.2, 0.9)
    happens = torch.cat([chance.at_times(0.01), chance.at_times(0.17), by_hops], 1)
    return torch.cat([along * happens, across * happens], 1)
