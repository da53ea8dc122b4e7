"""Builds the shipped model from the simulator alone: `python -m coastlock_training.shipped OUT`."""

import math
import sys
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from zlib import crc32

import numpy as np
from numpy.random import Generator

from coastlock.clutter.front_ends import BraggFrontEnd, FrontEnd
from coastlock.clutter.map import Prepared
from coastlock.clutter.tracks import least_separation_hz
from coastlock.dwell.types import CLUTTER_CLASSES, UNKNOWN, Labels
from coastlock.errors import InputError
from coastlock.simulation.domains import clear_labels
from coastlock_training.config import configure, read_settings
from coastlock_training.domains import Domain, pooled
from coastlock_training.progress import progress_bar
from coastlock_training.simulated import Example, Source, examples
from coastlock_training.train import Trained, train
from coastlock_training.versions import refuse_to_overwrite, write_version

DWELLS: dict[Source, int] = {
    "calm": 480, "rough": 2000, "unusual": 1600, "surface-wave": 2400,
    "split": 2400, "crowded": 960, "layered": 960,
}  # fmt: skip
# The ray tracer's are apart, since they are too slow for adapting to replay.
TRACED_DWELLS: dict[Source, int] = {"traced": 210}
UNLABELLED_DWELLS: dict[Source, int] = {"sporadic": 75}
_HELD_OUT_SHARE = 0.05  # so many more dwells are drawn, of each labelled source
_FRONT_END = BraggFrontEnd()
_RECIPE = Path(__file__).parent / "recipes" / "shipped.toml"

# Of each class in a dwell. A dwell's cells are much alike, so many dwells beat many cells; and
# repeating the few cells of a tiny dwell keeps such dwells from being drowned.
_FEWEST_CELLS, _MOST_CELLS = 6, 80


def simulated_domain(
    source: Source, dwells: int, seed: int, front_end: FrontEnd = _FRONT_END
) -> Domain:
    """A sample of each class's cells from each of many simulated dwells."""
    drawn = examples(source, dwells, seed)
    return sampled(source, labelled_cells(drawn, front_end), np.random.default_rng(seed))


def labelled_cells(drawn: Iterable[Example], front_end: FrontEnd) -> Iterator[Domain]:
    """The usable cells of each dwell, and of each of its modes by itself where it has several."""
    for example in drawn:
        try:
            prepared = front_end.prepare(example.dwell)
        except InputError:  # the service would refuse it too
            continue
        for mode in prepared.separated or [prepared]:
            labels = _mode_labels(example, mode) if prepared.separated else example.dwell.labels
            known = np.asarray(labels)[mode.usable]
            dwells = np.full(len(known), crc32(example.dwell.values.tobytes()))
            yield Domain("", mode.inputs[mode.usable.ravel()], known, dwells=dwells)


def sampled(name: str, dwells: Iterable[Domain], rng: Generator) -> Domain:
    """Some cells of each class from each dwell."""
    parts = []
    for cells in dwells:
        for label in range(len(CLUTTER_CLASSES)):
            rows = rng.permutation(np.flatnonzero(cells.labels == label))
            if len(rows):
                part = cells.take(np.resize(rows, np.clip(len(rows), _FEWEST_CELLS, _MOST_CELLS)))
                parts.append(replace(part, inputs=part.inputs.astype(np.float16)))
    return pooled(name, parts)


def every_cell(name: str, dwells: Iterable[Domain]) -> Domain:
    """All usable cells, whether or not their class is known."""
    return pooled(name, [replace(d, inputs=d.inputs.astype(np.float16)) for d in dwells])


def train_shipped(
    labelled: list[Domain], unlabelled: list[Domain], held_out: list[Domain]
) -> Trained:
    """Learn with the classes balanced, and calibrate with them as rare as they really are."""
    config = configure(read_settings(_RECIPE))
    domains = [*map(_balanced, labelled), *(domain.without_labels() for domain in unlabelled)]
    with progress_bar("Training") as on_step:
        trained = train(domains, _FRONT_END, config, held_out=held_out, on_step=on_step)
    dwells = sum((DWELLS | TRACED_DWELLS | UNLABELLED_DWELLS).values())
    return replace(trained, training={**trained.training, "simulated_dwells": dwells})


def _mode_labels(example: Example, mode: Prepared) -> Labels:
    """The class that the paths at the mode's shift see, where they agree."""
    assert mode.echoes is not None
    assert example.dwell.axis is not None
    reach_hz = 0.7 * least_separation_hz(example.dwell.axis)
    power = np.array(
        [
            path.power * (np.abs(path.shift_hz - mode.echoes.shift_hz) < reach_hz)
            for path in example.paths
        ]
    )
    labels = np.array([clear_labels(path.land_share) for path in example.paths])
    strongest = np.take_along_axis(labels, power.argmax(axis=0)[None], axis=0)[0]
    agree = (power * (labels == strongest)).sum(axis=0) > 2 / 3 * power.sum(axis=0)
    return np.where(agree, strongest, np.uint8(UNKNOWN))


def _balanced(domain: Domain) -> Domain:
    labels = np.asarray(domain.labels)
    counts = np.bincount(labels)
    rows = np.concatenate(
        [np.resize(np.flatnonzero(labels == label), counts.max()) for label in range(len(counts))]
    )
    return domain.take(rows)


def main(out: Path) -> None:
    refuse_to_overwrite(out)

    def whole(source: Source, dwells: int, seed: int) -> Domain:
        return every_cell(source, labelled_cells(examples(source, dwells, seed), _FRONT_END))

    counts = DWELLS | TRACED_DWELLS
    labelled = [simulated_domain(source, dwells, seed=0) for source, dwells in counts.items()]
    unlabelled = [whole(source, dwells, 0) for source, dwells in UNLABELLED_DWELLS.items()]
    held_out = [whole(s, math.ceil(_HELD_OUT_SHARE * dwells), 1) for s, dwells in counts.items()]
    write_version(train_shipped(labelled, unlabelled, held_out), out)
    print(out)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
