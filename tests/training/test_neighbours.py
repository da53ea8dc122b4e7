import numpy as np
import pytest
import torch

from coastlock_training.config import configure
from coastlock_training.domains import Domain, Stream
from coastlock_training.methods.neighbours import Neighbours
from coastlock_training.train import train


def test_a_cluster_outvotes_its_misjudged_members(bumps):
    domain = bumps("a", slope=40)
    # A tiny stream beside it must not coarsen its neighbourhoods.
    streams = [Stream.unlabelled(each) for each in (domain, bumps("b", cells=2))]
    neighbours = Neighbours(streams, classes=3)
    inputs, truth = torch.tensor(domain.inputs)[None], torch.tensor(domain.labels).long()
    guesses = torch.where(torch.arange(150) % 10 == 0, (truth + 1) % 3, truth)
    for _ in range(15):
        scores = neighbours(
            inputs.expand(2, -1, -1, -1), torch.eye(3)[guesses].expand(2, -1, -1), 0.7
        )
    assert (guesses == truth).float().mean() == pytest.approx(0.9)
    assert (scores[0].argmax(1) == truth).float().mean() > 0.97


def test_a_score_is_its_own_part_and_that_of_what_the_anchors_remember():
    inputs = np.eye(2, dtype=np.float32)[:, None]
    neighbours = Neighbours([Stream.unlabelled(Domain("a", inputs))], classes=2)
    sample = torch.tensor(inputs[None, :1])
    first = neighbours(sample, torch.tensor([[[1.0, 0]]]), 0.5)
    second = neighbours(sample, torch.tensor([[[0.0, 1]]]), 0.5)
    assert first.flatten().tolist() == [0.5, 0]
    assert second.flatten().tolist() == pytest.approx([0.5 * 0.3 * 0.5, 0.5])


def test_an_unlabelled_domain_of_one_cell_does_not_stop_training(bumps, front_end):
    domains = [bumps("a"), bumps("b", cells=1).without_labels(), bumps("c").without_labels()]
    trained = train(domains, front_end, configure({"schedule": {"steps": 8}}))
    assert trained.history[-1]["pseudo_label_share"] > 0
