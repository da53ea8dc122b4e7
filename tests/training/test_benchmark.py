import csv
import shutil
from dataclasses import replace

import numpy as np
import pytest
from typer.testing import CliRunner

import coastlock.cli.tables
import coastlock.cli.train  # noqa: F401
import coastlock_training
from coastlock.cli.app import app
from coastlock.clutter.front_ends import BraggFrontEnd
from coastlock.dwell.read import dwells_in
from coastlock.errors import InputError
from coastlock.library import load_model
from coastlock.results.scores import evaluate, score
from coastlock_training.benchmark import runs
from coastlock_training.benchmark.data import Dwells, domain_paths
from coastlock_training.benchmark.plan import Benchmark
from coastlock_training.benchmark.report import interval, study_table, write_report
from coastlock_training.benchmark.runner import complete
from coastlock_training.benchmark.studies import DEFAULT, ERM, STUDIES, Scenario
from coastlock_training.classical import score_three_lines
from coastlock_training.config import configure, read_settings

COMPARISON = STUDIES["comparison"]


@pytest.fixture
def folder(bumps, tmp_path):
    (tmp_path / "data").mkdir()
    for name in ("=w", "x", "y"):
        domain = bumps(name, cells=30)
        np.savez(tmp_path / "data" / name, features=domain.inputs[:, 0], labels=domain.labels)
    return tmp_path / "data"


@pytest.fixture
def benchmark(folder, tmp_path):
    (tmp_path / "out" / "runs").mkdir(parents=True)
    return Benchmark(Dwells.read(domain_paths([folder])), tmp_path / "out")


def record(benchmark, run, right=30, on_sources=0.5):
    """Stands in for the run, as if it had got so many of 30 cells right."""
    truth = np.zeros(30, int)
    scores = score(truth, truth + (np.arange(30) >= right), np.ones(30), "ab")
    outcome = runs.RunScores(scores=scores, classes=("a", "b"), cpu_s=0, source_accuracy=on_sources)
    benchmark.path(run).write_text(outcome.model_dump_json())


def tuned_runs(benchmark, study, row):
    for trials in benchmark.trials(study, row):
        for run in trials:
            if not benchmark.is_done(run):
                record(benchmark, run)
    return benchmark.runs(study, row)


def test_a_benchmark_reports_keeps_its_models_and_resumes(folder, tmp_path):
    out, config = tmp_path / "out", tmp_path / "settings.toml"
    config.write_text("[schedule]\nsteps = 3\nlearning_rate = 0.03")
    command = ["benchmark", str(folder), "--out", str(out), "--row", DEFAULT.name, "--models"]
    command += ["--seeds", "1", "--config", str(config), "--jobs", "1"]
    said = CliRunner().invoke(app, command, catch_exceptions=False).stdout
    report = (out / "report.md").read_text()
    line = next(line for line in said.splitlines() if line.startswith("| MSADGN, default"))
    assert line in report
    mean, _, *errors = (cell.strip(" *") for cell in line.split("|")[2:-2])
    assert float(mean) == pytest.approx(np.mean(list(map(float, errors))), abs=0.1)
    for figure in ("confusion", "losses", "features", "domain-weights"):
        assert f"({figure}.png)" in report
        assert (out / f"{figure}.png").stat().st_size > 5000

    with (out / "runs.csv").open(encoding="utf-8-sig") as file:
        listed = [row for row in csv.DictReader(file) if row["study"] == "comparison"]
    assert [row["purpose"] for row in listed] == ["tuning"] * 12 + ["table"] * 6
    assert {(row["steps"], f"{float(row['learning_rate']):g}") for row in listed[:12]} == {
        ("3", "0.03"),
        ("3", "0.01"),
    }
    assert {row["target"] for row in listed} == {"'=w", "x", "y"}
    assert [f"{100 * (1 - float(row['accuracy'])):.1f}" for row in listed[12:]] == errors
    served = evaluate(load_model(out / listed[-1]["model"]), dwells_in([folder / "y.npz"]))
    assert served.accuracy == pytest.approx(float(listed[-1]["accuracy"]))

    progress = []
    again = Benchmark(Dwells.read(domain_paths([folder])), out, 1, [read_settings(config)])
    complete(again, [(COMPARISON, DEFAULT)], 1, lambda *at: progress.append(at), models=True)
    assert progress == [(12, 12), (6, 6)]


def test_every_row_of_every_study_is_a_different_valid_run(benchmark):
    for study in STUDIES.values():
        seeds = [tuned_runs(benchmark, study, row)[0] for row in study.rows]
        keys = {run.key(benchmark.data) for seed in seeds for run in seed}
        assert len(keys) == len(study.rows) * len(benchmark.scenarios(study))


def test_every_method_gets_the_same_treatment_and_as_many_trials(benchmark):
    shared = {"front_end", "features", "network", "schedule", "augmentation", "seed"}
    rows = benchmark.rows(COMPARISON)
    configs = [tuned_runs(benchmark, COMPARISON, row)[0][0].config for row in rows]
    assert len({config.model_dump_json(include=shared) for config in configs}) == 1
    assert configs[0].augmentation == configure().augmentation
    for row in rows:
        assert [len(set(trials)) for trials in benchmark.trials(COMPARISON, row)] == [4, 4, 4]


def test_settings_are_chosen_on_the_other_sources_and_never_on_the_target(benchmark):
    trials = benchmark.trials(COMPARISON, DEFAULT)
    assert benchmark.runs(COMPARISON, DEFAULT) == []
    for target, own in enumerate(trials):
        for index, run in enumerate(own):
            best = index == target + 1
            record(benchmark, run, right=0 if best else 30, on_sources=0.9 if best else 0.8)
    for run in benchmark.runs(COMPARISON, DEFAULT)[0]:
        best = trials[run.scenario.target][run.scenario.target + 1]
        assert best.scenario.target == run.scenario.target
        assert run.config == best.config.model_copy(update={"seed": 0})


def test_the_accuracy_on_the_sources_owes_nothing_to_the_target(folder):
    run = runs.Run(configure({"schedule": {"steps": 20}}), "generalise", Scenario(2, 0))
    first = run.perform(Dwells.read(domain_paths([folder])))
    noise = np.random.default_rng(0).normal(size=(40, 24))
    np.savez(folder / "y", features=noise, labels=np.arange(40) % 3)
    second = run.perform(Dwells.read(domain_paths([folder])))
    assert first.source_accuracy == second.source_accuracy > second.scores.accuracy


def test_a_run_is_not_reused_after_any_change_of_code(benchmark, tmp_path, monkeypatch):
    package = shutil.copytree(coastlock_training.__path__[0], tmp_path / "package")
    run, keys = runs.Run(configure(), "generalise", Scenario(0, 1)), []
    as_installed = run.key(benchmark.data)
    monkeypatch.setattr(coastlock_training, "__path__", [package])
    monkeypatch.setattr(runs, "code_fingerprint", runs.code_fingerprint.__wrapped__)
    for changed in ("loop.py", "methods/dann.py", "config.py", "recipes/plain.toml"):
        keys.append(run.key(benchmark.data))
        with (package / changed).open("a") as file:
            file.write("#")
    assert keys[0] == as_installed
    assert len({*keys, run.key(benchmark.data)}) == 5


def test_a_table_gives_intervals_and_paired_differences(benchmark):
    for row, rights in ((DEFAULT, (30, 27, 24)), (ERM, (27, 24, 21))):
        for right, seed in zip(rights, tuned_runs(benchmark, COMPARISON, row), strict=True):
            for run in seed:
                record(benchmark, run, right)
    *_, ours, rival = study_table(benchmark, COMPARISON)
    # Student's t for two degrees of freedom is 4.303, and the deviation is 10.
    assert ours.startswith("| MSADGN, default | **10.0 ± 24.8** |  | 10.0 |")
    assert rival.startswith("| ERM | **20.0 ± 24.8** | +10.0 ± 0.0 | 20.0 |")
    assert interval([3]) == "3.0"


def test_a_setting_that_the_studies_decide_is_refused(benchmark):
    with pytest.raises(InputError, match="`method` cannot apply"):
        Benchmark(benchmark.data, benchmark.folder, 1, [{"method": "erm"}])


@pytest.mark.parametrize(
    ("protocol", "labels_given"),
    [
        ("generalise", {"x": 30, "w": 0, "y": 0}),
        ("skewed", {"x": 30, "w": 0, "y": 0}),
        ("all-labelled", {"x": 30, "w": 30, "y": 30}),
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


def test_adaptation_is_scored_on_other_dwells_than_it_sees(bumps):
    run = runs.Run(configure(), "adapt", Scenario(target=2, labelled=0))
    domains = [replace(bumps(name, cells=40), dwells=np.arange(40) // 10) for name in "xyz"]
    (_, seen), scored = run.arrange(domains)
    assert sorted([*set(seen.dwells), *set(scored.dwells)]) == [0, 1, 2, 3]
    with pytest.raises(InputError, match="z has one dwell"):
        run.arrange([domain.take(np.arange(10)) for domain in domains])


def test_imported_tables_of_other_widths_and_classes_are_made_alike(tmp_path):
    rng = np.random.default_rng(0)
    for name, width, kinds in (
        ("a", 16, "ball race"),
        ("b", 32, "ball cage race"),
        ("c", 8, "cage race"),
    ):
        rows = [[*rng.normal(size=width), kind] for kind in kinds.split() * 4]
        header = [*(f"bin{n}" for n in range(width)), "label"]
        with (table := tmp_path / f"{name}.csv").open("w", newline="") as file:
            csv.writer(file).writerows([header, *rows])
        command = ["import", str(table), "--labels", "last", "--out", str(tmp_path / f"{name}.npz")]
        assert CliRunner().invoke(app, command, catch_exceptions=False).exit_code == 0
    data = Dwells.read(sorted(tmp_path.glob("*.npz")))
    _, domains = data.prepared(configure(), labelled=0)
    assert data.settings["classes"] == ("ball", "cage", "race")
    assert [set(domain.labels) for domain in domains] == [{0, 2}, {0, 1, 2}, {1, 2}]
    assert {domain.inputs.shape[1:] for domain in domains} == {(1, 32)}


def test_two_domains_are_too_few_and_none_may_repeat(folder):
    first, second, _ = sorted(folder.iterdir())
    with pytest.raises(InputError, match="found 2 domains; expected 3 or more"):
        domain_paths([first, second])
    with pytest.raises(InputError, match="given twice"):
        domain_paths([first, second, first])


def test_a_copy_of_a_domain_is_refused(folder, tmp_path):
    paths = domain_paths([folder])
    (copy := tmp_path / "copy.npz").write_bytes(paths[0].read_bytes())
    with pytest.raises(InputError, match="hold the same dwell or table"):
        Dwells.read([*paths, copy])


def test_a_domains_name_stays_text_in_the_report(benchmark):
    benchmark.data.names = ["<img src=x>", "[a](b)", "one\n# two", "day_1"]
    title = write_report(benchmark).read_text("utf-8").splitlines()[0]
    assert title == r"# Benchmark on \<img src=x\>, \[a\](b), one # two, day_1"


def test_the_three_lines_tell_sea_from_land_on_a_calm_coast(coast_dwell):
    recall = score_three_lines([coast_dwell], BraggFrontEnd()).recall
    assert min(recall.values()) > 0.6
