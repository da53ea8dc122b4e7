from dataclasses import replace

import numpy as np
import pytest
import torch

from coastlock.dwell.types import UNKNOWN
from coastlock_training.adaptation import recordings as module
from coastlock_training.adaptation.recordings import Recording, read_dwells
from coastlock_training.adaptation.replay import fine_tune
from coastlock_training.adaptation.rounds import cross_fit
from coastlock_training.adaptation.site_domain import site_domain
from coastlock_training.config import configure
from coastlock_training.files import prepare_domain
from tests.painted import WORLD, looking_at


@pytest.fixture(scope="module")
def recordings(site_dwells, shipped_model):
    return [Recording.of(replace(d, labels=None), shipped_model, WORLD) for d in site_dwells]


def test_each_dwell_is_held_out_once_and_rounds_end_when_labels_do_not_change(recordings, shipped):
    seen = []

    def learn_nothing(chosen, title):
        seen.append({id(recording.dwell) for recording in chosen})
        return shipped

    registered = [replace(each, provisional=each.provisional | UNKNOWN) for each in recordings]
    judged, rounds = cross_fit(registered, learn_nothing, WORLD, most_rounds=3)
    assert (rounds, len(seen)) == (1, 4)
    for recording in judged:
        assert sum(id(recording.dwell) not in fold for fold in seen) == 1
        assert np.array_equal(recording.after.map.labels, recording.before.map.labels)


def test_a_dwell_with_the_wrong_site_soon_teaches_nothing(coast_dwell, shipped_model):
    in_the_pacific = looking_at(0.0, -120.0, grid=coast_dwell.grid)
    dwell = replace(coast_dwell, geometry=in_the_pacific, labels=None)
    recording = Recording.of(dwell, shipped_model, WORLD)
    assert not recording.is_labelled
    assert (recording.training_labels != UNKNOWN).all()
    assert (recording.seen_by(shipped_model, WORLD).training_labels == UNKNOWN).all()


def test_labels_follow_their_cells_into_every_view(coast_dwell, shipped_model, shipped):
    cells = site_domain([Recording.of(coast_dwell, shipped_model, None)], shipped.front_end, 0)
    answers = shipped.network.predict(torch.from_numpy(cells.inputs))[0].argmax(-1).numpy()
    assert len(cells.inputs) > 6 * coast_dwell.labels.size
    assert np.mean(answers == cells.labels) > 0.95


def test_the_site_becomes_a_domain_once_and_at_first_changes_no_answer(coast_dwell, shipped):
    cells = prepare_domain("site", coast_dwell, shipped.front_end)
    config = configure({"method": "erm", "schedule": {"steps": 1, "learning_rate": 1e-12}})
    first = fine_tune(shipped, cells, cells, config)
    second = fine_tune(first, cells, cells, config)
    assert first.domains == second.domains == (*shipped.domains, "site")
    inputs = torch.from_numpy(cells.inputs)
    before, after = (trained.network.predict(inputs)[0] for trained in (shipped, second))
    torch.testing.assert_close(after, before, atol=1e-4, rtol=0)


@pytest.mark.parametrize(
    ("old", "rounds", "judged_by"),
    [
        ([0, 0, 1, 255], [[0, 1, 255, 1]] * 2, [0, 255, 255, 255]),
        ([0, 1, 255, 1], [[0, 0, 1, 255]] * 3, [0, 255, 255, 255]),
        ([255] * 4, [[0, 1, 1, 1]] * 2, [255, 255, 0, 255]),
        ([0, 1, 1, 1], [[255] * 4] * 2, [255, 255, 0, 255]),
        ([255] * 4, [[0, 1, 1, 1], [255] * 4], [255] * 4),
    ],
)
def test_models_are_judged_by_labels_that_favour_neither(
    old, rounds, judged_by, recordings, shipped_model, monkeypatch
):
    def grid(labels):
        return np.resize(np.uint8(labels), recordings[0].dwell.grid)

    recording = replace(recordings[0], labels=grid(old), lessons=grid(old))
    monkeypatch.setattr(module, "process", lambda *_: replace(recordings[0].before))
    monkeypatch.setattr(module, "offshore_and_inland_labels", lambda *_: grid([255, 255, 0, 255]))
    for new in rounds:

        def labels_of(result, mask, new=new):
            return grid(old if result is recordings[0].before else new)

        monkeypatch.setattr(module, "coastline_labels", labels_of)
        recording = recording.seen_by(shipped_model, WORLD)
    assert np.array_equal(recording.labels, grid(judged_by))


def test_a_row_and_its_copies_fall_in_one_part_of_a_table(tmp_path):
    rows, labels = np.random.default_rng(0).random((21, 6), "f4"), np.arange(21) % 3
    np.savez(tmp_path / "t.npz", features=np.tile(rows, (3, 1)), labels=np.tile(labels, 3))
    parts, _ = read_dwells([tmp_path / "t.npz"], [], labels=True)
    assert sum(len(part.values) for part in parts.values()) == 63
    assert [len(np.unique(part.values, axis=0)) for part in parts.values()] == [3] * 5 + [2] * 3
