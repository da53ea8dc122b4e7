"""Class names, which let tables that were numbered apart agree."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from coastlock.dwell.names import shown
from coastlock.dwell.types import CLUTTER_CLASSES, UNKNOWN, Dwell
from coastlock.errors import InputError


def is_numeral(name: str) -> bool:
    return bool(re.fullmatch(r"-?[0-9]{1,15}", name))


def listed(names: Sequence[str]) -> str:
    """For a message."""
    return shown(", ".join(names))


def in_order(names: Iterable[str]) -> tuple[str, ...]:
    """The usual numbering: sea, land and boundary as ours, numbers by value, words by alphabet."""
    distinct = {name.casefold(): name for name in reversed(list(names))}
    if distinct and distinct.keys() <= {*CLUTTER_CLASSES}:
        return CLUTTER_CLASSES
    if all(map(is_numeral, distinct)):
        return tuple(sorted(distinct, key=int))
    return tuple(distinct[key] for key in sorted(distinct, key=natural_key))


def natural_key(name: str) -> tuple[str, str]:
    """Sorts `fault2` before `fault10`."""
    return re.sub(r"[0-9]+", lambda digits: digits[0].zfill(20), name), name


def places(names: Sequence[str], classes: Sequence[str]) -> list[int]:
    """Where each of a table's `names` stands among `classes`, whatever its letter case.

    Numbers may stand for classes of other names, if it is plain where they count from.
    """
    known = {name.casefold(): place for place, name in enumerate(classes)}
    strangers = [name for name in names if name.casefold() not in known]
    if not strangers:
        return [known[name.casefold()] for name in names]
    if not all(map(is_numeral, names)):
        raise InputError(
            f"the label '{shown(strangers[0])}' is not among the classes {listed(classes)}"
        )
    numbers = [int(name) for name in names]
    low, high = min(numbers), max(numbers)
    if len(names) == len(classes) and (high - low < len(names) or not any(map(is_numeral, known))):
        return [sorted(numbers).index(number) for number in numbers]
    if low == 0 and high < len(classes):
        return numbers
    if low > 0 and high == len(classes):
        return [number - 1 for number in numbers]
    raise InputError(
        f"the labels {listed(names)} do not show which of the classes {listed(classes)} they stand "
        "for; import them with each one's name, as in --classes 1=sea,2=land"
    )


def renumbered(dwell: Dwell, classes: Sequence[str]) -> Dwell:
    """With labels that count through `classes`. Labels that have no names stay as they are."""
    if dwell.labels is None or dwell.classes is None:
        return dwell
    # A numbering is told by all of its numbers, but a word matters only if some row has it.
    used = np.unique(dwell.labels[dwell.labels != UNKNOWN]).tolist()
    if all(map(is_numeral, dwell.classes)):
        used = list(range(len(dwell.classes)))
    table = np.full(UNKNOWN + 1, UNKNOWN, np.uint8)
    table[used] = places([dwell.classes[label] for label in used], classes)
    return replace(dwell, labels=table[dwell.labels], classes=tuple(classes))
