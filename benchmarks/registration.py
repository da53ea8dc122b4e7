"""How well dwells are registered, from spectra to fix, and how honest the error radius is.

python -m benchmarks.registration [--data FOLDER] [--dwells 100]
"""

import argparse
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks.fix_scores import print_table, score
from coastlock.dwell.read import read_dwell_file
from coastlock.earth.land_mask import LandMask
from coastlock.models.model import Model, shipped_store
from coastlock.pipeline import process
from coastlock.simulation.scenes import Scene, Truth, draw_geometry, simulate_scene


def recorded(folder: Path) -> Iterator[tuple[str, Scene]]:
    """Files with their truth, grouped by name: `calm-1.npz` and `calm-2.npz` are `calm`."""
    for path in sorted(folder.glob("*.npz")):
        with np.load(path) as file:
            truth = Truth(file["true_lat"], file["true_lon"], file["true_land_share"])
        group = path.stem.rstrip("-0123456789")
        yield f"{folder.name}, {group}", Scene(read_dwell_file(path), truth)


def simulated(count: int, seed: int) -> Iterator[tuple[str, Scene]]:
    rng = np.random.default_rng(seed)
    for view, dwells in (("coast", count), ("sea", count // 10)):
        for weather in ("calm", "rough"):
            for _ in range(dwells):
                scene = simulate_scene(rng, draw_geometry(rng, view), weather=weather)
                yield f"simulated, {weather if view == 'coast' else 'open-sea'}", scene


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, help="a folder of .npz dwells with their truth")
    parser.add_argument("--dwells", type=int, default=100, help="simulated, in each weather")
    parser.add_argument("--model", type=Path, default=shipped_store() / "1")
    parser.add_argument("--seed", type=int, default=2027)
    options = parser.parse_args()

    model, groups = Model.load(options.model, "cpu"), defaultdict(list)
    files = recorded(options.data) if options.data else ()
    for source in (files, simulated(options.dwells, options.seed)):
        for name, scene in source:
            fix = process(scene.dwell, model, LandMask.world()).fix
            groups[name].append(score(fix, scene.truth))
    print_table(groups)


if __name__ == "__main__":
    main()
