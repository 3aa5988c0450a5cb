"""How long a call may go on, and whether a refusal is worth waiting out."""

import random
import time

from ebbtide.errors import EbbtideError, ResourceExhaustedError, UnavailableError

DEFAULT_TIMEOUT = 120.0
RETRY_PAUSES = (0.1, 0.3, 0.8)
# So that callers who were refused together do not come back together.
MOST_JITTER = 0.25


class Patience:
    """One timeout covers all tries of a call, and the pauses between them."""

    def __init__(self, timeout: float | None, *, is_repeatable: bool) -> None:
        self._ends_at = time.monotonic() + (DEFAULT_TIMEOUT if timeout is None else timeout)
        self._pauses = iter(RETRY_PAUSES if is_repeatable else ())

    @property
    def seconds_left(self) -> float:
        return self._ends_at - time.monotonic()

    def pause_after(self, error: EbbtideError) -> float:
        """The seconds to wait before the next try. Raises the error if there is to be none."""
        seconds = None
        if isinstance(error, UnavailableError):
            seconds = next(self._pauses, None)
        elif isinstance(error, ResourceExhaustedError) and error.retry_after is not None:
            seconds = error.retry_after * random.uniform(1, 1 + MOST_JITTER)
        if seconds is None or seconds >= self.seconds_left:
            raise error from None
        return seconds
