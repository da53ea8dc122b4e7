"""What adapting on unlabelled dwells does to the error on others, and what it costs.

python -m benchmarks.adaptation [--data FOLDER] [CASE ...]

A case takes up to two minutes. `recorded` needs --data, a folder of rough-*.npz with their truth.
"""

import argparse
import time
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.fix_scores import score
from benchmarks.registration import read_scene
from coastlock.dwell.types import UNKNOWN
from coastlock.dwell.write import write_dwell
from coastlock.earth.land_mask import LandMask
from coastlock.models.model import Model, latest_shipped
from coastlock.pipeline import process
from coastlock.results.scores import evaluate
from coastlock.simulation.clutter import clear_cut
from coastlock.simulation.scenes import Scene, simulate_scene
from coastlock.simulation.sites import SITES
from coastlock_training.adaptation.command import adapt_version
from coastlock_training.adaptation.plan import Adaptation

_RECORDED, _TESTED = 16, 32


def simulated(case: str, count: int, seed: int) -> list[Scene]:
    """Of a site, or `calm` or `rough` ones from anywhere, with labels on the clear-cut cells."""
    scenes = []
    for number in range(count):
        rng = np.random.default_rng([seed, number, *case.encode()])
        scene = SITES[case].simulate(rng) if case in SITES else simulate_scene(rng, weather=case)
        labels = np.where(clear_cut(scene.truth.land_share), scene.dwell.labels, np.uint8(UNKNOWN))
        scenes.append(replace(scene, dwell=replace(scene.dwell, labels=labels)))
    return scenes


def splits(
    case: str, options: argparse.Namespace
) -> Iterator[tuple[str, list[Scene], list[Scene]]]:
    """A name, the scenes to adapt on, and those to test on."""
    if case == "recorded":
        scenes = [read_scene(path) for path in sorted(options.data.glob("rough-*.npz"))]
        half = len(scenes) // 2
        yield "recorded, first half", scenes[:half], scenes[half:]
        yield "recorded, second half", scenes[half:], scenes[:half]
    else:
        scenes = simulated(case, _RECORDED + _TESTED, options.seed)
        yield case, scenes[:_RECORDED], scenes[_RECORDED:]


def figures(model: Model, tested: Sequence[Scene], ordinary: Sequence[Scene]) -> list[str]:
    here, usual = (evaluate(model, (s.dwell for s in scenes)) for scenes in (tested, ordinary))
    fixes = [score(process(s.dwell, model, LandMask.world()).fix, s.truth) for s in tested]
    return [
        f"{100 * (1 - here.accuracy):.2f}",
        f"{100 * (1 - here.balanced_accuracy):.2f}",
        f"{sum(fix.status != 'refused' for fix in fixes)}",
        f"{np.mean([fix.coast_error_km for fix in fixes]):.2f}",
        f"{100 * usual.accuracy:.2f}",
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", help=f"of {', '.join(SITES)}, rough, recorded")
    parser.add_argument("--data", type=Path)
    parser.add_argument("--method", default="coastline")
    parser.add_argument("--model", type=Path, default=latest_shipped())
    parser.add_argument("--seed", type=int, default=2027)
    options = parser.parse_args()

    old = Model.load(options.model, "cpu")
    ordinary = [
        s for weather in ("calm", "rough") for s in simulated(weather, 16, options.seed + 1)
    ]
    print(
        "| Case | Error, % | Balanced error, % | Fixes | Mean coast error, km "
        "| Ordinary accuracy, % | Offered | Wall s | CPU s |\n|---|" + "---:|" * 8
    )
    for case in options.cases or [*SITES, "rough", *(["recorded"] if options.data else [])]:
        for name, adapted_on, tested in splits(case, options):
            with TemporaryDirectory() as scratch:
                folder, out = Path(scratch), Path(scratch, "model")
                for number, scene in enumerate(adapted_on):
                    write_dwell(replace(scene.dwell, labels=None), folder / f"{number:02}.npz")
                began = time.perf_counter(), time.process_time()
                list(adapt_version(Adaptation([folder], options.model, options.method), out))
                seconds = np.subtract((time.perf_counter(), time.process_time()), began)
                new = Model.load(out, "cpu")
            before, after = (figures(model, tested, ordinary) for model in (old, new))
            cells = [f"{was} → {now}" for was, now in zip(before, after, strict=True)]
            offered = "yes" if new.manifest.scores["adaptation"]["better"] else "no"
            row = [name, *cells, offered, *(f"{each:.0f}" for each in seconds)]
            print("|", " | ".join(row), "|", flush=True)


if __name__ == "__main__":
    main()
