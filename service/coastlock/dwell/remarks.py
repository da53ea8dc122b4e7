"""What reading found in a dwell, kept with it when we write it again under our own names.

Such a file has been through its radar's profile, which must not turn or scale it a second time.
"""

import json
from typing import Any

import numpy as np

from coastlock.dwell.limits import MAX_VARIABLES
from coastlock.dwell.names import printable, shown
from coastlock.dwell.types import Dwell, Labels
from coastlock.dwell.variable import Entry
from coastlock.errors import InputError

Remarks = dict[str, Any]  # by the fields of a dwell

_VARIABLE = "coastlock_remarks"
_FIELDS = ("ignored_variables", "missing_geometry")


def of(dwell: Dwell) -> dict[str, Labels]:
    """The variable to write beside a dwell's own."""
    return _variable({name: getattr(dwell, name) for name in _FIELDS})


def of_refusal(error: InputError) -> dict[str, Labels]:
    """The only variable of a file that stands in the place of a refused dwell."""
    return _variable({"error": str(error)})


def read(entries: list[Entry]) -> Remarks:
    """Empty for a file that we did not write."""
    for entry in entries:
        if entry.name == _VARIABLE:
            noted = json.loads(entry.load(_VARIABLE).values.tobytes())
            if "error" in noted:
                raise InputError(printable(noted["error"]))
            return {name: tuple(map(shown, noted[name][:MAX_VARIABLES])) for name in _FIELDS}
    return {}


def _variable(content: Remarks) -> dict[str, Labels]:
    return {_VARIABLE: np.frombuffer(json.dumps(content, ensure_ascii=False).encode(), np.uint8)}
