import numpy as np
import torch

from coastlock.clutter.spacing import CANDIDATES, WINDOWS, log_likelihoods
from coastlock_training import spacing
from coastlock_training.config import Schedule
from coastlock_training.simulated import example


def test_a_short_training_learns_the_spacing_and_serves_as_it_was_trained():
    rng = np.random.default_rng(0)
    dwells = [each for n in range(6) for each in spacing.viewed(example("calm", n, 9).dwell, rng)]
    weights = spacing.fit(dwells, Schedule(steps=60, batch=8, learning_rate=5e-3))
    views = [each.views.astype(np.float32) for each in dwells]
    served = np.array([log_likelihoods(each, weights) for each in views])
    assert np.mean(np.abs(CANDIDATES[served.argmax(axis=1)]) <= 2) > 0.7

    network = spacing.Judge()
    network.load_state_dict({name: torch.tensor(values) for name, values in weights.items()})
    logits = network(torch.tensor(views[0][None, :, WINDOWS]), torch.tensor([len(views[0])]))
    np.testing.assert_allclose(logits[0].detach(), served[0], atol=1e-3)
