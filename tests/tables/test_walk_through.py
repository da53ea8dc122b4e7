"""From a CSV to a served model, by the commands and the program in the manual."""

import json
import re
import shlex
from pathlib import Path

import numpy as np
import pytest
from typer.testing import CliRunner

from coastlock.cli import tables, train  # noqa: F401
from coastlock.cli.app import app
from coastlock.errors import InputError
from tests.servers import Server

DOCS = Path(__file__).parents[2] / "docs"
NAMES = np.array(["calm", "rough", "storm", "swell"])


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def coastlock(*words):
    outcome = CliRunner().invoke(app, list(words), catch_exceptions=False)
    assert outcome.exit_code == 0, outcome.output
    return outcome.stdout


def save(name, bins, classes, names=NAMES):
    """As a German spreadsheet does. Each class has a line in its own place."""
    rng, labels = np.random.default_rng(bins), np.resize(classes, 120)
    lines = np.exp(-(((np.arange(bins) / bins - (1 + labels[:, None]) / 5) / 0.03) ** 2))
    power = bins * (1 + 100 * lines) * rng.exponential(size=lines.shape)
    rows = [[*map("{:.3f}".format, row), names[k]] for row, k in zip(power, labels, strict=True)]
    text = "".join(";".join(row).replace(".", ",") + "\r\n" for row in rows)
    Path(name).write_text(text, encoding="utf-8-sig", newline="")
    return names[labels]


def test_the_manual_s_commands_serve_tables_of_three_widths(tmp_path):
    save("day1.csv", 64, range(4))
    save("day2.csv", 32, range(4))
    truth = save("day3.csv", 128, range(1, 4))  # without the first class, so numbered otherwise
    section = (DOCS / "importing.md").read_text("utf-8").split("\n## ")[1]
    *commands, serve, curl = map(shlex.split, re.findall(r"^    (\S.*)", section, re.MULTILINE))
    for program, *words in commands:
        assert program == "coastlock"
        printed = coastlock(*words, *["--steps", "100"] * (words[0] == "train"))
    accuracy = float(re.search(r"^accuracy +([\d.]+) %", printed, re.MULTILINE)[1])

    assert serve[:2] == ["coastlock", "serve"]
    with Server(tmp_path, *serve[2:]) as server:
        body, route = Path(curl[2].lstrip("@")).read_bytes(), curl[3].partition(":8000")[2]
        answer = server.http.post(route, content=body).json()
    served = np.take(answer["classes"], np.ravel(answer["labels"]))
    assert 90 < accuracy == round(100 * np.mean(served == truth), 2)

    manual = (DOCS / "training.md").read_text("utf-8")
    exec(re.search(r"```python\n(import json.*?)```", manual, re.DOTALL)[1], alone := {})
    assert alone["answers"] == served.tolist()


def test_labelled_domains_that_were_imported_apart_agree():
    for name, classes in (("a", [0, 1, 3]), ("b", [1, 2]), ("c", [0, 2, 3])):
        save(f"{name}.csv", 32, classes)
        coastlock("import", f"{name}.csv", "--out", f"{name}.npz")
    options = "--method", "erm", "--steps", "100", "--out", "model"
    said = coastlock("train", "--labelled", "a.npz", "--labelled", "b.npz", *options)
    assert "Classes: calm, rough, storm, swell" in said
    assert json.loads(coastlock("evaluate", "model", "c.npz", "--json"))["accuracy"] > 0.9

    save("d.csv", 32, [0, 1], np.array(["calm", "ice"]))
    coastlock("import", "d.csv", "--out", "d.npz")
    with pytest.raises(InputError, match="'ice' is not among the classes"):
        coastlock("evaluate", "model", "d.npz")


def test_domains_that_count_from_0_and_from_1_need_names():
    for first in (0, 1):
        save(f"{first}.csv", 32, range(3), np.arange(first, first + 3).astype(str))
        coastlock("import", f"{first}.csv", "--labels", "last", "--out", f"{first}.npz")
    both = "train", "--labelled", "0.npz", "--labelled", "1.npz", "--steps", "60", "--out", "model"
    with pytest.raises(InputError, match="counted from 1"):
        coastlock(*both)
    coastlock(*both, "--classes", "x,y,z")
    assert json.loads(coastlock("evaluate", "model", "0.npz", "1.npz", "--json"))["accuracy"] > 0.9


def test_two_classes_with_signs_and_without_are_not_taken_for_three():
    for low in ("-1", "0"):
        save(f"y{low}.csv", 32, range(2), np.array([low, "1"]))
        coastlock("import", f"y{low}.csv", "--labels", "last", "--out", f"y{low}.npz")
    with pytest.raises(InputError, match="the same classes with signs"):
        coastlock("train", "--labelled", "y-1.npz", "--labelled", "y0.npz", "--out", "model")
