"""Raises what keeps helping, and trusted memories while doubtful ones rank too close to them."""

from collections import Counter
from dataclasses import replace
from datetime import datetime, timedelta

from ebbtide.core.context import Context
from ebbtide.core.job import Backlog, Job, Page
from ebbtide.core.paging import MemoryPhase
from ebbtide.retention.rules import reconsolidation
from ebbtide.retention.rules.reconsolidation import BOOSTED_ABOVE, LEAST_GAP
from ebbtide.upkeep.rules import tuning
from ebbtide_graph.backlogs import Backlogs, Due
from ebbtide_graph.draft import Draft
from ebbtide_graph.records import Memory, Namespace, Policy, State, TrustLevel
from ebbtide_graph.retention import waiting
from ebbtide_graph.store import Store

GAP_SAMPLE = 500


async def measure_gap(store: Store, namespace: str) -> float | None:
    """How far trusted memories lead doubtful ones in priority. None unless there are both."""
    found = await waiting.priorities(store, namespace, GAP_SAMPLE)
    return reconsolidation.gap(found[TrustLevel.TRUSTED], found[TrustLevel.DOUBTFUL])


class Reconsolidate(MemoryPhase):
    name = "reconsolidate"

    async def select(self, backlogs: Backlogs, policy: Policy, now: datetime) -> Due:
        gap = await measure_gap(backlogs.store, backlogs.namespace)
        is_narrow = gap is not None and gap < LEAST_GAP
        interval = timedelta(days=policy.reconsolidate_days) if is_narrow else None
        return await waiting.for_boost(backlogs, now, BOOSTED_ABOVE, interval)

    async def handle(self, context: Context, draft: Draft, page: list[Memory]) -> Counter[str]:
        for memory in page:
            if memory.state is not State.ACTIVE:
                draft.save(memory.with_marks(standing=None))
                continue
            if memory.marks.standing is TrustLevel.HELPING:
                action, raised = "reinforce", reconsolidation.rewarded(memory, draft.now)
                reason = f"It has helped {memory.feedback.helpful_count} times."
            else:
                action, raised = "boost", reconsolidation.boosted(memory, draft.now)
                reason = f"Trusted memories led doubtful ones by less than {LEAST_GAP:.2f}."
            # Only the weights go in the event, so that an undone boost is not made again at once.
            draft.save(replace(raised, priority=memory.priority, strategic=memory.strategic))
            draft.record(action, raised, reason)
            if memory.marks.cascade_stamp:
                draft.save(raised.with_marks(due_at=draft.now))
        return Counter()


class PaceBoosts:
    """It has no backlog of its own: it runs before each re-consolidation."""

    name = "pace_boosts"

    async def backlog(self, context: Context, namespace: Namespace, now: datetime) -> Backlog:
        return Backlog(0)

    async def run_page(self, context: Context, draft: Draft, cursor: object | None) -> Page:
        gap = await measure_gap(draft.store, draft.namespace)
        draft.policy = tuning.with_interval_for(draft.policy, gap, LEAST_GAP, draft.now)
        return Page(examined=0, cursor=None)


RECONSOLIDATE = Job(
    name="reconsolidate",
    phases=(PaceBoosts(), Reconsolidate()),
    signal="owed_a_boost",
    purpose="strengthen the memories that are trusted or keep helping",
    backlog_of="memories owed a boost",
    base=20,
    stage=4,
)
