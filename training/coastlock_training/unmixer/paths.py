"""A batch of dwells' paths: windows on traced skies, with each layer's strength and motion varied.

The variations keep the network from leaning on what is peculiar to our own tracer.
"""

from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn.functional import grid_sample

from coastlock.earth.plane import EARTH_RADIUS_KM as R
from coastlock.registration.multipath.mixed import F_PART
from coastlock_training.unmixer.chance import Chance, from_db
from coastlock_training.unmixer.skies import SILENT_DB

# The paths of a sky's table, which are more than the unmixer's ways.
E, F, HIGH, EF, FE, TWO_HOPS, SECOND_F = range(7)


@dataclass(frozen=True)
class Paths:
    """The first four are [scene, path, range, azimuth], and the rest broadcast over that."""

    short_km: Tensor  # by which the ground falls short of the group range
    turn_deg: Tensor  # its bearing less the beam's
    power: Tensor
    shift: Tensor  # in Bragg frequencies
    range_km: Tensor
    steer_deg: Tensor
    cell_km: Tensor
    beam_deg: Tensor
    valid: Tensor  # false in the padding
    hint_km: Tensor
    bragg_hz: Tensor


def short_of_mirror(range_km: Tensor, height_km: Tensor | float, hops: int = 1) -> Tensor:
    chord = ((range_km / hops / 2) ** 2 - height_km**2).clamp(min=1e4) / (R * (R + height_km))
    return range_km - 4 * hops * R * (chord.sqrt() / 2).asin()


def grazing_cosine(range_km: Tensor, short_km: Tensor, hops: Tensor | int) -> Tensor:
    angle = (range_km - short_km) / (2 * R * hops)
    return (
        (angle + (R * angle.sin() * 2 * hops / range_km).clamp(0.3, 1).asin()).sin().clamp(min=0.3)
    )


def draw_paths(tables: Tensor, sectors: Tensor, chance: Chance) -> Paths:
    """From each scene's table and sector, as `skies.trace` gives them but in natural units."""
    first_km, last_km, left_deg, right_deg, hint_km, bragg_hz = sectors.T[..., None, None, None]
    row, beam = (torch.arange(size, device=chance.device) for size in chance.grid)
    row = row[:, None]
    rows, beams = (
        (size - chance.uniform(0, block) - chance.at_times(0.1) * chance.uniform(0, 0.6 * size))
        .ceil()
        .clamp(min=block // 2 + 2)
        for size, block in zip(chance.grid, (16, 8), strict=True)
    )
    depth_km, width_deg = last_km - first_km, right_deg - left_deg
    cell_km = torch.minimum(chance.log_uniform(5, 22), depth_km / rows)
    beam_deg = torch.minimum(chance.log_uniform(0.3, 2.4), width_deg / beams)
    range_km = first_km + chance.uniform() ** 3 * (depth_km - rows * cell_km) + row * cell_km
    side = chance.sign()
    steer_deg = (beam - beams / 2) * beam_deg
    tables = torch.cat([tables[:, :2], from_db(tables[:, 2:3] / 4), tables[:, 3:]], dim=1)

    def window(values: Tensor, farther_km: Tensor | float = 0.0) -> Tensor:
        places = 2 * (range_km + farther_km - first_km) / depth_km - 1
        grid = torch.view_as_real(torch.complex(places, 2 * side * steer_deg / width_deg))
        return grid_sample(values, grid[:, 0], padding_mode="border", align_corners=True)

    short, turn, root, shift = torch.unflatten(window(tables.flatten(1, 2)), 1, (4, -1)).unbind(1)
    is_traced = tables[:, 0].amax((2, 3), keepdim=True) > 0
    layers = _Layers(chance, range_km, is_traced, short, side * turn, root**4, shift)
    layers.vary_e(window(tables[:, 2, F, None], chance.uniform(30, 80)) ** 4)
    layers.vary_shifts()
    layers.make_mirrors(hint_km)
    short, turn, power, shift = (torch.cat(field, 1) for field in layers.fields)
    power = power * (power > 2 * 10 ** (SILENT_DB / 10))
    slope_db = chance.normal(7) * (range_km - first_km) / 1000
    power = power * from_db(slope_db + chance.uniform(0, 3) * chance.field(12))
    shift = shift + chance.at_times(0.15) * (chance.normal(0.8) + 0.15 * chance.field(14))
    shift = shift + chance.at_times(0.02) * chance.normal(6)
    hint_km = torch.where(chance.at_times(0.05), chance.uniform(100, 400), hint_km)
    return Paths(
        *(short, turn, power, chance.sign() * shift, range_km, steer_deg, cell_km, beam_deg),
        valid=(row < rows) & (beam < beams),
        hint_km=hint_km * chance.at_times(0.9),
        bragg_hz=bragg_hz,
    )


class _Layers:
    """Each field as a list of its paths, which the variations change in place."""

    def __init__(self, chance: Chance, range_km: Tensor, is_traced: Tensor, *fields: Tensor):
        self.chance, self.range_km, self.into_km = chance, range_km, range_km - range_km[:, :, :1]
        self.fields = [list(torch.split(field, 1, dim=1)) for field in fields]
        self.short, self.turn, self.power, self.shift = self.fields
        self.by_hops = self.power[TWO_HOPS].sum((2, 3), True) > self.power[F].sum((2, 3), True) / 3
        # A way that was not traced still needs a place, to be offered as a wrong hypothesis.
        short, missing = self.short, torch.split(~is_traced, 1, dim=1)
        for path, low_km, high_km in ((E, 96, 124), (F, 220, 340), (TWO_HOPS, 250, 380)):
            mirror = self._mirror(path, chance.uniform(low_km, high_km))
            short[path] = torch.where(missing[path], mirror, short[path])
        self._place_mixed(missing[EF] | missing[FE])

    def vary_e(self, farther_f: Tensor) -> None:
        """Another sheet altogether, or the same with another strength and an earlier horizon."""
        chance, power = self.chance, self.power
        anew = chance.at_times(0.3) & ~self.by_hops
        patches_db = chance.uniform(0, 5) * chance.field(16) + chance.uniform(0, 2) * chance.field(
            6
        )
        level = (power[F] + 1e-3).log().mean((2, 3), True).exp()
        slope_db = chance.uniform(-22, 2) * (self.into_km - self.into_km.mean(2, True)) / 1000
        sheet = level * from_db(chance.uniform(-28, 30) + slope_db + patches_db)
        gain = from_db(chance.at_times(0.5) * (chance.normal(4) + patches_db / 2))
        horizon_km = chance.uniform(1750, 2350) + 1000 * (chance.at_times(0.6) & ~anew)
        beyond_km = self.range_km - horizon_km + chance.uniform(0, 15) * chance.field(20)
        power[E] = torch.where(anew, sheet, power[E] * gain) * (beyond_km < 0)
        lit = beyond_km < chance.uniform(40, 110)
        for path in (EF, FE):
            power[path] = lit * torch.where(
                anew, (sheet * farther_f).sqrt() * (farther_f > 1e-4), power[path] * gain.sqrt()
            )
        by_f = ~chance.at_times(0.05) | self.by_hops | (power[E].amax((2, 3), True) < 1e-3)
        for path in (F, HIGH, EF, FE, TWO_HOPS, SECOND_F):
            power[path] = power[path] * by_f
        for path, odds in ((HIGH, 0.3), (TWO_HOPS, 0.3), (SECOND_F, 0.3)):
            power[path] = power[path] * from_db(chance.normal(4))
            power[path] = power[path] * (~chance.at_times(odds) | self.by_hops)

    def vary_shifts(self) -> None:
        chance, shift = self.chance, self.shift
        scale = torch.where(chance.at_times(0.5), 1, chance.log_uniform(0.05, 1.3))
        waves = chance.log_uniform(0.003, 0.12) * chance.field(10)
        for path in (F, HIGH, TWO_HOPS, SECOND_F):
            shift[path] = scale * shift[path] + waves
        shift[E] = chance.uniform(0, 1.3) * shift[E] + chance.at_times(0.3) * chance.normal(0.06)
        shift[EF] = shift[FE] = (shift[E] + shift[F]) / 2

    def make_mirrors(self, hint_km: Tensor) -> None:
        """Of some scenes: plain mirrors, with no sign of their layer in the power or the shift."""
        chance = self.chance
        plain, height_km = chance.at_times(0.1), hint_km + chance.normal(30)
        second_km = height_km + chance.sign() * chance.uniform(10, 80)
        for path, km in ((F, height_km), (TWO_HOPS, height_km), (HIGH, second_km)):
            self.short[path] = torch.where(plain, self._mirror(path, km), self.short[path])
        self._place_mixed(plain)
        kind, ones = chance.uniform(), torch.ones_like(self.power[F])
        is_near = self.into_km < chance.uniform(0.1, 0.7) * self.into_km.amax(2, True)
        by_e = ones * (((kind < 0.4) & is_near) | (kind > 0.9)) * (self.range_km < 2300)
        beside = from_db(chance.uniform(-14, 8)) * (self.range_km < 2300)
        powers = {
            E: by_e * from_db(chance.normal(2)) + beside * ((kind - 0.5).abs() < 0.1),
            F: (1 - by_e) * ~self.by_hops,
            TWO_HOPS: (1 - by_e) * self.by_hops,
            HIGH: ones * from_db(chance.uniform(-12, 0)) * ((kind - 0.65).abs() < 0.05),
        }
        common = chance.normal(0.6) + chance.uniform(0, 0.3) * chance.field(14)
        for path in range(len(self.power)):
            own = common + chance.at_times(0.4) * chance.normal(0.4)
            self.power[path] = torch.where(plain, powers.get(path, 0 * ones), self.power[path])
            self.shift[path] = torch.where(plain, own, self.shift[path])

    def _mirror(self, path: int, height_km: Tensor) -> Tensor:
        return short_of_mirror(self.range_km, height_km, 2 if path == TWO_HOPS else 1)

    def _place_mixed(self, where: Tensor) -> None:
        short, turn = self.short, self.turn
        for path, back in ((EF, F), (FE, E)):
            short[path] = torch.where(where, short[E].lerp(short[F], F_PART), short[path])
            turn[path] = torch.where(where, turn[back], turn[path])
