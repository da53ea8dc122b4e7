import numpy as np
import torch

from coastlock.clutter.spacing import OCTAVES, probabilities
from coastlock_training import spacing
from coastlock_training.config import Schedule
from coastlock_training.simulated import example


def test_a_short_training_learns_the_spacing_and_serves_as_it_was_trained():
    rng = np.random.default_rng(0)
    dwells = [each for n in range(6) for each in spacing.viewed(example("calm", n, 9).dwell, rng)]
    weights = spacing.fit(dwells, Schedule(steps=100, batch=12, learning_rate=5e-3))
    views = [each.views.astype(np.float32) for each in dwells]
    served = np.array([probabilities(each, weights) for each in views])
    assert np.mean(OCTAVES[served.argmax(axis=1)] == [each.octaves for each in dwells]) > 0.7

    network = spacing.Judge()
    network.load_state_dict({name: torch.tensor(values) for name, values in weights.items()})
    inputs = views[0], views[0].mean(axis=0), len(views[0])
    logits = network(*(torch.tensor(each)[None] for each in inputs))[0].detach()
    np.testing.assert_allclose(logits.softmax(-1), served[0], atol=1e-4)
