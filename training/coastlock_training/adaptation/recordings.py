"""The site's dwells, and what is known of their cells so far."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np

from coastlock.dwell.radar_profile import NO_PROFILE, RadarProfile
from coastlock.dwell.read import named_dwells
from coastlock.dwell.types import CLUTTER_CLASSES, UNKNOWN, Dwell, Labels
from coastlock.earth.land_mask import LandMask
from coastlock.errors import InputError
from coastlock.models.manifest import checksum
from coastlock.models.model import Model
from coastlock.pipeline import Result, process
from coastlock.results.labels import coastline_labels, offshore_and_inland_labels

_LIST_PARTS = 8
_MOST_CONTRADICTED = 0.25  # of a dwell's provisional labels


@dataclass(frozen=True)
class Recording:
    """Models are judged by `labels`, and learn from `lessons`, which may lean to the later fix.

    `provisional` lessons only help a first fix to be found.
    """

    before: Result  # by the model that adaptation starts from
    labels: Labels
    lessons: Labels
    provisional: Labels
    after: Result | None = None  # by an adapted model that never saw this dwell

    @classmethod
    def of(cls, dwell: Dwell, model: Model, land_mask: LandMask | None) -> Self:
        """Labelled by the coastline or, without a `land_mask`, by the dwell's own labels."""
        nothing = np.full(dwell.grid, UNKNOWN, np.uint8)
        if land_mask is None or dwell.geometry is None or model.manifest.classes != CLUTTER_CLASSES:
            before = process(dwell, model)
            own = np.where(
                before.map.usable, nothing if dwell.labels is None else dwell.labels, nothing
            )
            return cls(before, own, own, nothing)
        before = process(dwell, model, land_mask)
        labels = coastline_labels(before, land_mask)
        return cls(before, labels, labels, offshore_and_inland_labels(before, land_mask))

    @property
    def dwell(self) -> Dwell:
        return self.before.dwell

    @property
    def is_labelled(self) -> bool:
        return bool((self.lessons != UNKNOWN).any())

    @property
    def is_scored(self) -> bool:
        return self.after is not None and bool((self.labels != UNKNOWN).any())

    @property
    def can_be_scored(self) -> bool:
        return self.is_labelled or self.before.fix is not None

    @property
    def training_labels(self) -> Labels:
        return self.lessons if self.is_labelled else self.provisional

    def seen_by(self, model: Model, land_mask: LandMask | None) -> Self:
        """Registered anew. Where this fix and the lessons so far differ, the lesson goes."""
        if land_mask is None or self.before.fix is None:
            return replace(self, after=process(self.dwell, model))
        after = process(self.dwell, model, land_mask)
        old, new = self.lessons, coastline_labels(after, land_mask)
        differ = (old != new) & (np.maximum(old, new) != UNKNOWN)
        lessons = np.where(differ, np.uint8(UNKNOWN), np.minimum(old, new))
        # Even an adapted model cannot read it so: its geometry is wrong, or its clutter is lost.
        known = self.provisional != UNKNOWN
        doubted = (after.map.labels != self.provisional)[known].sum() > (
            _MOST_CONTRADICTED * known.sum()
        )
        provisional = np.full_like(lessons, UNKNOWN) if doubted else self.provisional
        labels = _impartial_labels(self.before, new, land_mask)
        return replace(self, after=after, labels=labels, lessons=lessons, provisional=provisional)


def _impartial_labels(before: Result, new: Labels, land_mask: LandMask) -> Labels:
    """The labels that both models' fixes give; `new` are the adapted one's.

    A fix is fitted to its model's map, so its labels flatter that model. One fix alone only
    vouches for the dwell's geometry, and then the labels are those that need no fix.
    """
    old = coastline_labels(before, land_mask)
    if (old == UNKNOWN).all() != (new == UNKNOWN).all():
        return offshore_and_inland_labels(before, land_mask)
    return np.where(old == new, old, np.uint8(UNKNOWN))


def read_dwells(
    paths: Sequence[Path], sources: Sequence[Path], labels: bool, radar: RadarProfile = NO_PROFILE
) -> tuple[dict[str, Dwell], list[str]]:
    """The dwells by name, and notes on those left out.

    A dwell that repeats another, or is among the `sources`, could never be held out from training.
    """
    first = {_digest(d): name for name, d in named_dwells(sources, labels=False, radar=radar)}
    dwells, notes = dict[str, Dwell](), []
    for name, dwell in named_dwells(paths, labels=labels, radar=radar):
        if (digest := _digest(dwell)) in first:
            notes.append(f"Left out {name}: it repeats {first[digest]}")
            continue
        first[digest] = name
        dwells.update(_parts(name, dwell))
    if not dwells:
        raise InputError("every dwell is also among the --labelled sources; none is new")
    return dwells, notes


def _digest(dwell: Dwell) -> str:
    return checksum(dwell.values.tobytes())


def _parts(name: str, dwell: Dwell) -> Iterator[tuple[str, Dwell]]:
    """Labelled `features` [n, bins] are unrelated samples, so a share of them can be held out."""
    if dwell.axis is not None or dwell.grid[1] > 1 or dwell.labels is None:
        yield name, dwell
        return
    by_class = np.argsort(dwell.labels[:, 0], kind="stable")
    places: dict[bytes, int] = {}  # a row's copies go with it, or it would be scored once learned
    turns = np.array([places.setdefault(dwell.values[r].tobytes(), len(places)) for r in by_class])
    for part in range(min(_LIST_PARTS, len(places))):
        rows = by_class[turns % _LIST_PARTS == part]
        values, labels = dwell.values[rows], dwell.labels[rows]
        yield f"{name}, part {part + 1}", Dwell(values, None, labels=labels, classes=dwell.classes)
