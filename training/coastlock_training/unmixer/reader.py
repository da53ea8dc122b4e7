"""The unmixer's first part, which reads a dwell's spectra without any chart."""

import torch
from torch import Tensor, nn
from torch.nn.functional import avg_pool2d, relu

from coastlock.registration.multipath.unmixer import BINS, BINS_PER_BRAGG, SHIFTS, TRACKED
from coastlock_training.unmixer.u_net import Conv, Levels, finer

# Logits, without any chart: the land share of the echo at each way's shift, whether each two ways
# have the same shift, and rough shares.
HEARD = 4, 16, 4
FINE, COARSE = 32, 64  # features of each cell, and of the cells that share a shift

_USUAL_GAIN = -1.6
_FACTS = 8
_TAPS = -11, -10, -9, -1, 0, 1, 9, 10, 11, -5, 5  # the three lines, and the gaps between them


class Reader(nn.Module):
    """Follows each way's shift across the dwell, and reads each cell's lines at those shifts."""

    taps: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.pooled, self.squeeze = Conv(2 * BINS + 3, 192, gain=1.4), Conv(192, 96)
        self.facts = Conv(_FACTS, 192 + FINE, gain=0.5)
        self.tracker = Levels([(96, 1, 1), (96, 1, 1), (96, 1, 0)], [(2, 2), (2, 2)])
        self.widen, self.shifts = Conv(96, 192, gain=1.4), Conv(2 * 192, 4 * SHIFTS, gain=0.2)
        self.coarse, self.told = Conv(96, COARSE, gain=0.5), Conv(96, 64, gain=0.5)
        self.cell, self.fine = Conv(BINS + 4 * (len(_TAPS) + 2) + 3, 64, gain=1.4), Conv(64, FINE)
        self.near, self.land = Conv(FINE, 16, (3, 3), 1.4), Conv(16 + 64, 8, gain=0.3)
        self.blend = Conv(192, sum(HEARD[1:]), gain=0.2)
        self.register_buffer("taps", torch.tensor(_TAPS)[:, None, None] + (BINS - SHIFTS + 1) // 2)

    def forward(self, band: Tensor, range_km: Tensor, facts: Tensor) -> tuple[Tensor, ...]:
        """`band` is [scene, range, azimuth, bin]. The facts are the cells' depth and width in km,
        the bins in a Bragg frequency and that in Hz, the band's centre, and the hint or 0.

        Returns the fine and coarse features, which cells are valid, what is `HEARD`, and the
        shifts' logits.
        """
        total = band.sum(3, True)
        spectra, total = (band / (total + 1e-30)).permute(0, 3, 1, 2), total.permute(0, 3, 1, 2)
        valid, level = (total > 0).float(), (total + 1e-30).log()
        level = (level - (level * valid).sum((2, 3), True) / (valid.sum((2, 3), True) + 1e-3)) / 2
        known = torch.cat([valid, level.clamp(-6, 6) * valid, (range_km / 600 - 3) * valid], 1)
        to_tracker, to_cells = torch.split(self.facts(_scaled(facts)), [192, FINE], 1)

        pooled = avg_pool2d(spectra, TRACKED)
        views = [_logarithm(pooled), 5 * pooled.sqrt() - 0.4, avg_pool2d(known, TRACKED)]
        wide = relu(self.pooled(torch.cat(views, 1)) + to_tracker)
        tracked = self.tracker(self.squeeze(wide), avg_pool2d(valid, TRACKED))
        widened = relu(self.widen(tracked))
        logits = self.shifts(torch.cat([wide, widened], 1))

        at = torch.cat(
            [part.argmax(1, True) + self.taps for part in torch.split(logits, SHIFTS, 1)], 1
        )
        lines = spectra.gather(1, finer(at.float(), TRACKED).long())
        sums = []
        for way in torch.split(lines, len(_TAPS), 1):
            echo = way[:, :9].sum(1, True)
            sums += [3 * way[:, 3:6].sum(1, True) / (echo + 1e-6) - 1, 3 * echo.sqrt() - 2]
        cells = torch.cat([_logarithm(spectra), _logarithm(lines), *sums, known], 1) * valid
        cells = relu(self.cell(cells) + finer(self.told(tracked), TRACKED))
        fine = self.fine(cells) + to_cells
        odds, sway = torch.split(self.land(torch.cat([relu(self.near(fine)), cells], 1)), 4, 1)
        blend = finer(self.blend(widened), TRACKED)
        land = (odds.sigmoid() * blend[:, -4:].softmax(1)).sum(1, True)
        gain = _land_gain(land.detach().float(), 2 * level, valid)
        heard = torch.cat([odds - (0.8 + sway) * gain, blend], 1)
        return fine, self.coarse(tracked), valid, heard, logits


def _land_gain(land: Tensor, level: Tensor, valid: Tensor) -> Tensor:
    """The logarithm of land's echo over the sea's, less its usual value, from the steps in the
    level between cells of either surface that lie a few ranges or beams apart."""
    pure, sums = (land - 0.5).abs().gt(0.3) * valid, []
    for axis in (2, 3):
        near, far = (slice(None),) * axis + (slice(-3),), (slice(None),) * axis + (slice(3, None),)
        step, rise = land[far] - land[near], (level[far] - level[near]).clamp(-6, 6)
        weight = pure[far] * pure[near] * (step.abs() > 0.6) * (1.0 if axis == 2 else 1.5)
        sums.append([(weight * x).sum((2, 3), True) for x in (step.sign() * rise, 1.0)])
    (by_range, ranges), (by_beam, beams) = sums
    return (by_range + by_beam - _USUAL_GAIN * (ranges + beams)) / (ranges + beams + 3)


def _logarithm(part: Tensor) -> Tensor:
    return (part + 1e-6).log() / 3 + 2.3


def _scaled(facts: Tensor) -> Tensor:
    depth_km, width_km, per_bragg, bragg_hz, centre, hint_km = torch.split(
        facts[..., None, None], 1, 1
    )
    has_hint = (hint_km > 0).float()
    scaled = [
        2 * (depth_km.clamp(4, 24) / 10).log(),
        1.5 * (width_km.clamp(4, 100) / 18).log(),
        1.5 * (per_bragg.clamp(2, 30) / 8).log(),
        10 * bragg_hz.clamp(0.2, 0.6) - 3.8,
        (centre / BINS_PER_BRAGG).clamp(-2, 2),
        (centre != 0).float(),
        has_hint,
        has_hint * (hint_km - 290) / 70,
    ]
    return torch.cat(scaled, 1)
