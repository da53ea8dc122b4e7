"""What `coastlock benchmark` does: from paths and names to tables."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import torch

from coastlock.dwell.radar_profile import RadarProfile
from coastlock.errors import InputError
from coastlock.system.process import cpu_quota
from coastlock_training.applicable import check_input_settings, check_method_settings
from coastlock_training.benchmark.data import Data, Dwells, Scenes, domain_paths
from coastlock_training.benchmark.images import download_backbone, images_by_class
from coastlock_training.benchmark.plan import Benchmark
from coastlock_training.benchmark.report import RUNS_FILE, study_table, write_report
from coastlock_training.benchmark.runner import complete
from coastlock_training.benchmark.studies import STUDIES, Settings
from coastlock_training.config import configure
from coastlock_training.progress import progress_bar

_CELLS_PER_CLASS = 1000  # as in the paper


def read_data(
    paths: Sequence[Path],
    out: Path,
    cells: int | None,
    radar: RadarProfile,
    given: Settings,
    backbone: Path | None,
    fine_tune: bool | None,
) -> Data:
    """Simulated clutter if there are no paths, else the dwells or the images that they hold.

    `given` holds the user's settings, which must suit them.
    """
    classes = configure(given).classes
    if paths and cells:
        raise InputError("--cells sizes the simulated domains, so it cannot apply to files")
    paths = domain_paths(paths) if paths else []
    if paths and all(map(images_by_class, paths)):
        for name in sorted({"front_end", "features", "classes"} & given.keys()):
            raise InputError(f"the setting `{name}` cannot apply to images; remove it")
        check_input_settings(given, spectra=False)
        tuned = torch.cuda.is_available() if fine_tune is None else fine_tune
        return Scenes.read(paths, backbone or download_backbone(), out / "features", tuned)
    if backbone or fine_tune is not None:
        raise InputError(
            "--backbone, --fine-tune and --frozen apply only where every domain is a folder that "
            "has a folder of images for each class"
        )
    data = (
        Dwells.read(paths, radar, classes) if paths else Dwells.simulated(cells or _CELLS_PER_CLASS)
    )
    check_input_settings(given, spectra=data.has_axis)
    return data


def run_benchmark(
    benchmark: Benchmark,
    study_names: Sequence[str],
    row_names: Sequence[str],
    jobs: int | None,
    models: bool,
) -> Iterator[str]:
    """Yields the lines to show. With `row_names`, the studies' other rows are not run."""
    _check_known("study", study_names, list(STUDIES))
    studies = [STUDIES[name] for name in study_names]
    rows = [(study, row) for study in studies for row in benchmark.rows(study)]
    _check_known("row", row_names, [row.name for _, row in rows])
    if models and isinstance(benchmark.data, Scenes):
        raise InputError("--models cannot apply to images: Coastlock serves no model of them")
    rows = [(study, row) for study, row in rows if not row_names or row.name in row_names]
    methods = [row.settings.get("method", "msadgn") for _, row in rows]
    for given in benchmark.settings:
        check_method_settings(given, *methods)
    fine_tuned = benchmark.data.settings.get("network", {}).get("backbone")
    with progress_bar("Runs") as advance:
        complete(benchmark, rows, jobs or (1 if fine_tuned else cpu_quota()), advance, models)
    for study in studies:
        yield from (f"{study.title}: error in %", *study_table(benchmark, study), "")
    yield f"Wrote {write_report(benchmark)} and {benchmark.folder / RUNS_FILE}"


def _check_known(kind: str, names: Sequence[str], choices: Sequence[str]) -> None:
    for name in names:
        if name not in choices:
            raise InputError(f"there is no {kind} {name!r}; expected one of: {'; '.join(choices)}")
