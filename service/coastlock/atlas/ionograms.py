"""The shapes that the F layer's height may have against range, on one carrier.

The matcher's library of traced curves is weighed by the fixes, which Martyn's theorem carries to
this carrier, and by the focusing in each sector's echo. A ledge moves with the layer's density, so
the fixes may see a sector's curve slid in frequency. Each sector thus has weights of its own.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from coastlock.atlas.echo import Echo
from coastlock.atlas.observations import Observations, Reflections, hop_km_at
from coastlock.dwell.types import Doubles, Floats
from coastlock.earth.plane import Points
from coastlock.registration.channel import focusing_log_likelihood
from coastlock.registration.curve_odds import thinned
from coastlock.registration.curves import RANGES_KM, Library

LEVEL_KM = 300.0  # from which the curves' heights are counted

_MOST_CURVES, _FEWEST_CURVES, _LEAST_WEIGHT, _KNOTS = 4000, 20, 2e-5, 32
_SLIDES = np.array([-0.09, -0.055, -0.025, 0, 0.025, 0.055, 0.09])  # of `frequency`
_TEMPERS = 1.0, 0.7, 0.5, 0.35  # the first that leaves enough curves is used
_MIRRORS_KM, _MIRROR_ODDS = np.arange(160, 520, 8, dtype=np.float32), 0.01
_SLOPE_STEP, _SAME_SLIDE, _FREE_SLIDE = 0.015, 0.012, 0.035
# Most of these are fitted, as the process is. Pairs are for an echo without a fix and with one.
_FIX_WEIGHT, _OWN_WEIGHTS, _OTHER_WEIGHTS, _ECHO_LIFE_S = 0.81, (2.1, 0.94), (0.59, 0.15), 1600.0
_SLIDE = 0.006, 0.00015, 1.3e-05  # its least spread, and what each km and second from a fix adds
_REACH_KM, _NO_SECTOR_WEIGHT = 80.0, 0.08
_WIGGLE_KM, _WIGGLE_SCALE_KM = 0.81, 100.0  # what every curve misses
_LEDGE_ODDS, _LOG_CARRIER = 0.85, (0.22, 0.046)
_SKIP_KM, _LIT_KM, _EDGE_KM, _SKIP_FLOOR = 140.0, 50.0, 50.0, 0.029
# Rays that sink into a ledge are focused: for each dB, the height falls so fast with range.
_FALL_PER_DB, _FADING_DB, _MOST_RISE_DB, _MOST_FALL_KM = 0.025, 1.5, 8.0, 45.0
# Of a fall that the curve lacks: the share that is applied, and that which is a standard deviation.
_FALL_SHARES, _FALL_DOUBTS = (0.5, 0.055), (1.0, 0.13)
_SKIP_QUANTILE = 0.05


@dataclass(frozen=True)
class _Local:
    """One sector's curve at the nodes, followed by that which the fixes see, at their knots."""

    mean_km: Doubles
    covariance: Doubles
    fall_km: Doubles  # [node]: what its echo hints at, and the curve lacks
    skip_km: float  # a hop that is likely to be too short


@dataclass(frozen=True)
class Shape:
    """What the curves say at some points."""

    sectors: list[_Local]
    shares: Doubles  # [sector, point]
    doubts: Doubles  # [sector, point]: the share of its `fall_km` that is a standard deviation
    heights: Doubles  # [point, node]: the weights that give each point's height
    slopes: Doubles  # and its slope against `frequency`

    def moments(self, of_own: Doubles, of_seen: Doubles | None = None) -> tuple[Doubles, Doubles]:
        """The mean and variance [..., point] of a weighted sum of the nodes and the knots."""
        weights = of_own if of_seen is None else np.concatenate([of_own, of_seen], axis=-1)
        size, mean, square = weights.shape[-1], np.zeros(()), np.zeros(())
        for sector, share in zip(self.sectors, self.shares, strict=True):
            own = weights @ sector.mean_km[:size]
            variance = np.vecdot(weights @ sector.covariance[:size, :size], weights)
            mean, square = mean + share * own, square + share * (variance + own**2)
        return mean, (square - mean**2).clip(0)

    def fall_variance(self) -> Doubles:
        """[point], in km²: of a fall in height that an echo hints at, and the curves lack."""
        falls_km = [self.heights @ sector.fall_km for sector in self.sectors]
        return np.asarray((self.shares * (self.doubts * falls_km) ** 2).sum(axis=0))

    def skip_km(self) -> Doubles:
        """[point]: a hop that is likely to be too short."""
        return np.asarray([sector.skip_km for sector in self.sectors] @ self.shares)


def knots_of(seen: Observations) -> tuple[Doubles, Doubles]:
    """Even steps of `frequency`, and the weights [point, knot] that interpolate between them."""
    knots = np.linspace(seen.frequency.min() - 1e-3, seen.frequency.max() + 1e-3, _KNOTS)
    return knots, _between(seen.frequency, knots)


class Ionograms:
    """For fixes whose log likelihood is force·k − k·information·k / 2, of heights k at knots."""

    def __init__(
        self,
        seen: Observations,
        information: Doubles,
        force: Doubles,
        echoes: Sequence[Echo],
        carrier_hz: float,
        time_s: float,
    ) -> None:
        self._seen, self._information, self._force = seen, information, force
        self._echoes, self._carrier_hz, self._time_s = echoes, carrier_hz, time_s
        library = Library.load("F")
        lit = max(points.frequency.max() for points in (seen, *(echo.bands for echo in echoes)))
        before_km = float(hop_km_at(lit, carrier_hz)) - library.skip_km
        odds = (np.exp(-np.abs(before_km) / _SKIP_KM) + _SKIP_FLOOR) * (_is_lit(before_km) + 1e-3)
        odds *= _bell(np.log(library.carrier_hz / carrier_hz) / _LOG_CARRIER[0]) + _LOG_CARRIER[1]
        odds *= 1 + (_LEDGE_ODDS - 1) * library.ledge
        kept, log_odds = thinned(np.log(odds, dtype=float), _MOST_CURVES)
        log_odds -= np.log(np.exp(log_odds).sum())
        # Mirrors, which have no skip zone and do not focus, stand for what the library lacks.
        level = np.zeros((len(_MIRRORS_KM), len(RANGES_KM)), np.float32)
        self._own_km = np.vstack([library.height_km[kept], level + _MIRRORS_KM[:, None]]) - LEVEL_KM
        self._skip_km = np.append(library.skip_km[kept], level[:, 0])
        self._log_odds = np.append(log_odds, level[:, 0] + np.log(_MIRROR_ODDS / len(level)))

        self._slid = self._nodes(knots_of(seen)[0] + _SLIDES[:, None]).astype(np.float32)
        seen_km = self._own_km @ self._slid.mT  # [slide, curve, knot]
        pulls = force.astype(np.float32) - seen_km @ information.astype(np.float32) / 2
        self._by_fixes = _FIX_WEIGHT * np.vecdot(pulls, seen_km).astype(float)
        power_db = np.vstack([library.power_db[kept], level])
        self._by_echoes = [self._focusing(echo, power_db) for echo in echoes]
        self._locals: dict[int, _Local] = {}

    def at(self, points: Reflections) -> Shape:
        """Each point takes the curves of the sectors that it is in or beside."""
        is_fixed = _bell(self._slides(points.place_km) / _SAME_SLIDE)
        shares = np.zeros((len(self._echoes) + 2, len(points)))
        shares[-2:] = _NO_SECTOR_WEIGHT * np.stack([is_fixed, 1 - is_fixed])
        doubts = np.full_like(shares, _FALL_DOUBTS[0])
        for share, doubt, echo in zip(shares, doubts, self._echoes, strict=False):
            near, far = echo.bands.place_km[[0, -1]]
            across_km = np.angle(points.place_km / far) * abs(near + far) / 2
            beyond_km = abs(points.place_km) - abs(points.place_km).clip(abs(near), abs(far))
            share[:] = (_bell(np.hypot(across_km, beyond_km) / _REACH_KM) - 0.005).clip(0)
            # A fix answers that doubt only in its own sector.
            doubt += (_FALL_DOUBTS[echo.has_fix] - doubt) * share
        used = np.flatnonzero(shares.any(axis=1)).tolist()
        lower, here, higher = (self._nodes(points.frequency + n * _SLOPE_STEP) for n in (-1, 0, 1))
        slopes = (higher - lower) / (2 * _SLOPE_STEP)
        shares = shares[used] / shares.sum(axis=0)
        self._locals |= {n: self._weigh(n) for n in used if n not in self._locals}
        return Shape([self._locals[n] for n in used], shares, doubts[used], here, slopes)

    def _nodes(self, frequency: Doubles) -> Doubles:
        """[..., node]: the weights that read a curve at these."""
        return _between(hop_km_at(frequency, self._carrier_hz), RANGES_KM)

    def _focusing(self, echo: Echo, power_db: Floats) -> Doubles:
        """[curve]: the log likelihood of an echo."""
        expected_db = power_db @ self._nodes(echo.bands.frequency).T.astype(np.float32)
        before_km = float(hop_km_at(echo.bands.frequency[0], self._carrier_hz)) - self._skip_km
        skip = _bell(before_km / _EDGE_KM) if echo.has_edge else _is_lit(before_km)
        gaps_db = echo.power_db - echo.power_db[0]
        focusing = focusing_log_likelihood(gaps_db, expected_db, echo.whitener())
        return np.asarray(focusing + np.log(skip + _SKIP_FLOOR))

    def _weigh(self, sector: int) -> _Local:
        """For one echo's sector; the next two numbers are any fix's place, and elsewhere."""
        echo = self._echoes[sector] if sector < len(self._echoes) else None
        fit = self._by_fixes.copy()
        for each, log_likelihood in zip(self._echoes, self._by_echoes, strict=True):
            own, other = _OWN_WEIGHTS[each.has_fix], _OTHER_WEIGHTS[each.has_fix]
            fresh = self._freshness(each)
            fit += (other * fresh**0.5 + (each is echo) * (own - other) * fresh) * log_likelihood
        slide = _FREE_SLIDE * (sector > len(self._echoes))
        if echo:
            slide = float(self._slides(echo.bands.place_km.mean()))
        log_odds = self._log_odds - (_SLIDES[:, None] / np.hypot(_SLIDE[0], slide)) ** 2 / 2
        for temper in _TEMPERS:
            weights = log_odds + temper * fit
            weights = np.exp((weights - weights.max()).clip(-60))
            weights /= weights.sum()
            if np.square(weights.sum(axis=0)).sum() < 1 / _FEWEST_CURVES:
                break
        skip_km = np.quantile(
            self._skip_km, _SKIP_QUANTILE, weights=weights.sum(axis=0), method="inverted_cdf"
        )
        mean_km, covariance = self._moments(weights, 1 - temper * _FIX_WEIGHT)
        fall_km = np.zeros(len(RANGES_KM))
        if echo:
            fall_km = self._missing_fall_km(echo, mean_km[: len(RANGES_KM)])
            mean_km[: len(RANGES_KM)] -= _FALL_SHARES[echo.has_fix] * fall_km
        return _Local(mean_km, covariance, fall_km, float(skip_km))

    def _moments(self, weights: Doubles, rest: float) -> tuple[Doubles, Doubles]:
        """No library has the very curve, so the `rest` of the fixes' weight blends those it has."""
        slide, curve = np.nonzero(weights > _LEAST_WEIGHT)
        weights = weights[slide, curve] / weights[slide, curve].sum()
        seen_km = [self._own_km[curve[slide == n]] @ each.T for n, each in enumerate(self._slid)]
        pairs_km = np.hstack([self._own_km[curve], np.vstack(seen_km)])
        mean_km = weights @ pairs_km
        spread_km = (np.sqrt(weights)[:, None] * (pairs_km - mean_km)).astype(np.float32)
        both = np.vstack([np.eye(len(RANGES_KM)), self._slid[len(_SLIDES) // 2]])
        wiggle = _WIGGLE_KM**2 * _bell((RANGES_KM[:, None] - RANGES_KM) / _WIGGLE_SCALE_KM)
        covariance = spread_km.T @ spread_km + both @ wiggle @ both.T

        information, with_seen = rest * self._information, covariance[-_KNOTS:]
        gain = np.linalg.solve(np.eye(_KNOTS) + with_seen[:, -_KNOTS:] @ information, with_seen).T
        mean_km += gain @ (rest * self._force - information @ mean_km[-_KNOTS:])
        return mean_km, covariance - gain @ information @ with_seen

    def _slides(self, place_km: Points) -> Doubles:
        """By about how much the ionogram at each place has slid from that of the nearest fix."""
        _, per_km, per_s = _SLIDE
        apart_km = np.abs(np.subtract.outer(place_km, self._seen.place_km))
        squares = (per_km * apart_km) ** 2 + (per_s * (self._seen.time_s - self._time_s)) ** 2
        return np.asarray(np.sqrt(squares.min(axis=-1)))

    def _missing_fall_km(self, echo: Echo, curve_km: Doubles) -> Doubles:
        """[node]: beyond the echo's sharpest rise, the fall that it implies, less the curve's."""
        rise_db, band = echo.sharpest_rise()
        rise_db = min(rise_db, _MOST_RISE_DB)
        at_km = hop_km_at(echo.bands.frequency[band], self._carrier_hz)
        implied_km = (_FALL_PER_DB * rise_db * (RANGES_KM - at_km)).clip(0, _MOST_FALL_KM)
        missing_km = (implied_km + curve_km - np.interp(at_km, RANGES_KM, curve_km)).clip(0)
        belief = np.tanh(max(rise_db / _FADING_DB - 1, 0)) * self._freshness(echo)
        return np.asarray(belief * missing_km * (implied_km > 0))

    def _freshness(self, echo: Echo) -> float:
        return float(np.exp(-abs(echo.time_s - self._time_s) / _ECHO_LIFE_S))


def _between(values: Doubles, nodes: Doubles) -> Doubles:
    """[..., node]: the weights of linear interpolation on even nodes, which is level beyond."""
    places = (values.clip(nodes[0], nodes[-1]) - nodes[0]) / (nodes[1] - nodes[0])
    return np.asarray((1 - np.abs(places[..., None] - np.arange(len(nodes)))).clip(0))


def _is_lit(before_km: Floats) -> Doubles:
    """The chance of an echo at a range, if a curve's skip edge is so far before it."""
    return np.asarray((1 + np.tanh((before_km / _LIT_KM + 1) / 2)) / 2)


def _bell(sigmas: Doubles | Floats) -> Doubles:
    return np.asarray(np.exp(-np.minimum(sigmas**2 / 2, 30)))
