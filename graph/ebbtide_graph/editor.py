"""The one way to change a namespace: build a draft, commit it, and start over if it lost a race."""

import asyncio
import random
from collections.abc import Awaitable, Callable
from contextlib import suppress
from datetime import datetime
from typing import TypeVar
from weakref import WeakValueDictionary

from ebbtide_graph.commit import commit
from ebbtide_graph.draft import Draft
from ebbtide_graph.errors import RevisionMovedError, StoreUnavailableError
from ebbtide_graph.rereading import rereads
from ebbtide_graph.store import Store

Result = TypeVar("Result")

ATTEMPTS = 30
LONGEST_PAUSE_SECONDS = 0.25


class Editor:
    def __init__(self, store: Store, clock: Callable[[], datetime]) -> None:
        self._store = store
        self._clock = clock
        self._turns: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()

    def turn(self, namespace: str) -> asyncio.Lock:
        """Writers in one process take turns, so that only replicas ever race."""
        return self._turns.setdefault(namespace, asyncio.Lock())

    @rereads
    async def edit(
        self,
        namespace: str,
        change: Callable[[Draft], Awaitable[Result]],
        *,
        run_id: str | None = None,
        fence: int | None = None,
        dry_run: bool = False,
        is_slow: bool = False,
    ) -> Result:
        """`change` may run more than once, and must have no effect outside its draft.

        A slow one, which runs models, is first drafted without the turn, so that no one waits.
        """

        async def drafted() -> tuple[Draft, Result]:
            base = await self._store.namespace(namespace)
            draft = Draft(self._store, base, self._clock(), run_id)
            return draft, await change(draft)

        early = None
        if is_slow:
            # A commit between two of its reads can unpack the wrong number of rows.
            with suppress(ValueError):
                early = await drafted()
        async with self.turn(namespace):
            for _ in range(ATTEMPTS):
                draft, result = early or await drafted()
                try:
                    if not dry_run:
                        await commit(draft, fence)
                except RevisionMovedError:
                    await asyncio.sleep(0 if early else random.uniform(0, LONGEST_PAUSE_SECONDS))
                    early = None
                else:
                    return result
        raise StoreUnavailableError(f"Too many writers are changing {namespace!r}. Try again.")
