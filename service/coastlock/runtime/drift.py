"""What live results say about the radar and the model, as metrics."""

from threading import Lock

import numpy as np

from coastlock.dwell.types import UNKNOWN
from coastlock.pipeline import Result
from coastlock.system import metrics

_MEMORY_DWELLS = 20


def count_result(result: Result) -> None:
    metrics.DWELLS.inc()
    metrics.LAST_DWELL.set_to_current_time()
    for stage, seconds in result.stage_seconds.items():
        metrics.STAGE_SECONDS.labels(stage).observe(seconds)
    cells = np.bincount(result.map.labels.ravel(), minlength=UNKNOWN + 1)
    for label, name in (*enumerate(result.map.classes), (UNKNOWN, "unknown")):
        metrics.CELLS.labels(name).inc(int(cells[label]))
    if result.fix is not None:
        metrics.FIXES.labels(result.fix.status).inc()
        if result.fix.status == "ok":
            metrics.LAST_OK_FIX.set_to_current_time()


class Drift:
    """Moving means of confidence and domain weights, begun afresh with each model version."""

    def __init__(self) -> None:
        self._lock = Lock()
        self._version = ""
        self._dwells = 0
        self._means = np.zeros(0)  # confidence, then each domain's weight

    def __call__(self, result: Result) -> None:
        clutter = result.map
        if not (usable_cells := np.count_nonzero(clutter.usable)):
            return
        confidence = clutter.confidence.sum() / usable_cells
        latest = np.array([confidence, *clutter.mean_domain_weights.values()])
        with self._lock:
            if result.model_version != self._version:
                self._version, self._dwells, self._means = result.model_version, 0, latest
                metrics.DOMAIN_WEIGHT.clear()
            self._dwells += 1
            self._means += (latest - self._means) / min(self._dwells, _MEMORY_DWELLS)
            metrics.CONFIDENCE.set(self._means[0])
            for domain, weight in zip(clutter.domains, self._means[1:], strict=True):
                metrics.DOMAIN_WEIGHT.labels(domain).set(weight)
