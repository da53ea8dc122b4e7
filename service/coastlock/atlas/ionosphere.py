"""One layer of a radar's ionosphere, given its observations. Their order plays no part."""

from dataclasses import replace

import numpy as np

from coastlock.atlas import covariance as prior
from coastlock.atlas.covariance import Leg, Pairs, Variability
from coastlock.atlas.observations import Observations, Reflections
from coastlock.atlas.unseen import WIDEST, Unseen, if_right
from coastlock.dwell.types import Doubles

_WRONG_CHI2 = 18.0  # of a fix's offset from what the others say; 1 in 8,000 for a right one
_MOST_WRONG, _WAVE_MARGIN, _BIAS_MARGIN = 4, 2, 10
_WAVE_SPEEDS_KM_S, _WAVE_BEARINGS = (0.48, 0.16), 8  # of the large waves and the medium
_MOVING_LIFE = 2.0  # a wave that is followed stays recognisable so much longer
_LEAST_LOG_ODDS, _LEAST_ACTIVITY = 6.0, 1.2
_RISE_REACH = -0.7, 0.25  # of `frequency`: beyond these, an ionogram levels off or ends


class FittedLayer:
    """The posterior of a Gaussian process. `seen` may be empty, and then it is the prior.

    One that is `over_days` serves to find the radar's steady errors, and so leaves them out.
    """

    def __init__(self, seen: Observations, leg: Leg, *, over_days: bool = False) -> None:
        self._leg, self._seen, self._over_days = leg, seen, over_days
        self._waves = [prior.LARGE_WAVES, prior.MEDIUM_WAVES]
        self._left_out: tuple[Observations, Doubles] | None = None
        if not len(seen):
            return
        self._prepare()
        for _ in range(_MOST_WRONG):
            if not self._distrust_worst():
                break
        if not over_days:
            self._follow_waves()
        self._whitener = whitener(self._still + self._pairs.waves(*self._waves))
        self._white = self._whitener @ self._departures
        self._unseen = Unseen(self._seen, leg)
        del self._pairs, self._still
        is_left_out = ~np.isin(seen.source, self._seen.source) & (seen.reach > 0)
        if is_left_out.any() and not over_days:
            self._left_out = seen, (seen.values_km.T - self.at(seen)[:2]) * is_left_out

    def at(self, points: Reflections) -> Doubles:
        """[5, point]: the height, the push, the variance of each, and their covariance."""
        variability = Variability.at(points, self._seen)
        means = self._usual_km(points)
        variances = prior.variances(variability, self._leg)
        widest = WIDEST**2 * variances
        if not len(self._seen):
            return np.concatenate([means, widest])
        pairs = Pairs(variability, self._observed, self._leg)
        shared = pairs.background() + pairs.biases() + pairs.waves(*self._waves)
        height, push = gains = (shared @ self._whitener.T).reshape(2, len(points), -1)
        means += gains @ self._white
        variances -= [np.vecdot(height, height), np.vecdot(push, push), np.vecdot(height, push)]
        variances *= self._unseen.widening(variability) ** 2
        variances[:2] += np.minimum(
            self._unseen.variances(points, means[0]), (widest - variances)[:2].clip(0)
        )
        if self._left_out:
            variances[:2] += if_right(points, *self._left_out)
        return np.concatenate([means, variances])

    def whitened_for_biases(self) -> tuple[Doubles, Doubles, Doubles]:
        """The values' rates for the steady errors [value, 2] and for a higher layer; the values."""
        rates = self._seen.bias_rates.swapaxes(0, 1).reshape(-1, 2)
        higher = np.repeat([1.0, 0.0], len(self._seen))
        return self._whitener @ rates, self._whitener @ higher, self._white

    def _usual_km(self, points: Reflections) -> Doubles:
        """[2, point]: the prior's mean, which rises through the band that is in use."""
        height_km = np.full(len(points), self._leg.height_km)
        if len(self._seen) and not self._over_days:  # over days, the band follows the layer
            above = points.frequency - self._seen.frequency.mean()
            height_km += self._leg.rise_km * above.clip(*_RISE_REACH)
        return np.outer([1, 0], height_km)

    def _prepare(self) -> None:
        seen = self._seen
        self._observed = Variability.at(seen, seen)
        self._pairs = Pairs(self._observed, self._observed, self._leg)
        self._still = self._pairs.background() + prior.error_covariance(seen)
        self._still += 0 if self._over_days else self._pairs.biases()
        self._departures = (seen.values_km.T - self._usual_km(seen)).ravel()

    def _distrust_worst(self) -> bool:
        """Leave out a source that even strong waves cannot square with the rest. Says if it did.

        Of two fixes that disagree, either may be wrong, so both stay and are trusted less.
        """
        sources = np.unique(self._seen.source)
        if len(sources) < 2:
            return False
        covariance = self._still + _WAVE_MARGIN**2 * self._pairs.waves(*self._waves)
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
        is_fix = self._seen.reach @ is_own > 0
        if is_fix.sum() < 3 and (chi2[~is_fix] < _WRONG_CHI2).all():
            for doubt in (offsets @ offset_km[..., None])[is_fix & (chi2 >= _WRONG_CHI2)]:
                self._still += doubt @ doubt.T
            return False
        self._seen = self._seen[~is_own[:, (chi2 * (~is_fix | (is_fix.sum() > 2))).argmax()]]
        self._prepare()
        return True

    def _follow_waves(self) -> None:
        """Give each scale of wave the velocity, or none, under which the fixes are likeliest."""
        bearings = np.exp(2j * np.pi * np.arange(_WAVE_BEARINGS) / _WAVE_BEARINGS)
        for n, speed_km_s in enumerate(_WAVE_SPEEDS_KM_S):
            if self._observed.activity[n].mean() < _LEAST_ACTIVITY:
                continue
            wave, rest = self._waves[n], self._still + self._pairs.wave(1 - n, self._waves[1 - n])
            lasting = replace(wave, scale_s=_MOVING_LIFE * wave.scale_s)
            rivals = [wave, *(replace(lasting, velocity_km_s=speed_km_s * b) for b in bearings)]
            fits = np.array([self._fit(rest + self._pairs.wave(n, rival)) for rival in rivals])
            # A wave that lasts always fits smooth fixes better, so it must beat its opposite too.
            gains = fits[1:] - np.roll(fits[1:], _WAVE_BEARINGS // 2)
            if (best := fits.argmax()) and gains[best - 1] > _LEAST_LOG_ODDS:
                self._waves[n] = rivals[best]

    def _fit(self, covariance: Doubles) -> float:
        from scipy.linalg import cholesky, solve_triangular

        root = cholesky(covariance, lower=True, check_finite=False)
        white = solve_triangular(root, self._departures, lower=True, check_finite=False)
        return float(-white @ white / 2 - np.log(root.diagonal()).sum())


def whitener(covariance: Doubles) -> Doubles:
    """The inverse of its lower triangular root."""
    from scipy.linalg import cholesky, lapack

    root = cholesky(covariance, lower=True, check_finite=False)
    return np.asarray(lapack.dtrtri(root, lower=1)[0])
