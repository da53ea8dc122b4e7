"""What the console's routes share."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass

from starlette.requests import Request

from coastlock.api.console.backdrop import Backdrops
from coastlock.live.engine import Engine
from coastlock.live.history import History
from coastlock.scans.relay import Receiver
from coastlock.settings import Settings


@dataclass(frozen=True)
class Console:
    history: History
    backdrops: Backdrops


@contextmanager
def open_console(settings: Settings, engine: Engine) -> Iterator[Console]:
    """It hears of this process's dwells, and of those of the workers on an outside Redis."""
    history = History(settings.stale_fix_s)
    engine.feed.subscribe_in_background("console", history)
    with Receiver(settings, history.add) if settings.redis_url else nullcontext():
        yield Console(history, Backdrops(engine.land_mask))


def console_of(request: Request) -> Console:
    console: Console = request.app.state.console
    return console
