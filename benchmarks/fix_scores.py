"""Fixes, scored against the truth in every cell that has one."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.ndimage import maximum_filter

from coastlock.dwell.types import Positions
from coastlock.earth.plane import displacement_km
from coastlock.registration.fix import Fix
from coastlock.simulation.scenes import Truth

_NEAR_CELLS = 5
_FAR_OFF_KM = 10.0


@dataclass(frozen=True)
class Score:
    """Errors are means over cells. *Near* cells lie within five cells of the coast."""

    status: str
    uncorrected_km: float
    error_km: float
    coast_error_km: float
    radius_km: float  # the median
    held: np.ndarray  # [near or far, in the radius or in all]: counts of cells


def score(fix: Fix, truth: Truth) -> Score:
    """A refused fix leaves its cells where they were."""
    known = np.isfinite(truth.lat)
    near = maximum_filter(np.abs(truth.land_share - 0.5) <= 0.4, 2 * _NEAR_CELLS + 1)[known]

    def errors_km(positions: Positions) -> np.ndarray:
        ends = (degrees[known] for degrees in (truth.lat, truth.lon, positions.lat, positions.lon))
        return np.abs(displacement_km(*ends))

    errors = errors_km(fix.positions)
    radii = fix.fields["error95_km"][known] if fix.corrected else np.zeros(len(errors))
    held = np.array([[np.sum((errors <= radii) & cells), cells.sum()] for cells in (near, ~near)])
    coast_km = errors[near].mean() if near.any() else np.nan
    uncorrected_km = errors_km(fix.nominal).mean()
    return Score(fix.status, uncorrected_km, errors.mean(), coast_km, np.median(radii), held)


def print_table(groups: Mapping[str, Sequence[Score]]) -> None:
    """Medians over dwells, and shares of all their cells; of `ok` fixes where not said."""
    columns = (
        "ok", "partial", "refused", "Uncorrected, km", "Error, km", "At the coast, km", "Worst, km",
        "Over 10 km", "Radius, km", "In radius, near", "In radius, far", "In radius, partial",
    )  # fmt: skip
    print("| Dwells |", " | ".join(columns), "|\n|---|" + "---:|" * len(columns))
    for name, scores in groups.items():
        ok, partial, refused = (
            [s for s in scores if s.status == status] for status in ("ok", "partial", "refused")
        )
        cells = [len(ok), len(partial), len(refused)]
        cells.append(f"{np.median([s.uncorrected_km for s in scores]):.1f}")
        if ok:
            errors = np.array([s.error_km for s in ok])
            cells += [
                f"{np.median(errors):.2f}",
                f"{np.nanmedian([s.coast_error_km for s in ok]):.2f}",
                f"{errors.max():.1f}",
                np.sum(errors > _FAR_OFF_KM),
                f"{np.median([s.radius_km for s in ok]):.1f}",
                *map(_share, sum(s.held for s in ok)),
            ]
        cells += [""] * (len(columns) - 1 - len(cells))
        cells.append(_share(sum(s.held.sum(axis=0) for s in partial)) if partial else "")
        print("|", " | ".join(map(str, [name, *cells])), "|")


def _share(counts: np.ndarray) -> str:
    return f"{counts[0] / counts[1]:.1%}" if counts[1] else ""
