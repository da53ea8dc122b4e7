"""Starting and stopping the service."""

import gc
import logging
import math
import os
import signal
import socket
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import FrameType

import uvicorn
from fastapi import FastAPI

from coastlock.api.app import create_app
from coastlock.api.context import Service
from coastlock.api.guard import Guard, is_loopback
from coastlock.api.protocol import Protocol
from coastlock.api.routes.console import open_console
from coastlock.errors import InputError
from coastlock.runtime.data_folder import DataFolder, RunningService
from coastlock.runtime.engine import Engine
from coastlock.scans.service import ScanService
from coastlock.settings import Settings
from coastlock.system.logs import configure_logs
from coastlock.system.process import tune_process

log = logging.getLogger(__name__)


def serve(settings: Settings) -> None:
    """Until SIGTERM or SIGINT, after which the requests in hand are finished."""
    if settings.api_key is None and not is_loopback(settings.host):
        raise InputError(
            f"listening on {settings.host} would open the service to the network without a key; "
            "set COASTLOCK_API_KEY"
        )
    configure_logs(settings.log_level)
    tune_process()
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())  # while starting, unwind what has begun
    folder = DataFolder(settings.data_dir)
    with (
        folder.owned(),
        _bound(settings) as listener,
        Engine(settings) as engine,
        open_console(settings, engine) as console,
        ScanService(settings, engine) as scans,
    ):
        guard = Guard(settings.api_key, settings.admin_key or folder.ensure_admin_key())
        app = create_app()
        app.state.service = Service(settings, engine, guard)
        app.state.scans = scans
        app.state.console = console
        url = _url(listener)
        folder.announce(RunningService(url=url, model_store=settings.store_path.resolve()))
        log.info("serving", extra={"url": url, "data_dir": settings.data_dir})
        gc.freeze()  # a full collection would otherwise walk every imported module, mid-request
        _Server(app, settings, on_stop=scans.stop_waiting).run([listener])
    if engine.health.is_working:  # Python would wait for that thread for ever
        log.error("stopped with a dwell unfinished")
        os._exit(1)
    log.info("stopped")


class _Server(uvicorn.Server):
    def __init__(self, app: FastAPI, settings: Settings, on_stop: Callable[[], None]) -> None:
        config = uvicorn.Config(
            app,
            http=Protocol,
            ws="none",
            lifespan="off",
            log_config=None,
            access_log=False,
            proxy_headers=False,
            server_header=False,
            timeout_keep_alive=75,
            timeout_graceful_shutdown=math.ceil(settings.dwell_deadline_s),
        )
        super().__init__(config)
        self._on_stop = on_stop

    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        """Unlike uvicorn's, it does not end the process by the signal, so `serve` can clean up."""
        self.force_exit = self.should_exit and sig == signal.SIGINT
        self.should_exit = True

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        log.info("stopping")
        self._on_stop()
        await super().shutdown(sockets)


@contextmanager
def _bound(settings: Settings) -> Iterator[socket.socket]:
    family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
    try:
        listener = socket.create_server((settings.host, settings.port), family=family)
    except OSError as error:
        where = f"{settings.host} port {settings.port}"
        raise InputError(f"cannot listen on {where}: {error.strerror}") from error
    with listener:
        yield listener


def _url(listener: socket.socket) -> str:
    """As a client on this host reaches it."""
    host, port = listener.getsockname()[:2]
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
