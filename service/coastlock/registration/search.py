"""The global search: every uniform `along` and `across` within reach, on a coarse grid."""

from dataclasses import dataclass

import numpy as np

from coastlock.dwell.types import Floats, Mask
from coastlock.registration.cells import Cells, Indices
from coastlock.registration.chart import Chart
from coastlock.registration.evidence import Classes

_STEP_KM = 5.0
_COAST_CELLS, _OTHER_CELLS = 600, 300  # at most, so the search costs the same for any dwell
_MOST_CANDIDATES = 4
_COST_PER_SQUARE = 3.0  # puts squared disagreement on the scale of the prior's log density


@dataclass(frozen=True)
class Candidate:
    along_km: float
    across_km: float
    cost: float
    at_edge: bool


def search(cells: Cells, chart: Chart, classes: Classes, near_coast: Mask) -> list[Candidate]:
    """The best local optima, best first."""
    from scipy.ndimage import minimum_filter

    which, weight = _sample(classes.weight > 0, near_coast)
    along, across = (
        np.linspace(-prior.reach_km, prior.reach_km, 2 * round(prior.reach_km / _STEP_KM) + 1)
        for prior in cells.priors
    )
    centres = cells.place(which, along[:, None], 0.0)
    sideways = (cells.place(which, 0.0, 1.0) - cells.nominal[which]) * across[:, None]
    measured = classes.measured[which].astype(np.float32)
    squares = [np.square(share - measured) @ weight for share in chart.sweep(centres, sideways)]
    along_sigma, across_sigma = (prior.offset_km for prior in cells.priors)
    surprise = ((along[:, None] / along_sigma) ** 2 + (across / across_sigma) ** 2) / 2
    cost = _COST_PER_SQUARE * np.array(squares) + surprise

    optima = np.argwhere(cost == minimum_filter(cost, size=3, mode="nearest"))
    candidates = [
        Candidate(
            along[i], across[j], cost[i, j], i in (0, len(along) - 1) or j in (0, len(across) - 1)
        )
        for i, j in optima
    ]
    return sorted(candidates, key=lambda candidate: candidate.cost)[:_MOST_CANDIDATES]


def _sample(usable: Mask, near_coast: Mask) -> tuple[Indices, Floats]:
    """Cells, mostly near the coast in the map, and how many each one stands for."""
    rng = np.random.default_rng(0)  # every nth cell would fall into step with the beams
    chosen, weights = [], []
    for among, most in ((near_coast, _COAST_CELLS), (~near_coast, _OTHER_CELLS)):
        cells = np.flatnonzero(among & usable)
        kept = np.sort(rng.permutation(cells)[:most])
        chosen.append(kept)
        weights.append(np.full(len(kept), len(cells) / max(len(kept), 1)))
    return np.concatenate(chosen), np.concatenate(weights, dtype=np.float32)
