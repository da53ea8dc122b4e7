"""CSV and its kin, as spreadsheets, pandas, R, NumPy and MATLAB save them."""

import csv
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain, dropwhile, islice
from statistics import median_high, median_low
from typing import NamedTuple

import numpy as np
from charset_normalizer import from_bytes

from coastlock.dwell.limits import MAX_BINS, MAX_CELLS, MAX_SAMPLES, check_limit
from coastlock.dwell.names import canonical, shown
from coastlock.errors import InputError
from coastlock.tables import labels
from coastlock.tables.numerals import decimal_sign, is_number, reader_of
from coastlock.tables.sheet import Sheet, counts_evenly

_SEPARATORS = "\t;|, "  # a comma may be part of a number, so the others go before it
_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")
_NO_COMMENT = re.compile(r"#([0-9]+|#+|N/A|[A-Z/0]+[!?])")  # a row's number, or a cell's error
_CLASS_NAME = re.compile(r"#([0-9]+[ _-]?)?[^\W\d_]{2}")  # as "#2 fault", if only numbers follow
_SAMPLED_ROWS = 100
_MOST_TEXT_COLUMNS = 300  # one-hot labels may be True and False
_MOST_COLUMNS = MAX_BINS + _MOST_TEXT_COLUMNS
_SUMMARIES = {"total", "totals", "grand total", "sum", "average", "mean", "median", "std", "stdev"}


class Row(NamedTuple):
    line: int
    cells: list[str]

    @property
    def is_comment(self) -> bool:
        first = self.cells[0]
        if not first.startswith("#") or _NO_COMMENT.fullmatch(first):
            return False
        is_name = _CLASS_NAME.match(first) and len(self.cells) > 3
        return not (is_name and all(map(is_number, self.cells[1:])))

    @property
    def numbers(self) -> int:
        return 0 if self.is_comment else sum(map(is_number, self.cells))


def rows_of(body: memoryview) -> Iterator[Row]:
    """Those that hold anything."""
    match = from_bytes(bytes(body), cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=10).best()
    if match is None or "\0" in (text := str(match).lstrip("\ufeff")):
        raise InputError(
            f"it starts with {bytes(body[:12])!r}; expected .npy, .npz, MATLAB, HDF5, or CSV "
            "in UTF-8, UTF-16 or Windows-1252"
        )
    check_limit("the file", max(text.count("\n"), text.count("\r")), 4 * MAX_CELLS, "lines")
    reader = csv.reader(_lines(text), delimiter=_separator(text), skipinitialspace=True)
    try:
        for cells in reader:
            check_limit(f"line {reader.line_num}", len(cells), _MOST_COLUMNS, "columns")
            cells = list(map(str.strip, cells))
            if any(cells) and not (reader.line_num == 1 and cells[0].startswith("sep=")):
                yield Row(reader.line_num, cells)
    except csv.Error as error:
        raise InputError(f"line {reader.line_num} is not CSV: {error}; is a quote open?") from error


def read_sheet(body: memoryview, transposed: bool = False) -> Sheet:
    """The table, without the title above it and the notes or totals below."""
    rows = _transposed(rows_of(body)) if transposed else rows_of(body)
    sample = list(islice(rows, _SAMPLED_ROWS))
    counts = [row.numbers for row in sample]
    if not any(counts):
        found = (
            f"its first line is '{shown(','.join(sample[0].cells))}'" if sample else "it is empty"
        )
        raise InputError(f"{found}; expected rows of numbers")
    usual = median_high(count for count in counts if count)
    start = next(place for place, count in enumerate(counts) if 2 * count > usual)
    sign = decimal_sign([row.cells for row in sample[start:] if not row.is_comment])
    number = reader_of(sign)
    if _is_header(sample[start:], sign):
        above, start = sample[start : start + 1], start + 1
    else:
        above = sample[:start]
    widths = [len(row.cells) for row, n in zip(sample[start:], counts[start:], strict=True) if n]
    width = Counter(widths or [len(above[0].cells)]).most_common(1)[0][0]
    header = _header(above, sample[start:], width)

    numbers, lines, texts = [], list[int](), defaultdict[int, dict[int, str]](dict)
    for line, cells in _body(chain(sample[start:], rows), above, width):
        values = list(map(number, cells))
        if (count := values.count(None)) > _MOST_TEXT_COLUMNS:
            word = cells[values.index(None)]
            raise InputError(f"line {line} holds text, such as '{shown(word)}'; expected numbers")
        column = -1
        for _ in range(count):
            column = values.index(None, column + 1)
            texts[column][len(lines)] = cells[column]
        numbers.append(np.array(values, float))
        lines.append(line)
        check_limit("the table", len(lines), MAX_CELLS, "rows or more")
        check_limit("the table", len(lines) * width, MAX_SAMPLES, "values or more")
    if not numbers:
        raise InputError("it has a header, but no rows")
    return Sheet(np.array(numbers), dict(texts), header, lines)


def _lines(text: str) -> Iterator[str]:
    for number, line in enumerate(_LINE.finditer(text), 1):
        check_limit(f"line {number}", len(line[0]), 32 * _MOST_COLUMNS, "characters")
        yield line[0]


def _separator(text: str) -> str:
    """The one that gives the most numbers or, among words alone, the most columns."""
    lines = [line[:2000] for line in islice(filter(str.strip, _lines(text)), 30)]

    def merit(separator: str) -> tuple[int, int]:
        rows = list(csv.reader(lines, delimiter=separator, skipinitialspace=True))
        numbers = [sum(is_number(cell.strip()) for cell in row) for row in rows]
        if separator == " ":  # which may as well part the words of a label
            return sum(n for n, row in zip(numbers, rows, strict=True) if 2 * n > len(row)), 0
        return sum(numbers), median_low(map(len, rows or [[]])) if not any(numbers) else 1

    return max(_SEPARATORS, key=merit)


def _transposed(rows: Iterator[Row]) -> Iterator[Row]:
    found: list[Row] = []
    for row in dropwhile(lambda row: row.is_comment or sum(map(bool, row.cells)) < 2, rows):
        found.append(row)
        check_limit("the table", len(found), _MOST_COLUMNS, "bins or more")
        check_limit("the table", len(found) * len(row.cells), MAX_SAMPLES // 8, "values or more")
        if len(row.cells) != len(found[0].cells):
            raise _ragged(row, len(found[0].cells))
    columns = zip(*(row.cells for row in found), strict=True)
    return (Row(number, list(cells)) for number, cells in enumerate(columns, 1) if any(cells))


def _is_header(rows: Sequence[Row], sign: str) -> bool:
    """Whether the first row's numbers are the bins' own, such as their Doppler shifts."""
    number = reader_of(sign)

    def is_an_axis(row: Row) -> bool:
        values = np.array([number(cell) for cell in row.cells if is_number(cell)], float)
        return counts_evenly(values) or (len(values) > 15 and bool((np.diff(values) > 0).all()))

    first, *rest = rows
    below = {cell for row in rest for cell in row.cells}
    if any(canonical(cell) in labels.NAMES[:3] for cell in {*first.cells} - below):
        return True
    if first.cells == ["", *map(str, range(len(first.cells) - 1))]:  # pandas, over its index
        return True
    return bool(rest) and is_an_axis(first) and not any(map(is_an_axis, rest[:5]))


def _header(above: Sequence[Row], below: Sequence[Row], width: int) -> list[str]:
    """Of the rows above the numbers, the one with the most different cells, if it is no title."""
    candidates = [
        row
        for row in above
        if 3 * sum(map(bool, row.cells)) > width and (len(row.cells) == width or not row.is_comment)
    ]
    row = max(candidates, key=lambda row: len(set(row.cells)), default=None)
    if row is None or sum(map(bool, row.cells)) < min(2, width - 1):
        return []
    cells = [row.cells[0].lstrip("# "), *row.cells[1:]]
    if len(cells) == width - 1:  # R gives the rows' names no heading
        ends_blank = not any(each.cells[-1] for each in below)
        return [*cells, ""] if ends_blank else ["", *cells]
    if len(cells) < width or any(cells[width:]):
        raise InputError(
            f"line {row.line} has {len(cells)} headings, but the rows have {width} cells; "
            "expected as many. Do commas both part the cells and mark decimals?"
        )
    return cells[:width]


def _body(rows: Iterator[Row], above: Sequence[Row], width: int) -> Iterator[Row]:
    """Rows of `width` cells. One that may be a note or a total waits until a real one follows.

    A total is named once, whereas a class called `average` comes again.
    """
    waiting: list[Row] = []
    summaries = set(_SUMMARIES)
    for row in rows:
        if row.is_comment or any(row.cells == each.cells for each in above):
            continue
        first = canonical(next(filter(None, row.cells))).rstrip(":")
        waiting.append(row)
        is_note = not any(map(is_number, row.cells)) and len(waiting) < _SAMPLED_ROWS
        if first in summaries:
            summaries.remove(first)
        elif not is_note:
            for each in waiting:
                if len(each.cells) < width or any(each.cells[width:]):
                    raise _ragged(each, width)
                yield Row(each.line, each.cells[:width])
            waiting = []


def _ragged(row: Row, width: int) -> InputError:
    return InputError(
        f"line {row.line} has {len(row.cells)} cells, but the others have {width}; "
        "expected rows of one length"
    )
