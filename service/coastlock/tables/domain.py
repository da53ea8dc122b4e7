"""What `coastlock import` does: from files and folders of tables to one domain."""

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from coastlock.dwell import names
from coastlock.dwell.classes import natural_key
from coastlock.dwell.limits import MAX_CELLS, MAX_FILE_BYTES, MAX_SAMPLES, check_limit
from coastlock.dwell.types import UNKNOWN
from coastlock.dwell.write import npz_bytes
from coastlock.errors import InputError
from coastlock.system.files import write_atomically
from coastlock.tables.keyed import Naming
from coastlock.tables.labels import NAMES, numbered
from coastlock.tables.table import Samples, Table, read_labels, read_table

SUFFIXES = (".csv", ".tsv", ".txt", ".dat", ".npy", ".npz", ".mat", ".h5", ".hdf5")


@dataclass(frozen=True)
class Import:
    """The command's arguments; docs/importing.md describes them."""

    paths: Sequence[Path]
    labels: Sequence[str] = ()
    features: str | None = None
    classes: Sequence[str] = ()
    samples: Samples | None = None


def import_domain(request: Import, out: Path) -> Iterator[str]:
    """Yields the lines to show."""
    if out.suffix.lower() != ".npz":
        raise InputError(f"--out is {out}; expected a name that ends in .npz")
    if os.path.lexists(out):
        raise InputError(f"{out} exists, and is never overwritten; choose another --out")
    table = read_domain(request)
    variables: dict[str, object] = {"features": table.features}
    labels, classes = numbered(table.labels or (), request.classes)
    if is_labelled := bool((labels != UNKNOWN).any()):
        variables |= {"labels": labels, names.CLASSES: classes}
    elif request.classes and table.labels is None:
        raise InputError("--classes is given, but no labels were found; name them with --labels")
    content = npz_bytes(variables)
    check_limit("the domain", len(content), MAX_FILE_BYTES, "bytes")
    out.parent.mkdir(parents=True, exist_ok=True)
    write_atomically(out, content)

    yield from table.notes
    rows, bins = table.features.shape
    yield f"Wrote {out}: {rows} rows of {bins} bins" + ("" if is_labelled else ", with no labels")
    counts = Counter(labels.tolist())
    for number, name in enumerate(classes if is_labelled else ()):
        yield f"  class {number}, '{name}': {counts[number]} rows"
    if is_labelled and counts[UNKNOWN]:
        yield f"  no label: {counts[UNKNOWN]} rows"
    if gaps := np.count_nonzero(~np.isfinite(table.features).all(axis=1)):
        yield f"{gaps} rows have a blank or infinite value, so they count as `unknown`"


def read_domain(request: Import) -> Table:
    """The rows of all the files, in order."""
    label_files = [Path(choice) for choice in request.labels if os.path.isfile(choice)]  # noqa: PTH113
    choice = None if label_files or not request.labels else ",".join(request.labels)
    files, by_folder, notes = _files(request.paths, choice, label_files)
    if label_files and len(label_files) not in {len(files), 1} & {len(request.labels)}:
        raise InputError(
            f"--labels is given {len(request.labels)} times, with {len(label_files)} files that "
            f"exist; expected one file for all the tables, or one for each of the {len(files)}"
        )
    tables: list[Table] = []
    rows = 0
    for place, file in enumerate(files):
        own_labels = label_files[place] if len(label_files) == len(files) else None
        tables.append(table := _read(file, own_labels, choice, request))
        rows, bins = rows + len(table.features), table.features.shape[1]
        check_limit("the domain", rows, MAX_CELLS, "rows or more")
        check_limit("the domain", rows * bins, MAX_SAMPLES, "values or more")
        if bins != (first := tables[0].features.shape[1]):
            is_labels = names.canonical(file.stem) in NAMES
            raise InputError(
                f"{files[0]} has {first} bins, but {file} has {bins}; "
                + ("give a file of labels as --labels" if is_labels else _MIXED_WIDTHS)
            )
    labels: list[str] | None = None
    if len(label_files) == 1 < len(files):
        if len(labels := read_labels(label_files[0], rows, _namings(files, tables))) != rows:
            raise InputError(f"{label_files[0]} has {len(labels):,} labels for {rows:,} rows")
    elif any(table.labels for table in tables):
        labels = [label for each in tables for label in each.labels or [""] * len(each.features)]
    elif by_folder:
        pairs = zip(files, tables, strict=True)
        labels = [_folder(file) for file, table in pairs for _ in table.features]
    notes += dict.fromkeys(note for table in tables for note in table.notes)
    return Table(np.concatenate([table.features for table in tables]), labels, notes)


_MIXED_WIDTHS = (
    "expected one width in a domain. Import each width by itself or, if the spectra are in "
    "columns, give --samples columns"
)


def _read(file: Path, labels: Path | None, choice: str | None, request: Import) -> Table:
    options = request.features, request.samples
    if choice in ("folder", "file"):
        table = read_table(file, lambda *_: (), *options)
        name = _folder(file) if choice == "folder" else file.stem
        return replace(table, labels=[name] * len(table.features))
    if labels is None:
        return read_table(file, choice, *options)
    return read_table(file, lambda rows, names: read_labels(labels, rows, [names]), *options)


def _namings(files: Sequence[Path], tables: Sequence[Table]) -> list[Naming]:
    """Each row by its id, by its folder and file, and by its file, as far as these are distinct."""
    ids = [name for table in tables for name in table.names]
    sizes = [len(table.features) for table in tables]
    paths = [f"{_folder(file)}/{file.name}" for file in files], [file.name for file in files]
    return [ids] * (len(set(ids)) == sum(sizes)) + [
        np.repeat(names, sizes).tolist() for names in paths if len(set(names)) == len(files)
    ]


def _folder(file: Path) -> str:
    """By the name given, since a data set's files may be links to elsewhere."""
    return Path(os.path.abspath(file)).parent.name  # noqa: PTH100


def _files(
    paths: Sequence[Path], choice: str | None, label_files: Sequence[Path]
) -> tuple[list[Path], bool, list[str]]:
    """The tables, whether they lie in a folder for each class, and notes on files passed over."""
    files, passed_over = list[Path](), list[Path]()
    by_folder = len(paths) > 1 and all(path.is_dir() for path in paths)
    aside = {file.resolve() for file in label_files}
    for path in paths:
        if not path.is_dir():
            files.append(path)
            continue
        levels = [_members(path)]
        while folders := [each for each in levels[-1] if each.is_dir()] if len(levels) < 3 else []:
            levels.append([member for folder in folders for member in _members(folder)])
        plain = [[each for each in level if each.is_file()] for level in levels]
        tables = [
            [f for f in level if f.suffix.lower() in SUFFIXES and f.resolve() not in aside]
            for level in plain
        ]
        depth = max((depth for depth, level in enumerate(tables) if level), default=None)
        if depth is None:
            raise InputError(f"the folder {path} holds no table ({', '.join(SUFFIXES)})")
        if depth == 2 and not (choice or label_files):
            raise InputError(
                f"{tables[2][0]} lies two folders down; expected a folder for each class. Name the "
                "folder that holds those, or give --labels folder to go by the innermost"
            )
        by_folder |= depth == 1
        files += tables[depth]
        taken = set(tables[depth])
        passed_over += [
            f for level in plain for f in level if f not in taken and f.resolve() not in aside
        ]
    notes = (
        [f"Left out {len(passed_over)} other files, such as {passed_over[0]}"]
        if passed_over
        else []
    )
    return files, by_folder, notes


def _members(folder: Path) -> list[Path]:
    """With numbers in their order, and without what systems and spreadsheets leave behind."""
    found = (path for path in folder.iterdir() if not path.name.startswith((".", "~$", "__MACOSX")))
    return sorted(found, key=lambda path: natural_key(path.name))
