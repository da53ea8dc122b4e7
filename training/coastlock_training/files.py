"""Domains from dwells and their files."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path

import numpy as np

from coastlock.clutter.features import FeaturesFrontEnd
from coastlock.clutter.front_ends import BraggFrontEnd, FrontEnd
from coastlock.dwell.radar_profile import NO_PROFILE, RadarProfile
from coastlock.dwell.read import dwell_files, dwells_in
from coastlock.dwell.types import UNKNOWN, Dwell, Floats, Labels
from coastlock.errors import InputError
from coastlock_training.config import Config
from coastlock_training.domains import Domain

_SCALING_ROWS = 4096  # from each dwell


def fit_front_end(labelled: Iterable[Dwell], config: Config) -> FrontEnd:
    """The configured front end for spectra; for bare features, a scaling fitted to them."""
    rest = iter(labelled)
    first = next(rest)
    if first.axis is not None:
        chosen = config.front_end
        if isinstance(chosen, BraggFrontEnd) and "neighbours" not in chosen.model_fields_set:
            return chosen.model_copy(update={"neighbours": _is_a_scene(first)})
        return chosen
    bins = first.values.shape[-1]  # a file of another width is refused when it is prepared
    tables = (
        d.values.reshape(-1, bins) for d in chain([first], rest) if d.values.shape[-1] == bins
    )
    rows = np.concatenate([rows[:: 1 + len(rows) // _SCALING_ROWS].copy() for rows in tables])
    return FeaturesFrontEnd.fitted(rows, config.features.logarithm, config.features.keep_level)


def _is_a_scene(dwell: Dwell) -> bool:
    """Whether cells next to each other are neighbours on the ground, not a list of samples.

    Neighbours mostly share their class, and always their ionospheric shift. A shuffled list
    fails the first test, and one sorted by class the second.
    """
    if dwell.grid[1] > 1:
        return True
    echoes = BraggFrontEnd(neighbours=False).prepare(dwell).echoes
    if dwell.grid[0] < 3 or echoes is None or dwell.axis is None:
        return False
    same_shift = np.abs(np.diff(echoes.shift_hz[:, 0])) < dwell.axis.bragg_hz / 4
    same_class = np.ones(1) if dwell.labels is None else np.diff(dwell.labels[:, 0]) == 0
    return bool(same_shift.mean() > 0.6 and same_class.mean() > 0.6)


def prepare_domain(name: str, dwells: Dwell | Iterable[Dwell], front_end: FrontEnd) -> Domain:
    """The usable cells of these dwells, with 255 for the labels that they lack."""
    inputs: list[Floats] = []
    labels: list[Labels] = []
    for dwell in [dwells] if isinstance(dwells, Dwell) else dwells:
        try:
            prepared = front_end.prepare(dwell)
        except InputError as error:
            raise InputError(f"domain {name}, dwell {len(inputs) + 1}: {error}") from error
        known = np.full(dwell.grid, UNKNOWN, np.uint8) if dwell.labels is None else dwell.labels
        inputs.append(prepared.inputs[prepared.usable.ravel()])
        labels.append(known[prepared.usable])
    return Domain(name, np.concatenate(inputs), np.concatenate(labels))


def choose_front_end(
    labelled: Sequence[Path], config: Config, radar: RadarProfile = NO_PROFILE
) -> FrontEnd:
    return fit_front_end(dwells_in(labelled, radar=radar), config)


def read_domains(
    labelled: Sequence[Path],
    unlabelled: Sequence[Path],
    front_end: FrontEnd,
    radar: RadarProfile = NO_PROFILE,
) -> list[Domain]:
    """A domain for each file or folder, named after it."""
    paths, domains = [*labelled, *unlabelled], []
    for index, (name, path) in enumerate(zip(domain_names(paths), paths, strict=True)):
        is_labelled = index < len(labelled)
        dwells = dwells_in([path], radar=radar) if is_labelled else _read_unlabelled(path, radar)
        domain = prepare_domain(name, dwells, front_end)
        if is_labelled and np.all(domain.labels == UNKNOWN):
            raise InputError(f"{path} is given as labelled, but no usable cell of it has `labels`")
        domains.append(domain if is_labelled else domain.without_labels())
    return domains


def _read_unlabelled(path: Path, radar: RadarProfile) -> Iterator[Dwell]:
    """Labels here only score the pseudo-labels, so bad ones must not stop the training."""
    for file in dwell_files([path]):
        try:
            dwells = list(dwells_in([file], radar=radar))
        except InputError:
            dwells = list(dwells_in([file], labels=False, radar=radar))
        yield from dwells


def domain_names(paths: Sequence[Path]) -> list[str]:
    """Each path's last part, numbered where two are alike."""
    stems = [path.resolve().name if path.is_dir() else path.stem for path in paths]
    return [
        stem if stems.count(stem) == 1 else f"{stem} ({index})"
        for index, stem in enumerate(stems, start=1)
    ]
