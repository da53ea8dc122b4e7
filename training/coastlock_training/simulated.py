"""The simulated dwells that the shipped model and the shift tracker learn from."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal, get_args

import numpy as np
from numpy.random import Generator
from rich.console import Console
from rich.progress import track

from coastlock.dwell.types import Dwell
from coastlock.simulation.clutter import Path
from coastlock.simulation.domains import Kind, clear_labels, draw_setting, with_few_pulses

Source = Literal[Kind, "traced", "sporadic"]

_TRACED_KINDS = {
    "traced": ("quiet", "day", "waves", "waves", "sporadic", "blanket", "two-hop"),
    "sporadic": ("sporadic", "sporadic", "blanket"),
}
_TRACED_GRID = 56, 16


@dataclass(frozen=True)
class Example:
    dwell: Dwell  # with labels on its clear-cut cells
    paths: tuple[Path, ...]


def examples(source: Source, count: int, seed: int) -> Iterator[Example]:
    """Dwells of one source. Each depends on the seed and its own number alone."""
    title, console = f"Simulating {source} dwells", Console(stderr=True)
    for number in track(range(count), title, console=console, transient=True):
        yield example(source, number, seed)


def example(source: Source, number: int, seed: int) -> Example:
    """One dwell, by the mirror's quick simulator or by the ray tracer."""
    rng = np.random.default_rng([seed, get_args(Source).index(source), number])
    if source == "traced" or source == "sporadic":
        kinds = _TRACED_KINDS[source]
        return _traced(rng, kinds[number % len(kinds)])
    return Example(*draw_setting(rng, source).with_paths(rng))


def _traced(rng: Generator, kind: str) -> Example:
    from coastlock.simulation.traced.kinds import draw_watch  # adapting needs no ray tracer

    scene = draw_watch(rng, kind, grid=_TRACED_GRID, radar=with_few_pulses).scene(rng)
    truth = scene.truth
    paths = tuple(
        Path(np.nan_to_num(shift_hz), share * np.isfinite(shift_hz), land_share)
        for shift_hz, share, land_share in zip(
            truth.mode_shift_hz, truth.mode_share, truth.mode_land_share, strict=True
        )
    )
    return Example(replace(scene.dwell, labels=clear_labels(truth.land_share)), paths)
