"""Measures a namespace. It only reads."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime

from ebbtide.core.context import Context
from ebbtide.core.job import Job
from ebbtide.retention.reconsolidate import measure_gap
from ebbtide.retention.rules.reconsolidation import LEAST_GAP
from ebbtide.upkeep.jobs import JOBS
from ebbtide.upkeep.rules import bars, planning, signals
from ebbtide_graph import review
from ebbtide_graph.records import Namespace, State
from ebbtide_graph.upkeep import measurements
from ebbtide_graph.upkeep.leases import Pace
from ebbtide_graph.upkeep.runs import Signal, Step


@dataclass(frozen=True, slots=True, kw_only=True)
class Survey:
    """As little as the planner needs."""

    at: datetime
    namespace: Namespace
    sizes: dict[str, int]
    backlogs: dict[Job, int]
    # When the clock alone will next add to each backlog.
    growth: dict[Job, datetime]

    def plan(self, pace: Pace) -> list[Step]:
        return planning.plan(self.backlogs, self.sizes[State.ACTIVE], pace, self.at)

    def on_request(self, job: Job) -> Step:
        return planning.on_request(job, self.backlogs[job], self.sizes[State.ACTIVE], self.at)

    def plan_on_request(self) -> list[Step]:
        """Every backlog, however small."""
        return [self.on_request(JOBS[step.job]) for step in self.plan(Pace())]

    def next_due_at(self, pace: Pace, can_wait: Collection[Job] = ()) -> datetime | None:
        active = self.sizes[State.ACTIVE]
        return planning.next_visit(self.backlogs, self.growth, active, pace, self.at, can_wait)


async def survey(context: Context, name: str) -> Survey:
    now = context.clock()
    namespace = await context.store.namespace(name)
    found = {job: await job.phases[-1].backlog(context, namespace, now) for job in JOBS.values()}
    return Survey(
        at=now,
        namespace=namespace,
        sizes=await measurements.sizes(context.store.database, name),
        backlogs={job: backlog.count for job, backlog in found.items()},
        growth={job: each.next_due_at for job, each in found.items() if each.next_due_at},
    )


async def measure_signals(context: Context, found: Survey) -> tuple[Signal, ...]:
    """Worst first."""
    namespace = found.namespace
    sample = await measurements.sample(
        context.store.database,
        namespace,
        idle_from=found.at - signals.IDLE_AFTER,
        trust_drop=signals.TRUST_DROP,
    )
    decisions = await review.latest_decisions(
        context.store.database, namespace, bars.ACTIONS, bars.WINDOW
    )
    everything = [
        *signals.of_backlogs(found.backlogs, found.sizes[State.ACTIVE]),
        *signals.of_quality(namespace.policy.tuning.recent),
        *map(signals.of_mistakes, bars.records(decisions)),
        *signals.of_sample(sample),
        signals.of_trust_gap(await measure_gap(context.store, namespace.name), LEAST_GAP),
    ]
    return tuple(sorted(everything, key=lambda each: (-each.pressure, each.measured is None)))
