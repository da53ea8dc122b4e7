"""Domains from dwell files."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from coastlock.clutter.features import FeaturesFrontEnd
from coastlock.clutter.front_ends import FrontEnd
from coastlock.dwell.read import dwell_files, read_dwell_file
from coastlock.dwell.types import UNKNOWN, Dwell
from coastlock.errors import InputError
from coastlock_training.config import Config
from coastlock_training.domains import Domain

_SCALING_ROWS = 4096  # from each file


def choose_front_end(labelled: Sequence[Path], config: Config) -> FrontEnd:
    """The configured front end for spectra; for bare features, a scaling fitted to these files."""
    samples = []
    for path in dwell_files(labelled):
        dwell = read_dwell_file(path)
        if dwell.axis is not None:
            return config.front_end
        rows = dwell.values.reshape(-1, dwell.values.shape[-1])
        samples.append(rows[:: 1 + len(rows) // _SCALING_ROWS].copy())
    # A file of another width is refused by name when it is prepared.
    rows = np.concatenate([rows for rows in samples if rows.shape[1] == samples[0].shape[1]])
    return FeaturesFrontEnd.fitted(rows, config.features.logarithm, config.features.keep_level)


def read_domains(
    labelled: Sequence[Path], unlabelled: Sequence[Path], front_end: FrontEnd
) -> list[Domain]:
    """A domain for each file or folder, named after it."""
    paths = [*labelled, *unlabelled]
    return [
        _read_domain(name, path, front_end, labelled=index < len(labelled))
        for index, (name, path) in enumerate(zip(domain_names(paths), paths, strict=True))
    ]


def prepare_domain(name: str, dwell: Dwell, front_end: FrontEnd) -> Domain:
    """The usable cells of one dwell, with 255 for labels if it has none."""
    prepared = front_end.prepare(dwell)
    labels = np.full(dwell.grid, UNKNOWN, np.uint8) if dwell.labels is None else dwell.labels
    return Domain(name, prepared.inputs[prepared.usable.ravel()], labels[prepared.usable])


def domain_names(paths: Sequence[Path]) -> list[str]:
    """Each path's last part, numbered where two are alike."""
    stems = [path.resolve().name if path.is_dir() else path.stem for path in paths]
    return [
        stem if stems.count(stem) == 1 else f"{stem} ({index})"
        for index, stem in enumerate(stems, start=1)
    ]


def _read_domain(name: str, path: Path, front_end: FrontEnd, labelled: bool) -> Domain:
    parts = []
    for file in dwell_files([path]):
        dwell = read_dwell_file(file)
        with _naming(file):
            parts.append(prepare_domain(name, dwell, front_end))
    inputs = np.concatenate([part.inputs for part in parts])
    labels = np.concatenate([part.labels for part in parts if part.labels is not None])
    if not labelled:
        return Domain(name, inputs, truth=labels)
    if (labels == UNKNOWN).all():
        raise InputError(f"{path} is given as labelled, but no usable cell of it has `labels`")
    return Domain(name, inputs, labels)


@contextmanager
def _naming(path: Path) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
