"""Numbers as people write them, with a decimal point or a decimal comma."""

import math
import re
from collections.abc import Callable, Sequence
from itertools import zip_longest

from coastlock.dwell.names import shown
from coastlock.errors import InputError
from coastlock.tables.labels import BLANKS

_SPACES = " '’\u00a0\u202f"  # that may group thousands
_LONGEST = 400


def _pattern(point: str, groups: str) -> re.Pattern[str]:
    whole = rf"(?:[0-9]+|[1-9][0-9]{{0,2}}(?:[{groups}{_SPACES}][0-9]{{3}})+)"
    return re.compile(
        rf"[-+−]?(?:{whole}(?:[{point}][0-9]+|\.)?|[{point}][0-9]+)(?:[eEdD][-+−]?[0-9]+)?"
    )


_NUMBER = {".": _pattern(".", ","), ",": _pattern(",", ".")}
_NOT_FINITE = re.compile(r"[-+]?(nan|inf|infinity)", re.IGNORECASE)


def is_number(cell: str) -> bool:
    """With either decimal sign."""
    return any(form.fullmatch(cell) for form in (*_NUMBER.values(), _NOT_FINITE))


def decimal_sign(rows: Sequence[Sequence[str]]) -> str:
    """The one that most of a table's numbers need. 1,234 needs neither."""
    columns = list(zip_longest(*(row[:_LONGEST] for row in rows), fillvalue=""))
    point, comma = _NUMBER["."].fullmatch, _NUMBER[","].fullmatch
    votes = [not point(c) for column in columns for c in column if bool(point(c)) != bool(comma(c))]
    if votes:
        return "," if 2 * sum(votes) > len(votes) else "."
    # Where some cells of a column have three digits after a sign and others none, it may group.
    signs = set()
    for column in columns:
        numbers = list(filter(point, column))
        marked = [cell for cell in numbers if "," in cell or "." in cell]
        signs |= {"," if "," in cell else "." for cell in marked}
        if marked and (len(marked) < len(numbers) or len(signs) > 1):
            raise InputError(
                f"'{shown(marked[0])}' may have three decimals or a mark between its thousands; "
                "save the numbers without such marks, or all with the same number of decimals"
            )
    return signs.pop() if signs else "."


def reader_of(sign: str) -> Callable[[str], float | None]:
    """Gives a cell's number, NaN if it is blank, or None if it holds text."""
    form, other = _NUMBER[sign], ".,".replace(sign, "")
    plain = str.maketrans(f"{sign}−dD", ".-ee", other + _SPACES)

    def number(cell: str) -> float | None:
        if other not in cell and "_" not in cell:
            try:  # five times quicker than the pattern
                return float(cell.replace(sign, "."))
            except ValueError:
                pass
        if form.fullmatch(cell):
            return float(cell.translate(plain))
        return math.nan if cell.casefold() in BLANKS else None

    return number
