import csv
import io

import pytest

from coastlock.results.summary import csv_text


@pytest.mark.parametrize("text", ["=1+1", "\r=1+1", "a\r=1+1", "a\r\n@b", "\n-1"])
def test_no_text_begins_a_row_or_a_formula(text):
    ((first, second),) = csv.reader(io.StringIO(csv_text([[text, -2]]), newline=""))
    assert first[0] in "'a"
    assert (first[-2:], second) == (text[-2:], "-2")
