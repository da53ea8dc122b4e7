"""The threads that work on dwells, so that the event loop never does."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from fastapi import HTTPException

from coastlock.runtime.health import Health
from coastlock.system.process import cpu_quota

T = TypeVar("T")


class Lanes:
    """Large dwells go one at a time, which bounds their memory and lets small ones pass them."""

    def __init__(self, health: Health) -> None:
        self._health = health
        self._small = ThreadPoolExecutor(max(2, cpu_quota()), "small")
        self._large = ThreadPoolExecutor(1, "large")

    async def run(self, work: Callable[[], T], *, large: bool) -> T:
        def watched() -> T:
            with self._health.watch():
                return work()

        lane = self._large if large else self._small
        try:
            async with asyncio.timeout(self._health.deadline_s):
                return await asyncio.get_running_loop().run_in_executor(lane, watched)
        except TimeoutError:
            message = f"the dwell was not done within {self._health.deadline_s:g} s"
            raise HTTPException(503, message) from None
