"""A process that only works on the queue."""

import logging
import signal
import time

from prometheus_client import start_http_server

from coastlock.console.relay import Sender
from coastlock.errors import CoastlockError, InputError
from coastlock.runtime.engine import Engine
from coastlock.scans.service import ScanService
from coastlock.settings import Settings
from coastlock.system.logs import configure_logs
from coastlock.system.process import tune_process

log = logging.getLogger(__name__)


def work(settings: Settings) -> None:
    """Until SIGTERM or SIGINT. A stuck dwell or a failed device ends it with an error."""
    for name in ("redis_url", "model_store"):
        if getattr(settings, name) is None:
            raise InputError(
                f"a worker needs --{name.replace('_', '-')} or COASTLOCK_{name.upper()}"
            )
    signals: list[int] = []
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda received, _: signals.append(received))
    configure_logs(settings.log_level)
    tune_process()
    # One environment may serve both commands, and COASTLOCK_WORKERS=0 is meant for `serve`.
    settings = settings.model_copy(update={"workers": settings.workers or None})
    with Engine(settings) as engine:
        engine.feed.subscribe_in_background("console", Sender(settings))
        port = None if settings.metrics_port is None else _serve_metrics(settings)
        with ScanService(settings, engine):
            log.info("working", extra={"metrics_port": port})
            while not signals:
                if problem := engine.health.problem():
                    raise CoastlockError(f"this worker needs a restart: {problem}")
                time.sleep(0.1)


def _serve_metrics(settings: Settings) -> int:
    try:
        server, _ = start_http_server(settings.metrics_port or 0, settings.host)
    except OSError as error:
        where = f"{settings.host} port {settings.metrics_port}"
        raise InputError(f"cannot listen on {where}: {error.strerror}") from error
    return int(server.server_port)
