"""Builds the shipped model from the simulator alone: `python -m coastlock_training.shipped OUT`."""

import sys
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
from rich.console import Console
from rich.progress import track

from coastlock.clutter.front_ends import BraggFrontEnd, FrontEnd
from coastlock.dwell.types import CLUTTER_CLASSES
from coastlock.errors import InputError
from coastlock.simulation.domains import Kind, draw_setting
from coastlock_training.config import configure, read_settings
from coastlock_training.domains import Domain, pooled
from coastlock_training.files import prepare_domain
from coastlock_training.progress import progress_bar
from coastlock_training.train import Trained, train
from coastlock_training.versions import refuse_to_overwrite, write_version

DWELLS: dict[Kind, int] = {"calm": 1500, "rough": 5000, "unusual": 5000, "surface-wave": 7000}
_HELD_OUT_DWELLS = 150  # of each kind
_FRONT_END = BraggFrontEnd()
_RECIPE = Path(__file__).parent / "recipes" / "shipped.toml"

# Of each class in a dwell. A dwell's cells are much alike, so many dwells beat many cells; and
# repeating the few cells of a tiny dwell keeps such dwells from being drowned.
_FEWEST_CELLS, _MOST_CELLS = 6, 50


def simulated_domain(
    kind: Kind, dwells: int, seed: int, front_end: FrontEnd = _FRONT_END
) -> Domain:
    """A sample of each class's cells from each of many simulated dwells."""
    inputs, labels = [], []
    for rng, cells in _simulated_cells(kind, dwells, seed, front_end):
        for label in range(len(CLUTTER_CLASSES)):
            rows = rng.permutation(np.flatnonzero(cells.labels == label))
            if len(rows):
                rows = np.resize(rows, np.clip(len(rows), _FEWEST_CELLS, _MOST_CELLS))
                inputs.append(cells.inputs[rows].astype(np.float16))
                labels.append(np.full(len(rows), label, np.uint8))
    return Domain(kind, np.concatenate(inputs), np.concatenate(labels))


def train_shipped(domains: list[Domain]) -> Trained:
    """Learn with the classes balanced, and calibrate with them as rare as they really are."""
    config = configure(read_settings(_RECIPE))
    balanced, held_out = list(map(_balanced, domains)), list(map(_held_out, DWELLS))
    with progress_bar("Training") as on_step:
        trained = train(balanced, _FRONT_END, config, held_out=held_out, on_step=on_step)
    return replace(trained, training={**trained.training, "simulated_dwells": sum(DWELLS.values())})


def _simulated_cells(
    kind: Kind, dwells: int, seed: int, front_end: FrontEnd
) -> Iterator[tuple[np.random.Generator, Domain]]:
    title, console = f"Simulating {kind} dwells", Console(stderr=True)
    for number in track(range(dwells), title, console=console, transient=True):
        rng = np.random.default_rng([seed, list(DWELLS).index(kind), number])
        try:
            yield rng, prepare_domain(kind, draw_setting(rng, kind).simulate(rng), front_end)
        except InputError:  # cropped too narrowly, which the service would refuse too
            continue


def _balanced(domain: Domain) -> Domain:
    labels = np.asarray(domain.labels)
    counts = np.bincount(labels)
    rows = np.concatenate(
        [np.resize(np.flatnonzero(labels == label), counts.max()) for label in range(len(counts))]
    )
    return domain.take(rows)


def _held_out(kind: Kind) -> Domain:
    parts = [cells for _, cells in _simulated_cells(kind, _HELD_OUT_DWELLS, 1, _FRONT_END)]
    return pooled(kind, parts)


def main(out: Path) -> None:
    refuse_to_overwrite(out)
    domains = [simulated_domain(kind, dwells, seed=0) for kind, dwells in DWELLS.items()]
    write_version(train_shipped(domains), out)
    print(out)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
