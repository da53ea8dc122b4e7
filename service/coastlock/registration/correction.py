"""From a match to positions, offsets and their uncertainty."""

from dataclasses import replace

import numpy as np

from coastlock.dwell.types import Doubles, Positions, RadarGeometry
from coastlock.earth.plane import displacement_km, turn
from coastlock.registration.fix import Fix, Registration
from coastlock.registration.refine import Match, Matcher, coast_weights

_CHART_ERROR_KM = 0.4  # in each direction; no number of cells averages it away


class Solution:
    """A match, seen on the ground. Vectors are (away from the radar, clockwise)."""

    def __init__(self, matcher: Matcher, match: Match) -> None:
        self._matcher, self.match = matcher, match
        cells, field, every = matcher.cells, matcher.field, matcher.cells.every
        self._along, across = field.at(every, match.coefficients)
        self._places, rates = cells.rates(every, self._along, across)
        self._rates = rates = cells.on_ground(rates)
        self._coast = coast_weights(match.share)
        # [2, mode]: how the offset at the coast depends on the coefficients.
        self._at_coast = np.stack(
            [field.total(part * self._coast) for part in (rates.real, rates.imag)]
        )
        offset = self._coast @ cells.on_ground(self._places - cells.nominal)
        self.offset_km = np.array([offset.real, offset.imag])
        floor = _CHART_ERROR_KM**2 * np.eye(2)
        self.covariance_km2 = self._at_coast @ match.covariance @ self._at_coast.T + floor

    def error95_km(self) -> Doubles:
        """[cell]: the radius of the circle that holds 95 % of each cell's error ellipse."""
        along, across, both = self._matcher.field.covariances(self.match.covariance)
        u, v = self._rates
        # For a complex error z, the ellipse's axes are (E|z|² ± |E z²|) / 2.
        total = abs(u) ** 2 * along + abs(v) ** 2 * across + 2 * (u * v.conj()).real * both
        mean = total / 2 + _CHART_ERROR_KM**2
        swing = abs(u**2 * along + v**2 * across + 2 * u * v * both) / 2
        major, minor = mean + swing, np.maximum(mean - swing, 0)
        # From 1.96 σ for a line to 2.45 σ for a circle; within 1 % of the exact radius.
        return np.asarray(np.sqrt(major) * (1.96 + 0.488 * (minor / major) ** 1.4))

    def unfixed_along(self, tangent: Doubles) -> "Solution":
        """This solution with the prior's offset, which is zero, and variance in one direction."""
        offsets = self._matcher.field.offsets
        slide = np.zeros_like(self.match.coefficients)
        slide[offsets] = np.linalg.lstsq(self._at_coast[:, offsets], tangent)[0]
        reading = tangent @ self._at_coast
        forget = np.eye(len(slide)) - np.outer(slide, reading)
        covariance = forget @ self.match.covariance @ forget.T
        covariance += np.outer(slide, slide) * (reading @ reading)
        slid = self
        for _ in range(2):  # ground range is not quite linear in height
            coefficients = slid.match.coefficients - slide * (tangent @ slid.offset_km)
            slid = Solution(
                self._matcher, replace(self.match, coefficients=coefficients, covariance=covariance)
            )
        return slid

    def fix(
        self,
        verdict: Registration,
        geometry: RadarGeometry | Positions,
        nominal: Positions,
        normal: Doubles | None = None,
    ) -> Fix:
        """`normal` is the one direction that a partial fix constrains."""
        cells, grid = self._matcher.cells, self._matcher.grid
        is_radar = isinstance(geometry, RadarGeometry)
        coast = self._coast @ cells.nominal
        ahead = coast + (coast / abs(coast) if is_radar else 1)
        (lat, next_lat), (lon, next_lon) = cells.plane.to_lat_lon([coast, ahead])
        away_deg = float(np.angle(displacement_km(lat, lon, next_lat, next_lon), deg=True))
        away = turn(away_deg)
        to_map = np.array([[away.imag, away.real], [away.real, -away.imag]])
        covariance = self.covariance_km2 if is_radar else to_map @ self.covariance_km2 @ to_map.T

        fields = verdict.copy()
        if normal is not None:
            bearing_deg = away_deg + np.degrees(np.arctan2(normal[1], normal[0]))
            fields["constrained_bearing_deg"] = float(bearing_deg % 180)
        if isinstance(geometry, RadarGeometry):
            fields["range_offset_km"], fields["cross_range_offset_km"] = self.offset_km.tolist()
            extra_km = float(self._coast @ self._along)
            fields["virtual_height_km"] = geometry.virtual_height_km + extra_km
        fields["east_offset_km"], fields["north_offset_km"] = (to_map @ self.offset_km).tolist()
        fields["covariance_km2"] = ((covariance + covariance.T) / 2).tolist()
        fields["lat"], fields["lon"] = cells.plane.to_lat_lon(self._places.reshape(grid))
        fields["error95_km"] = self.error95_km().reshape(grid)
        return Fix(fields, nominal, (float(lat), float(lon)))
