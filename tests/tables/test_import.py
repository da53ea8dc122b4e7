"""Every form of one small data set gives the same domain, or a message with the cause."""

import io
import zipfile
from contextlib import suppress
from functools import partial
from pathlib import Path

import h5py
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from typer.testing import CliRunner

from coastlock.cli.tables import app
from coastlock.dwell.classes import renumbered
from coastlock.dwell.read import read_dwell_file
from coastlock.errors import InputError, TooLargeError
from coastlock.tables import delimited
from coastlock.tables.labels import numbered
from coastlock.tables.table import read_labels, read_table
from tests import forms

X = (np.random.default_rng(0).exponential(900, (12, 8)) - 50).round(2)
Y = np.array([2, 0, 1, 1, 0, 2, 2, 1, 0, 0, 1, 2])
WORDS = np.array(["ball", "inner race", "über"])[Y]
ONE_HOT = np.eye(3, dtype=int)[Y]
BINS = [f"f{number}" for number in range(8)]


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def csv(*columns, header=None, sep=",", end="\n", number=str):
    """Each argument is a column, or a matrix of them."""
    blocks = [np.reshape(column, (len(column), -1)).tolist() for column in columns]
    rows = [[cell for block in row for cell in block] for row in zip(*blocks, strict=True)]
    cells = [[number(c) if isinstance(c, float) else str(c) for c in row] for row in rows]
    return "".join(sep.join(row) + end for row in [header] * bool(header) + cells)


def german(value):
    return f"{value:,}".translate(str.maketrans(",.", ".,"))


def npy(array):
    np.save(file := io.BytesIO(), array)
    return file.getvalue()


def with_cells_73(texts):
    """MATLAB 7.3 keeps each cell apart, and refers to it."""
    content = io.BytesIO(forms.mat73({"X": X}))
    with h5py.File(content, "a") as file:
        cells = file.create_dataset("Y", (1, len(texts)), h5py.ref_dtype)
        cells.attrs["MATLAB_class"] = np.bytes_("cell")
        for place, text in enumerate(texts):
            letters = np.frombuffer(text.encode("utf-16-le"), "<u2")[:, None]
            cell = file.create_dataset(f"#refs#/{place}", data=letters)
            cell.attrs["MATLAB_class"] = np.bytes_("char")
            cells[0, place] = cell.ref
    return content.getvalue()


def workbook():
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        archive.writestr("[Content_Types].xml", "<Types/>")
    return content.getvalue()


def imported(files, arguments=""):
    """`files` is the content of the file `t`, or several by name, of which `t…` are imported."""
    files = files if isinstance(files, dict) else {"t": files}
    for name, content in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
    paths = dict.fromkeys(name.split("/")[0] for name in files if name.startswith("t"))
    words = ["import", *paths, *arguments.split(), "--out", "domain.npz"]
    assert CliRunner().invoke(app, words, catch_exceptions=False).exit_code == 0
    return read_dwell_file(Path("domain.npz"))


HEADED = csv(X, WORDS, header=[*BINS, "label"])
FILES = np.array([f"s{number}.npy" for number in range(12)])
SPECTRA = {f"t/{name}": npy(row) for name, row in zip(FILES, X, strict=True)}
MIXED = FILES.argsort()  # s0, s1, s10, s11, s2, as most programs list a folder
FORMS = {
    "headed": (HEADED, ""),
    "named": (csv(WORDS, X, header=["Fault", *BINS]), "--labels fault"),
    "words alone": (csv(X, WORDS), ""),
    "last": (csv(X, Y), "--labels last"),
    "first, from 1": (csv(Y + 1, X), "--labels first"),
    "by number": (csv(X[:, :3], Y * 1.0, X[:, 3:]), "--labels 4"),
    "codes": (csv(X, 100 + 7 * Y), "--labels=-1"),
    "signed classes": (csv(X, Y - 1), "--labels last --classes=-1,0,1"),
    "renamed": (csv(X, 5 - Y), "--labels last --classes 5=a,4=b,3=c"),
    "Excel in Germany": (
        "\ufeff" + csv(X, WORDS, header=[*BINS, "Class"], sep=";", end="\r\n", number=german)
        + ";;;;;;;;\r\n\r\n",
        "",
    ),
    "Excel's own encoding": (HEADED.encode("cp1252"), ""),
    "Unicode text": (HEADED.replace(",", "\t").encode("utf-16"), ""),
    "quoted commas": (csv(X, Y, number=lambda v: f'"{german(v)}"'), "--labels last"),
    "thousands": (csv(X, Y, number=lambda v: f'"{v:,}"'), "--labels last"),
    "title and total": (f"sep=,\nRun of 3 May,,\n\n{HEADED}Total{',1.5' * 8}\nBy A. N.\n", ""),
    "trailing separators": (csv(X, Y, end=",\r"), "--labels last"),
    "two files joined": (HEADED.replace("ball\n", f"ball\n{','.join(BINS)},label\n", 1), ""),
    "savetxt": ("# made today\n" + csv(X, Y, sep="  ", number="{:.9e}".format), "--labels last"),
    "pandas": (csv(range(12), X, Y, header=["", *map(str, range(9))]), "--labels last"),
    "R": (csv(range(1, 13), X, WORDS, header=[*BINS, "y"]), ""),
    "Doppler header": (csv(X, Y, header=[*map(str, np.arange(-4, 4) / 8), "k"]), "--labels k"),
    "names of rows": (csv([f"r{n}" for n in range(12)], X, WORDS), ""),
    "settings": (csv(X[:, 0] * 2, X, Y, header=["rpm", *BINS, "y"]), "--features 2-9"),
    "one-hot columns": (csv(X, ONE_HOT), "--labels 9-11"),
    "dummies": (csv(X, ONE_HOT > 0, header=[*BINS, "k_a", "k_b", "k_c"]), "--labels k"),
    "in columns": (csv(np.c_[Y, X].T), "--labels first --samples columns"),
    "several files": ({"t1": csv(X[:6], WORDS[:6]), "t2": csv(X[6:], WORDS[6:])}, ""),
    "one file of labels": ({"t1": csv(X[:5]), "t2": npy(X[5:]), "y": csv(Y)}, "--labels y"),
    "a file each": (
        {"t1": npy(X[:5]), "t2": npy(X[5:]), "y1": npy(Y[:5]), "y2": npy(Y[5:])},
        "--labels y1 --labels y2",
    ),
    "headed labels": ({"t": csv(X), "y": csv(WORDS, header=["Fehler"])}, "--labels y"),
    "titled labels": ({"t": csv(X), "y": "3 May\n\n" + csv(Y, header=["label"])}, "--labels y"),
    "labels in a row": ({"t": csv(X), "y": csv([Y + 1])}, "--labels y"),
    "by name": ({"t": csv(X), "y": csv(range(12), WORDS, header=["n", "y"])}, "--labels y"),
    "indexed labels": ({"t": csv(X), "y": csv(range(12), Y, header=["", "0"])}, "--labels y"),
    "by file": (SPECTRA | {"y": csv(FILES[MIXED], WORDS[MIXED], header=[*"fk"])}, "--labels y"),
    "by file, titled": (SPECTRA | {"y": "Labels\n" + csv(FILES, WORDS)}, "--labels y"),
    "by path": (SPECTRA | {"y": csv(Y[MIXED], [f"C:\\t\\s{n}" for n in MIXED])}, "--labels y"),
    "by row's name": (
        {"t": csv(FILES, X), "y": csv(FILES[MIXED], ONE_HOT[MIXED], header=["", *"abc"])},
        "--labels y",
    ),
    "by id": (
        {"t": csv(range(12), X, header=["ID", *BINS]),
         "y": csv(MIXED, Y[MIXED], header=["id", "y"])},
        "--labels y",
    ),
    "an index given anew": (
        {"t": csv(MIXED, X, header=["", *BINS]), "y": csv(range(12), Y, header=["", "y"])},
        "--labels y",
    ),
    "files from 1, an index from 0": (
        {f"t/{n + 1}.npy": npy(X[n]) for n in range(12)}
        | {"y": csv(range(12), Y, header=["", "y"])},
        "--labels y",
    ),
    "one-hot file": ({"t": npy(X), "y": csv(ONE_HOT)}, "--labels y"),
    "npy": ({"t": npy(np.asfortranarray(X)), "y": npy(WORDS)}, "--labels y"),
    "npy with a channel": ({"t": npy(X[..., None].astype(">f8")), "y": npy(ONE_HOT)}, "--labels y"),
    "npy with its labels": (npy(np.c_[X, Y]), "--labels last"),
    "npz": (forms.npz({"a": X, "b": X + 1, "k": Y}), "--features a --labels k"),
    "a split": (forms.npz({"X": -X, "y": Y[::-1], "X_test": X, "y_test": Y}), "--features X_test"),
    "means below": (csv(range(12), X, Y) + f"Mean{',1.5' * 9}\nStd{',0.5' * 9}", "--labels last"),
    "MATLAB": (forms.mat5({"X": X, "Y": Y + 1.0, "fs": 12e3}, compressed=True), ""),
    "MATLAB's networks": (forms.mat5({"inputs": X.T, "targets": ONE_HOT.T}, in_struct=True), ""),
    "MATLAB cells": (forms.mat5({"X": X, "Y": WORDS.astype(object)}), ""),
    "MATLAB characters": (forms.mat5({"X": X, "Y": WORDS}), ""),
    "MATLAB 7.3": (forms.mat73({"X": X.T, "Y": Y + 1.0}, in_struct=True), ""),
    "MATLAB 7.3 cells": (with_cells_73(WORDS), ""),
}  # fmt: skip


@pytest.mark.parametrize("form", FORMS)
def test_each_form_gives_the_same_domain(form):
    domain = imported(*FORMS[form])
    np.testing.assert_array_equal(domain.values[:, 0], X.astype(np.float32))
    assert domain.labels[:, 0].tolist() == Y.tolist()
    assert not domain.ignored_variables


@pytest.mark.parametrize(
    "content",
    [npy, lambda row: csv([row]), csv]
    + [partial(csv, range(8), header=header) for header in (["Hz", "dB"], ["x", "y"])],
)
def test_a_folder_for_each_class(content):
    files = {f"t/{WORDS[row]}/{row}.txt": content(X[row]) for row in range(12)}
    domain = imported(files | {"t/README.txt": "Hello", "t/ball/._0.txt": "\0", "t/ball/a.png": ""})
    np.testing.assert_array_equal(domain.values[:, 0], X[Y.argsort(kind="stable")].astype("f4"))
    assert domain.labels[:, 0].tolist() == sorted(Y)
    assert domain.classes == ("ball", "inner race", "über")


def test_a_file_for_each_class():
    files = {f"t/{name}.csv": csv(X[k == Y]) for k, name in enumerate(["Sea", "land", "boundary"])}
    domain = imported(files, "--labels file")
    assert sorted(zip(domain.labels[:, 0], domain.values[:, 0, 0], strict=True)) == sorted(
        zip(Y, X[:, 0].astype(np.float32), strict=True)
    )


def test_a_file_of_labels_may_label_whole_files_and_leave_some_out():
    files = {f"t/run{number}.csv": csv(X[4 * number :][:4]) for number in range(3)}
    domain = imported(files | {"y": "run2,land\nrun0,sea\nrun7,sea\n"}, "--labels y")
    assert domain.labels[:, 0].tolist() == [0] * 4 + [255] * 4 + [1] * 4


def test_a_class_that_is_named_like_a_total_keeps_its_rows():
    domain = imported(csv(np.repeat(["poor", "good", "average"], 4), X))
    assert domain.labels[:, 0].tolist() == [2] * 4 + [1] * 4 + [0] * 4


def test_an_array_never_takes_the_labels_of_another():
    assert imported(forms.npz({"X": X, "y": Y, "new": X[::-1]}), "--features new").labels is None


def test_a_table_may_have_no_labels_and_gaps():
    domain = imported(csv(X).replace(str(X[3, 2]), "").replace(str(X[4, 0]), "#N/A"))
    assert domain.labels is None
    assert np.argwhere(np.isnan(domain.values[:, 0])).tolist() == [[3, 2], [4, 0]]


@pytest.mark.parametrize(
    ("files", "arguments", "message"),
    [
        ("", "", "it is empty"),
        (",".join(BINS), "", "expected rows of numbers"),
        (csv(X, Y), "", "column 9 holds whole numbers.*--labels.*--features 1-8"),
        (csv(X[:, 0], X, header=["rpm", *BINS]), "", r"\(`rpm`\) is not headed like the bins"),
        (csv(X.astype(int), Y), "", "column 9 holds far fewer values"),
        (csv(range(8), X.T, header=["Hz", *FILES]), "", "frequencies.*--samples columns"),
        (csv(X, Y), "--labels 3", "column 3 holds .*expected labels"),
        (HEADED, "--labels fault", r"no file or column `fault`.*heading \(label\)"),
        (HEADED, "--features 1-9", "both features and labels"),
        (HEADED.replace(str(X[2, 1]), "oops"), "", r"line 4, column 2 \(`f1`\) holds 'oops'"),
        (HEADED.replace(str(X[0, 0]), "#DIV/0!"), "", "line 2, column 1 .* holds '#DIV/0!'"),
        (HEADED[:-30], "", "line 13 has 5 cells, but the others have 9"),
        (csv(X, header=BINS, number=lambda v: f"{v:.2f}".replace(".", ",")), "", "8 headings"),
        (csv(X.round(), sep=";", number=lambda v: german(int(v))), "", "three decimals or a mark"),
        (csv(X, Y - 1), "--labels last", "-1 may be a class"),
        (csv(X, Y.clip(1)), "--labels last --classes a,b,c", "do not show which"),
        (HEADED, "--classes ball,über", "'inner race' is not among"),
        (csv(X, ONE_HOT | ONE_HOT[0]), "--labels 9-11", "row 2 of the labels"),
        (csv(X, WORDS, WORDS), "", "could each hold the labels"),
        ({"t": csv(X.T), "y": csv(Y)}, "--labels y", "12 labels; .*--samples columns"),
        (SPECTRA | {"y": csv(FILES, Y) + "s1.npy,2"}, "--labels y", "'s1.npy' two labels"),
        (SPECTRA | {"y": csv(FILES, Y, Y)}, "--labels y", "head one of them `label`"),
        ({"t1": csv(X), "t2": csv(X[:, :5])}, "", "t1 has 8 bins, but t2 has 5"),
        ({"t/train/a/1.csv": csv(X)}, "", "two folders down"),
        (forms.npz({"X": X[:8], "y": Y[:8]}), "", "the table is square"),
        (forms.npz({"a": X, "b": X}), "", "several arrays could hold the features"),
        (forms.npz({"X": X, "y": Y}), "--labels z", "no file or array `z`; it holds X, y"),
        (npy(X * 1j), "", "is complex"),
        (npy(X * 1e300), "", "single precision"),
        (npy(X.astype(object)), "", "pickled"),
        (npy(X)[:-9], "", "truncated"),
        (workbook(), "", "save the sheet as CSV"),
        ({"t": HEADED, "domain.npz": ""}, "", "never overwritten"),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else "",
)
def test_what_is_ambiguous_or_wrong_is_named(files, arguments, message):
    with pytest.raises(InputError, match=message):
        imported(files, arguments)


@pytest.mark.parametrize(
    "content",
    [
        "1.5,2,3" + "\n" * 700_000,
        "1.5," * 70_000,
        "1" * 3_000_000,
        npy(np.ones((150_001, 3), "u1")),
    ],
    ids=["lines", "columns", "line", "rows"],
)
def test_a_table_past_a_limit_is_refused(content):
    with pytest.raises(TooLargeError, match="the limit is"):
        imported(content)


@pytest.mark.parametrize(
    ("texts", "numbers", "classes"),
    [
        ("boundary Sea unknown", [2, 0, 255], "sea land boundary"),
        ("f10 f2 F2 ?", [1, 0, 0, 255], "f2 f10"),
        ("0 2 -1 255 NaN", [0, 2, 255, 255, 255], "0 1 2"),
        ("3 1.0 -1 2", [2, 0, 255, 1], "1 2 3"),
        ("+1 -1", [1, 0], "-1 1"),
    ],
)
def test_labels_are_numbered_as_people_mean_them(texts, numbers, classes):
    found = numbered(texts.split(), ())
    assert (found[0].tolist(), found[1]) == (numbers, tuple(classes.split()))


@pytest.mark.parametrize(
    ("labels", "classes"),
    [(WORDS, "ball,inner race,über"), (Y, "0,1,2"), (Y + 1, "1,2,3"), (Y + 1, "a,b,c")],
)
def test_a_domain_that_lacks_a_class_keeps_the_others_places(labels, classes):
    domain = imported(csv(X[Y > 0], labels[Y > 0]), "--labels last")
    assert renumbered(domain, classes.split(",")).labels[:, 0].tolist() == Y[Y > 0].tolist()


@pytest.mark.parametrize(
    "form", ["Excel in Germany", "pandas", "dummies", "npy with its labels", "MATLAB cells"]
)
def test_a_damaged_file_is_read_or_refused(form):
    content, arguments = FORMS[form]
    refused, path = 0, Path("t")
    for mutant in forms.mutants(content.encode() if isinstance(content, str) else content, 60):
        path.write_bytes(mutant)
        with suppress(InputError):
            read_labels(path)
        try:
            table = read_table(path, arguments.removeprefix("--labels ") or None)
        except InputError:
            refused += 1
        else:
            assert table.labels is None or len(table.labels) == len(table.features)
    assert refused


@settings(max_examples=150, deadline=None, derandomize=True)
@given(st.text('0112,,;;..\n\n"e- #\tx', max_size=60), st.booleans())
def test_any_text_is_a_sheet_or_refused(text, transposed):
    with suppress(InputError):
        sheet = delimited.read_sheet(memoryview(text.encode()), transposed)
        assert len(sheet.header) in (0, sheet.numbers.shape[1])
        assert len(sheet.lines) == len(sheet.numbers)
