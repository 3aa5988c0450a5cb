"""One budget for all upkeep in a process: a piece at a time, in turns, and behind requests."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from ebbtide.memory.traffic import Traffic

LONGEST_REST_SECONDS = 10
GLANCE_SECONDS = 0.01


class Pacer:
    def __init__(self, traffic: Traffic, share: float) -> None:
        """While requests keep coming, upkeep takes `share` of the time."""
        self._rest_factor = 1 / share - 1
        self._traffic = traffic
        self._queue = asyncio.Lock()
        self._rested_at = 0.0

    @asynccontextmanager
    async def piece(self) -> AsyncIterator[None]:
        async with self._queue:
            while self._traffic.is_busy and time.monotonic() < self._rested_at:
                await asyncio.sleep(GLANCE_SECONDS)
            began = time.monotonic()
            try:
                yield
            finally:
                ended = time.monotonic()
                rest = self._rest_factor * (ended - began)
                self._rested_at = ended + min(LONGEST_REST_SECONDS, rest)
