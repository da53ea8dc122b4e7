"""The shipped model's scores, through HTTP, beside the classical three-line classifier's.

python -m benchmarks.accuracy [--data FOLDER] [--dwells 150]

FOLDER holds skywave/ and hf-radar/. The simulated dwells are fresh ones, never trained on.
"""

import argparse
from collections import defaultdict
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from coastlock.client import Client, ServiceError
from coastlock.clutter.front_ends import BraggFrontEnd
from coastlock.dwell.read import read_dwell_file
from coastlock.dwell.types import CLUTTER_CLASSES
from coastlock.dwell.write import dwell_variables
from coastlock.results.scores import score
from coastlock.simulation.domains import draw_setting
from coastlock_training.classical import three_lines
from tests.servers import Server

FILE_SETS = {
    "skywave, calm": "skywave/calm-*.npz",
    "skywave, rough": "skywave/rough-*.npz",
    "hf-radar": "hf-radar/*.npz",
}
KINDS = ("calm", "rough", "unusual", "surface-wave")
CLUTTER_TO_NOISE_DB = (20, 30, 40, 50, 70)
DWELL_S = (10, 20, 30, 45, 60)


def band(value, edges, unit):
    upper = min(np.searchsorted(edges, value), len(edges) - 1)
    return f"{edges[upper - 1]}-{edges[upper]} {unit}"


def dwells(data, count):
    """Each dwell, with the rows of the table that it counts in."""
    for name, pattern in FILE_SETS.items() if data else ():
        for path in sorted(data.glob(pattern)):
            yield read_dwell_file(path), [(0, name)]
    for index, kind in enumerate(KINDS):
        for number in range(count):
            rng = np.random.default_rng([2027, index, number])
            setting = draw_setting(rng, kind)
            rows = [(1 + index, f"simulated, {kind}")]
            if kind in ("calm", "rough"):
                level_db = setting.conditions.clutter_to_noise_db
                rows.append((5, f"clutter {band(level_db, CLUTTER_TO_NOISE_DB, 'dB')}"))
                rows.append((6, f"dwell {band(1 / setting.radar.resolution_hz, DWELL_S, 's')}"))
            yield setting.simulate(rng), rows


def main(data, count):
    table = defaultdict(list)
    with TemporaryDirectory() as folder, Server(folder) as server, Client(server.url) as client:
        for dwell, rows in dwells(data, count):
            try:
                answer = client.classify(dwell_variables(dwell))
            except ServiceError as error:
                assert "cropped" in str(error)
                continue
            classical = three_lines(BraggFrontEnd().prepare(dwell))
            for row in rows:
                table[row].append((dwell.labels, answer["labels"], answer["confidence"], classical))

    print(
        "| Data | Dwells | Sea | Land | Boundary | Balanced | Unknown | Calibration | Classical |"
    )
    print("|---|" + "---:|" * 8)
    for (_, name), parts in sorted(table.items()):
        columns = (np.concatenate(column, axis=None) for column in zip(*parts, strict=True))
        truth, labels, confidence, classical = columns
        ours = score(truth, labels, confidence, CLUTTER_CLASSES)
        theirs = score(truth, classical, confidence, CLUTTER_CLASSES)
        shares = *ours.recall.values(), ours.balanced_accuracy, ours.unknown_share
        shares += ours.calibration_error, theirs.balanced_accuracy
        print(f"| {name} | {len(parts)} |", *(f"{100 * share:.1f} |" for share in shares))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path)
    parser.add_argument("--dwells", type=int, default=150, help="simulated, of each kind")
    options = parser.parse_args()
    main(options.data, options.dwells)
