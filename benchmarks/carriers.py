"""Maps of simulated coasts whose echoes are multiplied by recorded sky-wave carriers.

python -m benchmarks.carriers --data FOLDER [--pieces odd] [--seed 2027] [--model DIR]

FOLDER holds ionosphere/carriers.npz. Each piece multiplies every cell of one calm scene. The even
pieces were looked at while the front end was designed, and the odd ones only to set the rule for
garbled lines.
"""

import argparse
from pathlib import Path

import numpy as np

from coastlock.dwell.types import CLUTTER_CLASSES, UNKNOWN
from coastlock.errors import InputError
from coastlock.models.model import Model, latest_shipped
from coastlock.pipeline import process
from coastlock.results.scores import score
from coastlock.simulation.clutter import clear_cut, simulate_dwell
from coastlock.simulation.conditions import draw_conditions
from coastlock.simulation.layer import draw_layer
from coastlock.simulation.radar import Radar
from coastlock.simulation.scenes import draw_geometry, trace

PIECES = {"odd": slice(1, None, 2), "even": slice(0, None, 2), "all": slice(None)}


def scenes(data, pieces, seed):
    """Each dwell, and its clear-cut cells."""
    with np.load(data / "ionosphere" / "carriers.npz") as file:
        recordings, carriers_hz, rate_hz = file["iq"], file["carrier_hz"], file["rate_hz"].item()
    for number in range(len(recordings))[PIECES[pieces]]:
        rng = np.random.default_rng([seed, number])
        land_share = trace(draw_geometry(rng), draw_layer(rng)).land_share
        radar = Radar(float(carriers_hz[number]), rate_hz, recordings.shape[1])
        conditions = draw_conditions(rng, "calm")
        dwell = simulate_dwell(rng, land_share, radar, conditions, recordings[number])
        yield dwell, clear_cut(land_share)


def labels(dwell, model):
    try:
        return process(dwell, model).map.labels
    except InputError:
        return np.full(dwell.grid, UNKNOWN, np.uint8)


def main(data, pieces, seed, folders):
    models = [Model.load(folder, "cpu") for folder in folders]
    rows = [
        (dwell.labels, clear, *(labels(dwell, model) for model in models))
        for dwell, clear in scenes(data, pieces, seed)
    ]
    truth, clear, *answers = map(np.array, zip(*rows, strict=True))
    print(
        "| Model | Dwells | Balanced, clear-cut cells | Balanced, all cells | Unknown "
        "| Dwells a fifth wrong | Worst dwell | Dwells not mapped |\n|---|" + "---:|" * 7
    )
    for model, found in zip(models, answers, strict=True):
        on_clear, on_all = (
            score(truth[cells], found[cells], np.ones(cells.sum()), CLUTTER_CLASSES)
            for cells in (clear, np.ones_like(clear))
        )
        wrong = ((found != truth) & (found != UNKNOWN)).mean(axis=(1, 2), where=clear)
        unmapped = (found == UNKNOWN).mean(axis=(1, 2)) > 0.5
        print(
            f"| {model.version} | {len(truth)} | {on_clear.balanced_accuracy:.1%} "
            f"| {on_all.balanced_accuracy:.1%} | {on_all.unknown_share:.1%} "
            f"| {np.sum(wrong >= 0.2)} | {wrong.max():.0%} | {unmapped.sum()} |"
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--pieces", choices=PIECES, default="odd")
    parser.add_argument("--seed", type=int, default=2027, help="of the coasts and the sea")
    parser.add_argument("--model", type=Path, nargs="+", default=[latest_shipped()])
    options = parser.parse_args()
    main(options.data, options.pieces, options.seed, options.model)
