import json
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from typer.testing import CliRunner

from coastlock.cli.train import app
from coastlock.dwell.write import write_dwell
from coastlock.errors import InputError
from coastlock.models.manifest import Manifest
from coastlock.simulation.domains import paper_domain
from coastlock_training.config import configure
from coastlock_training.files import domain_names, fit_front_end


def run(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False).stdout


@pytest.fixture
def files(bumps, tmp_path):
    """Linear magnitudes, each file at its own gain."""
    for gain, name in enumerate("abc"):
        domain = bumps(name, slope=gain / 2)
        features = np.exp(domain.inputs[:, 0]) * 100**gain
        np.savez(tmp_path / name, features=features, labels=domain.labels)
    return [tmp_path / f"{name}.npz" for name in "abc"]


def test_train_then_evaluate_without_torch(files, tmp_path):
    (tmp_path / "run.toml").write_text('labelled = ["a.npz"]\nclasses = ["low", "mid", "high"]')
    out = tmp_path / "model"
    said = run(
        "train", tmp_path / "run.toml", "--unlabelled", files[1], "--steps", 60, "--out", out
    )
    assert "Domains: a, b" in said
    assert [path.name for path in tmp_path.glob("model*")] == ["model"]

    program = "import sys; sys.modules['torch'] = None; from coastlock.cli.main import main; main()"
    command = [sys.executable, "-c", program, "evaluate", out, files[2], "--json"]
    scores = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    assert scores["accuracy"] > 0.95
    assert list(scores["recall"]) == ["low", "mid", "high"]
    assert f"{100 * scores['balanced_accuracy']:.2f} %" in run("evaluate", out, files[2])


def test_labels_in_an_unlabelled_file_never_matter(files, tmp_path):
    features = np.load(files[1])["features"]
    graphs = set()
    for index, labels in enumerate([{}, {"labels": np.full(150, 7)}, {"labels": [-1.5]}]):
        np.savez(files[1], features=features, **labels)
        out = tmp_path / str(index)
        run("train", "--labelled", files[0], "--unlabelled", files[1], "--steps", 4, "--out", out)
        graphs.add((out / "model.onnx").read_bytes())
    assert len(graphs) == 1


def test_a_folder_of_dwells_is_one_domain(coast_dwell, tmp_path):
    (tmp_path / "site").mkdir()
    for gain in range(1, 9):
        dwell = replace(coast_dwell, values=gain * coast_dwell.values)
        write_dwell(dwell, tmp_path / "site" / f"{gain}.npz")
    domains = ["--labelled", tmp_path / "site", "--unlabelled", tmp_path / "site" / "1.npz"]
    run("train", *domains, "--steps", 2, "--out", tmp_path / "model")
    manifest = Manifest.read(tmp_path / "model")
    assert manifest.domains == ("site", "1")
    assert manifest.front_end.neighbours
    one_dwell = manifest.training["cells"]["1"]
    assert manifest.training["cells"]["site"] == 6 * one_dwell
    assert manifest.scores["held_out"]["cells"] == 2 * one_dwell


def test_bad_requests_are_refused_before_any_training(files, tmp_path):
    np.savez(tmp_path / "bare", features=np.load(files[0])["features"])
    np.savez(tmp_path / "narrow", features=np.random.default_rng(0).random((9, 5)))
    np.savez(tmp_path / "wide", features=np.random.default_rng(0).random((9, 5000)))
    (tmp_path / "cut.npz").write_bytes(files[0].read_bytes()[:500])
    cases = {
        "cut.npz: ": ["--labelled", files[0], "--unlabelled", tmp_path / "cut.npz"],
        "give --labelled": [],
        "two or more domains": ["--labelled", files[0]],
        "no usable cell of it has `labels`": ["--labelled", tmp_path / "bare.npz"],
        "narrow.*5 bins; expected 8 to": [
            f"--unlabelled={tmp_path}/narrow.npz",
            "--labelled",
            files[0],
            "--unlabelled",
            tmp_path / "wide.npz",
        ],
    }
    for message, arguments in cases.items():
        with pytest.raises(InputError, match=message):
            run("train", *arguments, "--out", tmp_path / "model")
    with pytest.raises(InputError, match="never overwritten"):
        run("train", "--labelled", files[0], "--out", tmp_path)


def test_a_list_of_unrelated_cells_is_not_taken_for_a_scene(coast_dwell):
    shuffled = paper_domain(np.random.default_rng(0), 256, 40)
    order = np.argsort(shuffled.labels[:, 0])
    by_class = replace(shuffled, values=shuffled.values[order], labels=shuffled.labels[order])
    beam = replace(coast_dwell, values=coast_dwell.values[:, :1], labels=coast_dwell.labels[:, :1])
    chosen = [fit_front_end([dwell], configure()) for dwell in (shuffled, by_class, beam)]
    assert [front_end.neighbours for front_end in chosen] == [False, False, True]
    assert fit_front_end([shuffled], configure({"front_end": {"neighbours": True}})).neighbours


def test_domains_with_one_name_are_told_apart(tmp_path):
    paths = [tmp_path / "x" / "a.npz", tmp_path / "b.npz", tmp_path / "y" / "a.mat"]
    assert domain_names(paths) == ["a (1)", "b", "a (3)"]


def test_a_profile_names_the_variables_of_every_domain(files, tmp_path):
    for file in files:
        np.savez(file, X=(stored := dict(np.load(file)))["features"].T, y=stored["labels"])
    profile = 'name = "a"\naxes = ["doppler", "range"]\nnames = {features = "X", labels = "y"}'
    (tmp_path / "a.toml").write_text(profile)
    radar, out = f"--radar={tmp_path / 'a.toml'}", tmp_path / "model"
    run(
        "train", "--labelled", files[0], "--unlabelled", files[1], "--steps=60", "--out", out, radar
    )
    assert json.loads(run("evaluate", out, files[2], "--json", radar))["accuracy"] > 0.95


@pytest.mark.parametrize(
    ("settings", "spectra", "message"),
    [
        ('front_end.name = "bragg"', False, "need a Doppler axis"),
        ("front_end.neighbours = false", False, "need a Doppler axis"),
        ("augmentation.mirror = true", False, "needs a Doppler axis"),
        ('front_end.name = "paper"\nfeatures.bins = 64', False, "both set the width"),
        ("features.keep_level = true", True, "are for bare `features`"),
        ("cdn.pull = 1", False, "for the method cdn, but this run's is msadgn"),
        ('method = "erm"\npseudo_labels.alpha = 1', False, "for the method msadgn"),
    ],
)
def test_a_setting_that_cannot_apply_is_an_error(
    settings, spectra, message, files, coast_dwell, tmp_path
):
    if spectra:
        write_dwell(coast_dwell, files[0])
    (config := tmp_path / "run.toml").write_text(settings)
    with pytest.raises(InputError, match=message):
        run("train", config, "--labelled", files[0], "--out", tmp_path / "model")


@pytest.mark.parametrize(
    ("settings", "bins"), [('front_end.name = "paper"', 512), ("features.bins = 32", 32)]
)
def test_a_setting_resizes_tables_of_one_width(settings, bins, files, tmp_path):
    (config := tmp_path / "run.toml").write_text(f'method = "erm"\n{settings}')
    run("train", config, "--labelled", files[0], "--steps", 1, "--out", tmp_path / "model")
    front_end = Manifest.read(tmp_path / "model").front_end
    assert (front_end.bins, front_end.resizes) == (bins, True)
