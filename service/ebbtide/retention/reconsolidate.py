"""Raises what keeps helping, and trusted memories while doubtful ones rank too close to them."""

from collections import Counter
from dataclasses import replace
from datetime import datetime, timedelta

from ebbtide.core.context import Context
from ebbtide.core.paging import MemoryJob
from ebbtide.retention.rules import reconsolidation
from ebbtide.retention.rules.reconsolidation import BOOSTED_ABOVE, LEAST_GAP
from ebbtide_graph.draft import Draft
from ebbtide_graph.records import Memory, Policy, Standing, State
from ebbtide_graph.store import Store
from ebbtide_graph.upkeep.backlogs import Backlogs, Due, priorities

GAP_SAMPLE = 500


async def measure_gap(store: Store, namespace: str) -> float | None:
    """How far trusted memories lead doubtful ones in priority. None unless there are both."""
    found = await priorities(store, namespace, GAP_SAMPLE)
    return reconsolidation.gap(found[Standing.TRUSTED], found[Standing.DOUBTFUL])


class Reconsolidate(MemoryJob):
    name = "reconsolidate"

    async def select(self, backlogs: Backlogs, policy: Policy, now: datetime) -> Due:
        gap = await measure_gap(backlogs.store, backlogs.namespace)
        is_narrow = gap is not None and gap < LEAST_GAP
        interval = timedelta(days=policy.reconsolidate_days) if is_narrow else None
        return await backlogs.for_boost(now, BOOSTED_ABOVE, interval)

    async def handle(self, context: Context, draft: Draft, page: list[Memory]) -> Counter[str]:
        for memory in page:
            if memory.state is not State.ACTIVE:
                draft.save(replace(memory, standing=None))
                continue
            if memory.standing is Standing.HELPING:
                action, raised = "reinforce", reconsolidation.rewarded(memory, draft.now)
                reason = f"It has helped {memory.helpful_count} times."
            else:
                action, raised = "boost", reconsolidation.boosted(memory, draft.now)
                reason = f"Trusted memories led doubtful ones by less than {LEAST_GAP:.2f}."
            # Only the weights go in the event, so that an undone boost is not made again at once.
            draft.save(replace(raised, priority=memory.priority, strategic=memory.strategic))
            draft.record(action, raised, reason)
            if memory.cascade_stamp:
                draft.save(replace(raised, due_at=draft.now))
        return Counter()
