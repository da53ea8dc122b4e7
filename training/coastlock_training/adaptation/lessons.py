"""The site's dwells as domains to train on."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice, product

import numpy as np
from numpy.random import Generator

from coastlock.clutter.front_ends import FrontEnd
from coastlock.dwell.types import UNKNOWN, DopplerAxis, Dwell
from coastlock.errors import InputError
from coastlock_training.adaptation.recordings import Recording
from coastlock_training.domains import Domain
from coastlock_training.files import prepare_domain

SITE = "site"

_ENOUGH_CELLS = 500_000  # beyond this, further views of a dwell add nothing
# Of a class's n cells in a view, 6 n^0.6 are kept: all of a coast, and a sample of the open sea.
_KEPT_SCALE, _KEPT_POWER = 6, 0.6
_CARRIER_SPREAD, _SHIFT_HZ = 0.06, 0.02


def site_domain(recordings: Sequence[Recording], front_end: FrontEnd, seed: int) -> Domain:
    """Cells from several views of each dwell; 255 labels those of the unregistered dwells."""
    rng, inputs, labels = np.random.default_rng(seed), [], []
    views = 1 + _ENOUGH_CELLS // sum(recording.labels.size for recording in recordings)
    for recording in recordings:
        for view in islice(_views(replace(recording.dwell, labels=recording.lessons), rng), views):
            with suppress(InputError):  # a dwell that is barely resolved may not be so in a view
                cells = prepare_domain(SITE, view, front_end)
                known = np.asarray(cells.labels)
                share = _KEPT_SCALE * np.bincount(known)[known] ** (_KEPT_POWER - 1)
                kept = rng.random(len(known)) < share
                if recording.is_labelled:  # its other cells are too near a class limit to guess
                    kept &= known != UNKNOWN
                inputs.append(cells.inputs[kept].astype(np.float16))
                labels.append(known[kept])
    return Domain(SITE, np.concatenate(inputs), np.concatenate(labels))


def _views(dwell: Dwell, rng: Generator) -> Iterator[Dwell]:
    """The dwell, then as it might as well have been: mirrored on each axis, a little detuned."""
    yield dwell
    if (axis := dwell.axis) is None:
        return
    for down, across, doppler in islice(product((1, -1), repeat=3), 1, None):
        yield Dwell(
            np.ascontiguousarray(dwell.values[::down, ::across, ::doppler]),
            DopplerAxis(
                doppler * axis.doppler_hz[::doppler] + rng.uniform(-_SHIFT_HZ, _SHIFT_HZ),
                axis.carrier_hz * (1 + rng.uniform(-_CARRIER_SPREAD, _CARRIER_SPREAD)),
            ),
            labels=np.asarray(dwell.labels)[::down, ::across],
        )
