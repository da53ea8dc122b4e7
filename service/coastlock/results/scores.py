"""Scoring a model against labelled dwells, through the same pipeline that serves it."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel

from coastlock.dwell.classes import renumbered
from coastlock.dwell.types import UNKNOWN, Dwell, Floats
from coastlock.errors import InputError
from coastlock.models.model import Model
from coastlock.pipeline import process

Integers = NDArray[np.integer[Any]]

_CONFIDENCE_BINS = 15


class Scores(BaseModel, frozen=True):
    """Fractions of the labelled cells. A cell answered `unknown` is wrong."""

    cells: int
    accuracy: float
    balanced_accuracy: float  # the mean recall of the classes that have labels
    unknown_share: float
    calibration_error: float
    recall: dict[str, float]
    confusion: list[list[int]]  # [true class][answered class, then unknown]


def score(truth: Integers, answers: Integers, confidence: Floats, classes: Sequence[str]) -> Scores:
    """All three arrays have one shape; cells whose truth is 255 are left out."""
    labelled, count = truth != UNKNOWN, len(classes)
    truth, answers = truth[labelled].astype(np.intp), answers[labelled].astype(np.intp)
    if not truth.size:
        raise InputError("no cell has a label; expected `labels` other than 255")
    if truth.max() >= count:
        raise InputError(f"`labels` holds {truth.max()}; expected 0 to {count - 1}, or {UNKNOWN}")
    confusion = np.zeros((count, count + 1), int)
    np.add.at(confusion, (truth, np.minimum(answers, count)), 1)
    recall = {
        name: float(row[label] / row.sum())
        for label, (name, row) in enumerate(zip(classes, confusion, strict=True))
        if row.any()
    }
    answered, right = answers != UNKNOWN, answers == truth
    return Scores(
        cells=truth.size,
        accuracy=float(right.mean()),
        balanced_accuracy=sum(recall.values()) / len(recall),
        unknown_share=float((~answered).mean()),
        calibration_error=_calibration_error(confidence[labelled][answered], right[answered]),
        recall=recall,
        confusion=confusion.tolist(),
    )


def evaluate(model: Model, dwells: Iterable[Dwell]) -> Scores:
    """The scores over all the dwells' cells together."""
    cells: list[tuple[NDArray[Any], ...]] = []
    for dwell in dwells:
        if (labels := renumbered(dwell, model.manifest.classes).labels) is not None:
            found = process(dwell, model).map
            cells.append((labels.ravel(), found.labels.ravel(), found.confidence.ravel()))
    if not cells:
        raise InputError("no dwell has `labels` to score against")
    truth, answers, confidence = map(np.concatenate, zip(*cells, strict=True))
    return score(truth, answers, confidence, model.manifest.classes)


def _calibration_error(confidence: Floats, right: NDArray[np.bool_]) -> float:
    """The mean gap between confidence and accuracy, over bins of equal width (ECE)."""
    bins = np.minimum((confidence * _CONFIDENCE_BINS).astype(np.intp), _CONFIDENCE_BINS - 1)
    return float(np.abs(np.bincount(bins, confidence - right)).sum() / max(len(right), 1))
