import numpy as np
import pytest
from scipy import stats

from coastlock_training.adaptation.guard import Difference, Evidence, judge

GAINS = [(200, 50), (80, 30), (400, 90), (150, 60)]


def evidence(wrong_cells=GAINS, **changes):
    before, after = np.sum(wrong_cells, axis=0) / (2000 * len(wrong_cells))
    pairs = {
        "error": (before, after),
        "balanced_error": (before, after),
        "trusted_fixes": (4, 4),
        "source_error": (0.03, 0.032),
    } | changes
    fields = {
        name: pair and Difference(before=pair[0], after=pair[1]) for name, pair in pairs.items()
    }
    return Evidence(dwells=len(wrong_cells), wrong_cells=wrong_cells, **fields)


def test_a_gain_in_every_dwell_is_better():
    verdict = judge(evidence(), "")
    assert verdict.better
    assert verdict.reason == "the error on held-out dwells went from 10.38% to 2.88%"


@pytest.mark.parametrize(
    ("found", "reason"),
    [
        (Evidence(dwells=16), "no labels"),
        (evidence(GAINS[:2]), "takes 3 dwells"),
        (evidence([(after, before) for before, after in GAINS]), "a gain must be"),
        (evidence([(0, 0)] * 5), "a gain must be"),
        (evidence([(1000, 990)] * 16), "a gain must be"),
        (evidence([(900, 20), (30, 31), (50, 55), (40, 40)]), "chance"),
        (evidence([(2, 1)] * 3), "chance"),
        (evidence(balanced_error=(0.1, 0.2)), "rarer class"),
        (evidence(trusted_fixes=(4, 2)), "fixes fell from 4 to 2"),
        (evidence(source_error=(0.03, 0.041)), "forgot"),
        (evidence(source_error=None), "check for forgetting"),
    ],
)
def test_anything_less_is_not_and_the_reason_says_why(found, reason):
    verdict = judge(found, "no labels")
    assert not verdict.better
    assert reason in verdict.reason


def test_the_chance_is_that_of_a_paired_t_test():
    before, after = np.log1p(GAINS).T
    expected = stats.ttest_rel(before, after, alternative="greater").pvalue
    assert evidence().chance == pytest.approx(expected)


@pytest.mark.parametrize("dwells", [3, 16])
def test_equally_good_models_pass_no_more_often_than_one_time_in_twenty(dwells):
    rng = np.random.default_rng(dwells)
    difficulty = rng.lognormal(3, 1.2, (600, dwells, 1))
    wrong = rng.poisson(difficulty * rng.lognormal(0, 0.3, (600, dwells, 2)))
    assert np.mean([judge(evidence(each.tolist()), "").better for each in wrong]) <= 0.05
