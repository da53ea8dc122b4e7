"""The prior of a radar's ionosphere, and the errors of what is observed of it.

The equivalent height and the sideways push are a Gaussian process: a sum of smooth random fields
over place, time, equivalent vertical frequency and hop length. A field ψ adds a ψ to the height,
and b L ∂ψ/∂y to the push, since an echo is pushed towards the side where the layer is higher.
Matrices hold all the heights first, then all the pushes.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from coastlock.atlas.entry import MODE_NAMES
from coastlock.atlas.observations import Observations, Reflections
from coastlock.dwell.types import Doubles
from coastlock.propagation.paths import E_HEIGHT_KM


@dataclass(frozen=True)
class RandomField:
    """One random field: its standard deviations, and the scales over which it is lost."""

    height_km: float
    frequency_shift: float  # of the critical frequency's logarithm, which moves a steep curve most
    push_km: float
    scale_km: float
    scale_s: float
    frequency_scale: float
    hop_scale: float  # of the hop's logarithm
    velocity_km_s: complex = 0j
    slides: bool = (
        False  # whether it moves the whole curve in frequency, so the slope's sign counts
    )


@dataclass(frozen=True)
class Leg:
    """The rays of one layer. All the structures are scaled by `size`."""

    height_km: float
    size: float
    rise_km: float = 0.0  # of a usual ionogram's height, against `frequency`
    has_curves: bool = False


LEGS = {"E": Leg(E_HEIGHT_KM, 0.15), "F": Leg(310.0, 1.0, 60.0, True), "F-high": Leg(400.0, 1.6)}

# Fitted to ray-traced watches, by the likelihood of the true positions of dwells yet to be sent.
# The first set is the whole layer. The second is what the library's curves leave of it.
BACKGROUND = (
    RandomField(20, 0.01, 5, 2500, 1e9, 1, 1),  # the site's mean over days
    RandomField(45, 0.01, 1.8, 1400, 7000, 1.2, 4.9),  # the layer's height and tilt
    RandomField(3.8, 0.2, 0.8, 2400, 15000, 0.31, 1.1),  # the shape of its ionogram
    RandomField(0.8, 0.033, 0.25, 1300, 7800, 0.025, 0.16),  # steps between layers
    RandomField(0.096, 0.00089, 15, 4600, 13000, 0.7, 3.2),  # tilts that the height does not show
)
BESIDE_CURVES = (
    RandomField(11, 0.0095, 4.4, 2700, 1e9, 1.2, 2.4),
    RandomField(58, 0.01, 4, 3800, 9500, 2, 12),
    RandomField(2.8, 0.13, 0.74, 2600, 14000, 1.3, 1.7),
    RandomField(0.49, 0.0055, 0.27, 1400, 7800, 0.028, 0.35),
    RandomField(0.1, 0.001, 5.2, 4700, 16000, 0.99, 2.9),
    RandomField(3.5, 0.03, 1.8, 1200, 4400, 1.1, 3.2, slides=True),  # its density
)
LARGE_WAVES = RandomField(0.86, 0.0041, 1.5, 370, 870, 1.4, 1.3)
MEDIUM_WAVES = RandomField(0.095, 0.0035, 2.7, 100, 420, 0.1, 0.57)
STEEPNESS = 31.0, 0.014, 0.067  # where none is seen; and the reach and weight of that
CURVES_SHARES = 0.62, 0.38  # of a point's steepness and slope, beside what the fixes show
STEEPER_DEG = 1.1, 0.39, 5200.0  # a ray's elevation less its mirror's: mean, spread, life in s
# Each wave's usual strength, its least, and what a km of each sign of unrest in a fix adds.
ACTIVITY = (0.84, 0.23, 0.28, 0.83, 0.068, 0.93), (0.39, 0.13, 0.86, 0.067, 0.11, 0.25)
# Of a fix's variance, for the height and the push: what returns with each visit to a sector, what
# is common to one fix, and what is each point's own. Then the first two's scales.
ERROR_SHARES = (0.47, 0.19, 0.14), (0.43, 0.61, 0.13)
ERROR_SCALES_KM, GUESSED_KM = (19.0, 62.0), 36.0
UNRESOLVED_KM = 0.1, 0.00071, 0.12  # of the height, as a shift of frequency, and of the push

_PERSISTENCE_S, _ACTIVITY_LIFE_S = 3600.0, 1800.0
_REVISIT_S, _MOST_DRIFT_KM = 300.0, 8.0
_BIAS_SIGMAS = 0.2, 5.0  # degrees of boresight and km of delay
_OTHER_MODE = RandomField(12, 0.03, 5, 1200, 4000, 0.4, 0.6)  # what a mixed or 2F path has alone
_MIXED_MODES = [MODE_NAMES.index(name) for name in ("EF", "FE", "2F")]


def signs_of_waves_km(seen: Observations) -> Doubles:
    """[point, 4]: those within its fix, and how far its sector's push moves between visits."""
    apart = np.abs(seen.time_s[:, None] - seen.time_s) / _REVISIT_S
    compared = (seen.sector[:, None] == seen.sector) & (seen.mode[:, None] == seen.mode)
    compared &= (apart > 0) & (apart < 4)
    moves = (compared * (seen.mean_push_km[:, None] - seen.mean_push_km) ** 2).sum(1)
    drift_km = np.sqrt(moves / (1 + (compared * (1 + apart**2)).sum(1)))
    return np.column_stack([seen.unrest_km, drift_km.clip(max=_MOST_DRIFT_KM)])


@dataclass(frozen=True)
class Variability:
    """Points, with what nearby observations say of how much the ionosphere can vary at each."""

    points: Reflections
    steepness_km: Doubles  # of the height against `frequency`; more where a layer may end
    slope_km: Doubles  # the same, with its sign
    activity: Doubles  # [2, point]: by which the large and the medium waves are multiplied

    @classmethod
    def at(cls, points: Reflections, seen: Observations) -> Self:
        usual_km, reach, weight = STEEPNESS
        each, apart = 100 / max(1, len(seen)), (points.frequency[:, None] - seen.frequency) / reach
        alike = each * np.exp(-(apart**2 / 2).clip(max=60))
        steepness_km, slope_km = (
            (alike @ km + weight * usual_km) / (alike.sum(1) + weight)
            for km in (np.abs(seen.steepness_km), seen.steepness_km)
        )

        recent = each * np.exp(-np.abs(points.time_s[:, None] - seen.time_s) / _ACTIVITY_LIFE_S)
        recent *= seen.reach > 0
        usual, least, *per_km = np.square(ACTIVITY).T
        shown = least + signs_of_waves_km(seen) ** 2 @ np.array(per_km)
        activity = np.sqrt((recent @ shown + usual) / (recent.sum(1)[:, None] + 1))
        return cls(points, steepness_km, slope_km, activity.T)

    def towards(self, steepness_km: Doubles, slope_km: Doubles) -> Self:
        """With some of what the library's curves say of these."""
        steep, signed = CURVES_SHARES
        return replace(
            self,
            steepness_km=self.steepness_km + steep * (steepness_km - self.steepness_km),
            slope_km=self.slope_km + signed * (slope_km - self.slope_km),
        )

    def height_km(self, field: RandomField) -> Doubles:
        """What one standard deviation of a field adds to each height."""
        km = self.slope_km if field.slides else self.steepness_km
        return field.height_km + field.frequency_shift * km


class Pairs:
    """Two sets of points, between which covariances are wanted."""

    def __init__(self, rows: Variability, columns: Variability, leg: Leg) -> None:
        self._a, self._b = a, b = rows.points, columns.points
        self._sets, self._leg = (rows, columns), leg
        self._activities = np.tile(rows.activity, 2)[:, :, None], np.tile(columns.activity, 2)
        self._apart = a.place_km[:, None] - b.place_km
        self._later_s = a.time_s[:, None] - b.time_s
        self._frequencies = (a.frequency[:, None] - b.frequency) ** 2
        self._hops = (np.log(a.hop_km)[:, None] - np.log(b.hop_km)) ** 2
        self._sideways = _sideways(a)[:, None], _sideways(b)
        self._alike = (self._sideways[0] * self._sideways[1].conj()).real

    def background(self, fields: Sequence[RandomField]) -> Doubles:
        """Without waves."""
        covariance = self._covariance(*fields)
        steeper_deg, life_s = STEEPER_DEG[1:]
        coning = np.outer(self._a.coning_km(), steeper_deg**2 * self._b.coning_km())
        covariance[len(self._a) :, len(self._b) :] += coning * np.exp(
            -((self._later_s / life_s) ** 2 / 2).clip(max=60)
        )
        a_modes, b_modes = (np.tile(points.mode, 2) for points in (self._a, self._b))
        if (is_alone := (a_modes[:, None] == b_modes) & np.isin(b_modes, _MIXED_MODES)).any():
            covariance += is_alone * self._covariance(_OTHER_MODE)
        return covariance

    def biases(self) -> Doubles:
        """What a radar's steady errors add."""
        return _bias_patterns(self._a, self._leg) @ _bias_patterns(self._b, self._leg).T

    def wave(self, scale: int, structure: RandomField) -> Doubles:
        """The large (0) or the medium (1), as strong as the activity makes it."""
        rows, columns = self._activities
        return np.asarray(rows[scale] * self._covariance(structure) * columns[scale])

    def waves(self, large: RandomField, medium: RandomField) -> Doubles:
        """Of both scales."""
        return self.wave(0, large) + self.wave(1, medium)

    def _covariance(self, *structures: RandomField) -> Doubles:
        """[2 × rows, 2 × columns], in km²."""
        heights = height_push = push_height = pushes = tilts = 0 * self._hops
        velocity = None
        for s in structures:
            if velocity != s.velocity_km_s:
                velocity = s.velocity_km_s
                apart = self._apart - velocity * self._later_s
                distances = apart.real**2 + apart.imag**2
                a_side, b_side = ((apart * side).real for side in self._sideways)
                both_sides, times = a_side * b_side, self._later_s**2
            exponent = distances * (-0.5 / s.scale_km**2) - times * (0.5 / s.scale_s**2)
            exponent -= self._frequencies * (0.5 / s.frequency_scale**2)
            exponent -= self._hops * (0.5 / s.hop_scale**2)
            alike = np.exp(exponent.clip(-60))  # which spares it numbers too small to be quick
            a_km, b_km = (each.height_km(s) for each in self._sets)
            slope, of_a = s.push_km / s.scale_km, a_km[:, None] * alike
            heights = heights + of_a * b_km
            height_push = height_push + of_a * (slope * b_side)
            push_height = push_height - alike * a_side * (slope * b_km)
            pushes = pushes + alike * s.push_km**2
            tilts = tilts + alike * both_sides * slope**2
        a_gain, b_gain = self._a.push_gain[:, None], self._b.push_gain
        pushes = (pushes * self._alike - tilts) * a_gain * b_gain
        blocks = [[heights, height_push * b_gain], [push_height * a_gain, pushes]]
        return np.asarray(self._leg.size**2 * np.block(blocks))


def variances(variability: Variability, leg: Leg, fields: Sequence[RandomField]) -> Doubles:
    """[3, point]: the prior's variance of the height, that of the push, and their covariance."""
    points, steep_km = variability.points, variability.steepness_km
    parts: list[tuple[RandomField, Any]] = [(s, np.ones(len(points))) for s in fields]
    parts += zip((LARGE_WAVES, MEDIUM_WAVES), variability.activity**2, strict=True)
    parts += [(_OTHER_MODE, 1.0 * np.isin(points.mode, _MIXED_MODES))]
    height_km, shift, push_km = UNRESOLVED_KM
    height = sum(on * variability.height_km(s) ** 2 for s, on in parts)
    push = sum(on * (s.push_km * points.push_gain) ** 2 for s, on in parts)
    own = leg.size**2 * np.stack([height + (height_km + shift * steep_km) ** 2, push + push_km**2])
    own = own + (_bias_patterns(points, leg) ** 2).sum(1).reshape(2, -1)
    return np.stack([own[0], own[1] + (STEEPER_DEG[1] * points.coning_km()) ** 2, 0 * own[0]])


def error_covariance(seen: Observations) -> Doubles:
    """Errors are smooth across a fix, and partly return with each visit: its coast is the same."""
    distances = np.abs(seen.place_km[:, None] - seen.place_km) ** 2
    distances = distances + (0.46 * (seen.range_km[:, None] - seen.range_km)) ** 2 * (
        seen.reach == 0
    )
    returning, common = (np.exp(-(distances / km**2).clip(0, 120) / 2) for km in ERROR_SCALES_KM)
    same_mode = seen.mode[:, None] == seen.mode
    returning = returning * np.exp(-np.abs(seen.time_s[:, None] - seen.time_s) / _PERSISTENCE_S)
    returning = returning * ((seen.sector[:, None] == seen.sector) & same_mode)
    common = common * ((seen.source[:, None] == seen.source) & same_mode)
    covariance = np.zeros((2 * len(seen), 2 * len(seen)))
    # A height that a fix is unsure of is mostly the matcher's prior, which is not evidence.
    guessed = np.hypot(1, seen.root_km[:, 0, 0].clip(max=60) * (seen.reach > 0) / GUESSED_KM)
    for column, (a, b, c) in enumerate(ERROR_SHARES):
        root = (seen.root_km[:, :, column].T * (1 if column else guessed)).reshape(-1)
        correlation = a * returning + b * common + c * np.eye(len(seen))
        covariance = covariance + root[:, None] * root * np.tile(correlation, (2, 2))
    return covariance


def _sideways(points: Reflections) -> Doubles:
    """The conjugate of the unit vector that is clockwise from each point."""
    return np.asarray(np.exp(-1j * (np.angle(points.place_km) + np.pi / 2)))


def _bias_patterns(points: Reflections, leg: Leg) -> Doubles:
    """[2 × point, 2]: roughly, what one standard deviation of each steady error adds."""
    boresight_deg, delay_km = _BIAS_SIGMAS
    is_radar = (points.reach > 0) if isinstance(points, Observations) else 1
    patterns = np.zeros((2, len(points), 2))
    patterns[0, :, 1] = (
        is_radar * delay_km * points.hop_km**2 / points.range_km / (4 * leg.height_km)
    )
    patterns[1, :, 0] = is_radar * np.radians(boresight_deg) * 0.92 * points.range_km
    return patterns.reshape(-1, 2)
