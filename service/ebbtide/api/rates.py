"""Holds each key that has a rate to it. A replica counts only the calls that it answers."""

import asyncio
import time

from ebbtide.errors import ResourceExhaustedError
from ebbtide_graph.admin.keys import ApiKey

# A key that was quiet may make this many seconds' worth of calls at once.
SAVED_SECONDS = 10


class Rates:
    def __init__(self) -> None:
        # When the calls that each key has made would have ended, had they come at its rate.
        self._paid_until: dict[str, float] = {}

    async def spend(self, key: ApiKey, patience: float = 0) -> None:
        """Counts a call. It is refused unless the rate allows it within `patience` seconds."""
        if not key.rate:
            return
        now, interval = time.monotonic(), 1 / key.rate
        paid_until = max(now, self._paid_until.get(key.id, now))
        # A stream waits, so it leaves half for the key's other calls, which do not.
        saved = SAVED_SECONDS / 2 if patience else SAVED_SECONDS
        wait = paid_until - now - max(0, saved - interval)
        if wait > patience:
            raise ResourceExhaustedError(
                f"This key is limited to a rate of {key.rate:g} calls a second. "
                f"Try again in {wait:.1f} s.",
                reason="RATE_LIMITED",
                retry_after=wait,
            )
        self._paid_until[key.id] = paid_until + interval
        if wait > 0:
            await asyncio.sleep(wait)
