"""Domains from dwells and their files."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain
from pathlib import Path
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from coastlock.clutter.features import FeaturesFrontEnd
from coastlock.clutter.front_ends import BraggFrontEnd, FrontEnd, PaperFrontEnd
from coastlock.dwell.classes import in_order, is_numeral, listed, renumbered
from coastlock.dwell.radar_profile import NO_PROFILE, RadarProfile
from coastlock.dwell.read import dwell_files, dwells_in, named_dwells
from coastlock.dwell.types import UNKNOWN, Dwell, Floats, Labels
from coastlock.errors import InputError
from coastlock_training.config import Config
from coastlock_training.domains import Domain, Rows

_SCALING_ROWS = 4096  # from each dwell


def fit_front_end(
    labelled: Iterable[Dwell], config: Config, others: Iterable[Dwell] = ()
) -> FrontEnd:
    """The configured front end for spectra; for bare features, a scaling fitted to them.

    Of the `others`, which the model must take too, only the widths count.
    """
    rest = iter(labelled)
    first = next(rest)
    if first.axis is not None:
        chosen = config.front_end
        if isinstance(chosen, BraggFrontEnd) and "neighbours" not in chosen.model_fields_set:
            return chosen.model_copy(update={"neighbours": _is_a_scene(first)})
        return chosen
    whole = (d.values.reshape(-1, d.values.shape[-1]) for d in chain([first], rest) if not d.axis)
    tables = [rows[:: 1 + len(rows) // _SCALING_ROWS].copy() for rows in whole]
    widths = {table.shape[-1] for table in chain(tables, (d.values for d in others if not d.axis))}
    scaling = config.features
    return FeaturesFrontEnd.fitted(
        tables, scaling.logarithm, scaling.keep_level, scaling.bins or _common_width(widths, config)
    )


def _common_width(widths: Collection[int], config: Config) -> int | None:
    """The paper's, or the nearest to it within the tables' own. None if none is to be resized."""
    paper = PaperFrontEnd().shape[1]
    if "front_end" in config.model_fields_set and config.front_end.name == "paper":
        return paper
    return min(max(paper, min(widths)), max(widths)) if len(widths) > 1 else None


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
    groups: list[NDArray[np.int64]] = []
    ranges: list[Rows] = []
    for dwell in [dwells] if isinstance(dwells, Dwell) else dwells:
        try:
            prepared = front_end.prepare(dwell)
        except InputError as error:
            raise InputError(f"domain {name}, dwell {len(inputs) + 1}: {error}") from error
        known = np.full(dwell.grid, UNKNOWN, np.uint8) if dwell.labels is None else dwell.labels
        inputs.append(prepared.inputs[prepared.usable.ravel()])
        labels.append(known[prepared.usable])
        is_whole = _hangs_together(dwell, front_end)
        groups.append(_groups(dwell, is_whole)[prepared.usable.ravel()])
        ranges += [np.nonzero(prepared.usable)[0]] * is_whole
    return Domain(
        name,
        np.concatenate(inputs),
        np.concatenate(labels),
        dwells=np.concatenate(groups),
        ranges=np.concatenate(ranges) if len(ranges) == len(groups) else None,
    )


def _hangs_together(dwell: Dwell, front_end: FrontEnd) -> bool:
    """Whether a cell tells of those beside it."""
    sees_neighbours = isinstance(front_end, BraggFrontEnd) and front_end.neighbours
    return sees_neighbours or dwell.grid[1] > 1 or (dwell.axis is not None and _is_a_scene(dwell))


def _groups(dwell: Dwell, is_whole: bool) -> NDArray[np.int64]:
    """[cell]: one number for a whole scene, or one for each row of a list. Copies share theirs."""
    rows = np.ascontiguousarray(dwell.values).reshape(-1, dwell.values.shape[-1])
    if is_whole:
        return np.full(len(rows), crc32(rows.data), np.int64)
    return np.array([crc32(row.data) for row in rows], np.int64)


def choose_front_end(
    labelled: Sequence[Path],
    config: Config,
    radar: RadarProfile = NO_PROFILE,
    others: Iterable[Dwell] = (),
) -> FrontEnd:
    """`others` go with the configured unlabelled domains, whether or not the method uses those."""

    def unlabelled() -> Iterator[Dwell]:
        with suppress(InputError, OSError):  # it is reported when the domain is read, if it is
            yield from dwells_in(config.unlabelled, labels=False, radar=radar)

    return fit_front_end(dwells_in(labelled, radar=radar), config, chain(others, unlabelled()))


def named_classes(
    labelled: Sequence[Path], radar: RadarProfile = NO_PROFILE
) -> tuple[str, ...] | None:
    """Every class of the imported tables among these files. None if there is no such table."""
    found: dict[tuple[str, ...], str] = {}  # with the first file that has them
    numbered: dict[tuple[str, ...], str] = {}
    for name, dwell in named_dwells(labelled, radar=radar):
        if dwell.axis is not None:
            return None
        if dwell.classes:
            found.setdefault(dwell.classes, name)
        elif dwell.labels is not None and (known := dwell.labels[dwell.labels != UNKNOWN]).size:
            numbered.setdefault(tuple(map(str, range(known.max() + 1))), name)
    if not found:
        return None
    # A table of numbers can take its names from one of words.
    found = {k: v for k, v in found.items() if not all(map(is_numeral, k))} or found | numbered
    widest, every = max(found, key=len), in_order(chain(*found))
    if len(widest) == len(every):
        return widest
    alike = [(("-1", "1"), pair, "with signs") for pair in (("0", "1"), ("1", "2"))]
    for one, other, how in alike + [(every[:-1], every[1:], "counted from 1")] * (every[0] == "0"):
        if one in found and other in found:
            raise InputError(
                f"{found[one]} has the labels {listed(one)}, and {found[other]} has "
                f"{listed(other)}, which may be the same classes {how}; "
                "name every class with --classes"
            )
    return every


def read_domains(
    labelled: Sequence[Path],
    unlabelled: Sequence[Path],
    front_end: FrontEnd,
    radar: RadarProfile = NO_PROFILE,
    classes: Sequence[str] | None = None,
) -> list[Domain]:
    """A domain for each file or folder, named after it.

    The labels of imported tables count through `classes`, or else through `named_classes`.
    """
    paths, domains = [*labelled, *unlabelled], []
    classes = classes or named_classes(labelled, radar) or ()
    for index, (name, path) in enumerate(zip(domain_names(paths), paths, strict=True)):
        is_labelled = index < len(labelled)
        read = read_labelled if is_labelled else _read_unlabelled
        domain = prepare_domain(name, read(path, classes, radar), front_end)
        if is_labelled and np.all(domain.labels == UNKNOWN):
            raise InputError(f"{path} is given as labelled, but no usable cell of it has `labels`")
        domains.append(domain if is_labelled else domain.without_labels())
    return domains


def read_labelled(path: Path, classes: Sequence[str], radar: RadarProfile) -> Iterator[Dwell]:
    for name, dwell in named_dwells([path], radar=radar):
        try:
            yield renumbered(dwell, classes) if classes else dwell
        except InputError as error:
            raise InputError(f"{name}: {error}") from error


def _read_unlabelled(path: Path, classes: Sequence[str], radar: RadarProfile) -> Iterator[Dwell]:
    """Labels here only score the pseudo-labels, so bad ones must not stop the training."""
    for file in dwell_files([path]):
        try:
            dwells = list(read_labelled(file, classes, radar))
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
