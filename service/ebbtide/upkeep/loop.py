"""Gives a namespace a turn when it falls due or a caller asks. An idle tick is one index lookup."""

import asyncio
import logging
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from dataclasses import replace
from datetime import timedelta

from ebbtide.core.context import Context
from ebbtide.core.job import Job
from ebbtide.errors import NotFoundError
from ebbtide.ingest.referrals import look_version
from ebbtide.upkeep.assessment import Survey, survey
from ebbtide.upkeep.dream import DREAM
from ebbtide.upkeep.jobs import JOBS
from ebbtide.upkeep.leasing import leased
from ebbtide.upkeep.pacing import Pacer
from ebbtide.upkeep.rules import planning
from ebbtide.upkeep.runner import Progress, Report, Runner
from ebbtide.upkeep.undo import Undoing, undo_run
from ebbtide_graph.errors import StoreError
from ebbtide_graph.ingest.second_look import adopt_judge
from ebbtide_graph.tenants import working_for
from ebbtide_graph.upkeep import leases, measurements, runs
from ebbtide_graph.upkeep.leases import Lease
from ebbtide_graph.upkeep.runs import RunStatus, Step, Trigger

# Turns under way share the budget page by page, so a long one does not hold up the rest.
TURNS_AT_ONCE = 8
# A burst of writes is left to end, but only for so long.
QUIET_TICKS = 2
OVERDUE_TICKS = 30
# One job may make work for another. Past this many rounds, writers are outrunning upkeep.
MOST_ROUNDS = 20
LAPSE_EVERY = timedelta(days=14)

log = logging.getLogger(__name__)


class Loop:
    def __init__(
        self, context: Context, *, tick: timedelta, lease_length: timedelta, share: float
    ) -> None:
        self.context = context
        self._lease_length = lease_length
        self._pacer = Pacer(context.traffic, share)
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
        await self.context.usage.flush()
        while await self._start_turns(quiet=timedelta(0)):
            if not all(await asyncio.gather(*self._turns.values())):
                return

    async def maintain(self, namespace: str, *, preview: bool) -> Report:
        return await self._settle(
            namespace, Trigger.MAINTAIN, lambda found, _: found.plan_on_request(), preview=preview
        )

    async def dream(
        self, namespace: str, on_progress: Callable[[Progress], None], *, preview: bool
    ) -> Report:
        def steps(found: Survey, is_first: bool) -> list[Step]:
            return [found.on_request(DREAM)] if is_first or found.backlogs[DREAM] else []

        return await self._settle(namespace, Trigger.DREAM, steps, on_progress, preview=preview)

    async def undo(self, namespace: str, run_id: str) -> Undoing:
        database = self.context.store.database
        if await runs.read_run(database, namespace, run_id):
            async with self._leased_for_a_caller(namespace) as lease:
                # It may have ended while the lease was awaited.
                if lease and (run := await runs.read_run(database, namespace, run_id)):
                    return await undo_run(self.context, run, lease.fence, why="by a caller")
        raise NotFoundError(
            f"The namespace {namespace!r} has no run {run_id!r}.", reason="RUN_NOT_FOUND"
        )

    async def _start_turns(self, quiet: timedelta) -> bool:
        context = self.context
        self._turns = {name: turn for name, turn in self._turns.items() if not turn.done()}
        try:
            if not self._has_adopted_judge:
                await adopt_judge(context.store, look_version(context), context.clock())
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
                with working_for(name):
                    self._turns[name] = asyncio.create_task(self._turn(name))
        return bool(self._turns)

    async def _turn(self, namespace: str) -> bool:
        """Does what is due once, and notes when to come back. False if it could not."""
        try:
            async with leased(self.context, namespace, self._lease_length, wait=False) as lease:
                if lease:
                    await self._tend_or_back_off(lease)
        except StoreError as error:
            log.warning("The upkeep of %r will be tried again: %s", namespace, error)
        except Exception:
            log.exception("The upkeep of %r could not begin.", namespace)
        else:
            return True
        return False

    async def _tend_or_back_off(self, lease: Lease) -> None:
        try:
            await self._tend(lease)
        except StoreError:
            raise
        except Exception:
            log.exception("The upkeep of %r failed.", lease.namespace)
            lease.pace = planning.after_setback(lease.pace, self.context.clock())
            lease.due_at = lease.pace.resting_until

    async def _settle(
        self,
        namespace: str,
        trigger: Trigger,
        choose: Callable[[Survey, bool], list[Step]],
        on_progress: Callable[[Progress], None] = lambda progress: None,
        *,
        preview: bool,
    ) -> Report:
        await self.context.usage.flush()
        if preview:
            runner = Runner(self.context, self._pacer, trigger, None, on_progress)
            with self._pacer.caller_waiting(namespace):
                found = await self._survey(namespace)
                await runner.carry_out(found, choose(found, True))
            return runner.report
        async with self._leased_for_a_caller(namespace) as lease:
            if lease is None:
                return Report()
            runner = Runner(self.context, self._pacer, trigger, lease.fence, on_progress)
            for number in range(MOST_ROUNDS):
                found = await self._survey(namespace)
                steps = choose(found, number == 0)
                if not (steps and await runner.carry_out(found, steps)):
                    lease.due_at = found.next_due_at(lease.pace)
                    break
            await self._lapse(lease)
            return runner.report

    @asynccontextmanager
    async def _leased_for_a_caller(self, namespace: str) -> AsyncIterator[Lease | None]:
        with self._pacer.caller_waiting(namespace):
            async with leased(self.context, namespace, self._lease_length, wait=True) as lease:
                yield lease

    async def _tend(self, lease: Lease) -> None:
        if (await self.context.store.namespace(lease.namespace)).policy.paused:
            lease.due_at = None
            return
        found = await self._survey(lease.namespace)
        can_wait: set[Job] = set()
        if steps := [step for step in found.plan(lease.pace) if step.due_at <= found.at]:
            runner = Runner(self.context, self._pacer, Trigger.LOOP, lease.fence)
            done = await runner.carry_out(found, steps)
            now = self.context.clock()
            for step in steps:
                lease.pace = planning.after_serving(lease.pace, JOBS[step.job], step, now)
            can_wait = planning.handed_back(found.backlogs, [JOBS[s.job] for s in steps])
            found = await self._survey(lease.namespace)
            is_stuck = not done and any(step.due_at <= found.at for step in found.plan(lease.pace))
            if any(each.status is RunStatus.UNDONE for each in done) or (
                is_stuck and not found.namespace.policy.paused
            ):
                lease.pace = planning.after_setback(lease.pace, now)
            else:
                lease.pace = planning.after_success(lease.pace)
            if any(step.pressure >= 1 for step in steps):
                # A busy namespace piles up recalls and runs faster than the calendar clears them.
                lease.pace = replace(lease.pace, lapsing_at=None)
        lease.due_at = found.next_due_at(lease.pace, can_wait)
        await self._lapse(lease)

    async def _lapse(self, lease: Lease) -> None:
        now = self.context.clock()
        # A turn that comes anyway does it early, and saves it a turn of its own.
        if lease.pace.lapsing_at is None or lease.pace.lapsing_at <= now + LAPSE_EVERY / 2:
            more_now = more_to_come = True
            while more_now:
                async with self._pacer.piece(lease.namespace):
                    more_now, more_to_come = await measurements.lapse(
                        self.context.store.database, lease.namespace, now
                    )
            lease.pace = replace(lease.pace, lapsing_at=now + LAPSE_EVERY if more_to_come else None)
        lease.due_at = min(filter(None, (lease.due_at, lease.pace.lapsing_at)), default=None)

    async def _survey(self, namespace: str) -> Survey:
        async with self._pacer.piece(namespace):
            return await survey(self.context, namespace)
