"""Gives each namespace that has fallen due a turn. With none due, a tick is one index lookup."""

import asyncio
import logging
from datetime import timedelta

from ebbtide.upkeep.worker import Worker
from ebbtide_graph.errors import StoreError
from ebbtide_graph.ingest.second_look import adopt_judge
from ebbtide_graph.upkeep import leases

# Turns under way share the budget page by page, so a long one does not hold up the rest.
TURNS_AT_ONCE = 8
# A burst of writes is left to end, but only for so long.
QUIET_TICKS = 2
OVERDUE_TICKS = 30

log = logging.getLogger(__name__)


class Loop:
    def __init__(self, worker: Worker, tick: timedelta) -> None:
        self._worker = worker
        self._tick = tick
        self._turns: dict[str, asyncio.Task[bool]] = {}
        self._has_adopted_judge = False

    async def keep_going(self) -> None:
        seconds = self._tick.total_seconds()
        try:
            while True:
                await self._start_turns(QUIET_TICKS * self._tick)
                if len(self._turns) < TURNS_AT_ONCE:
                    await asyncio.sleep(seconds)
                    continue
                done, _ = await asyncio.wait(
                    self._turns.values(), return_when=asyncio.FIRST_COMPLETED
                )
                if not all(each.result() for each in done):
                    await asyncio.sleep(seconds)
        finally:
            for turn in self._turns.values():
                turn.cancel()
            await asyncio.gather(*self._turns.values(), return_exceptions=True)

    async def catch_up(self) -> None:
        """Takes turns until nothing is due. For a caller that moves the clock itself."""
        await self._worker.context.usage.flush()
        while await self._start_turns(quiet=timedelta(0)):
            if not all(await asyncio.gather(*self._turns.values())):
                return

    async def _start_turns(self, quiet: timedelta) -> bool:
        context = self._worker.context
        self._turns = {name: turn for name, turn in self._turns.items() if not turn.done()}
        try:
            if not self._has_adopted_judge:
                await adopt_judge(context.store, context.judge.version, context.clock())
                self._has_adopted_judge = True
            due = await leases.due_namespaces(
                context.store.database,
                context.clock(),
                quiet=quiet,
                overdue=OVERDUE_TICKS * self._tick,
                limit=2 * TURNS_AT_ONCE,
            )
        except StoreError as error:
            log.debug("Upkeep waits for Neo4j: %s", error)
            return False
        except Exception:
            log.exception("Could not find the namespaces that are due.")
            return False
        for name in due:
            if name not in self._turns and len(self._turns) < TURNS_AT_ONCE:
                self._turns[name] = asyncio.create_task(self._turn(name))
        return bool(self._turns)

    async def _turn(self, namespace: str) -> bool:
        try:
            await self._worker.take_turn(namespace)
        except StoreError as error:
            log.warning("The upkeep of %r will be tried again: %s", namespace, error)
        except Exception:
            log.exception("The upkeep of %r could not begin.", namespace)
        else:
            return True
        return False
