"""The shares of E, F and the mixed paths, inferred from what each of them sees."""

import numpy as np
import pytest

from coastlock.registration.multipath.balance import Balance
from coastlock.registration.multipath.pairs import E_AND_F
from coastlock.registration.multipath.patches import Patches
from coastlock.registration.multipath.shares import Chains
from tests.painted import paint

RANGE_KM, ACROSS_KM = 1000.0 + 10 * np.arange(70), 15.0 * np.arange(24)


def inferred(by_e, coast_rows, gain=1.0, shift_hz=0.0):
    """Each leg goes by E with the chance `by_e` [range]. E reaches the land first."""
    p, row = np.broadcast_to(by_e, 70)[:, None], np.arange(70)[:, None] + np.zeros(24)
    land = np.array([row >= first for first in coast_rows], float)
    clutter_map = paint((np.array([p**2, 2 * p * (1 - p), (1 - p) ** 2]) * land).sum(axis=0))
    for line in (clutter_map.echoes.land, clutter_map.echoes.sea):
        line *= np.broadcast_to(gain, 70)[:, None]
    clutter_map.echoes.shift_hz[:] = np.broadcast_to(shift_hz, 70)[:, None]
    chains = Chains(E_AND_F, Patches((RANGE_KM, ACROSS_KM), Balance(clutter_map)))
    shares = chains.shares(land.reshape(3, -1))
    by_row = (
        v.reshape(-1, 70, 24).mean(axis=2) for v in (chains.mean(shares), chains.leads(shares))
    )
    return *by_row, shares


@pytest.mark.parametrize("p", [0.0, 0.2, 0.5, 0.8, 1.0])
def test_the_steps_of_one_coast_give_the_shares(p):
    mean, _, shares = inferred(p, (26, 33, 40))
    assert mean[:, 33] == pytest.approx([p**2, 2 * p * (1 - p), (1 - p) ** 2], abs=0.12)
    assert (shares.gain > 10) == (p > 0)


def test_doubt_of_the_leading_mode_grows_away_from_the_coast():
    _, (by_e, _), _ = inferred(0.8, (52, 59, 66))
    assert by_e[59] > 0.99
    assert by_e[0] < by_e[30] < by_e[59]
    assert by_e[0] < 0.9


def test_ranges_before_a_step_up_in_power_have_only_e():
    before = np.arange(70) < 12
    _, (by_e, _), _ = inferred(np.where(before, 1, 0.25), (40, 47, 54), np.where(before, 0.06, 1))
    assert by_e[:11].min() > 0.5 > by_e[13:].max()


def test_ranges_whose_echo_shifts_are_not_given_to_e():
    shift_hz = np.clip((30 - np.arange(70)) / 50, 0, None)
    still, moving = (inferred(0.8, (45, 52, 59), shift_hz=hz)[1][0] for hz in (0, shift_hz))
    assert moving[:15].max() < 0.2 < 0.5 < still[:15].min()
