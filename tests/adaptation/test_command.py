from dataclasses import replace

import numpy as np
import pytest
from typer.testing import CliRunner

from coastlock.cli import adapt  # noqa: F401
from coastlock.cli.app import app
from coastlock.dwell.read import read_dwell_file
from coastlock.dwell.types import UNKNOWN, Dwell
from coastlock.dwell.write import write_dwell
from coastlock.errors import InputError
from coastlock.models.manifest import Manifest
from coastlock.models.model import Model
from coastlock.results.scores import evaluate
from coastlock.simulation.scenes import simulate_scene
from tests.painted import AEGEAN, looking_at

BRIEFLY = "--steps", 5, "--replay", 20


@pytest.fixture
def run(tmp_path):
    def run(*arguments):
        words = map(str, (*arguments, "--data-dir", tmp_path / "data"))
        return CliRunner().invoke(app, list(words), catch_exceptions=False).stdout

    return run


@pytest.fixture
def saved(tmp_path):
    def saved(name, *dwells):
        (tmp_path / name).mkdir()
        for number, dwell in enumerate(dwells):
            write_dwell(dwell, tmp_path / name / f"{number}.npz")
        return tmp_path / name

    return saved


def peaks(seed, moved_bins=0, rows=240):
    """Bare features: three classes, each a peak at its own place."""
    rng, labels = np.random.default_rng(seed), np.arange(rows, dtype=np.uint8)[:, None] % 3
    centres = 8 + 8 * labels[..., None] + moved_bins
    values = 4 * np.exp(-((np.arange(40) - centres) ** 2) / 4) + rng.normal(0, 0.3, (rows, 1, 40))
    return Dwell(values.astype(np.float32), None, labels=labels)


def test_label_writes_true_labels_for_trusted_fixes_only(run, saved, coast_dwell, tmp_path):
    dwell = simulate_scene(np.random.default_rng(1), looking_at(*AEGEAN)).dwell
    misplaced = replace(coast_dwell, geometry=looking_at(0.0, -120.0, grid=coast_dwell.grid))
    folder = saved("in", replace(dwell, labels=0 * dwell.labels), misplaced, coast_dwell)
    _, refused, unplaced = run("label", folder, "--out", tmp_path / "out").splitlines()
    assert "left out: the coast does not fit" in refused
    assert "left out: the dwell has no geometry" in unplaced
    (written,) = map(read_dwell_file, (tmp_path / "out").iterdir())
    known = written.labels != UNKNOWN
    assert known.mean() > 0.6
    assert np.mean(written.labels[known] == dwell.labels[known]) > 0.99
    assert np.array_equal(written.values, dwell.values)

    with pytest.raises(InputError, match="never overwritten"):
        run("label", folder, "--out", folder)
    with pytest.raises(InputError, match="nothing was labelled"):
        run("label", folder / "1.npz", "--out", tmp_path / "none")


@pytest.mark.parametrize(
    ("method", "place", "reason"),
    [
        ("coastline", None, "cannot be registered"),
        ("coastline", (0.0, -120.0), "no dwell has a trusted fix"),
        ("cdn", None, "cannot be registered"),
    ],
)
def test_with_nothing_to_score_a_model_is_written_but_not_offered(
    run, saved, coast_dwell, tmp_path, method, place, reason
):
    dwell = replace(coast_dwell, geometry=place and looking_at(*place, grid=coast_dwell.grid))
    blank = replace(dwell, values=0 * dwell.values)
    too_short = replace(dwell, axis=replace(dwell.axis, doppler_hz=20 * dwell.axis.doppler_hz))
    folder = saved("in", dwell, dwell, blank, replace(too_short, values=2 * dwell.values))
    out = tmp_path / "out"
    printed = run("adapt", folder, "--method", method, "--out", out, *BRIEFLY)
    verdict = Model.load(out, "cpu").manifest.scores["adaptation"]
    assert verdict["better"] is False
    assert reason in verdict["reason"]
    assert f"Not offered for promotion: {verdict['reason']}" in printed
    assert "1.npz: it repeats" in printed
    assert "3.npz: the dwell is too short" in printed
    assert (out / "adaptation.png").read_bytes().startswith(b"\x89PNG")
    with pytest.raises(InputError, match="never overwritten"):
        run("adapt", folder, "--out", out)


@pytest.mark.parametrize("method", ["coastline", "cdn", "camsda-rmm"])
def test_the_dwells_own_labels_change_nothing(run, saved, tmp_path, method):
    sources = "--labelled", saved("one", peaks(1)), "--labelled", saved("two", peaks(2, 1))
    for name, labels in (("right", peaks(3).labels), ("wrong", peaks(3).labels[::-1] + 7)):
        folder = saved(name, replace(peaks(3, 2), labels=labels))
        run("adapt", folder, "--method", method, *sources, "--out", folder / "out", *BRIEFLY)
    assert Manifest.read(tmp_path / "right/out") == Manifest.read(tmp_path / "wrong/out")


def test_a_dwell_that_a_source_holds_is_never_scored_as_held_out(run, saved, tmp_path):
    source, dwells = saved("source", peaks(1)), saved("in", peaks(1), peaks(2))
    options = "--method", "dada", "--labelled", source, *BRIEFLY
    printed = run("adapt", dwells, *options, "--out", tmp_path / "out")
    assert f"Left out {dwells / '0.npz'}: it repeats {source / '0.npz'}" in printed
    assert "Dwells: 8." in printed  # the parts of the other file
    with pytest.raises(InputError, match="none is new"):
        run("adapt", dwells / "0.npz", *options, "--out", tmp_path / "none")


def test_a_radar_s_own_files_give_the_model_that_clean_ones_do(run, saved, tmp_path):
    (radar := tmp_path / "north.toml").write_text(
        'name = "north"\naxes = ["doppler", "range", "azimuth"]\nnames.features = "X"'
    )
    (theirs := tmp_path / "theirs").mkdir()
    np.savez(theirs / "0.npz", X=np.moveaxis(peaks(2).values, -1, 0))
    options = "--method", "cdn", "--labelled", saved("source", peaks(1)), *BRIEFLY
    run("adapt", saved("ours", peaks(2)), *options, "--out", tmp_path / "clean")
    run("adapt", theirs, "--radar", radar, *options, "--out", tmp_path / "own")
    assert Manifest.read(tmp_path / "own").checksums == Manifest.read(tmp_path / "clean").checksums


@pytest.mark.parametrize(
    ("in_file", "option", "used"),
    [("cdn", (), "cdn"), ("msadgn", (), "coastline"), ("dada", ("--method", "cdn"), "cdn")],
)
def test_the_method_may_come_from_the_settings_file(run, saved, tmp_path, in_file, option, used):
    (config := tmp_path / "run.toml").write_text(f'method = "{in_file}"\nlabelled = ["source"]')
    saved("source", peaks(1))
    out = tmp_path / "out"
    run("adapt", saved("in", peaks(2)), "--config", config, *option, "--out", out, *BRIEFLY)
    assert Manifest.read(out).training["adaptation"]["method"] == used


def test_dada_learns_from_a_few_labels_and_is_judged_on_those_held_out(run, saved, tmp_path):
    target = replace(peaks(2), values=peaks(2).values[..., ::-1] ** 2)  # the classes change places
    few = np.where(np.arange(240)[:, None] < 48, target.labels, np.uint8(UNKNOWN))
    options = "--method", "dada", "--labelled", saved("source", peaks(1)), "--steps", 80
    run("adapt", saved("few", replace(target, labels=few)), *options, "--out", tmp_path / "out")
    model = Model.load(tmp_path / "out", "cpu")
    evidence = model.manifest.scores["adaptation"]["evidence"]
    assert evidence["error"]["before"] > 0.3 > 0.1 > evidence["error"]["after"]
    assert evaluate(model, [target]).accuracy > 0.9

    again = "--model", tmp_path / "out", "--out", tmp_path / "again"
    with pytest.raises(InputError, match="needs a few `labels`"):
        run("adapt", saved("none", replace(target, labels=None)), *options, *again)
    with pytest.raises(InputError, match="holds 3; expected the model's classes, 0 to 2"):
        run("adapt", saved("more", replace(target, labels=target.labels + 1)), *options, *again)
    with pytest.raises(InputError, match="the simulator cannot make"):
        run("adapt", tmp_path / "few", "--method", "dada", *again)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ("network.head = [5]", "`network.head` differs from the starting model's"),
        ('front_end.name = "paper"', "`front_end.name` differs"),
        ("dada.beta = 0.1", "for the method dada, but this run's is coastline"),
    ],
)
def test_a_setting_that_cannot_apply_is_an_error(
    run, saved, coast_dwell, tmp_path, settings, message
):
    (config := tmp_path / "run.toml").write_text(settings)
    with pytest.raises(InputError, match=message):
        run("adapt", saved("in", coast_dwell), "--config", config, "--out", tmp_path / "out")
