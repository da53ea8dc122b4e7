import numpy as np
import pytest
from typer.testing import CliRunner

import coastlock.cli.train  # noqa: F401
from coastlock.cli.app import app
from coastlock.clutter.front_ends import BraggFrontEnd
from coastlock.errors import InputError
from coastlock_training.benchmark import runs
from coastlock_training.benchmark.data import Data
from coastlock_training.benchmark.runner import Benchmark
from coastlock_training.benchmark.studies import STUDIES, Scenario
from coastlock_training.classical import score_three_lines
from coastlock_training.config import configure


@pytest.fixture
def folder(bumps, tmp_path):
    (tmp_path / "data").mkdir()
    for name in "wxyz":
        domain = bumps(name, cells=30)
        np.savez(tmp_path / "data" / name, features=domain.inputs[:, 0], labels=domain.labels)
    return tmp_path / "data"


def test_a_benchmark_reports_and_resumes(folder, tmp_path):
    out = tmp_path / "out"
    command = ["benchmark", str(folder), "--out", str(out), "--row", "MSADGN, default"]
    command += ["--seeds", "1", "--steps", "3", "--jobs", "1"]
    said = CliRunner().invoke(app, command, catch_exceptions=False).stdout
    report = (out / "report.md").read_text()
    line = next(line for line in said.splitlines() if line.startswith("| MSADGN, default"))
    assert line in report
    cells = [float(cell.strip(" *")) for cell in line.split("|")[2:-2]]
    assert len(cells) == 13
    assert cells[0] == pytest.approx(np.mean(cells[1:]), abs=0.1)
    for figure in ("confusion", "losses", "features", "domain-weights"):
        assert f"({figure}.png)" in report
        assert (out / f"{figure}.png").stat().st_size > 5000

    progress = []
    again = Benchmark(Data.read([folder]), out, seeds=1, steps=3)
    again.complete([STUDIES["comparison"]], ["MSADGN, default"], 1, lambda *at: progress.append(at))
    assert progress == [(12, 12)]


def test_every_row_of_every_study_is_a_different_valid_run(folder, tmp_path):
    benchmark = Benchmark(Data.read([folder]), tmp_path, seeds=1, steps=3)
    for study in STUDIES.values():
        keys = [run.key("") for row in study.rows for run in benchmark.runs(study, row, 0)]
        assert len(set(keys)) == len(study.rows) * len(study.scenarios)


@pytest.mark.parametrize(
    ("protocol", "labels_given"),
    [
        ("generalise", {"x": 30, "w": 0, "y": 0}),
        ("adapt", {"x": 30, "z": 0}),
        ("few-labels", {"x": 30, "z": 9}),
        ("sources", {"w": 30, "x": 30, "y": 30, "z": 0}),
        ("missing-class", {"w": 20, "x": 20, "y": 20, "z": 0}),
    ],
)
def test_a_run_never_sees_the_cells_that_score_it(protocol, labels_given, bumps):
    run = runs.Run(configure(), protocol, Scenario(target=3, labelled=1))
    given, scored = run.arrange([bumps(name, cells=30) for name in "wxyz"])
    counts = {d.name: 0 if d.labels is None else (d.labels != 255).sum() for d in given}
    assert list(counts.items()) == list(labels_given.items())
    assert scored.name == "z"
    assert not {row.tobytes() for d in given for row in d.inputs} & set(map(bytes, scored.inputs))


def test_three_domains_are_too_few(folder):
    with pytest.raises(InputError, match="found 3 domains; expected 4"):
        Data.read(sorted(folder.iterdir())[:3])


def test_the_three_lines_tell_sea_from_land_on_a_calm_coast(coast_dwell):
    recall = score_three_lines([coast_dwell], BraggFrontEnd()).recall
    assert min(recall.values()) > 0.6
