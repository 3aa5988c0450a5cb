"""Answers in time, whatever the work takes. Agents commonly give up on a tool after a minute."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Coroutine
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from mcp.server.mcpserver.exceptions import ToolError

T = TypeVar("T")

SECONDS_TO_ANSWER = 40.0
SECONDS_BETWEEN_REPORTS = 2.0
# After this, the same call is a new request and not a wish to hear how the first one ended.
SECONDS_KEPT = 300


@dataclass
class Status:
    message: str = "Working."


# That of the call that is running, for its tool to write to.
status: ContextVar[Status] = ContextVar("status")


class LongCalls(Generic[T]):
    """Work that outlasts its call goes on, and the same call made again waits for that work."""

    def __init__(self) -> None:
        self._unanswered: dict[str, tuple[asyncio.Task[T], Status]] = {}

    async def answer(
        self,
        call: str,
        work: Callable[[], Coroutine[Any, Any, T]],
        report: Callable[[float, str], Awaitable[None]],
    ) -> T:
        task, doing = self._unanswered.get(call) or self._begin(work)
        began = time.monotonic()
        try:
            while not task.done() and (left := began + SECONDS_TO_ANSWER - time.monotonic()) > 0:
                await asyncio.wait([task], timeout=min(left, SECONDS_BETWEEN_REPORTS))
                if not task.done():
                    await report(time.monotonic() - began, doing.message)
        except BaseException:
            self._forget(call, task)
            task.cancel()
            raise
        if task.done():
            self._forget(call, task)
            return task.result()
        self._unanswered[call] = task, doing
        later = asyncio.get_running_loop().call_later
        task.add_done_callback(lambda _: later(SECONDS_KEPT, self._forget, call, task))
        raise ToolError(
            f"Not finished yet. {doing.message} It goes on in the background. Make the same call "
            "again, with the same arguments, to wait for the result. That does nothing twice."
        )

    def _begin(self, work: Callable[[], Coroutine[Any, Any, T]]) -> tuple[asyncio.Task[T], Status]:
        status.set(doing := Status())
        return asyncio.create_task(work()), doing

    def _forget(self, call: str, task: asyncio.Task[T]) -> None:
        if call in self._unanswered and self._unanswered[call][0] is task:
            del self._unanswered[call]
