"""Runs the real service on a thread of the calling process, on a clock that is passed in."""

import asyncio
import threading
from collections.abc import Coroutine, Iterator
from contextlib import AsyncExitStack, contextmanager
from dataclasses import dataclass
from typing import Any, TypeVar

from ebbtide.api.opening import open_service
from ebbtide.api.service import Service
from ebbtide.core.context import Clock, Context, wall_clock
from ebbtide.settings import Settings

Result = TypeVar("Result")


@dataclass(frozen=True, slots=True)
class RunningService:
    service: Service
    loop: asyncio.AbstractEventLoop

    @property
    def address(self) -> str:
        return self.service.address

    @property
    def api_key(self) -> str:
        return self.service.api_key

    @property
    def context(self) -> Context:
        return self.service.context

    def catch_up(self) -> None:
        """Has the loop take every turn that is due by the clock, in any namespace, and waits."""
        self.run(self.service.loop.catch_up())

    def run(self, work: Coroutine[Any, Any, Result]) -> Result:
        """Runs a coroutine on the service's loop, and waits for it."""
        return asyncio.run_coroutine_threadsafe(work, self.loop).result()


@contextmanager
def running_service(settings: Settings, clock: Clock = wall_clock) -> Iterator[RunningService]:
    loop = asyncio.new_event_loop()
    thread = threading.Thread(target=loop.run_forever, name="ebbtide", daemon=True)
    thread.start()
    resources = AsyncExitStack()
    starting = asyncio.run_coroutine_threadsafe(
        resources.enter_async_context(open_service(settings, clock)), loop
    )
    try:
        yield RunningService(starting.result(), loop)
    finally:
        starting.cancel()
        asyncio.run_coroutine_threadsafe(_close(resources), loop).result()
        loop.call_soon_threadsafe(loop.stop)
        thread.join()
        loop.close()


async def _close(resources: AsyncExitStack) -> None:
    await resources.aclose()
    # A start that was interrupted is still stopping what it had begun.
    if unfinished := asyncio.all_tasks() - {asyncio.current_task()}:
        await asyncio.wait(unfinished, timeout=30)
