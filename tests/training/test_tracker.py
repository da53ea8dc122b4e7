import numpy as np
import torch

from coastlock.clutter.band import Band, clutter_centres_hz
from coastlock.clutter.blocks import Pooled
from coastlock.clutter.scores import priors, score
from coastlock_training import tracker
from coastlock_training.config import Schedule
from coastlock_training.simulated import example


def test_a_short_training_finds_the_shift_and_serves_as_it_was_trained():
    rng = np.random.default_rng(0)
    examples = [example("calm", number, seed=9) for number in range(9)]
    dwells = [tracker.scored(each, rng) for each in examples[1:]]
    weights = tracker.fit(dwells, Schedule(steps=120, batch=6, learning_rate=1e-2))

    unseen = examples[0]
    spectra = Pooled.of(unseen.dwell.values, unseen.dwell.axis)
    band = Band.around(clutter_centres_hz(spectra)[0], spectra)
    served = score(band, weights)
    true_hz = spectra.blocks.pooled(unseen.paths[0].shift_hz[..., None])[..., 0]
    true_hz /= np.prod(spectra.blocks.size)
    found_hz = band.candidates_hz[served.evidence.argmax(axis=-1)]
    assert np.median(np.abs(found_hz - true_hz)) < spectra.axis.bragg_hz / 4

    network = tracker.Scorer()
    network.load_state_dict({name: torch.tensor(values) for name, values in weights.items()})
    levels, block_weights = band.inputs
    known = priors(band.candidates_hz, spectra.axis.bragg_hz / 8, len(block_weights))
    inputs = levels.transpose(2, 0, 1), band.fading().transpose(2, 0, 1), block_weights, known
    logits = network(*(torch.tensor(values)[None] for values in inputs))[0].detach()
    np.testing.assert_allclose(logits[..., 2].reshape(served.path.shape), served.path, atol=1e-3)
