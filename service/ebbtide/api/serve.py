"""Runs the service in the foreground until it is told to stop."""

import asyncio
import gc
import signal
import sys
from collections.abc import Callable
from contextlib import suppress

from ebbtide.api.opening import open_service
from ebbtide.core.context import wall_clock
from ebbtide.logs import log_to_stderr
from ebbtide.settings import Settings

# A call needs the interpreter dozens of times, and each time may wait this long for a model.
SWITCH_SECONDS = 0.001


def serve(settings: Settings, on_ready: Callable[[str], None]) -> None:
    """`on_ready` is given the address. Raises an EbbtideError that names why it cannot start."""
    log_to_stderr(settings.log_level)
    sys.setswitchinterval(SWITCH_SECONDS)
    with suppress(asyncio.CancelledError):
        asyncio.run(_serve(settings, on_ready))


async def _serve(settings: Settings, on_ready: Callable[[str], None]) -> None:
    task = asyncio.current_task()
    assert task is not None

    def stop() -> None:
        # A second signal must not cut the shutdown short.
        if not task.cancelling():
            task.cancel()

    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) is not signal.SIG_IGN or number is signal.SIGINT:
            asyncio.get_running_loop().add_signal_handler(number, stop)
    async with open_service(settings, wall_clock) as service:
        # What a start loads stays to the end, and a collection that walks it stalls every call.
        gc.freeze()
        on_ready(service.address)
        await asyncio.Event().wait()
