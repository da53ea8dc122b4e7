"""Dwells from `coastlock worker` processes to the consoles of the services on the same Redis.

They travel by publish and subscribe, so nothing is stored and the queue's memory is not drawn on.
"""

import io
import logging
from collections.abc import Callable
from contextlib import suppress
from threading import Event, Thread
from time import monotonic
from typing import Any, Self

import numpy as np

from coastlock.atlas.entry import LogEntry
from coastlock.console.cache import KeptDwell
from coastlock.console.summary import DwellSummary
from coastlock.dwell.write import npz_bytes
from coastlock.errors import QueueFullError, QueueUnavailableError
from coastlock.pipeline import Result
from coastlock.scans.connection import RedisConnection
from coastlock.scans.queue import PREFIX
from coastlock.settings import MIB, Settings

log = logging.getLogger(__name__)

# Every note is sent. Cells are sent within an allowance that suits a radar's pace and no more.
_BURST_BYTES = 8 * MIB
_BYTES_PER_S = 2 * MIB
_POLL_S = 0.2
_QUIET_S = 5.0  # after which a ping finds out whether Redis has vanished without a word


class Sender:
    """An observer of a worker's live results."""

    def __init__(self, settings: Settings) -> None:
        self._redis = _connect(settings)
        self._allowance_bytes, self._counted_at = float(_BURST_BYTES), monotonic()

    def __call__(self, result: Result) -> None:
        kept = KeptDwell.of(result)
        arrays = kept.arrays if self._can_afford(kept.nbytes) else {}
        note = np.frombuffer(kept.note.model_dump_json().encode(), np.uint8)
        entry = np.frombuffer(result.log_entry, np.uint8)
        with suppress(QueueUnavailableError, QueueFullError), self._redis.use() as client:
            client.publish(_channel(client), npz_bytes({"note": note, "entry": entry, **arrays}))

    def _can_afford(self, size: int) -> bool:
        before, self._counted_at = self._counted_at, monotonic()
        earned = _BYTES_PER_S * (self._counted_at - before)
        self._allowance_bytes = min(_BURST_BYTES, self._allowance_bytes + earned)
        if size > self._allowance_bytes:
            return False
        self._allowance_bytes -= size
        return True


class Receiver:
    """While entered, it hands on each dwell that a worker sends. It waits out Redis's outages."""

    def __init__(self, settings: Settings, on_dwell: Callable[[KeptDwell], None]) -> None:
        self._redis, self._on_dwell = _connect(settings), on_dwell
        self._closing = Event()

    def __enter__(self) -> Self:
        Thread(target=self._listen, name="relay", daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._closing.set()

    def _listen(self) -> None:
        while not self._closing.is_set():
            with (
                suppress(QueueUnavailableError, QueueFullError),
                self._redis.use() as client,
                client.pubsub() as subscription,
            ):
                subscription.subscribe(_channel(client))
                self._follow(subscription)
            self._closing.wait(_POLL_S)
        self._redis.close()

    def _follow(self, subscription: Any) -> None:
        """Until the connection is silent even to a ping."""
        pinged = False
        while not self._closing.is_set():
            message = subscription.get_message(timeout=_QUIET_S)
            if message is None and pinged:
                return
            if pinged := message is None:
                subscription.ping()
            elif message["type"] == "message":
                self._receive(message["data"])

    def _receive(self, content: bytes) -> None:
        try:
            with np.load(io.BytesIO(content)) as file:
                arrays = dict(file)
            note = DwellSummary.model_validate_json(arrays.pop("note").tobytes())
            entry = arrays.pop("entry").tobytes()
            self._on_dwell(KeptDwell(note, arrays, LogEntry.decoded(entry) if entry else None))
        except Exception:
            log.exception("a worker's dwell could not be shown in the console")


def _connect(settings: Settings) -> RedisConnection:
    assert settings.redis_url is not None
    url = settings.redis_url.get_secret_value()
    return RedisConnection(url, settings.redis_timeout_s, accept_lossy=settings.accept_lossy_redis)


def _channel(client: Any) -> str:
    """Unlike keys, channels are shared by all of a server's databases."""
    return f"{PREFIX}console:{client.get_connection_kwargs().get('db', 0)}"
