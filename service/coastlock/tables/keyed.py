"""A file of labels that says which row or file each label is for, in an order of its own."""

import re
from collections.abc import Sequence
from itertools import product, zip_longest

import numpy as np

from coastlock.dwell.classes import is_numeral
from coastlock.dwell.names import canonical, shown
from coastlock.errors import InputError
from coastlock.tables import labels

_SUFFIX = re.compile(r"\.[a-z][a-z0-9]{1,3}$")
_WHOLE = re.compile(r"0*([0-9]+)(\.0*)?")

Naming = Sequence[str]  # a name for each row of the table: its id, or its file


def labels_by_name(lines: Sequence[Sequence[str]], namings: Sequence[Naming]) -> list[str] | None:
    """Each row's label, empty if it is not listed. None unless a column holds the rows' names."""
    columns = [column for column in zip_longest(*lines, fillvalue="") if any(column)]
    for naming, keys in product(filter(None, namings), columns if len(columns) > 1 else ()):
        parts = naming[0].count("/") + 1
        names, listed = ([_key(name, parts) for name in each] for each in (naming, keys))
        wanted = set(names)
        start = int(listed[0] not in wanted)  # a heading, or a line that no row needs
        if _are_the_same_things(wanted, listed[start:]):
            line_of = {key: line for line, key in enumerate(listed[start:])}
            found = _labels([column for column in columns if column is not keys], start)
            for line, key in enumerate(listed[start:]):
                if key in wanted and found[line] != found[line_of[key]]:
                    raise InputError(f"it gives '{shown(keys[start + line])}' two labels")
            return [found[line_of[name]] if name in line_of else "" for name in names]
    return None


def _key(name: str, parts: int) -> str:
    """The last parts of a path without its suffix, or a number without its padding."""
    key = "/".join(re.split(r"[/\\]", _SUFFIX.sub("", name.casefold()))[-parts:])
    return whole[1] if (whole := _WHOLE.fullmatch(key)) else key


def _are_the_same_things(names: set[str], keys: Sequence[str]) -> bool:
    """Numbers must agree exactly, since a count of the lines or the classes would overlap them."""
    if all(map(is_numeral, names)):
        return len(keys) == len(names) > 2 and names == set(keys)
    return 2 * len(names & set(keys)) > len(names) and 2 * len(set(keys)) > len(keys)


def _labels(columns: Sequence[Sequence[str]], start: int) -> list[str]:
    """From the column that is headed as labels are, the only one, or several that are one-hot."""
    headings = [column[0] for column in columns] if start else []
    headed = [place for place, name in enumerate(headings) if canonical(name) in labels.NAMES]
    if len(headed) == 1 or len(columns) == 1:
        return list(columns[headed[0] if headed else 0][start:])
    marks = {"0": 0, "0.0": 0, "1": 1, "1.0": 1, **labels.TRUTHS}
    cells = [[canonical(cell) for cell in column[start:]] for column in columns]
    if any(cell not in marks for column in cells for cell in column):
        raise InputError("several columns could hold the labels; head one of them `label`")
    return labels.of_one_hot(np.array([[marks[c] for c in each] for each in cells]).T, headings)
