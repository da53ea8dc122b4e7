"""Cross-fitting: every dwell is classified and registered by a model that has not seen it.

That gives the guard all the dwells as held-out ones, and keeps a model from confirming its own
wrong fix.
"""

from collections.abc import Callable, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from coastlock.dwell.types import UNKNOWN
from coastlock.earth.land_mask import LandMask
from coastlock.models.model import Model
from coastlock_training.adaptation.recordings import Recording
from coastlock_training.train import Trained
from coastlock_training.versions import write_version

Learner = Callable[[Sequence[Recording], str], Trained]  # the dwells, and the progress bar's title

_FOLDS = 4
_WORTH_A_ROUND = 0.03  # the share of the cells that gained or lost a label


def cross_fit(
    recordings: Sequence[Recording], learn: Learner, land_mask: LandMask | None, most_rounds: int
) -> tuple[list[Recording], int]:
    """The recordings with their held-out results and latest labels, and the rounds it took."""
    recordings = list(recordings)
    scorable = [index for index, recording in enumerate(recordings) if recording.can_be_scored]
    if len(scorable) < 2:
        return recordings, 0
    # Dwells that follow each other are alike, so they are held out together.
    folds = np.array_split(scorable, min(_FOLDS, len(scorable)))
    for number in range(1, most_rounds + 1):
        earlier = list(recordings)
        for place, held in enumerate(folds, 1):
            seen = [recording for index, recording in enumerate(earlier) if index not in held]
            model = served(learn(seen, f"Round {number}, fold {place} of {len(folds)}"))
            for index in held:
                recordings[index] = earlier[index].seen_by(model, land_mask)
        if _relabelled_share(earlier, recordings) < _WORTH_A_ROUND:
            break
    return recordings, number


def served(trained: Trained) -> Model:
    """As the service would run it."""
    with TemporaryDirectory() as scratch:
        write_version(trained, folder := Path(scratch, "candidate"))
        return Model.load(folder, "cpu")


def _relabelled_share(earlier: Sequence[Recording], later: Sequence[Recording]) -> float:
    old, new = (
        np.concatenate([(recording.training_labels != UNKNOWN).ravel() for recording in recordings])
        for recordings in (earlier, later)
    )
    return float(np.mean(old != new))
