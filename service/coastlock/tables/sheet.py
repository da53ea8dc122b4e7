"""Rows and columns from any kind of file, and which columns are the bins and which the labels."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from coastlock.dwell.classes import is_numeral, listed
from coastlock.dwell.names import canonical, shown
from coastlock.dwell.variable import Array
from coastlock.errors import InputError
from coastlock.tables import labels

_ROW_NAMES = re.compile(r"|#|(\w+[ _])?(id|index|time|timestamp|date)|row|no\.?|unnamed: 0")
_ID = re.compile(r"(\w+[ _])?id")  # not an index, which a reordered table may have been given anew
_FREQUENCY = re.compile(r"hz\b|^freq|^doppler")
_FEWEST_FOR_A_PATTERN = 5


@dataclass(frozen=True)
class Sheet:
    """Columns count from 0 here, and from 1 for the user."""

    numbers: Array  # [row, column]; NaN where a cell is blank or holds text
    texts: Mapping[int, Mapping[int, str]] = field(default_factory=dict)  # by column, then row
    header: Sequence[str] = ()
    lines: Sequence[int] = ()  # where each row is in a file of text

    def title(self, column: int) -> str:
        """For a message."""
        name = self.header[column] if self.header else ""
        return f"column {column + 1}" + (f" (`{shown(name)}`)" if name else "")

    @property
    def has_frequencies_down_its_side(self) -> bool:
        is_headed = self.header and _FREQUENCY.search(canonical(self.header[0]))
        return bool(is_headed) and counts_evenly(self.numbers[:, 0])

    def chosen(self, choice: str) -> list[int]:
        """The columns that the user means: names, numbers or ranges, with commas between."""
        if whole := self._headed(choice):
            return whole
        return [column for part in choice.split(",") for column in self._one_choice(part.strip())]

    def label_columns(self) -> list[int]:
        """Those that are plainly the labels: by their heading, or as the one of repeated words."""
        names = list(map(canonical, self.header))
        is_a_plot = names == ["x", "y"]  # of one spectrum
        headed = [] if is_a_plot else [c for c, name in enumerate(names) if name in labels.NAMES]
        found = headed or [
            column
            for column, texts in self.texts.items()
            if self._is_text(column) and 1 < len(set(texts.values())) <= len(texts) / 2
        ]
        if len(found) > 1:
            titles = " and ".join(map(self.title, found[:2]))
            raise InputError(f"{titles} could each hold the labels; name one with --labels")
        return found

    def labels(self, columns: Sequence[int]) -> list[str]:
        """Each row's label, from one column or from several that are one-hot."""
        if len(columns) == 1:
            texts = self.texts.get(columns[0], {})
            found = labels.of_numbers(self.numbers[:, columns[0]], self.title(columns[0]))
            return [texts.get(row, label) for row, label in enumerate(found)]
        marks = self.numbers[:, columns].astype(float)
        for place, column in enumerate(columns):
            for row, text in self.texts.get(column, {}).items():
                marks[row, place] = labels.TRUTHS.get(canonical(text), np.inf)
        return labels.of_one_hot(marks, [self.header[c] for c in columns] if self.header else ())

    def row_names(self) -> list[str]:
        """Of the first column that gives each row a text of its own, or is headed as an id is."""
        rows = len(self.numbers)
        ids = [c for c, name in enumerate(self.header) if _ID.fullmatch(canonical(name))]
        for column in sorted({*ids, *self.texts}):
            texts = self.texts.get(column, {})
            if len(set(texts.values())) == rows:
                return list(texts.values())
            if column in ids and not texts and len(np.unique(self.numbers[:, column])) == rows:
                return [f"{number:.15g}" for number in self.numbers[:, column]]
        return []

    def bin_columns(self, taken: Sequence[int]) -> tuple[list[int], list[str]]:
        """All but `taken` and those that plainly hold something else, with a note on each."""
        columns, notes = [], []
        filled = self._filled()
        for column in sorted(set(range(filled[0], filled[-1] + 1) if filled else ()) - set(taken)):
            if column not in self.texts and np.isnan(self.numbers[:, column]).all():
                notes.append(f"Left out {self.title(column)}: it is blank")
            elif self._is_text(column):
                notes.append(f"Left out {self.title(column)}: it holds text")
            elif self._names_the_row(column):
                notes.append(f"Left out {self.title(column)}: it names or counts the rows")
            else:
                columns.append(column)
        if len(columns) > 2:
            self._check_alike(columns)
        return columns, notes

    def bins(self, columns: Sequence[int]) -> Array:
        """[row, bin]."""
        strays = [(min(self.texts[column]), column) for column in columns if column in self.texts]
        if strays:
            row, column = min(strays)
            raise InputError(
                f"line {self.lines[row]}, {self.title(column)} holds "
                f"'{shown(self.texts[column][row])}'; expected a number, like those around it"
            )
        return self.numbers[:, columns]

    def _headed(self, name: str) -> list[int]:
        """The column of a name or, as pandas writes one-hot labels, those that begin with it."""
        wanted, names = canonical(name), list(map(canonical, self.header))
        if names.count(wanted) > 1:
            raise InputError(f"several columns are headed `{shown(name)}`; give one's number")
        if wanted in names:
            return [names.index(wanted)]
        return [column for column, each in enumerate(names) if each.startswith(f"{wanted}_")]

    def _one_choice(self, choice: str) -> list[int]:
        count, filled = self.numbers.shape[1], self._filled()
        if filled and choice.lower() in ("first", "0"):
            return filled[1:2] if self.header and not self.header[filled[0]] else filled[:1]
        from_end = choice.lower().replace("last", "-1")
        if is_numeral(from_end) and -len(filled) <= int(from_end) < 0:
            return [filled[int(from_end)]]
        if span := re.fullmatch(r"([0-9]{1,9})(?:-([0-9]{1,9}))?", choice):
            if 1 <= int(span[1]) <= int(span[2] or span[1]) <= count:
                return list(range(int(span[1]) - 1, int(span[2] or span[1])))
        elif headed := self._headed(choice):
            return headed
        words = [name for name in self.header if not re.search("[0-9]", name)]
        names = f", or a heading ({listed(words or self.header)})" if self.header else ""
        raise InputError(
            f"there is no file or column `{shown(choice)}`; "
            f"expected first, last, a number from 1 to {count}{names}"
        )

    def _filled(self) -> list[int]:
        """A separator at the end of each line, or a margin, makes a column of nothing."""
        counts = np.count_nonzero(~np.isnan(self.numbers), axis=0)
        return [
            column
            for column, count in enumerate(counts)
            if count or column in self.texts or (self.header and self.header[column])
        ]

    def _is_text(self, column: int) -> bool:
        return len(self.texts.get(column, ())) > int(np.isfinite(self.numbers[:, column]).sum())

    def _names_the_row(self, column: int) -> bool:
        if self.header and _ROW_NAMES.fullmatch(canonical(self.header[column])):
            return bool(self.header[column]) or column == 0
        return column == 0 and self.numbers.shape[1] > 1 and counts_evenly(self.numbers[:, 0])

    def _check_alike(self, columns: Sequence[int]) -> None:
        """A label or a setting among the bins would be learned, and nothing would show it."""

        def refusal(odd: Sequence[int], how: str) -> InputError:
            rest = sorted(set(columns) - set(odd))
            return InputError(
                f"{self.title(odd[0])} {how}. If it holds the labels, say so with --labels. Else "
                f"give the columns of the bins, as in --features {rest[0] + 1}-{rest[-1] + 1}"
            )

        forms = {c: _form(self.header[c]) for c in columns} if self.header else {}
        for usual, count in Counter(forms.values()).most_common(1):
            odd = [column for column, form in forms.items() if form != usual]
            if odd and count >= max(_FEWEST_FOR_A_PATTERN, 2 * len(odd)):
                raise refusal(odd, "is not headed like the bins")
        sample = np.nan_to_num(self.numbers[:1000, columns], posinf=0, neginf=0)
        is_whole = ~(sample % 1).any(axis=0)
        for place, beside in ((0, 1), (-1, -2)) if len(sample) >= _FEWEST_FOR_A_PATTERN else ():
            is_headed_as_a_bin = "#" in forms.get(columns[place], "#")[1:]
            if is_whole[place] and not is_headed_as_a_bin:
                if is_whole.mean() < 0.3 and np.nan_to_num(self.numbers[:, columns[place]]).any():
                    raise refusal([columns[place]], "holds whole numbers, unlike the others")
                if 1 < len(np.unique(sample[:, place])) <= len(np.unique(sample[:, beside])) / 4:
                    raise refusal([columns[place]], "holds far fewer values than the others")


def counts_evenly(values: Array) -> bool:
    """As an index or an axis does, even if it is rounded or, in an FFT's order, leaps once."""
    if len(values) < _FEWEST_FOR_A_PATTERN or not np.isfinite(values).all():
        return False
    steps = np.diff(values.astype(float))
    step = np.median(steps)
    uneven = np.count_nonzero(np.abs(steps - step) > np.abs(step) / 4)
    return bool(step and uneven <= (len(values) > 2 * _FEWEST_FOR_A_PATTERN))


def _form(heading: str) -> str:
    """With # for its number."""
    return re.sub(r"[-+−]?[0-9][-+0-9.,e]*", "#", canonical(heading))
