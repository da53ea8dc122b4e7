from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
import torch

from coastlock.clutter.front_ends import BraggFrontEnd
from coastlock.dwell.types import Dwell
from coastlock.errors import DeviceError, InputError
from coastlock_training import loop
from coastlock_training.calibration import calibrate, fit_temperature
from coastlock_training.config import configure
from coastlock_training.domains import Domain, Sampler, Stream
from coastlock_training.export import to_onnx
from coastlock_training.files import prepare_domain
from coastlock_training.train import train


def short(steps=12, **settings):
    return configure({"schedule": {"steps": steps}}, settings)


@pytest.fixture
def domains(bumps):
    return [bumps("a"), bumps("b", 1).without_labels()]


def test_the_seed_decides_the_model_and_hidden_labels_do_not(domains, front_end):
    blind = [domains[0], replace(domains[1], truth=None)]
    first, again = train(domains, front_end, short()), train(blind, front_end, short())
    other = train(domains, front_end, short(seed=1))
    assert to_onnx(first.network) == to_onnx(again.network) != to_onnx(other.network)
    assert "pseudo_label_precision" in first.history[-1]
    assert "pseudo_label_precision" not in again.history[-1]


def test_an_interrupted_run_resumes_to_the_same_model(domains, front_end, tmp_path, monkeypatch):
    monkeypatch.setattr(loop, "monotonic", iter(range(0, 10**6, 10)).__next__)
    checkpoint, seen = tmp_path / "state", []

    def interrupt(done, total):
        if done == 7:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        train(domains, front_end, short(), checkpoint=checkpoint, on_step=interrupt)
    with pytest.raises(InputError, match="other data or settings"):
        train(domains, front_end, short(seed=1), checkpoint=checkpoint)
    resumed = train(
        domains, front_end, short(), checkpoint=checkpoint, on_step=lambda at, _: seen.append(at)
    )
    whole = train(domains, front_end, short())
    assert seen == [8, 9, 10, 11, 12]
    assert to_onnx(resumed.network) == to_onnx(whole.network)
    assert resumed.history == whole.history


def test_a_damaged_checkpoint_is_named(domains, front_end, tmp_path):
    (tmp_path / "state").touch()
    with pytest.raises(InputError, match="state is damaged"):
        train(domains, front_end, short(), checkpoint=tmp_path / "state")


def test_the_default_recipe_takes_no_pseudo_label_before_it_has_learned(domains, front_end):
    shares = [row["pseudo_label_share"] for row in train(domains, front_end, short(10)).history]
    assert shares[:3] == [0] * 3
    assert 0 < shares[3] < shares[-1]


@pytest.mark.parametrize(("count", "labelled"), [(2, 2), (5, 1), (4, 2)])
def test_any_number_of_domains_may_be_labelled(count, labelled, bumps, front_end):
    domains = [bumps(str(k)) for k in range(count)]
    domains[: count - labelled] = [each.without_labels() for each in domains[: count - labelled]]
    trained = train(domains, front_end, short(3))
    assert sorted(trained.domains) == [str(k) for k in range(count)]
    assert trained.training["labelled"] == list(trained.domains[:labelled])


def test_further_training_starts_from_the_parents_answers(domains, bumps, front_end):
    parent = train(domains, front_end, short(30))
    still = configure({"schedule": {"steps": 1, "learning_rate": 1e-12}})
    child = train([*domains, bumps("site")], front_end, still, start=parent)
    inputs = torch.tensor(domains[0].inputs)
    assert child.domains == ("a", "site", "b")
    torch.testing.assert_close(child.network(inputs)[0], parent.network(inputs)[0])


def test_half_precision_inputs_train(domains, front_end):
    halves = [replace(each, inputs=each.inputs.astype(np.float16)) for each in domains]
    assert train(halves, front_end, short(40)).scores["held_out"]["accuracy"] > 0.9


@pytest.mark.parametrize(
    ("labels", "settings", "message"),
    [
        (lambda y: y + 1, {}, "counted from 0"),
        (lambda y: y * 0, {}, "at least two"),
        (lambda y: y, {"classes": ["x", "y"]}, r"holds \[0, 1, 2\]"),
        (lambda y: y, {"classes": ["x", "y", "x"]}, "a different name"),
        (lambda y: y * 0 + 255, {}, "needs a labelled domain"),
        (lambda y: y, {"schedule": {"learning_rate": 1e20}}, "diverged"),
        (lambda y: y, {"network": {"shared": [{"channels": 2, "kernel": 25}]}}, "does not fit"),
    ],
)
def test_what_cannot_be_learned_is_refused(labels, settings, message, domains, front_end):
    domains[0] = replace(domains[0], labels=labels(domains[0].labels))
    with pytest.raises(InputError, match=message):
        train(domains, front_end, short(**settings))


def test_the_default_recipe_learns_from_a_scene(coast_dwell):
    domain = prepare_domain("coast", coast_dwell, BraggFrontEnd())
    trained = train([domain, replace(domain, name="b")], BraggFrontEnd(), short(40))
    assert trained.classes == ("sea", "land", "boundary")
    assert trained.scores["held_out"]["accuracy"] > 0.8


@pytest.mark.skipif(torch.cuda.is_available(), reason="needs a machine without CUDA")
def test_cuda_is_not_quietly_replaced(domains, front_end):
    with pytest.raises(DeviceError):
        train(domains, front_end, short(device="cuda"))


def test_an_epoch_visits_every_labelled_row_and_no_other(bumps):
    labels = np.where(np.arange(150) < 100, np.arange(150), 255).astype(np.uint8)
    sampler = Sampler([Stream.of(replace(bumps("a"), labels=labels))], 32, seed=0)
    epochs = [torch.cat([sampler.draw(4 * n + i)[1][0] for i in range(4)]) for n in (0, 1)]
    assert set(epochs[0].tolist()) == set(epochs[1].tolist()) == set(range(100))
    assert not torch.equal(*epochs)


def test_the_temperature_undoes_overconfidence():
    generator = torch.Generator().manual_seed(0)
    logits = 2 * torch.randn(5000, 3, generator=generator)
    labels = torch.multinomial(logits.softmax(1), 1, generator=generator)[:, 0]
    assert fit_temperature((2.5 * logits).softmax(1), labels) == pytest.approx(2.5, rel=0.06)


def test_a_few_right_answers_do_not_make_a_model_certain():
    probabilities = torch.tensor([[0.99, 0.01]] * 18)
    temperature = fit_temperature(probabilities, torch.zeros(18, dtype=torch.long))
    assert (probabilities.log() / temperature).softmax(1)[0, 0] == pytest.approx(0.975, abs=0.005)


@pytest.mark.parametrize(("dwells", "held_dwells"), [(4, 1), (8, 2), (40, 4)])
def test_dwells_are_held_out_whole(dwells, held_dwells, front_end):
    rng, labels = np.random.default_rng(0), np.arange(120, dtype=np.uint8).reshape(20, 6) % 3
    scenes = [Dwell(rng.random((20, 6, 24), "f4"), None, labels=labels) for _ in range(dwells)]
    kept, held = Stream.of(prepare_domain("a", scenes, front_end)).split(0.1, rng)
    assert len(held.rows) == 120 * held_dwells == 120 * dwells - len(kept.rows)
    assert not set(kept.rows // 120) & set(held.rows // 120)


@pytest.mark.parametrize("dwells", [1, 2, 3])
def test_few_dwells_each_give_a_strip_of_coast_that_no_training_cell_adjoins(dwells, front_end):
    rng, labels = np.random.default_rng(0), np.zeros((60, 8), np.uint8)
    labels[30:45, 5:] = labels[45:] = 1  # only ranges 30 to 44 hold both classes
    scenes = [Dwell(rng.random((60, 8, 24), "f4"), None, labels=labels) for _ in range(dwells)]
    kept, held = Stream.of(prepare_domain("a", scenes, front_end)).split(0.1, rng)
    assert (len(held.rows), len(kept.rows)) == (6 * 8 * dwells, 50 * 8 * dwells)
    assert np.abs(held.rows[:, None] // 8 - kept.rows // 8).min() == 3
    assert held.labels(held.rows).float().mean() == pytest.approx(labels.mean(), abs=0.04)


def test_a_strip_never_takes_the_only_cells_of_a_class(front_end):
    rng, labels = np.random.default_rng(0), np.zeros((60, 8), np.uint8)
    labels[2:20:5, 0] = 1  # too scarce to give any, even to a margin
    scene = Dwell(rng.random((60, 8, 24), "f4"), None, labels=labels)
    kept, held = Stream.of(prepare_domain("a", scene, front_end)).split(0.1, rng)
    assert len(held.rows) == 48
    assert (kept.labels(kept.rows) == 1).sum() == 4


def test_a_repeated_row_is_never_on_both_sides(front_end):
    rng, labels = np.random.default_rng(0), np.arange(300, dtype=np.uint8)[:, None] % 2
    table = Dwell(np.tile(rng.random((100, 1, 24), "f4"), (3, 1, 1)), None, labels=labels)
    kept, held = Stream.of(prepare_domain("a", table, front_end)).split(0.1, rng)
    assert len(held.rows) == 30
    assert not set(kept.rows % 100) & set(held.rows % 100)


def test_calibration_is_scored_on_dwells_that_it_was_not_fitted_to():
    def scores(dwells):
        """The answers are 90 % right in the first 1,000 cells, and 60 % in the others."""
        labels = (np.arange(2000) % 10 >= np.repeat([9, 6], 1000)).astype(np.uint8)
        network = SimpleNamespace(
            temperature=torch.ones(()), predict=lambda x: [torch.tensor([[0.8, 0.2]] * len(x))]
        )
        domain = Domain("a", np.zeros((2000, 1, 1), "f4"), labels, dwells=dwells)
        return calibrate(network, [Stream.of(domain)], ("x", "y"))["held_out"]

    # Each dwell gets the other's confidence. Fitted to both, the error would seem to be nil.
    assert scores(np.repeat([0, 1], 1000))["calibration_error"] == pytest.approx(0.3, abs=0.01)
    assert "calibration_error" not in scores(np.zeros(2000, int))
