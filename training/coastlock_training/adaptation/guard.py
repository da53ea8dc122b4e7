"""Whether an adapted model is better. What cannot be shown counts as no."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
import torch
from pydantic import BaseModel
from scipy import stats

from coastlock.dwell.types import UNKNOWN
from coastlock.pipeline import Result
from coastlock.results.scores import score
from coastlock_training.adaptation.recordings import Recording
from coastlock_training.domains import Domain
from coastlock_training.train import Trained

_FEWEST_DWELLS = 3
_LEAST_GAIN = 0.05  # of the error
_MOST_CHANCE = 0.05
_MOST_FORGETTING = 0.01  # of accuracy
_MOST_BALANCED_LOSS = 0.005
_FEWEST_FIXES_KEPT = 0.8


class Difference(BaseModel, frozen=True):
    before: float
    after: float


class Evidence(BaseModel, frozen=True):
    """Errors are fractions of the labelled cells. What could not be measured is None."""

    dwells: int
    wrong_cells: list[tuple[int, int]] = []  # before and after, in each scored dwell
    error: Difference | None = None
    balanced_error: Difference | None = None
    trusted_fixes: Difference | None = None
    error95_km: Difference | None = None  # the median, over the dwells that both models fix
    source_error: Difference | None = None

    @property
    def chance(self) -> float:
        """Of such a gain where there is none: a one-sided paired t-test.

        A dwell's cells share their errors, so the dwell is the sample. Dwells differ in difficulty
        a hundredfold, so the test is on the logarithm of their wrong cells.
        """
        before, after = np.log1p(self.wrong_cells).T
        gains, counting_noise = before - after, np.exp(-before) + np.exp(-after)
        # A few dwells can agree by luck, but no spread is truly below that of counting cells.
        variance = max(gains.var(ddof=1), counting_noise.mean() / 4)
        return float(stats.t.sf(gains.mean() / np.sqrt(variance / len(gains)), len(gains) - 1))


class Verdict(BaseModel, frozen=True):
    """The manifest's `scores["adaptation"]`."""

    format: Literal[1] = 1
    better: bool
    reason: str
    evidence: Evidence


def gather(
    recordings: Sequence[Recording], checks: Sequence[Domain], old: Trained, new: Trained
) -> Evidence:
    found: dict[str, object] = {"dwells": len(recordings)}
    if checks:
        changes = (_change([_error(old, check), _error(new, check)]) for check in checks)
        found["source_error"] = max(changes, key=lambda change: change.after - change.before)
    pairs = [(r.before, r.after) for r in recordings if r.after and r.after.fix]
    if pairs:
        radii = np.array([[_radius_km(result) for result in pair] for pair in pairs])
        found["trusted_fixes"] = _change(np.isfinite(radii).sum(axis=0))
        if (both := np.isfinite(radii).all(axis=1)).any():
            found["error95_km"] = _change(np.median(radii[both], axis=0))
    if cells := [scored_cells(r) for r in recordings if r.is_scored]:
        truth, *answers = np.concatenate(cells, axis=1)
        scores = [
            score(truth, each, np.ones(len(each), np.float32), old.classes) for each in answers
        ]
        found["error"] = _change([1 - each.accuracy for each in scores])
        found["balanced_error"] = _change([1 - each.balanced_accuracy for each in scores])
        found["wrong_cells"] = [(each[1:] != each[0]).sum(axis=1).tolist() for each in cells]
    return Evidence.model_validate(found)


def judge(evidence: Evidence, why_unscored: str) -> Verdict:
    """`why_unscored` is the reason to give if no held-out dwell had labels."""
    if (error := evidence.error) is None:
        return Verdict(better=False, reason=why_unscored, evidence=evidence)
    went = f"the error on held-out dwells went {_from_to(error)}"
    objection = _objection(evidence, error)
    reason = f"{went}, but {objection}" if objection else went
    return Verdict(better=objection is None, reason=reason, evidence=evidence)


def scored_cells(recording: Recording) -> np.ndarray:
    """[3, cell]: the labels, and the answers before and after."""
    results = recording.before, recording.after or recording.before
    maps = np.stack([recording.labels, *(result.map.labels for result in results)])
    return np.asarray(maps[:, recording.labels != UNKNOWN])


def _objection(evidence: Evidence, error: Difference) -> str | None:
    balanced, fixes = evidence.balanced_error, evidence.trusted_fixes
    sources = evidence.source_error
    if (scored := len(evidence.wrong_cells)) < _FEWEST_DWELLS:
        return (
            f"it takes {_FEWEST_DWELLS} dwells with labels to tell a gain from chance, not {scored}"
        )
    if error.after >= (1 - _LEAST_GAIN) * error.before:
        return f"a gain must be over {_LEAST_GAIN:.0%} of the error"
    if balanced and balanced.after > balanced.before + _MOST_BALANCED_LOSS:
        return f"a rarer class paid for it: the balanced error went {_from_to(balanced)}"
    if fixes and fixes.after < _FEWEST_FIXES_KEPT * fixes.before:
        return f"the trusted fixes fell from {fixes.before:.0f} to {fixes.after:.0f}"
    if sources is None:
        return "the sources are too small to hold any cells out and check for forgetting"
    if sources.after >= sources.before + _MOST_FORGETTING:
        return f"the model forgot: its error on the sources went {_from_to(sources)}"
    if (chance := evidence.chance) > _MOST_CHANCE:
        return f"the dwells differ too much to rule out chance (p = {chance:.2f}); record more"
    return None


def _error(trained: Trained, domain: Domain) -> float:
    probabilities, _ = trained.network.predict(torch.from_numpy(domain.inputs))
    return float(np.mean(probabilities.argmax(-1).numpy() != domain.labels))


def _radius_km(result: Result) -> float:
    fix = result.fix
    return float(np.median(fix.fields["error95_km"])) if fix and fix.corrected else np.inf


def _change(pair: Sequence[float] | np.ndarray) -> Difference:
    return Difference(before=pair[0], after=pair[1])


def _from_to(change: Difference) -> str:
    return f"from {change.before:.2%} to {change.after:.2%}"
