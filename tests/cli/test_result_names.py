"""A result is never left under another file's name, nor an old one in place of a new."""

import json
import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from typer.testing import CliRunner

from coastlock.cli.adapt import app  # which brings `classify` and `register` too
from coastlock.cli.result_folder import Origin, ResultFolder, source_of
from coastlock.dwell.write import dwell_variables
from coastlock.errors import InputError
from tests import forms


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COASTLOCK_DATA_DIR", str(tmp_path / "data"))
    monkeypatch.setenv("COASTLOCK_DEVICE", "cpu")
    return lambda *words: CliRunner().invoke(app, [*words, "--out", "r"], catch_exceptions=False)


@pytest.fixture(scope="module")
def save():
    """Writes dwells, each with its own file's name as its id."""
    variables = dwell_variables(forms.scene_dwell())

    def write(*names):
        for name in names:
            Path(name).parent.mkdir(exist_ok=True)
            form = forms.mat5 if name.endswith(".mat") else forms.npz
            Path(name).write_bytes(form(variables | {"dwell_id": ascii(name)[1:-1]}))

    return write


def owners():
    """Whose dwell each JSON result holds, by its name."""
    results = Path("r").glob("*.json")
    return {each.name[:-12]: json.loads(each.read_text())["dwell_id"] for each in results}


def test_a_name_stays_with_its_file_from_run_to_run(run, save):
    save("in/a.npz")
    run("classify", "in")
    save("in/a.mat", "other/A.npz")
    run("classify", "in")
    done = run("classify", "other/A.npz", "--json")
    assert json.loads(done.stdout)["result_name"] == "A-3"
    assert "named A-3" in done.stderr
    assert owners() == {"a": "in/a.npz", "a-2": "in/a.mat", "A-3": "other/A.npz"}

    Path("r/a.result.json").unlink()
    run("classify", "other/../in/a.mat")
    assert owners() == {"a-2": "in/a.mat", "A-3": "other/A.npz"}


def test_a_number_never_takes_another_files_own_name(run, save):
    save("a.npz", "a.mat", "a-2.npz")
    run("classify", "a.npz", "a.mat", "a.npz", "a-2.npz")
    assert owners() == {"a": "a.npz", "a-3": "a.mat", "a-2": "a-2.npz"}


@pytest.mark.parametrize("kind", ["json", "npz", "netcdf", "geojson", "csv", "png"])
def test_every_format_names_its_source(run, save, tmp_path, kind):
    stem = os.fsdecode('ø, "a"\n'.encode() + b"\xff")
    save(f"{stem}.npz", f"{stem}.mat")
    run("register", f"{stem}.npz", "--format", kind)
    # Only the source in that result can tell these two runs which name is theirs.
    run("classify", f"{stem}.mat")
    run("classify", f"{stem}.npz")
    for name, suffix in ((stem, "npz"), (f"{stem}-2", "mat")):
        source = json.loads(Path(f"r/{name}.result.json").read_text())["source"]
        assert source == f'{tmp_path}/ø, "a"\\n\\udcff.{suffix}'


def test_a_failed_rerun_sets_its_own_old_results_aside(run, save):
    save("a.npz", "a.mat")
    run("classify", "a.npz", "a.mat", "--format=json", "--format=npz")
    Path("a.mat").write_bytes(b"cut short")
    done = run("classify", "a.mat")
    assert done.exit_code == 1
    assert "set aside a-2.result.json.old" in done.stderr
    assert sorted(each.name for each in Path("r").iterdir()) == [
        "a-2.result.json.old",
        "a-2.result.npz.old",
        "a.result.json",
        "a.result.npz",
        "coastlock-summary.csv",
    ]


def test_an_unwritable_name_costs_one_line(run, save):
    long = "n" * 250 + ".npz"
    save(long, "b.npz", "c.npz")
    Path("r/b.result.npz").mkdir(parents=True)
    done = run("classify", long, "b.npz", "c.npz", "--format=json", "--format=npz")
    too_long, blocked = done.stderr.splitlines()
    assert "File name too long" in too_long
    assert "b.result.npz: Is a directory" in blocked
    assert (done.exit_code, owners()) == (1, {"c": "c.npz"})


def test_a_result_without_a_source_is_replaced_only_if_it_can_be_no_others(run, save):
    save("a.npz", "b.npz", "b.mat")
    Path("r").mkdir()
    for name in "ab":
        Path(f"r/{name}.result.json").write_text('{"dwell_id": "from 0.1.0"}')
    run("classify", "a.npz", "b.mat")
    assert owners() == {"a": "a.npz", "b": "from 0.1.0", "b-2": "b.mat"}


def test_runs_side_by_side_take_different_names(tmp_path):
    files = [tmp_path / f"day-{day}" / "a.npz" for day in range(8)]
    folders = [ResultFolder(tmp_path, [file]) for file in files]

    def write(folder, file):
        return folder.write(
            Origin(file), {"json": json.dumps({"source": source_of(file)}).encode()}
        )

    with ThreadPoolExecutor(8) as pool:
        assert len(set(pool.map(write, folders, files))) == 8


def test_label_goes_on_past_a_file_that_it_cannot_read_or_write(run, save):
    long = "n" * 252 + ".nc"
    save(long, "a.npz", "A.mat")
    with pytest.raises(InputError, match="would both be written"):
        run("label", "a.npz", "A.mat")
    done = run("label", "gone.npz", long, "a.npz")
    assert (done.exit_code, done.stdout.count("left out")) == (1, 2)
    assert [each.name for each in Path("r").iterdir()] == ["a.npz"]
