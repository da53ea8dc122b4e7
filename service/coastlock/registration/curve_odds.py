"""Which of the library's curves suit a dwell, by all that it shows besides its coast.

No single sign may rule a curve out, so each likelihood has a floor.
"""

import numpy as np

from coastlock.dwell.times import instant_of
from coastlock.dwell.types import Doubles, Dwell, Floats, RadarGeometry
from coastlock.propagation.paths import E_HEIGHT_KM, MODES
from coastlock.registration import climatology
from coastlock.registration.cells import Indices, RadarCells
from coastlock.registration.channel import Channel, focusing_log_likelihood
from coastlock.registration.curves import RANGES_KM, Library, Stepped
from coastlock.system.compiled import Floats1, kernel

_MOST_TRIED, _MOST_CURVES = 3000, 400
# A width and a floor for each sign.
_SKIP_KM = 250.0, 0.04  # how far before the first range an operator puts the skip edge
_EDGE_KM = 35.0, 0.05
_LOG_CARRIER = 0.22, 0.03
_HINT_SIGMA_KM, _LAYER_SPREAD_KM = 30.0, 12.0
_USUAL_F_KM = 300.0
_LEDGE_ODDS = (-0.4, 0.1, 0.6), (0.06, 0.5, 2.5)  # by the sine of the sun's elevation
_UNDATED_SUN_SINE = -0.15


def likely_curves(
    dwell: Dwell, cells: RadarCells, channel: Channel | None, at_km: Doubles
) -> tuple[Doubles, Doubles]:
    """Heights [curve, at_km], and log odds that sum to 1 unless the power says more or less.

    The power's likelihood is taken over that of a mirror, which does not focus.
    """
    radar, way = cells.path.radar, MODES[cells.path.mode]
    library, range_km = Library.load("F-high" if way.leg == "F-high" else "F"), radar.range_km
    # A mixed path's F leg is longer than the mean of its two legs.
    is_mixed = way.out_by_e or way.back_by_e
    longer_km = is_mixed * (_USUAL_F_KM**2 - E_HEIGHT_KM**2) / range_km.mean()

    def read(table: Floats | Stepped, curves: Indices, group_km: Doubles) -> Floats:
        place = np.interp(group_km / way.hops + longer_km, RANGES_KM, np.arange(len(RANGES_KM)))
        low, high = int(place.min(initial=len(RANGES_KM))), int(place.max(initial=0)) + 2
        weights = 1 - np.abs(np.arange(len(RANGES_KM))[low:high, None] - place)
        return np.asarray(table[curves, low:high] @ np.maximum(weights, 0).astype(np.float32))

    edge_km = channel.skip_edge_km() if channel else None
    before_km = float(edge_km or range_km.min()) - way.hops * (library.skip_km - float(longer_km))
    odds = (
        (np.exp(-np.abs(before_km) / _SKIP_KM[0]) + _SKIP_KM[1])
        * (1 + np.tanh(before_km / 50 + 0.5))
        / 2
    )
    if edge_km:
        odds = _bell(before_km, _EDGE_KM[0], 0) + _EDGE_KM[1] * odds
    if dwell.axis:
        odds *= _bell(np.log(library.carrier_hz / dwell.axis.carrier_hz), *_LOG_CARRIER)
    odds *= 1 + (_ledge_odds(dwell, cells) - 1) * library.ledge
    if way.leg != "F-high":
        middle = np.abs(RANGES_KM - range_km.mean() / way.hops).argmin()
        odds *= hint_odds(radar, library.height_km[:, middle])
    odds += 1e-12
    kept, log_odds = thinned(np.log(odds / odds.sum()), _MOST_TRIED)
    if channel and not is_mixed:
        band_km, power_db, whitener = channel.bands()
        expected_db = read(library.power_db, kept, band_km)
        log_odds += focusing_log_likelihood(power_db, expected_db, whitener)
        log_odds -= focusing_log_likelihood(power_db, 0 * expected_db[:1], whitener)
    again, log_odds = thinned(log_odds, _MOST_CURVES)
    return read(library.height_km, kept[again], at_km).astype(float), log_odds


def _ledge_odds(dwell: Dwell, cells: RadarCells) -> float:
    """Of a curve with a ledge, against one without. Sunlight makes ledges, as it makes F1."""
    sun_sine = _UNDATED_SUN_SINE
    if dwell.time:
        lat, lon = cells.plane.to_lat_lon(cells.nominal.mean() / 2)
        sun_sine = climatology.sun_sine(instant_of(dwell.time), float(lat), float(lon))
    return float(np.interp(sun_sine, *_LEDGE_ODDS))


def hint_odds(radar: RadarGeometry, height_km: Doubles | Floats) -> Doubles:
    """The hint is mostly right to its standard deviation, but may be for another layer."""
    if radar.virtual_height_km is None:
        return np.ones(len(height_km))
    given_km = radar.virtual_height_sigma_km
    sigma_km = float(np.hypot(_HINT_SIGMA_KM if given_km is None else given_km, _LAYER_SPREAD_KM))
    miss_km = height_km - radar.virtual_height_km
    return _bell(miss_km, sigma_km, 0.005) + 0.1 * _bell(miss_km, 2.2 * sigma_km, 0)


def thinned(log_odds: Doubles, most: int) -> tuple[Indices, Doubles]:
    """At most so many indices, by systematic resampling, with odds that stand for the rest too."""
    weights = np.exp(0.6 * (log_odds - log_odds.max()))  # flattened, to keep some unlikely ones
    weights *= most / weights.sum()
    kept = _drawn(weights)
    return kept, log_odds[kept] - np.log(np.minimum(weights[kept], 1), dtype=float)


@kernel
def _drawn(weights: Floats1) -> Indices:
    """Those at which the weights' running sum passes the middle between two whole numbers."""
    kept, count, total = np.empty(len(weights), np.intp), 0, 0.5
    for index, weight in enumerate(weights):
        total += weight
        if total >= 1:
            kept[count], count, total = index, count + 1, total - int(total)
    return kept[:count]


def _bell(miss: Doubles | Floats, width: float, floor: float) -> Doubles:
    # The cap keeps the result out of the denormal range, where arithmetic crawls.
    return np.asarray(np.exp(-np.minimum((miss / width) ** 2 / 2, 30)) + floor)
