"""What the queue tells Prometheus. Gauges describe the whole queue, counters this process."""

from prometheus_client import Counter, Gauge, Histogram

from coastlock.scans.records import Load

UP = Gauge("coastlock_queue_up", "1 while Redis answers.")
DEPTH = Gauge("coastlock_queue_depth", "Dwells accepted and not yet finished.")
RUNNING = Gauge("coastlock_queue_running", "Dwells leased to a worker.")
OLDEST_AGE = Gauge("coastlock_queue_oldest_age_seconds", "Age of the oldest unfinished dwell.")
HELD = Gauge("coastlock_queue_bytes", "Inputs, results and the room kept for results.")
LIMIT = Gauge("coastlock_queue_limit_bytes", "The most that the queue may hold.")
WORKERS = Gauge("coastlock_queue_workers", "Worker processes with a recent heartbeat.")

FINISHED = Counter("coastlock_queue_finished", "Queued dwells finished here.", ["outcome"])
TAKEOVERS = Counter("coastlock_queue_takeovers", "Dwells begun here after a worker died on them.")
LATENCY = Histogram(
    "coastlock_queue_latency_seconds",
    "Time from a scan's submission to each dwell's result.",
    buckets=(0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 15, 60, 300, 1800),
)

for _outcome in ("done", "failed"):
    FINISHED.labels(_outcome)


def show_load(load: Load | None) -> None:
    """While Redis is down, the other gauges keep their last values."""
    UP.set(load is not None)
    if load is not None:
        DEPTH.set(load.waiting_dwells + load.running_dwells)
        RUNNING.set(load.running_dwells)
        OLDEST_AGE.set(load.oldest_age_s)
        HELD.set(load.held_bytes)
        LIMIT.set(load.limit_bytes)
        WORKERS.set(load.workers)
