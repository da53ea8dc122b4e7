from dataclasses import replace

import numpy as np
import pytest

from coastlock.errors import InputError
from coastlock.results.scores import evaluate, score

CLASSES = ("sea", "land", "boundary")


def test_unknown_is_wrong_and_unlabelled_is_left_out():
    truth = np.array([0, 0, 0, 0, 1, 255], np.uint8)
    answers = np.array([0, 0, 1, 255, 1, 2], np.uint8)
    scores = score(truth, answers, np.array([0.9, 0.9, 0.9, 0, 0.5, 1]), CLASSES)
    assert (scores.cells, scores.accuracy, scores.unknown_share) == (5, 0.6, 0.2)
    assert scores.recall == {"sea": 0.5, "land": 1}
    assert scores.balanced_accuracy == 0.75
    assert scores.confusion == [[2, 1, 0, 1], [0, 1, 0, 0], [0, 0, 0, 0]]
    assert scores.calibration_error == pytest.approx((3 * (0.9 - 2 / 3) + 0.5) / 4)


@pytest.mark.parametrize(("label", "message"), [(255, "no cell has a label"), (3, "holds 3")])
def test_labels_that_cannot_be_scored_are_refused(label, message):
    with pytest.raises(InputError, match=message):
        score(np.array([label]), np.array([0]), np.ones(1), CLASSES)


def test_dwells_are_scored_together(shipped_model, coast_dwell):
    blank = replace(coast_dwell, values=np.full_like(coast_dwell.values, np.nan))
    alone = evaluate(shipped_model, [coast_dwell])
    both = evaluate(shipped_model, [coast_dwell, blank, replace(coast_dwell, labels=None)])
    assert alone.accuracy > 0.9
    assert both.accuracy == pytest.approx(alone.accuracy / 2)
    assert both.unknown_share == pytest.approx((alone.unknown_share + 1) / 2)


def test_dwells_without_labels_are_refused(shipped_model, coast_dwell):
    with pytest.raises(InputError, match="no dwell has `labels`"):
        evaluate(shipped_model, [replace(coast_dwell, labels=None)])
