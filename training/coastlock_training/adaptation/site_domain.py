"""The site's dwells as domains to train on."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import cycle, islice, product

import numpy as np
from numpy.random import Generator

from coastlock.clutter.front_ends import FrontEnd
from coastlock.dwell.types import UNKNOWN, DopplerAxis, Dwell
from coastlock.errors import InputError
from coastlock.simulation.fields import from_db
from coastlock_training.adaptation.recordings import Recording
from coastlock_training.domains import Domain
from coastlock_training.files import prepare_domain

SITE = "site"

_MOST_VIEWS = 16
_ENOUGH_CELLS = 500_000  # many or large dwells get fewer views
# Of a class's n cells in a view, 3 n^0.75 are kept: most of a coast, and half of the open sea.
_KEPT_SCALE, _KEPT_POWER = 3, 0.75
_CARRIER_SPREAD, _SHIFT_HZ = 0.06, 0.02
_GAINS_DB = 6, 3.5  # of one Bragg line against the other, and of both against the land


def site_domain(recordings: Sequence[Recording], front_end: FrontEnd, seed: int) -> Domain:
    """Cells from several views of each dwell; 255 labels those of the unregistered dwells."""
    rng, inputs, labels = np.random.default_rng(seed), [], []
    views = 1 + _ENOUGH_CELLS // sum(recording.labels.size for recording in recordings)
    for recording in recordings:
        for view in islice(_views(recording, rng), views):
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


def _views(recording: Recording, rng: Generator) -> Iterator[Dwell]:
    """The dwell, then as it might have been: mirrored, a little detuned, and in another wind."""
    dwell, labels, echoes = recording.dwell, recording.training_labels, recording.before.map.echoes
    yield replace(dwell, labels=labels)
    if (axis := dwell.axis) is None:
        return
    shift_hz = 0 if echoes is None else echoes.shift_hz[..., None]
    offset = (axis.doppler_hz.astype(np.float32) - shift_hz) / np.float32(axis.bragg_hz)
    # Both are 1 at the approaching line, and 0 at the land line and in the noise far out.
    odd = offset * np.exp((1 - offset**2) / 2)
    even = odd**2
    for down, across, doppler in islice(cycle(product((1, -1), repeat=3)), 1, _MOST_VIEWS):
        wind_db, sea_db = (rng.uniform(-1, 1, 2) * _GAINS_DB).tolist()
        power = dwell.values * from_db(wind_db * odd + sea_db * even)
        yield Dwell(
            np.ascontiguousarray(power[::down, ::across, ::doppler]),
            DopplerAxis(
                doppler * axis.doppler_hz[::doppler] + rng.uniform(-_SHIFT_HZ, _SHIFT_HZ),
                axis.carrier_hz * (1 + rng.uniform(-_CARRIER_SPREAD, _CARRIER_SPREAD)),
            ),
            labels=labels[::down, ::across],
        )
