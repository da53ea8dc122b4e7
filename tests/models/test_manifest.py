"""The formats of a manifest, and what its probes catch."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from coastlock.clutter import lines
from coastlock.clutter.features import FeaturesFrontEnd
from coastlock.clutter.front_ends import BraggFrontEnd, PaperFrontEnd
from coastlock.errors import ModelError
from coastlock.models.manifest import MANIFEST_FILE, Manifest
from coastlock.models.model import Model, shipped_store
from coastlock.models.probes import TOLERANCE, Probes, gap
from coastlock.models.store import ModelStore
from tests.tiny_models import write_tiny_model

FORMAT_1 = Path(__file__).with_name("format_1")  # a tiny model, as release 0.1.0 wrote it


def edited(folder, edit):
    fields = json.loads((folder / MANIFEST_FILE).read_text())
    edit(fields)
    (folder / MANIFEST_FILE).write_text(json.dumps(fields))
    return folder


def test_format_1_opens_whole_as_revision_1_and_is_not_rewritten(tmp_path):
    store, content = ModelStore(tmp_path), (FORMAT_1 / MANIFEST_FILE).read_bytes()
    version = store.add(FORMAT_1, "me")
    expected = json.loads(content)
    expected["front_end"]["revision"] = 1
    assert store.load(version, "cpu").manifest.model_dump(mode="json") == expected
    assert (store.folder(version) / MANIFEST_FILE).read_bytes() == content


def test_the_probes_of_format_1_are_still_run(tmp_path):
    folder = shutil.copytree(FORMAT_1, tmp_path / "1")
    with pytest.raises(ModelError, match="outputs"):
        Model.load(edited(folder, lambda fields: fields["probes"]["inputs"].reverse()), "cpu")


def test_a_store_that_holds_a_shipped_model_in_format_1_gains_no_copy(tmp_path):
    store, shipped = ModelStore(tmp_path / "store"), ModelStore(tmp_path / "shipped")
    for each in (store, shipped):
        shutil.copytree(FORMAT_1, each.path / "1")
    model = shipped.load("1", "cpu")
    probes = Probes.recorded(model.manifest.front_end, model.network.run)
    model.manifest.model_copy(update={"format": 2, "probes": probes}).write(shipped.path / "1")
    store.add_missing(shipped)
    assert store.versions() == ["1"]
    assert [each.load("1", "cpu").manifest.format for each in (store, shipped)] == [1, 2]


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        (lambda fields: fields.update(format=99, checksums=[]), "has format 99, .* upgrade"),
        (lambda fields: fields["front_end"].update(revision=99), "bragg revision 99, .* upgrade"),
        (lambda fields: fields["front_end"].pop("revision"), "not valid: .* revision"),
        (lambda fields: fields["probes"].pop("usable"), "not valid: .* usable"),
        (lambda fields: fields["probes"]["values"][0].pop(), "probes do not run"),
        (lambda fields: fields["probes"].update(values=[[[]]]), "probes do not run"),
        (lambda fields: fields["probes"].update(doppler_hz=[1.0]), "probes do not run"),
        (lambda fields: fields["probes"].update(doppler_hz=None), "probes do not run"),
    ],
)
def test_a_manifest_that_this_release_cannot_honour_is_refused(tmp_path, edit, cause):
    with pytest.raises(ModelError, match=cause):
        Model.load(edited(write_tiny_model(tmp_path / "1"), edit), "cpu")


@pytest.mark.parametrize(
    ("constant", "value", "changed"),
    [("_MIDDLE", 27, "inputs"), ("BINS_PER_BRAGG", 13, ""), ("_SURE_ALONE", 1, "usable cells")],
)
def test_a_changed_front_end_cannot_serve_the_shipped_model(monkeypatch, constant, value, changed):
    Model.load(shipped_store() / "1", "cpu")  # or the changed constant would be compiled, and kept
    monkeypatch.setattr(lines, constant, value)
    with pytest.raises(ModelError, match=f"bragg front end does not give the {changed}"):
        Model.load(shipped_store() / "1", "cpu")


@pytest.mark.parametrize(
    "front_end",
    [
        BraggFrontEnd(),
        BraggFrontEnd(neighbours=False),
        PaperFrontEnd(),
        FeaturesFrontEnd(bins=9, log_floor=1e-3),
    ],
)
def test_no_probe_is_so_near_a_threshold_that_rounding_could_refuse_a_model(
    tmp_path, monkeypatch, front_end
):
    probes = Manifest.read(write_tiny_model(tmp_path / "1", front_end=front_end)).probes
    exact, rng = probes.network_inputs(front_end), np.random.default_rng(0)
    prepare = type(front_end).prepare

    def rounding(self, dwell):  # a hundred times as coarse as float32
        noise = rng.normal(1, 1e-5, dwell.values.shape).astype(np.float32)
        return prepare(self, replace(dwell, values=dwell.values * noise))

    monkeypatch.setattr(type(front_end), "prepare", rounding)
    for _ in range(30):
        assert gap(probes.network_inputs(front_end), exact) < TOLERANCE / 10
