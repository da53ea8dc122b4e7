"""The unmixer's second part, which sets a dwell's reading beside the ways' charts."""

import torch
from torch import Tensor, nn
from torch.nn.functional import avg_pool2d, relu, softplus

from coastlock.registration.multipath.unmixer import ANSWERS, TRACKED
from coastlock_training.unmixer.reader import COARSE, FINE, HEARD
from coastlock_training.unmixer.u_net import Conv, Levels


class Comparer(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.charts, self.heights = Conv(8, FINE, (3, 3)), Conv(8, FINE, gain=0.5)
        self.gaps, self.leaks = Conv(32, FINE), Conv(64, COARSE, gain=0.3)
        self.levels = Levels(
            [(FINE, 1, 1), (48, 2, 1), (COARSE, 2, 2), (96, 1, 1), (112, 1, 1)],
            [(2, 2), (2, 1), (2, 2), (2, 2)],
        )
        self.last, self.answer = Conv(FINE, 64, gain=1.4), Conv(64, sum(ANSWERS[:-1]), gain=0.1)

    def forward(
        self,
        fine: Tensor,
        coarse: Tensor,
        valid: Tensor,
        heard: Tensor,
        land: Tensor,
        short_km: Tensor,
    ) -> Tensor:
        """`land` and `short_km` are as in `scenes.Charts`. Returns the `ANSWERS`, joined."""
        short_km = short_km[..., None, None]
        given = (short_km != 0).float()
        odds = ((land + 0.01) / (1.01 - land)).log() / 3
        charts = torch.cat([(2 * land - 1) * given, odds * given], 1) * valid
        odds_seen, pairs, rough = torch.split(heard.float(), list(HEARD), 1)
        seen, together = odds_seen.sigmoid(), torch.split(pairs.sigmoid(), 4, 1)
        # [way][other]: what is heard at a way's shift, less each chart.
        gaps = [(own - land) * given * valid for own in torch.split(seen, 1, 1)]

        def misfits(shares: Tensor) -> tuple[Tensor, Tensor]:
            """What the charts leave of what is heard at each way's shift, and its part in that."""
            shares, left, parts = shares.softmax(1) + 1e-4, [], []
            for way, (gap, same) in enumerate(zip(gaps, together, strict=True)):
                part = shares * (same + 1e-3)
                part = part / part.sum(1, True)
                left.append((part * gap).sum(1, True))
                parts.append(part[:, way : way + 1])
            return torch.cat(left, 1), torch.cat(parts, 1)

        left, part = misfits(rough)
        products = [gap * gap[:, way : way + 1] for way, gap in enumerate(gaps)]
        products = [*products, left, 2 * left * left, seen - 0.5, part - 0.5]
        x = fine + self.charts(charts) + self.gaps(3 * torch.cat(products, 1))
        x = x + self.heights(torch.cat([given, short_km / 150], 1))
        coarse = coarse + self.leaks(_leaks(seen.detach(), land, given * valid))
        answer = self.answer(relu(self.last(self.levels(x, valid, 0, coarse)))).float()
        shares, *logits, gain, weight, sway = torch.split(answer, list(ANSWERS[:-1]), 1)
        left, part = misfits(shares[:, :4])
        part = part + 0.02
        change, weight = (0.5 + softplus(gain)) * left / part, 10 * (part * softplus(weight)) ** 2
        expected = (seen - left).clamp(0, 1)
        sway = softplus(sway) * expected * (1 - expected) / part
        return torch.cat([shares, *logits, change, weight, sway, part], 1)


def _leaks(seen: Tensor, land: Tensor, known: Tensor) -> Tensor:
    """For each way and each other: how much of the other's surface is heard at its shift where
    their charts differ, and how surely. Both are taken over the cells nearby, and over the dwell.

    The network would take long to learn these ratios of sums.
    """
    side = (2 * land - 1).round() * ((land - 0.5).abs() > 0.42) * known
    terms = []
    for own, heard in zip(torch.split(side, 1, 1), torch.split(seen, 1, 1), strict=True):
        differ = relu(-own * side)
        terms.append(torch.cat([differ * (0.5 - own * (heard - 0.5)), differ], 1))
    sums = avg_pool2d(torch.cat(terms, 1), TRACKED) * (TRACKED[0] * TRACKED[1])
    near = avg_pool2d(sums, (5, 7), 1, (2, 3)) * 35
    found = []
    for total in (near, sums.sum((2, 3), True) + 0 * near):
        for leak, count in (torch.split(way, 4, 1) for way in torch.split(total, 8, 1)):
            sure = count / (count + 8)
            found += [(3 * (leak / (count + 0.1) + 1e-4).sqrt() - 1) * sure, sure]
    return torch.cat(found, 1)
