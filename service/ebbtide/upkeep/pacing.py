"""One budget for the loop's work in a process: a piece at a time, in turns, and behind requests."""

import asyncio
import time
from collections import Counter
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress

from ebbtide.core.traffic import Traffic

LONGEST_REST_SECONDS = 10
GLANCE_SECONDS = 0.01


class Pacer:
    def __init__(self, traffic: Traffic, share: float) -> None:
        """While requests keep coming, upkeep takes `share` of the time."""
        self._rest_factor = 1 / share - 1
        self._traffic = traffic
        # The first holds the turn.
        self._queue: list[asyncio.Event] = []
        self._callers: Counter[str] = Counter()
        self._rested_at = 0.0

    @contextmanager
    def caller_waiting(self, namespace: str) -> Iterator[None]:
        """Frees its upkeep from the budget, even a turn of the loop that the caller waits for."""
        self._callers += Counter([namespace])
        try:
            yield
        finally:
            self._callers -= Counter([namespace])

    @asynccontextmanager
    async def piece(self, namespace: str) -> AsyncIterator[None]:
        ticket = asyncio.Event()
        self._queue.append(ticket)
        self._queue[0].set()
        try:
            while not self._callers[namespace] and (not ticket.is_set() or self._is_resting()):
                await _glance(ticket)
            if not self._callers[namespace]:
                with self._charged():
                    yield
                return
        finally:
            self._queue.remove(ticket)
            if self._queue:
                self._queue[0].set()
        yield

    def _is_resting(self) -> bool:
        return self._traffic.is_busy and time.monotonic() < self._rested_at

    @contextmanager
    def _charged(self) -> Iterator[None]:
        began = time.monotonic()
        try:
            yield
        finally:
            ended = time.monotonic()
            self._rested_at = ended + min(LONGEST_REST_SECONDS, self._rest_factor * (ended - began))


async def _glance(ticket: asyncio.Event) -> None:
    """Waits a moment, or less if the turn comes."""
    if ticket.is_set():
        await asyncio.sleep(GLANCE_SECONDS)
        return
    with suppress(TimeoutError):
        await asyncio.wait_for(ticket.wait(), GLANCE_SECONDS)
