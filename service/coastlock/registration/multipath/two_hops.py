"""Two hops have a skip edge of their own. Any echo before it has come by one."""

from dataclasses import replace

import numpy as np

from coastlock.dwell.types import Mask, RadarGeometry
from coastlock.propagation.mirror import Mirror
from coastlock.registration.modes import ModeFix
from coastlock.registration.multipath.balance import Balance

_ROWS, _BEAMS = 3, 5  # over which the power is averaged on each side of a step
_STEP = 1.6  # of the power's logarithm
_SKIP_KM = 500.0  # the edge lies no farther into a dwell
_LOWER = 0.9  # one hop's shallower ray turns at this share of the height of two
_HEIGHT_SIGMA_KM, _RADIUS_KM = 40.0, 80.0


def with_one_hop(two: ModeFix, radar: RadarGeometry, balance: Balance) -> list[ModeFix]:
    """`two`, and F if a step up in power shows it. No coast has fixed F, so it is refused."""
    before = _before_step(radar, balance)
    if not (before & balance.usable.reshape(before.shape)).any():
        return [two]
    fields, path = two.fix.fields.copy(), Mirror(radar)
    fields["status"], fields["reason"] = "refused", "one hop was not matched"
    fields["virtual_height_km"] *= _LOWER
    fields["virtual_height_sigma_km"] = _HEIGHT_SIGMA_KM
    higher_km = fields["virtual_height_km"] - path.height_km
    places = path.ground(radar.range_km[:, None], radar.azimuth_deg, higher_km)
    fields["lat"], fields["lon"] = path.plane.to_lat_lon(places)
    fields["error95_km"] = np.full(before.shape, _RADIUS_KM)
    last_km = radar.range_km[np.nonzero(before)[0]].max() + _ROWS * path.range_cell_km.mean()
    contends = np.broadcast_to(radar.range_km[:, None] <= last_km, before.shape)
    one = replace(two.fix, fields=fields, solution=None)
    return [
        replace(two, share=1 - before.astype(float), reach=two.reach & ~before),
        ModeFix("F", one, before.astype(float), before, contends),
    ]


def _before_step(radar: RadarGeometry, balance: Balance) -> Mask:
    """[range, azimuth]. The edge slants with any tilt, so each beam has its own."""
    from scipy.ndimage import median_filter, uniform_filter

    order = np.argsort(radar.range_km)
    values = np.array([balance.level, balance.land, np.ones(len(balance.land))]) * balance.usable
    *totals, count = uniform_filter(values.reshape(3, *balance.grid)[:, order], (0, _ROWS, _BEAMS))
    means = np.where(count > 0.5, totals / count.clip(0.1), np.nan)
    means = np.pad(means, ((0, 0), (2, 2), (0, 0)), "edge")
    rise, more_land = np.nan_to_num(means[:, 4:] - means[:, :-4])
    rise -= np.median(rise) + 2 * np.abs(more_land)  # a coast makes a step of its own
    rise *= radar.range_km[order, None] < radar.range_km.min() + _SKIP_KM
    edge = median_filter(np.where(rise.max(axis=0) > _STEP, rise.argmax(axis=0), 0), _BEAMS)
    return np.asarray(order.argsort()[:, None] < edge)
