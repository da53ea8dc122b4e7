"""Each radar's and sector's metrics. They are read from the log, so a restart changes nothing."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice

from prometheus_client import REGISTRY
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from coastlock.atlas.atlas import Atlas
from coastlock.atlas.radars import sectors_of, seen_s

_RADARS, _SECTORS = 16, 32  # the most recently heard, which bounds the labels' values

_BY_SECTOR = {
    "sector_last_dwell_timestamp_seconds": "The time of a sector's latest registered dwell.",
    "sector_last_ok_fix_timestamp_seconds": "The time of its latest ok fix; 0 if it has had none.",
}
_BY_RADAR = {
    "boresight_error_degrees": "A radar's steady error of boresight, and its 95 % interval.",
    "delay_error_meters": "A radar's steady error of group range, and its 95 % interval.",
}


class _Gauges(Collector):
    def __init__(self, atlas: Atlas) -> None:
        self._atlas = atlas

    def describe(self) -> list[GaugeMetricFamily]:
        """With this, registering does not read the log."""
        return [
            GaugeMetricFamily(f"coastlock_{name}", meaning, labels=["radar", label])
            for label, meanings in (("sector", _BY_SECTOR), ("bound", _BY_RADAR))
            for name, meaning in meanings.items()
        ]

    def collect(self) -> list[GaugeMetricFamily]:
        dwells, fixes, boresight, delay = gauges = self.describe()
        radars = list(self._atlas.radars.by_site.values())
        # Beside a real radar, the end of a simulation must not raise an alert.
        for radar in ([r for r in radars if not r.is_simulated] or radars)[:_RADARS]:
            for name, sector in islice(sectors_of(self._atlas.log, radar).items(), _SECTORS):
                dwells.add_metric([radar.id, name], seen_s(sector.latest))
                fixes.add_metric(
                    [radar.id, name], seen_s(sector.latest_ok) if sector.latest_ok else 0
                )
            biases = self._atlas.biases(radar)
            degrees = biases["boresight_error_deg"], *biases["boresight_interval_deg"]
            km = biases["delay_error_km"], *biases["delay_interval_km"]
            for n, bound in enumerate(("estimate", "low", "high")):
                boresight.add_metric([radar.id, bound], degrees[n])
                delay.add_metric([radar.id, bound], 1e3 * km[n])
        return gauges


@contextmanager
def monitored(atlas: Atlas) -> Iterator[None]:
    """For the length of the block, `/metrics` shows this atlas."""
    REGISTRY.register(gauges := _Gauges(atlas))
    try:
        yield
    finally:
        REGISTRY.unregister(gauges)
