"""How well dwells are registered, from spectra to fix, and how honest the error radius is.

python -m benchmarks.registration [--data FOLDER] [--dwells 100] [--cache FOLDER] [--kinds ...]
"""

import argparse
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from benchmarks.fix_scores import print_table, score
from coastlock.dwell.read import read_dwell_file
from coastlock.dwell.write import write_dwell
from coastlock.earth.land_mask import LandMask
from coastlock.models.model import Model, latest_shipped
from coastlock.pipeline import process
from coastlock.simulation.scenes import Scene, Truth
from coastlock.simulation.traced.kinds import draw_watch
from coastlock.simulation.traced.profiles import read_profiles

KINDS = "quiet", "measured", "day", "waves"
_WIDE_DEG = 20.0


def read_scene(path: Path) -> Scene:
    """A dwell's file that also holds its truth."""
    with np.load(path) as file:
        truth = Truth(file["true_lat"], file["true_lon"], file["true_land_share"])
    return Scene(read_dwell_file(path), truth)


def recorded(data: Path, kinds: Sequence[str]) -> Iterator[tuple[str, Path]]:
    """The evaluation set's own dwells, by folder and kind."""
    for kind in kinds:
        for path in sorted(data.glob(f"traced/{kind}-*.npz")):
            yield f"`traced`, {kind}", path
    for path in sorted(data.glob("skywave/*.npz")):
        yield "`skywave`, " + ("open sea" if path.stem == "open-sea" else "coast"), path


def traced(options: argparse.Namespace) -> Iterator[tuple[str, Path]]:
    """Our own. Only the odd-numbered measured profiles are used; the even ones were tuned on."""
    options.cache.mkdir(parents=True, exist_ok=True)
    for kind in options.kinds:
        profiles = []
        if kind == "measured":
            if not options.data:
                continue
            profiles = read_profiles(options.data / "ionosphere/boulder-profiles.npz")[1::2]
        for number in range(options.dwells):
            path = options.cache / f"{kind}-{options.seed}-{number}.npz"
            if not path.exists():
                rng = np.random.default_rng([options.seed, KINDS.index(kind), number])
                scene = draw_watch(rng, kind, profiles=profiles).scene(rng)
                write_dwell(scene.dwell, path, **Truth.variables(scene.truth))
            yield kind, path


def parse_options(description: str, dwells: int) -> argparse.Namespace:
    """Which dwells to trace, and the model that maps them."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--data", type=Path, help="holds traced/, skywave/ and ionosphere/")
    parser.add_argument("--dwells", type=int, default=dwells, help="to trace, of each kind")
    parser.add_argument("--kinds", nargs="+", choices=KINDS, default=KINDS)
    parser.add_argument("--cache", type=Path, default=Path("runs/traced"), help="keeps the dwells")
    parser.add_argument("--model", type=Path, default=latest_shipped())
    parser.add_argument("--seed", type=int, default=2031)
    return parser.parse_args()


def main() -> None:
    options = parse_options(__doc__, dwells=100)
    model, groups = Model.load(options.model, "cpu"), defaultdict(list)
    files = recorded(options.data, options.kinds) if options.data else ()
    for name, path in (*traced(options), *files):
        scene = read_scene(path)
        groups[name].append(score(process(scene.dwell, model, LandMask.world()).fix, scene.truth))
        if np.ptp(scene.dwell.geometry.azimuth_deg) > _WIDE_DEG:
            groups[f"{name}, 20 to 90° wide"].append(groups[name][-1])
    print_table(dict(sorted(groups.items(), key=lambda item: ("`" in item[0], "°" in item[0]))))


if __name__ == "__main__":
    main()
