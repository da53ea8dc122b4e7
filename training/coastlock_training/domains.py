"""Training data, and the batches drawn from it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from coastlock.dwell.types import UNKNOWN, Labels, Mask

Rows = NDArray[np.intp]

_FEWEST_HELD_OUT = 10
_MOST_HELD_OUT = 20_000
_MOST_SHARE_OF_FEW = 0.26  # what whole dwells may take, where the share asked for is less
_MARGIN = 2  # ranges; an input shows each of 5 × 5 cells, and beyond them only wide means


@dataclass(frozen=True)
class Domain:
    """A front end's outputs under one condition. They are never copied whole, so may be mapped."""

    name: str
    inputs: NDArray[np.floating[Any]]  # [cell, channel, bin], float16 or float32
    labels: Labels | None = None  # [cell], 255 for none
    truth: Labels | None = None  # only to log how right the pseudo-labels are; no method sees it
    # [cell]: equal for cells that must be held out together. Without it, each stands alone.
    dwells: NDArray[np.int64] | None = None
    ranges: NDArray[np.intp] | None = None  # [cell]: its row in its dwell, which may then be cut

    def groups(self, rows: Rows) -> NDArray[np.int64]:
        """The dwell of each of these cells."""
        return rows.astype(np.int64) if self.dwells is None else self.dwells[rows]

    def without_labels(self) -> Self:
        return replace(self, labels=None, truth=self.labels)

    def take(self, rows: Rows) -> Self:
        """A copy of some labelled cells."""
        assert self.labels is not None
        dwells = None if self.dwells is None else self.dwells[rows]
        return type(self)(self.name, self.inputs[rows], self.labels[rows], dwells=dwells)


def pooled(name: str, domains: Sequence[Domain]) -> Domain:
    labels = np.concatenate([np.asarray(domain.labels) for domain in domains])
    known = [domain.dwells for domain in domains if domain.dwells is not None]
    dwells = np.concatenate(known) if len(known) == len(domains) else None
    inputs = np.concatenate([domain.inputs for domain in domains])
    return Domain(name, inputs, labels, dwells=dwells)


@dataclass(frozen=True)
class Stream:
    """The rows of a domain that fill one slot of every batch: all with labels, or all without."""

    domain: Domain
    rows: Rows
    labelled: bool

    @classmethod
    def of(cls, domain: Domain) -> Self:
        """A domain's labelled rows, or all its rows if it has none."""
        if domain.labels is None or (domain.labels == UNKNOWN).all():
            return cls.unlabelled(domain)
        return cls(domain, np.flatnonzero(domain.labels != UNKNOWN), labelled=True)

    @classmethod
    def unlabelled(cls, domain: Domain) -> Self:
        return cls(domain, np.arange(len(domain.inputs)), labelled=False)

    def inputs(self, rows: Rows) -> Tensor:
        return torch.from_numpy(self.domain.inputs[rows]).float()

    def labels(self, rows: Rows) -> Tensor:
        return _take(self.domain.labels if self.labelled else None, rows)

    def split(self, share: float, rng: np.random.Generator) -> tuple[Self, Self]:
        """The rows to train on, and those held out.

        Dwells go whole, since a cell's input holds its neighbours. If none can be spared, each
        gives a strip. Each class keeps half its rows, and a scarce one all.
        """
        wanted = min(int(share * len(self.rows)), _MOST_HELD_OUT) if self.labelled else 0
        if wanted >= _FEWEST_HELD_OUT:
            labels, groups = self.labels(self.rows).numpy(), self.domain.groups(self.rows)
            totals = np.bincount(labels)
            spare = np.where(totals >= _FEWEST_HELD_OUT, -(-totals // 2), 0)
            most = max(share, _MOST_SHARE_OF_FEW) * len(labels)
            held = lost = _whole_dwells(labels, groups, spare, wanted, most, rng)
            if held.sum() < _FEWEST_HELD_OUT and self.domain.ranges is not None:
                ranges = self.domain.ranges[self.rows]
                held, lost = _strips(labels, groups, spare, wanted / len(labels), ranges)
            if held.sum() >= _FEWEST_HELD_OUT:
                return replace(self, rows=self.rows[~lost]), replace(self, rows=self.rows[held])
        return self, replace(self, rows=self.rows[:0])


def _whole_dwells(
    labels: Rows, groups: Rows, spare: Rows, wanted: int, most: float, rng: np.random.Generator
) -> Mask:
    """Two go if they can be spared: one to calibrate on, and one to score."""
    held, order = np.zeros(len(labels), bool), groups.argsort(kind="stable")
    ends = np.flatnonzero(np.diff(groups[order], prepend=-1, append=-1))
    cells = dwells = 0
    for group in rng.permutation(len(ends) - 1):
        members = order[ends[group] : ends[group + 1]]
        left = spare - np.bincount(labels[members], minlength=len(spare))
        if left.min() >= 0 and cells + len(members) <= most:
            held[members], spare = True, left
            cells, dwells = cells + len(members), dwells + 1
        if cells >= wanted and dwells >= 2:
            break
    return held


def _strips(
    labels: Rows, groups: Rows, spare: Rows, share: float, ranges: Rows
) -> tuple[Mask, Mask]:
    """A strip of ranges in each dwell; and the same with a margin, which training leaves out too.

    Each lies where the classes are most like the dwell's, since open sea would flatter any model.
    """
    held, lost = np.zeros((2, len(labels)), bool)
    for group in np.unique(groups):
        own = groups == group
        by_range = np.zeros((ranges[own].max() + 1, len(spare)), int)
        np.add.at(by_range, (ranges[own], labels[own]), 1)
        size = max(round(share * np.count_nonzero(by_range.any(axis=1))), 1)
        sums = np.pad(by_range, ((_MARGIN + 1, _MARGIN), (0, 0))).cumsum(axis=0)
        inside = (sums[size:] - sums[:-size])[_MARGIN:-_MARGIN]
        around = sums[size + 2 * _MARGIN :] - sums[: -size - 2 * _MARGIN]
        if (fits := (around <= spare).all(axis=1) & inside.any(axis=1)).any():
            unlike = np.abs(inside - share * sums[-1]).sum(axis=1)
            first = np.where(fits, unlike, np.inf).argmin()
            beyond = np.maximum(first - ranges, ranges - (first + size - 1))
            held |= own & (beyond <= 0)
            lost |= own & (beyond <= _MARGIN)
            spare = spare - around[first]
    return held, lost


@dataclass(frozen=True)
class Batch:
    inputs: Tensor  # [stream, sample, channel, bin], augmented
    clean: Tensor  # the same before augmentation
    labels: Tensor  # [stream, sample], 255 for none


class Sampler:
    """Shuffled passes over each stream. The rows depend on the step alone, so a run can resume."""

    def __init__(self, streams: Sequence[Stream], size: int, seed: int) -> None:
        self._streams, self._size, self._seed = streams, size, seed
        self._orders: dict[int, tuple[int, Rows]] = {}

    def draw(self, step: int) -> tuple[Tensor, Tensor]:
        """Inputs [stream, sample, channel, bin] and labels [stream, sample]."""
        drawn = self._drawn(step)
        inputs = torch.stack([stream.inputs(rows) for stream, rows in drawn])
        return inputs, torch.stack([stream.labels(rows) for stream, rows in drawn])

    def truth(self, step: int) -> Tensor:
        return torch.stack([_take(stream.domain.truth, rows) for stream, rows in self._drawn(step)])

    def _drawn(self, step: int) -> list[tuple[Stream, Rows]]:
        return [(stream, self._rows(slot, step)) for slot, stream in enumerate(self._streams)]

    def _rows(self, slot: int, step: int) -> Rows:
        rows = self._streams[slot].rows
        batches = -(-len(rows) // self._size)
        epoch, at = divmod(step, batches)
        if slot not in self._orders or self._orders[slot][0] != epoch:
            order = np.random.default_rng((self._seed, slot, epoch)).permutation(rows)
            self._orders[slot] = epoch, np.resize(order, (batches, self._size))
        drawn: Rows = self._orders[slot][1][at]
        return drawn


def _take(labels: Labels | None, rows: Rows) -> Tensor:
    if labels is None:
        return torch.full((len(rows),), UNKNOWN)
    return torch.from_numpy(labels[rows]).long()
