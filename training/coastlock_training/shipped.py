"""Builds the shipped model from the simulator alone: `python -m coastlock_training.shipped OUT`."""

import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
from rich.console import Console
from rich.progress import track

from coastlock.clutter.bragg import BraggFrontEnd
from coastlock.clutter.front_ends import FrontEnd
from coastlock.dwell.types import CLUTTER_CLASSES
from coastlock.errors import InputError
from coastlock.simulation.variety import Kind, draw_setting
from coastlock_training.config import configure, read_settings
from coastlock_training.domains import Domain
from coastlock_training.files import prepare_domain
from coastlock_training.progress import progress_bar
from coastlock_training.train import Trained, train
from coastlock_training.versions import refuse_to_overwrite, write_version

DWELLS: dict[Kind, int] = {"calm": 1500, "rough": 5000, "unusual": 5000, "surface-wave": 6000}
_HELD_OUT_SHARE = 0.04
_FRONT_END = BraggFrontEnd()
_RECIPE = Path(__file__).parent / "recipes" / "shipped.toml"

# Of each class in a dwell. A dwell's cells are much alike, so many dwells beat many cells; and
# repeating the few cells of a tiny dwell keeps such dwells from being drowned.
_FEWEST_CELLS, _MOST_CELLS = 6, 50


def simulated_domain(
    kind: Kind, dwells: int, seed: int, front_end: FrontEnd = _FRONT_END
) -> Domain:
    """Labelled cells of simulated dwells, with the classes about evenly represented."""
    inputs, labels = [], []
    title, console = f"Simulating {kind} dwells", Console(stderr=True)
    for number in track(range(dwells), title, console=console, transient=True):
        rng = np.random.default_rng([seed, list(DWELLS).index(kind), number])
        try:
            cells = prepare_domain(kind, draw_setting(rng, kind).simulate(rng), front_end)
        except InputError:  # cropped too narrowly, which the service would refuse too
            continue
        for label in range(len(CLUTTER_CLASSES)):
            rows = rng.permutation(np.flatnonzero(cells.labels == label))
            if len(rows):
                rows = np.resize(rows, np.clip(len(rows), _FEWEST_CELLS, _MOST_CELLS))
                inputs.append(cells.inputs[rows].astype(np.float16))
                labels.append(np.full(len(rows), label, np.uint8))
    return Domain(kind, np.concatenate(inputs), np.concatenate(labels))


def simulated_domains(share: float, seed: int) -> list[Domain]:
    return [simulated_domain(kind, int(share * count), seed) for kind, count in DWELLS.items()]


def train_shipped(domains: list[Domain], held_out: list[Domain]) -> Trained:
    config = configure(read_settings(_RECIPE))
    with progress_bar("Training") as on_step:
        trained = train(domains, _FRONT_END, config, held_out=held_out, on_step=on_step)
    dwells = {str(kind): count for kind, count in DWELLS.items()}
    return replace(trained, training={**trained.training, "simulated_dwells": {**dwells}})


def main(out: Path) -> None:
    refuse_to_overwrite(out)
    held_out = simulated_domains(_HELD_OUT_SHARE, seed=1)
    write_version(train_shipped(simulated_domains(1, seed=0), held_out), out)
    print(out)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
