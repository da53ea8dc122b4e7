"""One file's spectra and their labels, whatever kind of file it is."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Literal

import numpy as np

from coastlock.dwell.classes import listed
from coastlock.dwell.containers.detect import file_bytes
from coastlock.dwell.limits import MAX_BINS, MAX_CELLS, check_limit
from coastlock.dwell.names import canonical, printable, shown
from coastlock.dwell.types import Floats
from coastlock.dwell.variable import Array
from coastlock.errors import InputError
from coastlock.tables import arrays, delimited, labels
from coastlock.tables.keyed import Naming, labels_by_name
from coastlock.tables.numerals import decimal_sign, is_number, reader_of
from coastlock.tables.sheet import Sheet

Samples = Literal["rows", "columns"]

_FEWEST_BINS = 3
_COLUMNS = re.compile("first|last|[-0-9, ]*")  # of an array, which has no headings


@dataclass(frozen=True)
class Table:
    features: Floats  # [row, bin]
    labels: Sequence[str] | None
    notes: Sequence[str] = ()
    names: Naming = ()


def read_table(
    path: Path,
    labelled_by: str | Callable[[int, Naming], Sequence[str]] | None = None,
    features: str | None = None,
    samples: Samples | None = None,
) -> Table:
    """`features` and `labelled_by` name columns or arrays; what is not named is looked for.

    `labelled_by` may instead give the labels, when told the rows' likely count and their names.
    """
    choice = labelled_by if isinstance(labelled_by, str) else None
    found: Sequence[str] | None = None
    names: Naming = ()
    with _naming(path):
        if _is_text(body := file_bytes(path)):
            sheet = delimited.read_sheet(body, transposed=samples == "columns")
            names = sheet.row_names()
            found = labelled_by(len(sheet.numbers), names) if callable(labelled_by) else None
        else:
            name = None if _COLUMNS.fullmatch(features or "") else features
            with arrays.opened(body) as held:
                held_in = held.labels_path(choice, name)
                values, features = held.features(name, held_in), None if name else features
                if held_in and not callable(labelled_by):
                    choice, found = None, held.labels(held_in)
                elif choice and len(held.entries) > 1 and not _COLUMNS.fullmatch(choice):
                    raise InputError(
                        f"there is no file or array `{shown(choice)}`; "
                        f"it holds {listed([*held.entries])}"
                    )
            found = labelled_by(len(values), ()) if callable(labelled_by) else found
            sheet = Sheet(_upright(values, found, samples))
        check_limit("the table", len(sheet.numbers), MAX_CELLS, "rows")
        check_limit("the table", sheet.numbers.shape[1], 2 * MAX_BINS, "columns")
        taken = sheet.chosen(choice) if choice else sheet.label_columns()
        if taken and found is None:
            found = sheet.labels(taken)
        columns, notes = (sheet.chosen(features), []) if features else sheet.bin_columns(taken)
        if shared := sorted(set(taken) & set(columns)):
            raise InputError(f"{sheet.title(shared[0])} is given as both features and labels")
        bins = sheet.bins(columns)
        if len(columns) == 1 and not taken:  # one spectrum, a value to a line
            bins = bins.T
        elif samples is None and sheet.has_frequencies_down_its_side:
            raise InputError(
                f"{sheet.title(0)} holds frequencies, so the spectra seem to be in columns; give "
                "--samples columns, a lone spectrum's column as --features, or --samples rows"
            )
        if found and len(found) != len(bins):
            turn = "; if its columns are the spectra, give --samples columns"
            raise InputError(
                f"it has {len(bins):,} rows of {bins.shape[1]:,} bins, but there are "
                f"{len(found):,} labels{turn if len(found) == bins.shape[1] else ''}"
            )
        return Table(_as_features(bins), found, notes, names if len(names) == len(bins) else ())


def read_labels(path: Path, rows: int | None = None, namings: Sequence[Naming] = ()) -> list[str]:
    """Those of a file that holds nothing else. One more line than `rows` shows a heading.

    They go by their order, unless the file lists them by one of the `namings`.
    """
    with _naming(path):
        if _is_text(body := file_bytes(path)):
            return _listed_labels(body, rows, namings)
        with arrays.opened(body) as held:
            only = next(iter(held.entries)) if len(held.entries) == 1 else held.labels_path()
            if only is None:
                raise InputError("expected one array, or one that is named `labels` or `y`")
            return held.labels(only)


def _listed_labels(body: memoryview, count: int | None, namings: Sequence[Naming]) -> list[str]:
    """One to a line, all on one line, one-hot, or in a headed column."""
    rows = []
    for row in islice(delimited.rows_of(body), MAX_CELLS + 2):
        rows += [] if row.is_comment else [row.cells]
        check_limit("the labels", len(rows) * len(row.cells), 64 * MAX_CELLS, "cells or more")
    if len(rows) == 1:
        rows = [[cell] for cell in rows[0] if cell]
    if (len(rows) < 2 and count != 1) or not rows:
        raise InputError(f"it has {len(rows)} values; expected a label for each row")
    for place in range(min(5, len(rows) - (count or 0))):  # a title may stand above the heading
        if any(canonical(cell) in labels.NAMES for cell in rows[place]):
            rows = rows[place:]
            break
    if by_name := labels_by_name(rows, namings):
        return by_name
    headed = [column for column, cell in enumerate(rows[0]) if canonical(cell) in labels.NAMES]
    if len(headed) != 1 and any(any(row[1:]) for row in rows):
        sheet = delimited.read_sheet(body)
        if not (sheet.header or sheet.texts):
            return labels.of_matrix(sheet.numbers)
        return sheet.labels(sheet.label_columns() or sheet.bin_columns(())[0])
    column = headed[0] if headed else 0
    cells = [row[column] if column < len(row) else "" for row in rows]
    is_heading = cells[0] not in cells[1:] and not is_number(cells[0]) and count == len(cells) - 1
    cells = cells[1:] if is_heading or (headed and len(cells) != count) else cells
    number = reader_of(decimal_sign([[cell] for cell in cells[:100]]))
    numbers = labels.of_numbers(np.array(list(map(number, cells)), float), "it")
    return [numeral or cell for numeral, cell in zip(numbers, cells, strict=True)]


@contextmanager
def _naming(path: Path) -> Iterator[None]:
    try:
        with np.errstate(all="ignore"):  # NaN and infinity are expected in the data
            yield
    except InputError as error:
        raise type(error)(f"{printable(str(path))}: {error}") from error


def _is_text(body: memoryview) -> bool:
    """Every container has control codes near its start, which text has only as UTF-16."""
    head = bytes(body[:600])
    return head.startswith((b"\xff\xfe", b"\xfe\xff")) or not re.search(rb"[\0-\x08]", head)


def _upright(values: Array, found: Sequence[str] | None, samples: Samples | None) -> Array:
    """With a spectrum in each row. MATLAB's are often in columns, which the labels' count shows."""
    if samples is None and found:
        if values.shape == (len(found), len(found)):
            raise InputError(
                "the table is square, so its labels fit either way; "
                "give --samples rows or --samples columns"
            )
        samples = "columns" if values.shape[1] == len(found) else "rows"
    return values.T if samples == "columns" and len(values) > 1 else values


def _as_features(bins: Array) -> Floats:
    if bins.shape[1] < _FEWEST_BINS:
        raise InputError(f"its rows have {bins.shape[1]} bins; expected {_FEWEST_BINS} or more")
    check_limit("the table", bins.shape[1], MAX_BINS, "bins")
    peaks = np.abs(np.nan_to_num(bins, posinf=0, neginf=0)).max(axis=1).astype(float)
    single = np.finfo(np.float32)
    if (beyond := peaks[(peaks > single.max) | ((peaks > 0) & (peaks < single.tiny))]).size:
        raise InputError(f"it holds {beyond[0]:g}, which single precision cannot; scale the table")
    return np.ascontiguousarray(bins, np.float32)
