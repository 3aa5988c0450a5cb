"""A dream's fifth phase: turns the uses since the last dream into FSRS reviews, and no others."""

from collections import Counter
from dataclasses import replace
from datetime import datetime

from ebbtide.core.context import Context
from ebbtide.core.paging import MemoryJob
from ebbtide.retention.rules import fading
from ebbtide_graph.draft import Draft
from ebbtide_graph.records import Memory, Policy
from ebbtide_graph.upkeep.backlogs import Backlogs, Due


class Score(MemoryJob):
    name = "score"

    async def select(self, backlogs: Backlogs, policy: Policy, now: datetime) -> Due:
        return await backlogs.used(unconnected=False)

    async def handle(self, context: Context, draft: Draft, page: list[Memory]) -> Counter[str]:
        for memory in page:
            # Use counts towards retention, so a date to leave recall may have moved.
            due_at = draft.now if memory.leaves_at else memory.due_at
            draft.save(replace(fading.with_uses_scored(memory), due_at=due_at))
        return Counter({"memories strengthened by use": len(page)})
