"""A fix, and how a match fills in its fields."""

from dataclasses import dataclass, replace

import numpy as np

from coastlock.dwell.types import Doubles, Mask, Positions
from coastlock.earth.plane import displacement_km, turn
from coastlock.propagation.paths import TOP_OF_E_KM
from coastlock.registration.cells import RadarCells
from coastlock.registration.fix_fields import Registration, Status
from coastlock.registration.refine import Match, Matcher, coast_weights
from coastlock.registration.solution import CHART_ERROR_KM, Solution, radius95_km

# The map cannot show what a wave does within a broad beam: this share of its width over a fine one.
_BEAM_ERROR, _FINE_BEAM_KM = 0.09, 15.0
_UNRESOLVED = 0.8  # waves too short for the nodes, over the ripples that were fitted


@dataclass(frozen=True)
class Fix:
    """A dwell's registration. What does not apply is absent from `fields`, never zero."""

    fields: Registration
    nominal: Positions
    coast: tuple[float, float] | None = None  # the nominal latitude and longitude of the offsets
    solution: Solution | None = None  # unless refused, or the dwell had no radar coordinates
    solutions: tuple[tuple[float, Solution], ...] = ()  # of each fixed mode, with its share
    # [range, azimuth]: the land share that the strongest mode sees, where the others see other
    # ground and so mislead the map; NaN elsewhere.
    unmixed_land: Doubles | None = None
    # Each mode's positions in all cells, and the cells that it places.
    grounds: tuple[tuple[Positions, Mask], ...] = ()

    @classmethod
    def refused(cls, reason: str, nominal: Positions) -> "Fix":
        return cls({"status": "refused", "reason": reason}, nominal)

    def widened(self, least_km: Doubles) -> "Fix":
        """With at least these radii [range, azimuth]."""
        fields = self.fields.copy()
        fields["error95_km"] = np.maximum(fields["error95_km"], least_km)
        return replace(self, fields=fields)

    @property
    def status(self) -> Status:
        return self.fields["status"]

    @property
    def reason(self) -> str:
        return self.fields["reason"]

    @property
    def corrected(self) -> Positions | None:
        """None when the fix was refused."""
        return Positions(self.fields["lat"], self.fields["lon"]) if "lat" in self.fields else None

    @property
    def positions(self) -> Positions:
        """The best that is known: corrected, or nominal when the fix was refused."""
        return self.corrected or self.nominal

    @property
    def smooth_parts(self) -> tuple[tuple[Positions, Mask], ...]:
        """`positions` leap where the mode changes. These do not, so outlines are drawn by them."""
        return self.grounds or ((self.positions, self.positions.placed),)


class Correction:
    """A match, seen on the ground. Vectors are (away from the radar, clockwise)."""

    def __init__(
        self,
        matcher: Matcher,
        match: Match,
        covariance: Doubles,
        doubt_km: Doubles,
        lit: Mask,
    ) -> None:
        """`doubt_km` [cell] is the standard deviation that other paths add to `along`.

        The offset and the mean radius are those of the `lit` cells; the latter by this layer alone.
        """
        self.matcher, self.match, self._covariance = matcher, match, covariance
        self.doubt_km, self._lit = doubt_km, lit
        cells, field, every = matcher.cells, matcher.field, matcher.cells.every
        self._along, self._across = field.at(every, match.coefficients)
        self.places, rates = cells.rates(every, self._along, self._across)
        rates = cells.on_ground(rates)
        self._coast = coast_weights(match.share * lit)
        # [2, coefficient]: how the offset at the coast depends on the coefficients.
        self._at_coast = np.stack(
            [field.total(part * self._coast) for part in (rates.real, rates.imag)]
        )
        offset = self._coast @ cells.on_ground(self.places - cells.nominal)
        self.offset_km = np.array([offset.real, offset.imag])
        self.covariances = field.covariances(covariance)
        self.covariances[0] += (_UNRESOLVED * field.ripple_km(match.coefficients)) ** 2
        self.covariances[1] += (_BEAM_ERROR * (np.abs(cells.width) - _FINE_BEAM_KM).clip(0)) ** 2
        self.own_radius_km = radius95_km(rates, self.covariances)
        self.mean_radius_km = float(np.average(self.own_radius_km, weights=lit))
        self.covariances[0] += doubt_km**2
        self.error95_km = radius95_km(rates, self.covariances)
        floor = CHART_ERROR_KM**2 * np.eye(2)
        self.covariance_km2 = self._at_coast @ covariance @ self._at_coast.T + floor

    def unfixed_along(self, tangent: Doubles) -> "Correction":
        """This solution with the prior's offset, which is zero, and variance in one direction."""
        field = self.matcher.field
        offsets = np.array([field.of(1, 0, 0), field.of(0, 0, 1)])
        shares = np.linalg.lstsq(self._at_coast @ offsets.T, tangent)[0]
        slide, prior_km = (
            shares @ offsets,
            tangent @ self._at_coast @ offsets.T * self.matcher.cells.sigmas_km,
        )
        reading = tangent @ self._at_coast
        forget = np.eye(len(slide)) - np.outer(slide, reading)
        covariance = forget @ self._covariance @ forget.T
        covariance += np.outer(slide, slide) * max(
            prior_km @ prior_km, (tangent @ self.offset_km) ** 2 / 2
        )
        slid = self
        for _ in range(3):  # ground range is not quite linear in height
            coefficients = slid.match.coefficients - slide * (tangent @ slid.offset_km)
            slid = Correction(
                self.matcher,
                replace(self.match, coefficients=coefficients),
                covariance,
                self.doubt_km,
                self._lit,
            )
        return slid

    def fix(self, verdict: Registration, nominal: Positions, normal: Doubles | None = None) -> Fix:
        """`normal` is the one direction that a partial fix constrains."""
        cells, grid = self.matcher.cells, self.matcher.cells.grid
        is_radar = isinstance(cells, RadarCells)
        coast = self._coast @ cells.nominal
        ahead = coast + (coast / abs(coast) if is_radar else 1)
        (lat, next_lat), (lon, next_lon) = cells.plane.to_lat_lon([coast, ahead])
        away_deg = float(np.angle(displacement_km(lat, lon, next_lat, next_lon), deg=True))
        away = turn(away_deg)
        to_map = np.array([[away.imag, away.real], [away.real, -away.imag]])
        covariance = self.covariance_km2 if is_radar else to_map @ self.covariance_km2 @ to_map.T

        fields, solution = verdict.copy(), None
        covariances = self.covariances
        if normal is not None:
            bearing_deg = away_deg + np.degrees(np.arctan2(normal[1], normal[0]))
            fields["constrained_bearing_deg"] = float(bearing_deg % 180)
        if isinstance(cells, RadarCells):
            fields["range_offset_km"], fields["cross_range_offset_km"] = self.offset_km.tolist()
            means = np.stack([cells.base_km + self._along, cells.hops * self._across])
            fields["virtual_height_km"] = float(self._coast @ means[0])
            mean = self.matcher.field.total(np.stack([self._coast, 0 * self._coast]))
            fields["virtual_height_sigma_km"] = float(
                np.hypot(np.sqrt(mean @ self._covariance @ mean), CHART_ERROR_KM)
            )
            is_e = cells.path.mode == "F" and fields["virtual_height_km"] < TOP_OF_E_KM
            mode = "E" if is_e else cells.path.mode
            scales = np.array([[1], [cells.hops**2], [cells.hops]])
            solution = Solution.tabulate(cells.path.radar, mode, means, covariances * scales)
        fields["east_offset_km"], fields["north_offset_km"] = (to_map @ self.offset_km).tolist()
        fields["covariance_km2"] = ((covariance + covariance.T) / 2).tolist()
        fields["lat"], fields["lon"] = cells.plane.to_lat_lon(self.places.reshape(grid))
        fields["error95_km"] = self.error95_km.reshape(grid)
        return Fix(fields, nominal, (float(lat), float(lon)), solution)
