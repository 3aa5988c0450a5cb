"""Tells upkeep whether callers are waiting for answers."""

import math
import time
from collections.abc import Iterator
from contextlib import contextmanager

# A caller who has just been answered is likely to ask again.
LULL_SECONDS = 0.25


class Traffic:
    def __init__(self) -> None:
        self._in_flight = 0
        self._last_ended = -math.inf

    @contextmanager
    def request(self) -> Iterator[None]:
        self._in_flight += 1
        try:
            yield
        finally:
            self._in_flight -= 1
            self._last_ended = time.monotonic()

    @property
    def is_busy(self) -> bool:
        return self._in_flight > 0 or time.monotonic() - self._last_ended < LULL_SECONDS
