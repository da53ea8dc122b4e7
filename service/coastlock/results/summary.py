"""A batch as one table, with a row for each dwell."""

import csv
import io
import math
import re
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from coastlock.dwell.times import is_count
from coastlock.dwell.types import UNKNOWN, label_names
from coastlock.pipeline import Result
from coastlock.results.formats import flat_values
from coastlock.results.schema import flat_fields

Row = Mapping[str, object]

_FIRST = ("result_name", "source", "dwell_id", "time", "carrier_hz", "radar", "status", "error")


def summary_row(result: Result) -> Row:
    """The dwell's single values, its share of each class, and its median error radius."""
    values, labels = flat_values(result), result.map.labels
    row = {name: values.get(name) for name, f in flat_fields().items() if f.is_single}
    row["ranges"], row["beams"] = labels.shape
    shares = np.bincount(labels.ravel(), minlength=UNKNOWN + 1) / labels.size
    for label, name in label_names(result.map.classes).items():
        row[f"{name}_share"] = round(float(shares[label]), 4)
    if "modes" in values:
        row["modes"] = " ".join(mode["name"] for mode in values["modes"])
    if "error95_km" in values:
        row["median_error95_km"] = round(float(np.nanmedian(values["error95_km"])), 2)
    return row | {"warnings": "; ".join(values["warnings"])}


def summary_csv(rows: Sequence[Row]) -> str:
    """What a row lacks is left empty."""
    titles = list(dict.fromkeys([*_FIRST, *(title for row in rows for title in row)]))
    return csv_text([titles, *([row.get(title) for title in titles] for row in rows)])


def summary_rows(text: str) -> list[Row]:
    """The rows of a table that `summary_csv` wrote. Negative numbers are not text to be quoted."""
    return [
        {title: _number(value) for title, value in row.items() if title and value}
        for row in csv.DictReader(io.StringIO(text, newline=""))
    ]


def _number(text: str) -> str | float:
    return float(text) if text.startswith("-") and is_count(text) else text


def csv_text(rows: Iterable[Iterable[object]]) -> str:
    """A spreadsheet would run a user's text that begins like a formula, so that is quoted.

    None and NaN are left empty.
    """
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(map(_inert, row) for row in rows)
    return text.getvalue()


def _inert(value: object) -> object:
    if isinstance(value, float) and math.isnan(value):
        return None
    if not isinstance(value, str):
        return value
    text = re.sub("\r\n?", "\n", value)  # a lone return goes unquoted, and would begin a new row
    return f"'{text}" if text.startswith(tuple("=+-@\t\n")) else text
