"""One layer of a radar's ionosphere, given its observations. Their order plays no part."""

from dataclasses import replace

import numpy as np

from coastlock.atlas import covariance as prior
from coastlock.atlas.covariance import Leg, Pairs, Structure
from coastlock.atlas.observations import Observations, Reflections
from coastlock.dwell.types import Doubles

ACTIVITIES, ACTIVITY_ODDS = np.array([0.4, 1.2, 3.5]), np.array([0.45, 0.3, 0.25])
TEMPER = 0.5  # the likelihood's weight, below 1 because the errors are only roughly known

_WRONG_CHI2 = 18.0  # of a fix's offset from what the others say; 1 in 8,000 for a right one
_MOST_WRONG, _BIAS_MARGIN = 4, 10
_WAVE_SPEEDS_KM_S, _WAVE_BEARINGS = (0.48, 0.16), 6  # of the large waves and the medium
_MOVING_LIFE = 2.0  # a wave that is followed stays recognisable so much longer
_MOVING_LOG_ODDS = -2.0


class Ionosphere:
    """The posterior of a Gaussian process. `seen` may be empty, and then it is the prior.

    One that is `over_days` serves to find the radar's steady errors, and so leaves them out.
    """

    def __init__(self, seen: Observations, leg: Leg, *, over_days: bool = False) -> None:
        self._leg, self._seen, self._over_days = leg, seen, over_days
        self.waves = _waves(float(np.sqrt(ACTIVITY_ODDS @ ACTIVITIES**2)))
        if not len(seen):
            return
        self._prepare()
        for _ in range(_MOST_WRONG):
            if not self._distrust_worst():
                break
        self._choose_waves()
        self._whitener = whitener(self._still + self._pairs.covariance(*self.waves))
        self._white = self._whitener @ self._departures
        del self._pairs, self._still, self._unit_waves

    def at(self, points: Reflections) -> Doubles:
        """[5, point]: the height, the push, the variance of each, and their covariance."""
        steep_km = prior.steepness_km(points, self._seen)
        means = np.stack([prior.mean_height_km(points, self._leg), np.zeros(len(points))])
        variances = prior.variances(points, steep_km, self._leg, self.waves)
        if len(self._seen):
            pairs = Pairs((points, steep_km), self._observed, self._leg)
            shared = pairs.background() + pairs.biases() + pairs.covariance(*self.waves)
            height, push = gains = (shared @ self._whitener.T).reshape(2, len(points), -1)
            means += gains @ self._white
            variances -= [np.vecdot(height, height), np.vecdot(push, push), np.vecdot(height, push)]
        return np.concatenate([means, variances])

    def whitened_for_biases(self) -> tuple[Doubles, Doubles]:
        """How the values depend on the steady errors [value, 2], and the values themselves."""
        return self._whitener @ self._seen.bias_rates.swapaxes(0, 1).reshape(-1, 2), self._white

    def _prepare(self) -> None:
        seen = self._seen
        self._observed = seen, prior.steepness_km(seen, seen)
        self._pairs = Pairs(self._observed, self._observed, self._leg)
        self._still = self._pairs.background() + prior.error_covariance(seen)
        self._still += 0 if self._over_days else self._pairs.biases()
        self._unit_waves = self._pairs.covariance(*_waves(1))
        self._departures = departures_km(seen, self._leg)

    def _distrust_worst(self) -> bool:
        """Leave out a source that even strong waves cannot square with the rest. Says if it did.

        Of two fixes that disagree, either may be wrong, so both stay and are trusted less.
        """
        sources = np.unique(self._seen.source)
        if len(sources) < 2:
            return False
        covariance = self._still + ACTIVITIES[-1] ** 2 * self._unit_waves
        white = whitener(
            covariance + (_BIAS_MARGIN**2 * self._pairs.biases() if self._over_days else 0)
        )
        is_own = self._seen.source[:, None] == sources
        # [source, value, 2]: a constant offset of one source's heights, and one of its pushes.
        offsets = np.kron(np.eye(2), is_own).reshape(-1, 2, len(sources)).transpose(2, 0, 1)
        seen_offsets = white @ offsets
        pulls = (white @ self._departures) @ seen_offsets
        offset_km = np.linalg.solve(seen_offsets.mT @ seen_offsets, pulls[..., None])[..., 0]
        chi2 = np.vecdot(pulls, offset_km)
        if chi2.max() < _WRONG_CHI2:
            return False
        is_fix = self._seen.share @ is_own > 0
        if is_fix.sum() < 3 and (chi2[~is_fix] < _WRONG_CHI2).all():
            for doubt in (offsets @ offset_km[..., None])[is_fix & (chi2 >= _WRONG_CHI2)]:
                self._still += doubt @ doubt.T
            return False
        self._seen = self._seen[~is_own[:, (chi2 * (~is_fix | (is_fix.sum() > 2))).argmax()]]
        self._prepare()
        return True

    def _choose_waves(self) -> None:
        """Their strength, and then the velocity of each scale, by the observations' likelihood."""
        fits = np.array([self._fit(self._still + a**2 * self._unit_waves) for a in ACTIVITIES])
        odds = ACTIVITY_ODDS * np.exp(fits - fits.max())
        activity = float(np.sqrt(odds @ ACTIVITIES**2 / odds.sum()))
        waves = list(_waves(activity))
        if activity > ACTIVITIES[1] and not self._over_days:
            bearings = np.exp(2j * np.pi * np.arange(_WAVE_BEARINGS) / _WAVE_BEARINGS)
            for n, speed_km_s in enumerate(_WAVE_SPEEDS_KM_S):
                rest = self._still + self._pairs.covariance(waves[1 - n])
                lasting = replace(waves[n], scale_s=_MOVING_LIFE * waves[n].scale_s)
                rivals = [
                    waves[n],
                    *(replace(lasting, velocity_km_s=speed_km_s * b) for b in bearings),
                ]
                fits = np.array([self._fit(rest + self._pairs.covariance(wave)) for wave in rivals])
                fits[1:] += _MOVING_LOG_ODDS
                waves[n] = rivals[fits.argmax()]
        self.waves = tuple(waves)

    def _fit(self, covariance: Doubles) -> float:
        from scipy.linalg import cholesky, solve_triangular

        root = cholesky(covariance, lower=True, check_finite=False)
        white = solve_triangular(root, self._departures, lower=True, check_finite=False)
        return float(-TEMPER * (white @ white / 2 + np.log(root.diagonal()).sum()))


def departures_km(seen: Observations, leg: Leg) -> Doubles:
    """[2 × point]: the heights and then the pushes, less the prior's."""
    height_km, push_km = seen.values_km.T
    return np.concatenate([height_km - prior.mean_height_km(seen, leg), push_km])


def whitener(covariance: Doubles) -> Doubles:
    """The inverse of its lower triangular root."""
    from scipy.linalg import cholesky, lapack

    root = cholesky(covariance, lower=True, check_finite=False)
    return np.asarray(lapack.dtrtri(root, lower=1)[0])


def _waves(activity: float) -> tuple[Structure, ...]:
    return prior.LARGE_WAVES.stronger(activity), prior.MEDIUM_WAVES.stronger(activity)
