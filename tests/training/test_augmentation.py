import pytest
import torch

from coastlock_training.augmentation import augment
from coastlock_training.config import Augmentation


@pytest.fixture
def lines():
    """200 copies of a spectrum with one line, at bin 30 of 100."""
    torch.manual_seed(0)
    inputs = torch.zeros(200, 1, 100)
    inputs[..., 30] = 1
    return inputs


def test_plain_training_changes_nothing(lines):
    assert augment(lines, Augmentation()) is lines


@pytest.mark.parametrize(
    ("limits", "places"), [({"shift_bins": 3}, set(range(27, 34))), ({"mirror": True}, {30, 69})]
)
def test_a_line_moves_within_the_limits(lines, limits, places):
    assert set(augment(lines, Augmentation(**limits)).argmax(-1).flatten().tolist()) == places


def test_blur_spreads_a_line_but_keeps_its_power(lines):
    nepers = 3 / lines[::12].std()
    power = (augment(lines, Augmentation(blur_bins=2)).double() * nepers).exp()
    before = (lines.double() * nepers).exp()
    torch.testing.assert_close(power.sum(-1), before.sum(-1), rtol=1e-3, atol=0)
    assert 0.3 < (power[..., 31] > 0.1 * power[..., 30]).float().mean() < 0.5


def test_channels_that_are_not_spectra_stay_as_they_are(lines):
    inputs = lines.expand(-1, 3, -1)
    changed = augment(inputs, Augmentation(shift_bins=9, blur_bins=2, ripple=1))
    assert torch.equal(changed[:, 0], changed[:, 1])
    assert not torch.equal(changed[:, 0], inputs[:, 0])
    assert torch.equal(changed[:, 2], inputs[:, 2])
