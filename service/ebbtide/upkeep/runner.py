"""Carries out a plan as bounded runs, each checked against recall and undone if it did harm."""

import logging
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace

from ebbtide import metrics
from ebbtide.core.context import Context
from ebbtide.core.job import Page, Phase
from ebbtide.retention.cap import SHED
from ebbtide.upkeep.assessment import Survey, measure_signals
from ebbtide.upkeep.jobs import JOBS
from ebbtide.upkeep.ledger import Ledger, ended
from ebbtide.upkeep.pacing import Pacer
from ebbtide.upkeep.rules import planning
from ebbtide.upkeep.self_check import SelfCheck
from ebbtide.upkeep.undo import undo_run
from ebbtide_graph.draft import Draft
from ebbtide_graph.errors import StoreError
from ebbtide_graph.records import State, new_id
from ebbtide_graph.upkeep import measurements, runs
from ebbtide_graph.upkeep.runs import Change, Run, RunStatus, Signal, Step, Trigger

log = logging.getLogger(__name__)

# The phases still to run, each with its step and where its next page begins.
_Work = list[tuple[Step, Phase, object | None]]


@dataclass(frozen=True, slots=True, kw_only=True)
class Progress:
    phase: Phase
    examined: int
    changed: int


@dataclass(frozen=True, slots=True)
class Report:
    runs: list[Run] = field(default_factory=list)
    # By event id, for a preview.
    examples: dict[str, Change] = field(default_factory=dict)


class PausedError(Exception):
    """An operator paused the loop while it worked."""


class Runner:
    """With no fence it is a preview: every page is drafted, and none is committed."""

    def __init__(
        self,
        context: Context,
        pacer: Pacer,
        trigger: Trigger,
        fence: int | None,
        on_progress: Callable[[Progress], None] = lambda progress: None,
    ) -> None:
        self._context = context
        self._database = context.store.database
        self._pacer = pacer
        self._trigger = trigger
        self._fence = fence
        self._on_progress = on_progress
        self.report = Report()

    async def carry_out(self, found: Survey, steps: Sequence[Step]) -> list[Run]:
        """Stops after a run that had to be undone, since the plan no longer holds."""
        already = len(self.report.runs)
        async with self._pacer.piece(found.namespace.name):
            signals = await measure_signals(self._context, found)
        work: _Work = [(step, phase, None) for step in steps for phase in JOBS[step.job].phases]
        sizes = found.sizes
        while work:
            run = await self._run(found, signals, sizes, work)
            if run is None:
                break
            self.report.runs.append(run)
            if run.status is RunStatus.UNDONE:
                break
            sizes = dict(run.sizes)
        return self.report.runs[already:]

    async def _run(
        self,
        found: Survey,
        signals: tuple[Signal, ...],
        sizes: dict[str, int],
        work: _Work,
    ) -> Run | None:
        """Takes from `work` as much as one run may do. None if that changed nothing at all."""
        ledger = Ledger(
            Run(
                id=new_id("run"),
                namespace=found.namespace.name,
                trigger=self._trigger,
                started_at=self._context.clock(),
                signals=signals,
                plan=tuple(dict.fromkeys(step for step, _, _ in work)),
                sizes_before=sizes,
                sizes=sizes,
            )
        )
        if self._fence is None:
            await self._work_through(work, ledger, None, most=runs.NO_BOUND)
            self.report.examples.update(ledger.examples)
            preview = ended(ledger.so_far(), RunStatus.PREVIEW, self._context.clock())
            return preview if ledger.has_written else None

        check = SelfCheck(self._context, found.namespace.name)
        await runs.open_run(self._database, ledger.opened, self._fence)
        try:
            most = planning.most_changed_by_one_run(sizes[State.ACTIVE])
            with suppress(PausedError):
                await self._work_through(work, ledger, check, most)
            if not ledger.has_written:
                await runs.discard_run(self._database, ledger.opened)
                return None
            return await self._close(ledger, check, self._fence)
        except BaseException:
            # If this fails too, the next holder of the lease closes the run.
            with suppress(StoreError):
                await close_abandoned(self._context, ledger.so_far())
            raise

    async def _work_through(
        self,
        work: _Work,
        ledger: Ledger,
        check: SelfCheck | None,
        most: int,
    ) -> None:
        while work and len(ledger.changed_ids) < most:
            step, phase, cursor = work.pop(0)
            if step not in ledger.steps:
                ledger.steps.append(step)
            # The cap is the user's order, whatever it costs recall.
            is_cap = step.job == SHED.name
            try:
                page = await self._page(ledger, None if is_cap else check, phase, cursor)
            except PausedError:
                work.clear()
                raise
            if page.cursor is not None:
                work.insert(0, (step, phase, page.cursor))
            examined = ledger.examined + sum(each.examined for each in self.report.runs)
            changed = len(ledger.changed_ids) + sum(each.changed for each in self.report.runs)
            self._on_progress(Progress(phase=phase, examined=examined, changed=changed))

    async def _page(
        self, ledger: Ledger, check: SelfCheck | None, phase: Phase, cursor: object | None
    ) -> Page:
        async def draft_page(draft: Draft) -> tuple[Draft, Page]:
            if draft.policy.paused and self._trigger is Trigger.LOOP:
                raise PausedError
            page = await phase.run_page(self._context, draft, cursor)
            if check:
                await check.before_commit(draft)
            return draft, page

        async with self._pacer.piece(ledger.opened.namespace):
            began = time.monotonic()
            draft, page = await self._context.editor.edit(
                ledger.opened.namespace,
                draft_page,
                run_id=ledger.opened.id,
                fence=self._fence,
                dry_run=self._fence is None,
                is_slow=True,
            )
        ledger.add_page(draft, page)
        if self._fence is not None:
            metrics.JOB_SECONDS.labels(phase.name).observe(time.monotonic() - began)
            metrics.JOB_EXAMINED.labels(phase.name).inc(page.examined)
            metrics.JOB_CHANGES.labels(phase.name).inc(len(draft.events))
            if draft.base.policy != draft.policy and ledger.adjustments:
                # No event holds these, and a kill should not lose them.
                await runs.save_run(self._database, ledger.so_far())
        return page

    async def _close(self, ledger: Ledger, check: SelfCheck, fence: int) -> Run:
        run = ledger.so_far()
        async with self._pacer.piece(run.namespace):
            replay = await check.replay()
            sizes = (
                await measurements.sizes(self._database, run.namespace)
                if run.changed
                else run.sizes
            )
        run = replace(
            run,
            examined=run.examined + check.examined,
            probes=replay.probes,
            probes_passed_before=replay.passed_before,
            probes_passed_after=replay.passed_after,
            sizes=sizes,
        )
        run = ended(run, RunStatus.FINISHED, self._context.clock())
        await runs.save_run(self._database, run)
        if replay.got_worse:
            # If the run touched what it lost, the rest of its work may be tried again.
            victims = replay.lost_ids if replay.lost_ids <= ledger.changed_ids else None
            undoing = await undo_run(
                self._context, run, fence, why="because recall got worse", spare=victims
            )
            run = replace(
                undoing.run, sizes=await measurements.sizes(self._database, run.namespace)
            )
            await runs.save_run(self._database, run)
        _announce(run)
        return run


async def close_abandoned(context: Context, run: Run) -> None:
    """Closes a run that was cut short, counting what it committed from its events."""
    database = context.store.database
    ledger = Ledger(run)
    ledger.add_events(reversed(await runs.events_of(database, run)))
    closed = replace(
        ledger.so_far(),
        tally=run.tally,
        examined=run.examined,
        sizes=await measurements.sizes(database, run.namespace),
    )
    closed = ended(closed, RunStatus.INTERRUPTED, context.clock())
    await runs.save_run(database, closed)
    _announce(closed)


def _announce(run: Run) -> None:
    metrics.RUNS.labels(run.status.value).inc()
    for signal in run.signals:
        if signal.measured is not None:
            metrics.SIGNAL_PRESSURE.labels(signal.name).observe(signal.pressure)
    level = logging.INFO if run.changed or run.adjustments else logging.DEBUG
    log.log(level, "Upkeep of %r, %s: %s", run.namespace, run.id, run.summary)
