"""Measures a namespace. It only reads."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime

from ebbtide.core.context import Context
from ebbtide.retention.reconsolidate import measure_gap
from ebbtide.retention.rules.reconsolidation import LEAST_GAP
from ebbtide.upkeep.duties import ROUTINES
from ebbtide.upkeep.rules import planning, signals
from ebbtide.upkeep.rules.planning import Duty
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
    backlogs: dict[Duty, int]
    # When the clock alone will next add to each backlog.
    growth: dict[Duty, datetime]

    def plan(self, pace: Pace) -> list[Step]:
        return planning.plan(self.backlogs, self.sizes[State.ACTIVE], pace, self.at)

    def on_request(self, duty: Duty) -> Step:
        return planning.on_request(duty, self.backlogs[duty], self.sizes[State.ACTIVE], self.at)

    def plan_on_request(self) -> list[Step]:
        """Every backlog, however small."""
        return [self.on_request(ROUTINES[step.job].duty) for step in self.plan(Pace())]

    def next_due_at(self, pace: Pace, can_wait: Collection[Duty] = ()) -> datetime | None:
        active = self.sizes[State.ACTIVE]
        return planning.next_visit(self.backlogs, self.growth, active, pace, self.at, can_wait)


async def survey(context: Context, name: str) -> Survey:
    now = context.clock()
    namespace = await context.store.namespace(name)
    found = {
        routine.duty: await routine.jobs[-1].backlog(context, namespace, now)
        for routine in ROUTINES.values()
    }
    return Survey(
        at=now,
        namespace=namespace,
        sizes=await measurements.sizes(context.store.database, name),
        backlogs={duty: backlog.count for duty, backlog in found.items()},
        growth={duty: each.next_due_at for duty, each in found.items() if each.next_due_at},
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
    everything = [
        *signals.of_backlogs(found.backlogs, found.sizes[State.ACTIVE]),
        *signals.of_findings(namespace.policy.tuning.recent),
        *signals.of_sample(sample),
        signals.of_trust_gap(await measure_gap(context.store, namespace.name), LEAST_GAP),
    ]
    return tuple(sorted(everything, key=lambda each: (-each.pressure, each.measured is None)))
