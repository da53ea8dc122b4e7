"""The unmixer's scenes obey the physics, its loss rewards the truth, and it serves as trained."""

import numpy as np
import pytest
import torch

from coastlock.inference.devices import CPU
from coastlock.propagation.paths import mirror_height_km
from coastlock.registration.multipath.unmixer import BINS, GRAPHS
from coastlock_training.unmixer import skies
from coastlock_training.unmixer.export import export
from coastlock_training.unmixer.losses import fit_loss
from coastlock_training.unmixer.paths import short_of_mirror
from coastlock_training.unmixer.scenes import Scenes
from coastlock_training.unmixer.train import Unmixer, train


@pytest.fixture(scope="module")
def scenes(tmp_path_factory):
    path = tmp_path_factory.mktemp("skies") / "skies.npz"
    traced = [skies.trace(np.random.default_rng(seed)) for seed in (2, 3)]
    skies.save(traced, path)
    assert np.array_equal(skies.load(path)[0], [table for table, _ in traced])
    return Scenes(path, torch.device("cpu"))


@pytest.fixture(scope="module")
def batch(scenes):
    torch.manual_seed(0)
    return scenes.draw(12, (48, 16))


def test_a_mirrors_ground_gives_its_height_back():
    short_km = short_of_mirror(torch.tensor(1700.0, dtype=torch.float64), 290.0).item()
    assert mirror_height_km(1700, 1700 - short_km) == pytest.approx(290)


def test_land_echoes_at_its_ways_shift_and_the_sea_a_bragg_frequency_beside_it(batch):
    way = batch.share[:, :4].argmax(1, True)
    is_clear = (batch.share[:, :4].amax(1) > 0.9) & (batch.lit[:, 0] == 1) & (batch.band.sum(3) > 0)
    land, shift = (values.gather(1, way)[:, 0] for values in (batch.land, batch.shift))
    offset = (batch.band.argmax(3) - BINS // 2 - shift).abs()
    assert offset[is_clear & (land > 0.999)].median() < 1
    assert offset[is_clear & (land < 0.001)].median() == pytest.approx(9.7, abs=1)


def test_the_fit_prefers_true_changes_to_none_and_none_to_reversed_ones(batch):
    true, weight = batch.land - batch.second.land, torch.full_like(batch.land, 5.0)
    right, none, reversed_ = (fit_loss(batch, k * true, weight, 0 * weight) for k in (1, 0, -1))
    assert right < min(0, none - 1)
    assert none < reversed_


def test_a_trained_unmixer_answers_in_onnx_runtime_as_it_does_in_torch(scenes, batch, tmp_path):
    torch.manual_seed(0)
    unmixer = Unmixer()
    before = unmixer.comparer.answer.weight.clone()
    list(train(unmixer, scenes, seconds=0.5, cells=4096, rate=0.01))
    assert not torch.equal(before, unmixer.comparer.answer.weight)
    export(unmixer, tmp_path)

    def served(graph, *inputs):
        takes, gives = GRAPHS[graph]
        feed = {name: x.numpy() for name, x in zip(takes, inputs, strict=True)}
        return CPU.open((tmp_path / f"{graph}.onnx").read_bytes()).run(gives, feed)

    seen = batch.band[:1], batch.range_km[:1], batch.facts[:1]
    with torch.no_grad():
        *reading, shifts = unmixer.reader(*seen)
        compared = *reading, batch.second.land[:1], batch.second.short_km[:1]
        answer = unmixer.comparer(*compared)
    np.testing.assert_allclose(served("reader", *seen)[-1], shifts, atol=0.02)
    np.testing.assert_allclose(served("comparer", *compared)[0], answer, atol=0.05, rtol=0.05)
