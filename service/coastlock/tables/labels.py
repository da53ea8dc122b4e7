"""Labels however they were written: first as a text for each row, then as class numbers."""

import re
from collections.abc import Sequence
from unicodedata import normalize

import numpy as np

from coastlock.dwell.classes import in_order, is_numeral, listed, places
from coastlock.dwell.limits import MAX_TEXT_LETTERS, check_limit
from coastlock.dwell.names import printable, shown
from coastlock.dwell.types import CLUTTER_CLASSES, UNKNOWN, Labels
from coastlock.dwell.variable import Array
from coastlock.errors import InputError

NAMES = ("label", "labels", "class", "y", "target", "targets", "category")  # of columns or arrays
BLANKS = frozenset({"", "nan", "na", "n/a", "#n/a", "null", "?", "-"})
TRUTHS = {"true": 1, "false": 0}


def of_numbers(values: Array, where: str) -> list[str]:
    """Empty for NaN."""
    values = values.astype(float)
    if (
        wrong := values[~np.isnan(values) & ((values.round() != values) | (abs(values) > 1e14))]
    ).size:
        raise InputError(f"{where} holds {wrong[0]:g}; expected labels: words or whole numbers")
    return ["" if np.isnan(value) else str(int(value)) for value in values]


def of_matrix(marks: Array) -> list[str]:
    """One-hot labels in rows or, as MATLAB's networks take them, in columns."""
    tall = marks if len(marks) >= marks.shape[1] else marks.T
    return of_one_hot(
        tall.T if _not_one_hot(tall).any() and not _not_one_hot(tall.T).any() else tall
    )


def of_one_hot(marks: Array, headings: Sequence[str] = ()) -> list[str]:
    """The classes are named by `headings`, less any prefix such as `label_`, or else numbered."""
    if (wrong := _not_one_hot(marks)).any():
        raise InputError(
            f"row {wrong.argmax() + 1} of the labels is {shown(marks[wrong.argmax()].tolist())}; "
            "expected one label in a row, or one 1 among zeros"
        )
    starts = {re.sub(r"(?s)(?<=[_.:=]).*", "", name) for name in headings}
    prefix = starts.pop() if len(starts) == 1 else ""
    names = [name.removeprefix(prefix) for name in headings] or [*map(str, range(marks.shape[1]))]
    return [names[row.argmax()] if row.any() else "" for row in marks == 1]


def _not_one_hot(marks: Array) -> Array:
    marks = np.nan_to_num(marks)
    wrong: Array = ~np.isin(marks, (0, 1)).all(axis=1) | ((marks == 1).sum(axis=1) > 1)
    return wrong


def numbered(texts: Sequence[str], wanted: Sequence[str]) -> tuple[Labels, tuple[str, ...]]:
    """Each row's class number, and the classes.

    `wanted` is empty, or the classes in order, each as NAME or as LABEL=NAME.
    """
    clean = {text: _clean(text) for text in dict.fromkeys(texts)}
    pairs = [[_clean(part) for part in item.split("=", 1)] for item in wanted]
    if not all(part for pair in pairs for part in pair):
        raise InputError(f"--classes is '{listed(wanted)}'; expected a name for each class")
    renamed = {pair[0].casefold(): pair[-1] for pair in pairs}
    found = _without_marks([text for text in dict.fromkeys(clean.values()) if text], renamed)
    if len(found) > UNKNOWN:
        raise InputError(
            f"there are {len(found):,} different labels ({listed(found)}); "
            f"the limit is {UNKNOWN}. Is that the right column?"
        )
    classes = tuple(dict.fromkeys(renamed.values())) or _classes_of(found)
    check_limit("--classes", len(classes), UNKNOWN, "names")
    if any(len(pair) > 1 for pair in pairs):
        if unnamed := [label for label in found if label.casefold() not in renamed]:
            raise InputError(f"--classes does not name the label '{shown(unnamed[0])}'")
        found_places = [classes.index(renamed[label.casefold()]) for label in found]
    else:
        found_places = places(found, classes)
    numbers = dict(zip(found, found_places, strict=True))
    return np.array([numbers.get(clean[text], UNKNOWN) for text in texts], np.uint8), classes


def _clean(text: str) -> str:
    """One spelling of what looks the same, and empty for no label."""
    check_limit("a label", len(text), MAX_TEXT_LETTERS, "characters")
    text = printable(" ".join(normalize("NFC", text).split()))
    if whole := re.fullmatch(r"([-+]?[0-9]{1,15})(\.0*)?", text):
        return str(int(whole[1]))
    return "" if text.casefold() in BLANKS else text


def _without_marks(found: list[str], named: dict[str, str]) -> list[str]:
    """Less those that stand for no label: our 255 and `unknown`, and scikit-learn's -1."""
    marks, kinds = {str(UNKNOWN), "-1"}, {label.casefold() for label in found}
    if kinds - marks - {"unknown"} <= {*CLUTTER_CLASSES}:
        marks.add("unknown")
    if not named and kinds - {str(UNKNOWN)} == {"-1", "0", "1"}:
        raise InputError(
            "the labels are -1, 0 and 1, so -1 may be a class or stand for no label; "
            "give --classes=-1,0,1 or --classes=0,1"
        )
    is_signed = kinds - {str(UNKNOWN)} == {"-1", "1"} and not ("1" in named or len(named) > 2)
    if is_signed or any(is_numeral(kind) and int(kind) < -1 for kind in kinds):
        marks.remove("-1")
    return [label for label in found if label.casefold() not in marks - named.keys()]


def _classes_of(found: Sequence[str]) -> tuple[str, ...]:
    """A count from 0 or 1 keeps the places of the classes that this table lacks."""
    if found and all(map(is_numeral, found)):
        low, high = min(map(int, found)), max(map(int, found))
        if low >= 0 and high < min(max(10, 2 * len(found)), UNKNOWN):
            return tuple(map(str, range(min(low, 1), high + 1)))
    return in_order(found)
