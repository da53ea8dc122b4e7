"""What the unmixer is trained to get right. Every term is a negative log likelihood."""

import torch
from torch import Tensor
from torch.nn.functional import (
    avg_pool2d,
    binary_cross_entropy_with_logits,
    cross_entropy,
)

from coastlock.registration.multipath.unmixer import ANSWERS, BINS_PER_BRAGG, SHIFTS, TRACKED
from coastlock_training.unmixer.reader import HEARD
from coastlock_training.unmixer.scenes import Batch, Charts

_LINE_BINS = 1.1  # of the radar's own; two ways' lines that lie closer are heard as one
_MISREAD_LOG_ODDS = -1.5


def losses(
    batch: Batch, heard: Tensor, shifts: Tensor, first: Tensor, second: Tensor
) -> dict[str, Tensor]:
    """From the reader's logits, and the comparer's answers to the first and the second charts."""
    seen = batch.lit * (batch.share[:, :4] * 30).clamp(max=1).sqrt()
    found = {"shift": _shift(batch, shifts, seen), **_heard(batch, heard, seen)}
    for name, answer, charts in (("first", first, batch.first), ("second", second, batch.second)):
        share, lead, maps, wrong, change, weight, sway, _ = torch.split(answer, list(ANSWERS), 1)
        entropy = torch.xlogy(batch.share, batch.share).sum(1)
        by_share = cross_entropy(share, batch.share, reduction="none") + entropy
        by_lead = cross_entropy(lead, batch.lead, reduction="none")
        found[f"{name} share"] = _mean(by_share, batch.lit[:, 0])
        found[f"{name} lead"] = _mean(by_lead, batch.lit[:, 0])
        found[f"{name} wrong"] = _wrong(wrong, charts, seen)
        if name == "first":
            found["map"] = _map(maps, batch.land[:, 1:], seen[:, 1:])
        else:
            found["fit"] = fit_loss(batch, change, weight, sway)
    return found


def _mean(values: Tensor, weights: Tensor) -> Tensor:
    return (values * weights).sum() / (weights.sum() + 1e-6)


def _shift(batch: Batch, logits: Tensor, seen: Tensor) -> Tensor:
    weights = avg_pool2d(seen, TRACKED)
    true = avg_pool2d(batch.shift * seen, TRACKED) / (weights + 1e-6) + SHIFTS // 2
    bins = torch.arange(SHIFTS, device=true.device)[:, None, None]
    target = (1 - (true[:, :, None] - bins).abs()).clamp(min=0)
    return _mean(-(torch.unflatten(logits, 1, (4, -1)).log_softmax(2) * target).sum(2), weights)


def _heard(batch: Batch, heard: Tensor, seen: Tensor) -> dict[str, Tensor]:
    land, together, rough = torch.split(heard, list(HEARD), 1)
    width = (_LINE_BINS * BINS_PER_BRAGG / batch.facts[:, 2]).clamp(min=1.3).view(-1, 1, 1, 1, 1)
    same = 1 / (1 + ((batch.shift[:, :, None] - batch.shift[:, None]) / width) ** 4)
    share = batch.share[:, :4]
    parts = same * (share[:, None] + 1e-6)
    true = (parts * batch.land[:, None]).sum(2) / parts.sum(2)
    both = (seen[:, :, None] * seen[:, None]).flatten(1, 2)
    by_pair = binary_cross_entropy_with_logits(together, same.flatten(1, 2), reduction="none")
    return {
        "land": _mean(binary_cross_entropy_with_logits(land, true, reduction="none"), seen),
        "together": _mean(by_pair, both),
        "rough": _mean(cross_entropy(rough, share, reduction="none"), batch.lit[:, 0]),
    }


def _wrong(logits: Tensor, charts: Charts, seen: Tensor) -> Tensor:
    each = binary_cross_entropy_with_logits(logits, charts.is_wrong.float(), reduction="none")
    return _mean(each, seen * (charts.short_km != 0)[..., None, None])


def _map(logits: Tensor, land: Tensor, seen: Tensor) -> Tensor:
    knots = torch.arange(3, device=land.device)[:, None, None]
    target = (1 - (2 * land[:, :, None] - knots).abs()).clamp(min=0)
    return _mean(-(torch.unflatten(logits, 1, (3, 3)).log_softmax(2) * target).sum(2), seen)


def fit_loss(batch: Batch, change: Tensor, weight: Tensor, sway: Tensor) -> Tensor:
    """Of the charts' true errors, under the posterior that one Gauss-Newton step gives.

    The network is not told the prior. So its weights must be those of a likelihood, with the
    errors that neighbouring cells and ways share already allowed for.
    """
    errors, each = batch.errors, []
    pairs = (errors.waves[..., None] * errors.waves[:, :, None]).flatten(2)
    waves = errors.waves.shape[2]
    for layer, ways in enumerate((slice(0, 1), slice(1, 3), slice(3, 4))):
        slopes = errors.slopes[:, ways, 2 * layer : 2 * layer + 2]
        sigmas_km, unknowns = (
            x.chunk(3, 1)[layer].double() for x in (errors.sigmas_km, errors.unknowns)
        )
        w, changes, sways = (x[:, ways].flatten(2) for x in (weight, change, sway))
        weighted = slopes * w[:, :, None]
        by_cell = (weighted[:, :, :, None] * slopes[:, :, None]).sum(1).flatten(1, 2)
        information = (by_cell @ pairs).view(-1, 2, 2, waves, waves).transpose(2, 3)
        information = (
            information.flatten(3).flatten(1, 2) * sigmas_km[:, None] * sigmas_km[..., None]
        )
        # A little more on the diagonal keeps it definite through the rounding of the products.
        information = information + (1 + 4e-3 * information.diagonal(0, 1, 2)).diag_embed()
        force, coupling = (
            (((weighted * x[:, :, None]).sum(1) @ errors.waves).flatten(1) * sigmas_km)[..., None]
            for x in (changes, sways)
        )
        stiffness, bias = ((w * sways * x).sum((1, 2), True) for x in (sways, changes))
        information = information - coupling @ coupling.mT / (stiffness + 1)
        pull = information @ unknowns[..., None] - force + coupling * bias / (stiffness + 1)
        root = torch.linalg.cholesky_ex(information).L
        squares = torch.linalg.solve_triangular(root, pull, upper=False).square().sum((1, 2))
        gain = root.diagonal(0, 1, 2).log().sum(1) - (squares - unknowns.square().sum(1)) / 2
        # A way that is misread altogether is for `wrong` to find, and must not blunt the rest.
        each.append(-gain.logaddexp(_MISREAD_LOG_ODDS - (-gain).clamp(min=0).log1p()))
    return _mean(torch.stack(each).sum(0).float(), errors.are_all)
