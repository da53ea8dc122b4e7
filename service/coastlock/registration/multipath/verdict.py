"""When to trust a fit of E and F together, and the fix of each mode that it gives."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from coastlock.dwell.types import Doubles, Mask, Positions
from coastlock.propagation.paths import E_HEIGHT_KM
from coastlock.registration import verdict
from coastlock.registration.cells import RadarCells
from coastlock.registration.filters import spread
from coastlock.registration.fix import Correction, Fix
from coastlock.registration.fix_fields import Registration
from coastlock.registration.layer_changes import OTHER_LAYER_SIGMA_KM
from coastlock.registration.modes import ModeFix
from coastlock.registration.multipath.fit import Fit, Fitter
from coastlock.registration.multipath.layers import F_PART, NAMES
from coastlock.registration.multipath.shares import mode_shares
from coastlock.registration.refine import Match, Matcher, coast_weights, is_coast

TANGLED = (
    "the echo comes by both the E and the F layer, and the coast does not show well enough which "
    "is the stronger in each cell, or where it lands"
)

# Of residuals smoothed over 3 × 3 cells: the part of the variance near the coast that they may
# leave, the size at which one contradicts the fit, and the share of cells that may do so.
_MOST_UNEXPLAINED, _CONTRADICTION, _MOST_CONTRADICTED = 0.14, 1.6, 0.05
_MOST_LEAK = 0.13
# A layer that steps from F2 to F1 passes for a mixed path, if F is bent far enough.
_MOST_PRIOR_COST, _PRIOR_COST_PER_CELL = 15.0, 0.005
_FEWEST_COAST_CELLS = 20
# The share of the echo that a mode needs to be named, to reach a cell, and to show its coast.
_NAMED, _REACHES = 0.02, 0.002
_SEEN = {"E": 0.02, "F": 0.15}  # a weaker F is too easily mistaken for the mixed paths
_CONTENDS_SIGMAS = 1.1
_FOCUS_ODDS, _FOCUS_KM = 1.2, 70.0
_DOMINANT_ODDS = 1.4  # the log odds at which a mode has two thirds of the echo
_MOSTLY_E = 0.6  # of the echo
_MOST_EXPECTED_KM = 9.0
_INFLATION = 1.3  # of the variance
_UNFIXED_KM = {"E": 0.0, "F": 8.0}  # added to the likely error of a mode that was refused
_MIXED_ERROR_KM = 3.0
_TWO_HOPS_KM = 2050.0
_STATUSES = "refused", "partial", "ok"


def explains(fitter: Fitter, fit: Fit) -> bool:
    """Whether the fit accounts for the lines. With so many unknowns, it must do so closely."""
    grid, usable = fitter.balance.grid, fitter.balance.usable
    land = (mode_shares(*fit.fields[:2]) * fit.land).sum(axis=0)
    near = spread((land > 0.02) & (land < 0.98), grid) & usable
    if np.count_nonzero(is_coast(land) & usable) < 2 * _FEWEST_COAST_CELLS:
        return False
    residuals, measured = (
        _smoothed(v, grid) for v in (fit.residuals, fitter.balance.measured * usable)
    )
    leak = np.exp(np.where(land < 0.5, fit.fields[3], fit.fields[4]))[usable].mean()
    return bool(
        np.mean(residuals[near] ** 2) < _MOST_UNEXPLAINED * measured[near].var()
        and np.mean(np.abs(residuals[usable]) > _CONTRADICTION) < _MOST_CONTRADICTED
        and leak < _MOST_LEAK
        and fit.posterior.prior_cost < _MOST_PRIOR_COST + _PRIOR_COST_PER_CELL * near.sum()
    )


def mode_fixes(fitter: Fitter, fits: Sequence[Fit], nominal: Positions) -> list[ModeFix]:
    """Of the best fit. It is refused if the cells' strongest modes are placed too loosely."""
    from scipy.special import ndtr

    fit, layers, usable, grid = fits[0], fitter.layers, fitter.balance.usable, fitter.balance.grid
    log_odds, split = fit.fields[0], layers.e_patterns.shape[1]
    # A mixed path's power is the geometric mean of E's and F's, so it is never the strongest.
    shares = mode_shares(log_odds, np.minimum(fit.fields[1], -1e-6))
    of_f = _INFLATION * fit.posterior.covariance()
    of_rest = _INFLATION * fit.loose + fit.gain.T @ of_f @ fit.gain
    of_e = layers.e_patterns @ of_rest[:split, :split] @ layers.e_patterns.T
    sigma = fitter.shares.odds_sigma(fit.unknowns[split:], of_rest[split:, split:])
    # F may be focused just past its skip edge, which is often near a dwell's first range.
    into_km = layers.f.range_km - layers.f.range_km.min()
    sigma = np.hypot(sigma, _FOCUS_ODDS * np.exp(-into_km / _FOCUS_KM))
    for_e_and_f = np.array([log_odds, -log_odds])
    contradicted = np.abs(_smoothed(fit.residuals, grid)) > _CONTRADICTION
    doubt = _smoothed(contradicted.astype(float), grid, 7) > 0.2
    # Where E has ended, a second hop may be stronger than the first.
    second_hop = layers.f.range_km > max(_TWO_HOPS_KM, 1.6 * layers.f.range_km.min())
    fixes = [
        _fix(fitter, fits, 0, shares[0], of_e, doubt, nominal),
        _fix(fitter, fits, 1, shares[1], of_f, doubt | second_hop, nominal),
    ]

    chances = ndtr((for_e_and_f - _DOMINANT_ODDS) / sigma) * usable
    gap_km = np.abs(fit.ground.places[0] - fit.ground.places[1])
    errors_km = np.where(for_e_and_f >= 0, [error_km for _, error_km in fixes], gap_km)
    expected_km = np.vdot(chances, errors_km) / (chances.sum() + 0.1 * usable.sum())
    if expected_km > _MOST_EXPECTED_KM:
        raise verdict.RefusalError(TANGLED)

    e, f = (fix for fix, _ in fixes)
    # E's coast alone does not tell which cells are E's, unless nearly all of them are.
    if f.status == "refused" and shares[0, usable].mean() < _MOSTLY_E:
        raise verdict.RefusalError(TANGLED)
    every_fix = [e, f, *(_mixed(e, f, layers.f, fit, mode) for mode in (2, 3))]
    contends = np.vstack([for_e_and_f > -_CONTENDS_SIGMAS * sigma, np.zeros((2, len(sigma)), bool)])
    is_misled = np.abs(fit.land - (shares * fit.land).sum(axis=0)) > 0.03
    is_sure = ~(contends[:2].all(axis=0) | doubt) & [[fix.status == "ok"] for fix in every_fix]
    unmixed = np.where(is_misled & is_sure, fit.land, np.nan)
    modes = [
        ModeFix(name, fix, *(v.reshape(grid) for v in (share, share > _REACHES, may, land)))
        for name, fix, share, may, land in zip(
            NAMES, every_fix, shares, contends, unmixed, strict=True
        )
        if share[usable].mean() > _NAMED or (may & usable).any()
    ]
    if all(mode.fix.status == "refused" for mode in modes):
        raise verdict.RefusalError(TANGLED)
    return modes


def _fix(
    fitter: Fitter,
    fits: Sequence[Fit],
    mode: int,
    share: Doubles,
    covariance: Doubles,
    doubt: Mask,
    nominal: Positions,
) -> tuple[Fix, Doubles]:
    """Of E or F, with each cell's likely error. A refused mode keeps its places, in wide doubt."""
    fit, layers = fits[0], fitter.layers
    cells = (layers.e, layers.f)[mode]
    of_e = layers.e_patterns @ fit.unknowns[: layers.e_patterns.shape[1]]
    seen = (share > _SEEN[NAMES[mode]]) & fitter.balance.usable
    match = Match(
        (of_e, fit.coefficients)[mode],
        fit.posterior,
        fit.land[mode] * seen,
        fit.gradient[mode] * seen,
    )
    matcher, at_coast = Matcher(cells, layers.field, fitter.chart), coast_weights(match.share)
    rivals = [
        verdict.Rival(
            complex(
                at_coast @ cells.on_ground(other.ground.places[mode] - fit.ground.places[mode])
            ),
            other.cost - fit.cost,
        )
        for other in fits[1:]
    ]
    correction = Correction(matcher, match, covariance, np.where(doubt, OTHER_LAYER_SIGMA_KM, 0))
    error_km = np.sqrt(correction.covariances[1] + 0.5 * layers.field.covariances(covariance)[0])
    try:
        if np.count_nonzero(is_coast(match.share)) < _FEWEST_COAST_CELLS:
            raise verdict.RefusalError("too little coast")
        if NAMES[mode] == "F" and _may_be_mixed(fitter, fit, at_coast):
            raise verdict.RefusalError("its coast may be that of the mixed paths")
        return verdict.fix_of(correction, rivals, 0, nominal), error_km
    except verdict.RefusalError as refusal:
        doubt_km = np.where(doubt | (NAMES[mode] == "F"), OTHER_LAYER_SIGMA_KM, 0)
        unfixed = Registration(status="refused", reason=str(refusal))
        return Correction(matcher, match, covariance, doubt_km).fix(
            unfixed, nominal
        ), error_km + _UNFIXED_KM[NAMES[mode]]


def _may_be_mixed(fitter: Fitter, fit: Fit, at_coast: Doubles) -> bool:
    """Beside a strong E, a mixed path passes for a low F. Only the hint can tell them apart."""
    cells = fitter.layers.f
    if at_coast @ mode_shares(*fit.fields[:2])[0] < _SEEN["F"]:
        return False
    height_km = at_coast @ (
        cells.base_km + fitter.layers.field.at(cells.every, fit.coefficients)[0]
    )
    higher_km = np.sqrt(max(2 * height_km**2 - E_HEIGHT_KM**2, 0))
    return bool(cells.path.radar.nominal_height_km > (height_km + higher_km) / 2)


def _mixed(e: Fix, f: Fix, cells: RadarCells, fit: Fit, mode: int) -> Fix:
    """A mixed path has no solution of its own: all that it shows is in E's and F's."""
    fields = f.fields.copy()
    fields["status"] = min(e.status, f.status, key=_STATUSES.index)
    fields["lat"], fields["lon"] = cells.plane.to_lat_lon(
        fit.ground.places[mode].reshape(cells.grid)
    )
    of_f = f.fields["error95_km"].take(fit.ground.f_leg).reshape(cells.grid)
    part = 0.8 if NAMES[mode] == "EF" else F_PART  # which takes F's whole sideways error
    fields["error95_km"] = part * of_f + (1 - F_PART) * e.fields["error95_km"] + _MIXED_ERROR_KM
    return replace(f, fields=fields, solution=None)


def _smoothed(values: Doubles, grid: tuple[int, ...], cells: int = 3) -> Doubles:
    from scipy.ndimage import uniform_filter

    return np.asarray(uniform_filter(values.reshape(grid), cells)).ravel()
