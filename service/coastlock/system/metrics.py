"""What a process tells Prometheus. No label holds a request's text or a site's position."""

from prometheus_client import Counter, Gauge, Histogram, disable_created_metrics

disable_created_metrics()  # type: ignore[no-untyped-call]

_SECONDS = (0.001, 0.0025, 0.005, 0.01, 0.02, 0.035, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 15, 60)

REQUESTS = Counter("coastlock_requests", "HTTP requests answered.", ["route", "method", "status"])
REQUEST_SECONDS = Histogram(
    "coastlock_request_seconds", "Time to answer a request.", ["route"], buckets=_SECONDS
)
IN_FLIGHT_BYTES = Gauge("coastlock_in_flight_bytes", "Memory claimed by requests in progress.")

STAGE_SECONDS = Histogram(
    "coastlock_stage_seconds", "Time in each stage of a live dwell.", ["stage"], buckets=_SECONDS
)
DWELLS = Counter("coastlock_dwells", "Live dwells classified.")
CELLS = Counter("coastlock_cells", "Cells of live dwells, by class.", ["class"])
FIXES = Counter("coastlock_fixes", "Registrations of live dwells, by status.", ["status"])
LAST_DWELL = Gauge("coastlock_last_dwell_timestamp_seconds", "When the last live dwell ended.")
LAST_OK_FIX = Gauge("coastlock_last_ok_fix_timestamp_seconds", "When the last ok fix was made.")
CONFIDENCE = Gauge("coastlock_mean_confidence", "Moving mean of the usable cells' confidence.")
DOMAIN_WEIGHT = Gauge(
    "coastlock_mean_domain_weight", "Moving mean of each training domain's weight.", ["domain"]
)
SKIPPED = Counter(
    "coastlock_observer_skipped", "Live results that a busy observer did not see.", ["observer"]
)

FIX_LOG_UP = Gauge("coastlock_fix_log_up", "0 while the fix log cannot be written or read.")
FIX_LOG_BYTES = Gauge("coastlock_fix_log_bytes", "The part of the fix log's file that is in use.")
FIX_LOG_DAMAGE = Counter("coastlock_fix_log_damage", "Times that the fix log was found damaged.")
FIX_LOG_LOST = Counter("coastlock_fix_log_lost", "Entries lost before their time.", ["cause"])

ACTIVE_MODEL = Gauge("coastlock_active_model", "1 for what serves.", ["version", "device"])
CPU_FALLBACK = Gauge("coastlock_cpu_fallback", "1 when there is a GPU but the CPU serves.")
SWAPS = Counter("coastlock_swaps", "Attempts to change the active version.", ["outcome"])

SHADOW_CELLS = Counter(
    "coastlock_shadow_cells", "Usable cells scored by the shadow version.", ["version", "outcome"]
)
SHADOW_SECONDS = Histogram(
    "coastlock_shadow_seconds",
    "Time to classify the dwells that both versions saw.",
    ["role"],
    buckets=_SECONDS,
)

# Gauges describe the whole queue, and counters this process.
QUEUE_UP = Gauge("coastlock_queue_up", "1 while Redis answers.")
QUEUE_DEPTH = Gauge("coastlock_queue_depth", "Dwells accepted and not yet finished.")
QUEUE_RUNNING = Gauge("coastlock_queue_running", "Dwells leased to a worker.")
QUEUE_BLOCKED = Gauge("coastlock_queue_blocked", "Dwells that a worker tried and could not run.")
QUEUE_OLDEST_AGE = Gauge(
    "coastlock_queue_oldest_age_seconds", "Age of the oldest unfinished dwell."
)
QUEUE_HELD = Gauge("coastlock_queue_bytes", "Inputs, results and the room kept for results.")
QUEUE_LIMIT = Gauge("coastlock_queue_limit_bytes", "The most that the queue may hold.")
QUEUE_WORKERS = Gauge("coastlock_queue_workers", "Worker processes with a recent heartbeat.")

QUEUE_FINISHED = Counter("coastlock_queue_finished", "Queued dwells finished here.", ["outcome"])
QUEUE_TAKEOVERS = Counter(
    "coastlock_queue_takeovers", "Dwells begun here after a worker died on them."
)
QUEUE_LATENCY = Histogram(
    "coastlock_queue_latency_seconds",
    "Time from a scan's submission to each dwell's result.",
    buckets=(0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 15, 60, 300, 1800),
)

# A series that first appears at 1 shows no increase, so alerts would miss the first event.
for _status in ("ok", "partial", "refused"):
    FIXES.labels(_status)
for _cause in ("size", "unwritten", "unshared", "unreadable", "missed"):
    FIX_LOG_LOST.labels(_cause)
FIX_LOG_UP.set(1)
for _outcome in ("done", "refused"):
    SWAPS.labels(_outcome)
for _outcome in ("done", "failed"):
    QUEUE_FINISHED.labels(_outcome)
