"""Fixes, scored against the truth."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.ndimage import maximum_filter

from coastlock.dwell.types import BOUNDARY, Positions
from coastlock.earth.plane import displacement_km
from coastlock.registration.fix import Fix
from coastlock.simulation.clutter import labels_of
from coastlock.simulation.scenes import Truth

_NEAR_CELLS = 5


@dataclass(frozen=True)
class Score:
    status: str
    uncorrected_km: float
    error_km: float
    covered: float  # the share of cells within their 95 % radius


def score(fix: Fix, truth: Truth) -> Score:
    """Errors are coast errors: means over the cells within five cells of the coast."""
    near = maximum_filter(labels_of(truth.land_share) == BOUNDARY, 2 * _NEAR_CELLS + 1)
    near = near if near.any() else ~near

    def errors_km(positions: Positions) -> np.ndarray:
        return np.abs(displacement_km(truth.lat, truth.lon, positions.lat, positions.lon))

    errors = errors_km(fix.positions)
    covered = np.mean(errors <= fix.fields["error95_km"]) if fix.corrected else np.nan
    return Score(fix.status, errors_km(fix.nominal)[near].mean(), errors[near].mean(), covered)


def print_table(groups: Mapping[str, Sequence[Score]]) -> None:
    print(
        "| Dwells | ok | partial | refused | Uncorrected, median km | ok: median km "
        "| ok: worst km | ok: in radius | partial: in radius |\n|---|" + "---:|" * 8
    )
    for name, scores in groups.items():
        ok, partial, refused = (
            [s for s in scores if s.status == status] for status in ("ok", "partial", "refused")
        )
        errors = [s.error_km for s in ok]
        cells = [
            *(len(group) for group in (ok, partial, refused)),
            f"{np.median([s.uncorrected_km for s in scores]):.1f}",
            *(f"{summary(errors):.2f}" if ok else "" for summary in (np.median, np.max)),
            *(f"{np.mean([s.covered for s in g]):.1%}" if g else "" for g in (ok, partial)),
        ]
        print("|", " | ".join(map(str, [name, *cells])), "|")
