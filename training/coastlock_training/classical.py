"""The classical classifier, which learns nothing: fit the three lines and compare their powers.

The Bragg front end finds each cell's shift and the power in the land line and both Bragg lines.
"""

from collections.abc import Iterable

import numpy as np

from coastlock.clutter.front_ends import FrontEnd
from coastlock.clutter.map import Prepared
from coastlock.dwell.types import BOUNDARY, CLUTTER_CLASSES, LAND, SEA, UNKNOWN, Dwell, Labels
from coastlock.errors import InputError
from coastlock.results.scores import Scores, score

# Land over sea: the pair that makes the fewest errors on simulated single cells.
_SEA_BELOW_DB = -20.0
_LAND_ABOVE_DB = 16.0
_DETECTION = 2  # a line counts for what it holds over twice its noise


def three_lines(prepared: Prepared) -> Labels:
    """[range, azimuth] labels, 255 where a cell is not usable."""
    echoes = prepared.echoes
    if echoes is None:
        raise InputError("the three-line classifier needs the Bragg front end")
    land = np.maximum(echoes.land - _DETECTION * echoes.noise, 0)
    sea = np.maximum(echoes.sea - _DETECTION * 2 * echoes.noise, 0)
    cases = [
        ~prepared.usable,
        land <= sea * 10 ** (_SEA_BELOW_DB / 10),
        land > sea * 10 ** (_LAND_ABOVE_DB / 10),
    ]
    return np.select(cases, [UNKNOWN, SEA, LAND], BOUNDARY).astype(np.uint8)


def score_three_lines(dwells: Iterable[Dwell], front_end: FrontEnd) -> Scores:
    """On the usable cells, as the benchmark scores the networks."""
    truth, answers = [], []
    for dwell in dwells:
        if dwell.labels is not None:
            prepared = front_end.prepare(dwell)
            truth.append(dwell.labels[prepared.usable])
            answers.append(three_lines(prepared)[prepared.usable])
    certain = np.ones(sum(map(len, truth)), np.float32)
    return score(np.concatenate(truth), np.concatenate(answers), certain, CLUTTER_CLASSES)
