"""The features and the labels among the arrays of a .npy, .npz, MATLAB or HDF5 file."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np

from coastlock.dwell import names
from coastlock.dwell.classes import listed
from coastlock.dwell.containers.detect import NPY, container_of
from coastlock.dwell.limits import MAX_VARIABLES, Budget, check_limit
from coastlock.dwell.names import canonical, shown
from coastlock.dwell.types import UNKNOWN
from coastlock.dwell.variable import Array, Entry, Variable
from coastlock.errors import InputError, TooLargeError
from coastlock.tables import labels

_FEATURE_NAMES = ("features", "x", "data", "spectra")
_MOST_DEPTH = 3  # of structs within each other


@dataclass(frozen=True)
class Arrays:
    entries: dict[str, Entry]  # by path, such as `train.X`

    def named(self, wanted: Sequence[str]) -> list[str]:
        """The paths that are, or end in, one of these names."""
        keys = set(map(canonical, wanted))
        whole = [path for path in self.entries if canonical(path) in keys]
        return whole or [path for path in self.entries if canonical(path).split(".")[-1] in keys]

    def labels_path(self, choice: str | None = None, features: str | None = None) -> str | None:
        """Of the chosen array, or else of the one that is named as labels are. None if none is."""
        found = self.named([choice]) if choice else self._labels_of(features)
        if len(found) > 1:
            raise InputError(f"{listed(found)} could each hold the labels; name one with --labels")
        return found[0] if found else None

    def features(self, choice: str | None, labels_path: str | None) -> Array:
        """[row, column]: the chosen array, else the one named as features are, or the only one."""
        found = self.named([choice] if choice else _FEATURE_NAMES)
        loaded = {path: _values(self.entries[path].load("features"), path) for path in found}
        if not found and not choice:
            loaded = self._tables(labels_path)
        if len(loaded) != 1:
            what = "several arrays could hold" if loaded else "no array holds"
            raise InputError(
                f"{what} the features; with --features, name one of {listed([*self.entries])}"
            )
        ((path, values),) = loaded.items()
        if (
            values.dtype.kind not in "iufb"
            or values.squeeze().ndim not in (1, 2, 3)
            or not values.size
        ):
            raise InputError(
                f"`{shown(path)}` is {shown(values.dtype)} of shape {list(values.shape)}; "
                "expected a table of numbers"
            )
        values = values.squeeze()
        return values.reshape(-1, values.shape[-1])

    def labels(self, path: str) -> list[str]:
        """Each row's, from a vector of numbers or texts, or from a one-hot matrix either way up."""
        values = np.atleast_1d(_values(self.entries[path].load("labels"), path).squeeze())
        if values.dtype.kind in "US" and values.ndim == 1:
            texts = values.tolist()
            return [t.decode(errors="replace") if isinstance(t, bytes) else t for t in texts]
        if values.dtype.kind not in "iufb" or values.ndim > 2:
            raise InputError(
                f"`{shown(path)}` is {shown(values.dtype)} of shape {list(values.shape)}; "
                "expected a label for each row, or a one-hot matrix"
            )
        if values.ndim == 2:
            return labels.of_matrix(values)
        found = labels.of_numbers(values, f"`{shown(path)}`")
        if names.CLASSES not in self.entries:
            return found
        classes = self._imported_classes()
        return [classes.get(label, label) for label in found]

    def _labels_of(self, features: str | None) -> list[str]:
        """`y_test` goes with `X_test` and `test.Y` with `test.X`, but no table takes another's."""
        chosen = self.named([features]) if features else []
        if len(chosen) != 1:
            return self.named(labels.NAMES)
        parts = re.fullmatch(rf"(.*)(?:{'|'.join(_FEATURE_NAMES)})([^.]*)", canonical(chosen[0]))
        twins = {parts[1] + name + parts[2] for name in labels.NAMES} if parts else ()
        has_rival = bool(set(self.named(_FEATURE_NAMES)) - set(chosen))
        own = [path for path in self.entries if canonical(path) in twins]
        return own or ([] if has_rival else self.named(labels.NAMES))

    def _imported_classes(self) -> dict[str, str]:
        """What each number stands for in a file that `coastlock import` wrote."""
        classes = self.entries[names.CLASSES].load(names.CLASSES).values.ravel()[:UNKNOWN]
        return {str(number): str(name) for number, name in enumerate(classes)}

    def _tables(self, labels_path: str | None) -> dict[str, Array]:
        """The matrices of numbers or, where there is none, the vectors."""
        found = {}
        for path in sorted(self.entries.keys() - {labels_path}):
            try:
                found[path] = _values(self.entries[path].load("features"), path)
            except InputError as error:
                if isinstance(error, TooLargeError) or len(self.entries) == 1 + bool(labels_path):
                    raise
        ranks = {path: v.squeeze().ndim for path, v in found.items() if v.dtype.kind in "iuf"}
        least = min(2, max(ranks.values(), default=0))
        return {path: found[path] for path, rank in ranks.items() if rank >= least}


@contextmanager
def opened(body: memoryview) -> Iterator[Arrays]:
    """The file's arrays, which can be loaded until the block ends."""
    is_npy = bytes(body[:6]) == b"\x93NUMPY"
    container = NPY if is_npy else container_of(body, "a table")
    with container.opened(body.toreadonly(), Budget()) as entries:
        found: dict[str, Entry] = {}
        _collect(entries, "", found)
        if "[Content_Types].xml" in found or "content.xml" in found:
            raise InputError("it is a workbook; save the sheet as CSV")
        yield Arrays(found)


def _collect(entries: list[Entry], prefix: str, found: dict[str, Entry], depth: int = 0) -> None:
    for entry in entries:
        if not entry.is_attribute:
            found[prefix + entry.name] = entry
            check_limit("the file", len(found), MAX_VARIABLES, "variables")
        if entry.members and depth < _MOST_DEPTH:
            try:
                members = entry.members()
            except InputError:  # a struct array, which says so if it is asked for
                continue
            if members:
                found.pop(prefix + entry.name)
                _collect(members, f"{prefix}{entry.name}.", found, depth + 1)


def _values(variable: Variable, path: str) -> Array:
    if variable.imaginary is not None:
        raise InputError(f"`{shown(path)}` is complex; expected real values, such as magnitudes")
    is_plain = variable.is_literal and not variable.fill_values
    return variable.values if is_plain else variable.decoded(variable.values)
