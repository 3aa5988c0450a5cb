"""The handlers of UpkeepService."""

import asyncio
from collections.abc import AsyncIterator, Iterable
from dataclasses import replace
from typing import Any

from ebbtide.api import messages, upkeep_messages, validation
from ebbtide.api.gate import Call
from ebbtide.errors import InvalidArgumentError
from ebbtide.upkeep.assessment import measure_signals, survey
from ebbtide.upkeep.dream import DREAM
from ebbtide.upkeep.loop import Loop
from ebbtide.upkeep.runner import Progress, Report
from ebbtide.v1 import upkeep_pb2 as pb
from ebbtide.v1.upkeep_pb2_grpc import UpkeepServiceServicer
from ebbtide_graph.draft import Draft
from ebbtide_graph.records import Policy, RecallQuality
from ebbtide_graph.upkeep import leases, measurements, runs
from ebbtide_graph.upkeep.runs import Change, Run

DEFAULT_PAGE_SIZE = 100
# A page of more runs might not fit in a message.
LARGEST_PAGE = 200
LEAVING_SHOWN = 10
RUNS_SHOWN = 5
SKIPPED_SHOWN = 100
PHASE_COUNT = len(DREAM.phases) + 1

_RANGES = {
    "compress_after_days": (0, 36_500),
    "reconsolidate_days": (0.01, 36_500),
    "retire_contradiction": (0.01, 1),
    "max_active": (0, 2**31 - 1),
}


class UpkeepService(UpkeepServiceServicer):
    def __init__(self, loop: Loop) -> None:
        self._loop = loop
        self._context = loop.context
        self._database = loop.context.store.database

    async def Assess(self, request: pb.AssessRequest, context: Call) -> pb.AssessResponse:
        name = validation.namespace(request.namespace)
        await self._context.usage.flush()
        found = await survey(self._context, name)
        pace = await leases.read_pace(self._database, name)
        policy, rest = found.namespace.policy, pace.resting_until
        plan = found.plan(pace)
        next_due_at = plan[0].due_at if plan else found.next_due_at(pace)
        if plan and not policy.paused:
            # The loop may be leaving an idle namespace for later than this plan says.
            await leases.wake(self._database, name, plan[0].due_at)
        leaving_ids = await measurements.leaving_ids(self._database, name, LEAVING_SHOWN)
        leaving = await self._context.store.views(name, leaving_ids)
        recent = await runs.latest_runs(self._database, name, RUNS_SHOWN, with_idle=False)
        return pb.AssessResponse(
            at=messages.timestamp(found.at),
            sizes=found.sizes,
            signals=map(upkeep_messages.signal, await measure_signals(self._context, found)),
            plan=map(upkeep_messages.step, plan),
            next_due_at=messages.timestamp(None if policy.paused else next_due_at),
            resting_until=messages.timestamp(rest if rest and rest > found.at else None),
            leaving=[messages.memory(each, found.at) for each in leaving.values()],
            policy=upkeep_messages.policy(policy),
            recent_runs=await self._runs(name, list(recent.values())),
        )

    async def Maintain(self, request: pb.MaintainRequest, context: Call) -> pb.MaintainResponse:
        name = validation.namespace(request.namespace)
        report = await self._loop.maintain(name, preview=request.validate_only)
        return pb.MaintainResponse(report=await self._report(name, report))

    async def Dream(
        self, request: pb.DreamRequest, context: Call
    ) -> AsyncIterator[pb.DreamResponse]:
        name = validation.namespace(request.namespace)
        # The dream does not wait for its reader, who would otherwise hold the lease.
        news: asyncio.Queue[Progress | None] = asyncio.Queue()
        dreaming = asyncio.create_task(
            self._loop.dream(name, news.put_nowait, preview=request.validate_only)
        )
        dreaming.add_done_callback(lambda _: news.put_nowait(None))
        shown = pb.DreamProgress(phase_count=PHASE_COUNT)
        try:
            while progress := await news.get():
                shown.phase = progress.phase.name
                shown.phase_number = DREAM.phases.index(progress.phase) + 1
                shown.examined, shown.changed = progress.examined, progress.changed
                yield pb.DreamResponse(progress=shown)
            report = await self._report(name, await dreaming)
        finally:
            dreaming.cancel()
        shown.phase, shown.phase_number = "report", PHASE_COUNT
        yield pb.DreamResponse(progress=shown)
        yield pb.DreamResponse(report=report)

    async def ListRuns(self, request: pb.ListRunsRequest, context: Call) -> pb.ListRunsResponse:
        name = validation.namespace(request.namespace)
        [before] = validation.page_position(request.page_token, parts=1)
        size = validation.count(request.page_size, "page_size", DEFAULT_PAGE_SIZE)
        size = min(size, LARGEST_PAGE)
        found = await runs.latest_runs(
            self._database, name, size + 1, before=before or runs.NO_BOUND
        )
        return pb.ListRunsResponse(
            runs=await self._runs(name, list(found.values())[:size]),
            next_page_token=str(list(found)[size - 1]) if len(found) > size else "",
        )

    async def UndoRun(self, request: pb.UndoRunRequest, context: Call) -> pb.UndoRunResponse:
        name = validation.namespace(request.namespace)
        undoing = await self._loop.undo(name, validation.required(request.id, "id"))
        [run] = await self._runs(name, [undoing.run])
        return pb.UndoRunResponse(
            run=run,
            restored=undoing.restored,
            skipped_count=len(undoing.skipped),
            skipped=map(upkeep_messages.change, undoing.skipped[:SKIPPED_SHOWN]),
        )

    async def GetPolicy(self, request: pb.GetPolicyRequest, context: Call) -> pb.GetPolicyResponse:
        namespace = await self._context.store.namespace(validation.namespace(request.namespace))
        return pb.GetPolicyResponse(policy=upkeep_messages.policy(namespace.policy))

    async def UpdatePolicy(
        self, request: pb.UpdatePolicyRequest, context: Call
    ) -> pb.UpdatePolicyResponse:
        values = {field.name: value for field, value in request.ListFields()}
        name = validation.namespace(values.pop("namespace", ""))

        async def update(draft: Draft) -> Policy:
            draft.policy = _updated(draft.policy, values)
            return draft.policy

        policy = await self._context.editor.edit(name, update)
        return pb.UpdatePolicyResponse(policy=upkeep_messages.policy(policy))

    async def _report(self, name: str, report: Report) -> pb.Report:
        examples = report.examples or await self._examples(name, report.runs)
        return upkeep_messages.report(report.runs, examples)

    async def _runs(self, name: str, records: list[Run]) -> list[pb.Run]:
        examples = await self._examples(name, records)
        return [upkeep_messages.run(each, examples) for each in records]

    async def _examples(self, name: str, records: Iterable[Run]) -> dict[str, Change]:
        ids = [event_id for each in records for event_id in each.example_ids]
        return await runs.changes(self._database, name, ids)


def _updated(policy: Policy, values: dict[str, Any]) -> Policy:
    for name, value in values.items():
        lowest, highest = _RANGES.get(name, (0, 1))
        if not lowest <= value <= highest:
            raise InvalidArgumentError(f"{name} must be from {lowest} to {highest:,}, not {value}.")
    updated = replace(policy, **values)
    if updated.prune_threshold > updated.suppress_threshold:
        raise InvalidArgumentError(
            f"prune_threshold ({updated.prune_threshold:g}) cannot be above suppress_threshold "
            f"({updated.suppress_threshold:g}). Set both."
        )
    if updated.suppress_threshold == policy.suppress_threshold:
        return updated
    # Evidence gathered at one level says little about another.
    return replace(updated, tuning=replace(policy.tuning, unweighed=RecallQuality(), last_step=0))
