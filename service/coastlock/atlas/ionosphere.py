"""One layer of a radar's ionosphere, given its observations. Their order plays no part."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from coastlock.atlas import covariance as prior
from coastlock.atlas.covariance import Leg, Pairs, Variability
from coastlock.atlas.echo import Echo
from coastlock.atlas.ionograms import LEVEL_KM, Ionograms, Shape, knots_of
from coastlock.atlas.observations import Observations, Reflections
from coastlock.atlas.unseen import Unseen, if_right
from coastlock.dwell.types import Doubles

_WRONG_CHI2 = 18.0  # of a fix's offset from what the others say; 1 in 8,000 for a right one
_MOST_WRONG, _WAVE_MARGIN, _BIAS_MARGIN = 4, 2, 10
_WAVE_SPEEDS_KM_S, _WAVE_BEARINGS = (0.48, 0.16), 8  # of the large waves and the medium
_MOVING_LIFE = 2.0  # a wave that is followed stays recognisable so much longer
_LEAST_LOG_ODDS, _LEAST_ACTIVITY = 6.0, 1.2
_RISE_REACH = -0.7, 0.25  # of `frequency`: beyond these, an ionogram levels off or ends
_WIDEST = 1.8  # a coast is often refused because the layer is far from its usual height
_MOST_MISSED = 2.0  # times the doubt that the fixes leave there
_BARE_SLOPE_KM = -60.0  # stands for what the curves would say, where they are not used
# The skip distance is taken this much shorter, and more by the km and second from the nearest fix.
_SKIP_MARGINS = 0.08, 2e-4, 2e-4
# By which the curves' spread is widened, in height and push; the doubt of what they change; and the
# push that goes with a doubtful height, or with a ledge that lies elsewhere in another sector.
_CURVE_GAINS, _MISSED_SHARE, _PUSH_OF_HEIGHT, _PUSH_OF_FALL = (2.3, 0.99), 0.89, 0.065, 0.4


class FittedLayer:
    """The posterior of a Gaussian process. `seen` may be empty, and then it is the prior.

    One that is `over_days` serves to find the radar's steady errors, and so leaves them out.
    """

    def __init__(self, seen: Observations, leg: Leg, *, over_days: bool = False) -> None:
        self._leg, self._seen, self._over_days = leg, seen, over_days
        self._waves = [prior.LARGE_WAVES, prior.MEDIUM_WAVES]
        self._left_out: tuple[Observations, Doubles] | None = None
        self._has_curves = False
        if not len(seen):
            return
        self._prepare()
        for _ in range(_MOST_WRONG):
            if not self._distrust_worst():
                break
        if not over_days:
            self._follow_waves()
        self._has_curves = leg.has_curves and not over_days and bool(self._seen.reach.any())
        self._fields = prior.BESIDE_CURVES if self._has_curves else prior.BACKGROUND
        if self._has_curves:
            self._still += self._pairs.background(self._fields) - self._background
            self._departures = (self._seen.values_km.T - self._usual_km(self._seen)).ravel()
        self._whitener = whitener(self._still + self._pairs.waves(*self._waves))
        self._white = self._whitener @ self._departures
        self._white_knots = self._whitener[:, : len(self._seen)] @ knots_of(self._seen)[1]
        self._unseen = Unseen(self._seen, leg)
        del self._pairs, self._still, self._background
        is_left_out = ~np.isin(seen.source, self._seen.source) & (seen.reach > 0)
        if is_left_out.any() and not over_days:
            self._left_out = seen, (seen.values_km.T - self.at(seen)[:2]) * is_left_out

    def ionograms(
        self, echoes: Sequence[Echo], carrier_hz: float, time_s: float
    ) -> Ionograms | None:
        """The curves that `at` needs on one carrier; None if this layer is estimated without."""
        if not self._has_curves:
            return None
        knots = self._white_knots.T
        return Ionograms(
            self._seen, knots @ knots.T, knots @ self._white, echoes, carrier_hz, time_s
        )

    def at(self, points: Reflections, ionograms: Ionograms | None = None) -> Doubles:
        """[6, point]: the height, the push, the variance of each, and their covariance.

        The last is by how much the hop is longer than one that is surely in the skip zone.
        """
        means, blind = self._usual_km(points), Variability.at(points, Observations.none())
        widest = _WIDEST**2 * prior.variances(blind, self._leg, prior.BACKGROUND)
        if not len(self._seen):
            return np.vstack([means, widest, points.hop_km])
        variability, shape = Variability.at(points, self._seen), ionograms and ionograms.at(points)
        slope_km, steepness_km = np.full(len(points), _BARE_SLOPE_KM), variability.steepness_km
        if shape:
            slope_km, slope_variance = shape.moments(shape.slopes)
            steepness_km = np.sqrt(slope_km**2 + slope_variance)
            variability = variability.towards(steepness_km, slope_km)
        pairs = Pairs(variability, self._observed, self._leg)
        shared = pairs.background(self._fields) + pairs.biases() + pairs.waves(*self._waves)
        height, push = gains = (shared @ self._whitener.T).reshape(2, len(points), -1)
        means += gains @ self._white
        variances = prior.variances(variability, self._leg, self._fields)
        variances -= [np.vecdot(height, height), np.vecdot(push, push), np.vecdot(height, push)]
        variances *= self._unseen.widening(variability) ** 2

        missed_km, doubts = self._missed(shape, gains) if shape else np.zeros((2, 2, len(points)))
        means += missed_km
        unseen = self._unseen.variances(points, means[0], slope_km, steepness_km)
        doubts += unseen
        doubts[0] += np.minimum((_MISSED_SHARE * missed_km[0]) ** 2, _MOST_MISSED**2 * unseen[0])
        doubts[1] += _PUSH_OF_HEIGHT**2 * doubts[0]
        variances[:2] += np.minimum(doubts, (widest - variances)[:2].clip(0))
        if self._left_out:
            variances[:2] += if_right(points, *self._left_out)
        skip_km = shape.skip_km() * self._surely(points) if shape else 0
        return np.vstack([means, variances, points.hop_km - skip_km])

    def _missed(self, shape: Shape, gains: Doubles) -> Doubles:
        """[2, 2, point]: the mean and variance of what the process alone misses of the curves."""
        own = np.stack([shape.heights, 0 * shape.heights])
        mean_km, variance = shape.moments(own, -gains @ self._white_knots)
        variance *= np.square(_CURVE_GAINS)[:, None]
        variance += np.outer([1, _PUSH_OF_FALL**2], shape.fall_variance())
        return np.stack([mean_km, variance])

    def _surely(self, points: Reflections) -> Doubles:
        """[point]: the share of the skip distance that can be relied on."""
        least, per_km, per_s = _SKIP_MARGINS
        margins = per_km * np.abs(points.place_km[:, None] - self._seen.place_km)
        margins += per_s * np.abs(points.time_s[:, None] - self._seen.time_s)
        return np.asarray(np.exp(-least - margins.min(axis=1)))

    def whitened_for_biases(self) -> tuple[Doubles, Doubles, Doubles]:
        """The values' rates for the steady errors [value, 2] and for a higher layer; the values."""
        rates = self._seen.bias_rates.swapaxes(0, 1).reshape(-1, 2)
        higher = np.repeat([1.0, 0.0], len(self._seen))
        return self._whitener @ rates, self._whitener @ higher, self._white

    def _usual_km(self, points: Reflections) -> Doubles:
        """[2, point]: the prior's mean, which rises through the band that is in use."""
        height_km = np.full(len(points), self._leg.height_km)
        if self._has_curves:
            height_km[:] = LEVEL_KM
        elif len(self._seen) and not self._over_days:  # over days, the band follows the layer
            above = points.frequency - self._seen.frequency.mean()
            height_km += self._leg.rise_km * above.clip(*_RISE_REACH)
        return np.stack(
            [height_km, self._leg.has_curves * prior.STEEPER_DEG[0] * points.coning_km()]
        )

    def _prepare(self) -> None:
        seen = self._seen
        self._observed = Variability.at(seen, seen)
        self._pairs = Pairs(self._observed, self._observed, self._leg)
        self._background = self._pairs.background(prior.BACKGROUND)
        self._still = self._background + prior.error_covariance(seen)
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
