"""Starting and stopping the two long-running processes: the service, and a worker."""

import gc
import logging
import math
import os
import signal
import socket
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from threading import Thread
from typing import Any

import uvicorn
from prometheus_client import make_asgi_app
from starlette.types import ASGIApp

from coastlock.api.app import create_app
from coastlock.api.connections import IDLE_S, Connection, Connections
from coastlock.api.context import Service
from coastlock.api.guard import Guard, is_loopback
from coastlock.api.starting import Starting
from coastlock.atlas.atlas import Atlas
from coastlock.atlas.log import FixLog
from coastlock.atlas.monitor import monitored
from coastlock.console.backdrop import Backdrops
from coastlock.console.recent import RecentDwells
from coastlock.console.relay import Receiver, Sender
from coastlock.console.sites import Sites
from coastlock.errors import CoastlockError, InputError
from coastlock.runtime.data_folder import DataFolder, RunningService
from coastlock.runtime.engine import Engine
from coastlock.scans.service import ScanService
from coastlock.settings import MIB, Settings
from coastlock.system.compiled import compile_kernels_apart
from coastlock.system.logs import configure_logs
from coastlock.system.process import descriptor_limit

log = logging.getLogger(__name__)

_signals: list[int] = []


def serve(settings: Settings) -> None:
    """Until SIGTERM or SIGINT, after which the requests and queued dwells in hand are finished."""
    if settings.api_key is None and not is_loopback(settings.host):
        raise InputError(
            f"listening on {settings.host} would open the service to the network without a key; "
            "set COASTLOCK_API_KEY"
        )
    folder, recent = DataFolder(settings.data_dir), RecentDwells()
    with _process(settings) as parts:
        parts.enter_context(folder.owned())
        listener = parts.enter_context(_bound(settings.host, settings.port))
        guard = Guard(settings.api_key, settings.admin_key or folder.ensure_admin_key())
        starting, url = Starting(guard), _url(listener)
        http = parts.enter_context(ExitStack())
        is_serving = http.enter_context(_serving(starting, listener, settings))
        http.callback(starting.give_up)

        engine = _engine(settings, parts)
        engine.feed.subscribe_in_background("console", recent)
        if settings.redis_url:
            parts.enter_context(Receiver(settings, recent.add))
        bounds = settings.fix_log_days * 86400, settings.fix_log_mib * MIB
        atlas = Atlas(parts.enter_context(FixLog(folder.fix_log, *bounds)), settings.stale_fix_s)
        parts.enter_context(monitored(atlas))
        scans = parts.enter_context(ScanService(settings, engine, atlas.log))
        app, backdrops = create_app(), Backdrops(engine.land_mask)
        sites = Sites(atlas, engine.land_mask, settings.stale_fix_s)
        app.state.service = Service(settings, engine, guard, scans, recent, backdrops, atlas, sites)
        gc.freeze()  # a full collection would otherwise walk every imported module, mid-request
        parts.callback(http.close)  # requests end before the parts that they use
        parts.callback(scans.stop_waiting)
        folder.announce(RunningService(url=url, model_store=settings.store_path.resolve()))
        starting.open(app)
        log.info("serving", extra={"url": url, "data_dir": settings.data_dir})
        _run_until(lambda: None if is_serving() else "its HTTP server has ended")


def work(settings: Settings) -> None:
    """Until SIGTERM or SIGINT. A stuck dwell or a failed device ends it with an error."""
    for name in ("redis_url", "model_store"):
        if getattr(settings, name) is None:
            raise InputError(
                f"a worker needs --{name.replace('_', '-')} or COASTLOCK_{name.upper()}"
            )
    # One environment may serve both commands, and COASTLOCK_WORKERS=0 is meant for `serve`.
    settings = settings.model_copy(update={"workers": settings.workers or None})
    with _process(settings) as parts:
        if (port := settings.metrics_port) is not None:
            listener = parts.enter_context(_bound(settings.host, port))
            parts.enter_context(_serving(make_asgi_app(), listener, settings))
            port = listener.getsockname()[1]
        engine = _engine(settings, parts)
        engine.feed.subscribe_in_background("console", Sender(settings))
        gc.freeze()
        parts.enter_context(ScanService(settings, engine))
        log.info("working", extra={"metrics_port": port})
        _run_until(engine.health.problem)


@contextmanager
def _process(settings: Settings) -> Iterator[ExitStack]:
    configure_logs(settings.log_level)
    signal.signal(signal.SIGTERM, _unwind)
    with ExitStack() as parts:
        yield parts
    log.info("stopped")


def _unwind(number: int, _: object) -> None:
    """While starting. The compiler's callbacks can swallow the exit, so the signal is noted too."""
    _signals.append(number)
    sys.exit()


def _engine(settings: Settings, parts: ExitStack) -> Engine:
    compile_kernels_apart([sys.executable, "-P", "-m", "coastlock", "compile"])
    engine = Engine(settings)

    @parts.callback
    def abandon_stuck_work() -> None:
        if engine.health.is_working:  # Python would wait for that thread for ever
            log.error("stopped with a dwell unfinished")
            os._exit(1)

    return parts.enter_context(engine)


def _run_until(problem: Callable[[], str | None]) -> None:
    """Returns at a signal. From then on, only a second Ctrl-C interrupts the stopping."""
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda received, _: _signals.append(received))
    while not _signals:
        if found := problem():
            log.error("this process needs a restart", extra={"error": found})
            raise CoastlockError(f"this process needs a restart: {found}")
        time.sleep(0.05)
    signal.signal(signal.SIGINT, signal.default_int_handler)
    log.info("stopping")


@contextmanager
def _serving(
    app: ASGIApp, listener: socket.socket, settings: Settings
) -> Iterator[Callable[[], bool]]:
    """uvicorn runs on a thread of its own, where it leaves the signals to us."""
    stock = uvicorn.Config(app, http="httptools", ws="none", log_config=None)
    stock.load()
    connections = Connections(app, descriptor_limit(), settings.download_stall_s)
    protocol: Any = partial(Connection, stock.http_protocol_class, connections)
    config = uvicorn.Config(
        connections,
        http=protocol,
        ws="none",
        lifespan="off",
        log_config=None,
        access_log=False,
        proxy_headers=False,
        server_header=False,
        timeout_keep_alive=IDLE_S,
        timeout_graceful_shutdown=math.ceil(settings.dwell_deadline_s),
    )
    server = uvicorn.Server(config)
    thread = Thread(target=server.run, args=([listener],), name="http", daemon=True)
    thread.start()
    try:
        yield thread.is_alive
    finally:
        server.should_exit = True
        thread.join()


def _bound(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family)
    except OSError as error:
        raise InputError(f"cannot listen on {host} port {port}: {error.strerror}") from error


def _url(listener: socket.socket) -> str:
    """As a client on this host reaches it."""
    host, port = listener.getsockname()[:2]
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
