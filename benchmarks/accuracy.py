"""The shipped model's scores, through HTTP, beside the classical three-line classifier's.

python -m benchmarks.accuracy [--data FOLDER] [--dwells 150]

FOLDER holds skywave/, traced/ and hf-radar/. The simulated dwells are fresh ones, never trained on.
"""

import argparse
from collections import defaultdict
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from coastlock.client import Client, ServiceError
from coastlock.clutter.front_ends import BraggFrontEnd
from coastlock.dwell.read import read_dwell_file
from coastlock.dwell.types import CLUTTER_CLASSES, UNKNOWN
from coastlock.dwell.write import dwell_variables
from coastlock.results.scores import score
from coastlock.simulation.clutter import clear_cut, labels_of
from coastlock.simulation.domains import draw_setting, strongest_land_share
from coastlock_training.classical import three_lines
from tests.servers import Server

FILE_SETS = {
    "skywave, calm": "skywave/calm-*.npz",
    "skywave, rough": "skywave/rough-*.npz",
    "traced, one mode": "traced/[qdmw]*-?.npz",
    "traced, sporadic E": "traced/[sb]*-?.npz",
    "hf-radar": "hf-radar/*.npz",
}
KINDS = ("calm", "rough", "unusual", "surface-wave", "split", "crowded", "layered")
CLUTTER_TO_NOISE_DB = (20, 30, 40, 50, 70)
DWELL_S = (10, 20, 30, 45, 60)


def band(value, edges, unit):
    upper = min(np.searchsorted(edges, value), len(edges) - 1)
    return f"{edges[upper - 1]}-{edges[upper]} {unit}"


def dwells(data, count):
    """Each dwell, with the rows of the table that it counts in."""
    for name, pattern in FILE_SETS.items() if data else ():
        for path in sorted(data.glob(pattern)):
            with np.load(path) as file:
                land_share = file.get("true_land_share")
            yield read_dwell_file(path), land_share, [(0, name)]
    for index, kind in enumerate(KINDS):
        for number in range(count):
            rng = np.random.default_rng([2027, index, number])
            setting = draw_setting(rng, kind)
            rows = [(1 + index, f"simulated, {kind}")]
            if kind in ("calm", "rough"):
                level_db = setting.conditions.clutter_to_noise_db
                rows.append((10, f"clutter {band(level_db, CLUTTER_TO_NOISE_DB, 'dB')}"))
                rows.append((11, f"dwell {band(1 / setting.radar.resolution_hz, DWELL_S, 's')}"))
            dwell, paths = setting.with_paths(rng)
            yield dwell, strongest_land_share(paths), rows


def all_labels(dwell, land_share):
    """The class of every cell whose land share is known, however near a class limit it is."""
    if land_share is None:
        return dwell.labels
    is_silent = clear_cut(land_share) & (dwell.labels == UNKNOWN)
    return np.where(np.isfinite(land_share) & ~is_silent, labels_of(land_share), UNKNOWN)


def main(data, count):
    table = defaultdict(list)
    with TemporaryDirectory() as folder, Server(folder) as server, Client(server.url) as client:
        for dwell, land_share, rows in dwells(data, count):
            try:
                answer = client.classify(dwell_variables(dwell))
            except ServiceError as error:
                if "cropped" in str(error):
                    continue
                assert "Bragg lines are" in str(error)  # a false alarm, which counts as wrong
                found = classical = np.full(dwell.grid, UNKNOWN)
                confidence = np.zeros(dwell.grid)
            else:
                found, confidence = answer["labels"], answer["confidence"]
                classical = three_lines(BraggFrontEnd().prepare(dwell))
            is_clear = land_share is None or clear_cut(land_share)
            truths = all_labels(dwell, land_share), np.where(is_clear, dwell.labels, UNKNOWN)
            for row in rows:
                table[row].append((*truths, found, confidence, classical))

    print(
        "| Data | Dwells | All cells | Clear-cut | Sea | Land | Boundary | Unknown | Calibration "
        "| Classical |\n|---|" + "---:|" * 9
    )
    for (_, name), parts in sorted(table.items()):
        columns = (np.concatenate(column, axis=None) for column in zip(*parts, strict=True))
        every, truth, labels, confidence, classical = columns
        ours = score(truth, labels, confidence, CLUTTER_CLASSES)
        theirs = score(truth, classical, confidence, CLUTTER_CLASSES)
        on_all = score(every, labels, confidence, CLUTTER_CLASSES).balanced_accuracy
        shares = on_all, ours.balanced_accuracy, *ours.recall.values(), ours.unknown_share
        shares += ours.calibration_error, theirs.balanced_accuracy
        print(f"| {name} | {len(parts)} |", *(f"{100 * share:.1f} |" for share in shares))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path)
    parser.add_argument("--dwells", type=int, default=150, help="simulated, of each kind")
    options = parser.parse_args()
    main(options.data, options.dwells)
