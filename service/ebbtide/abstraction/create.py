"""A dream's third phase: a provisional memory that fits nowhere becomes established."""

from collections import Counter
from datetime import datetime

from ebbtide.abstraction.editing import settled
from ebbtide.core.context import Context
from ebbtide.core.paging import MemoryPhase
from ebbtide_graph.abstraction import waiting
from ebbtide_graph.backlogs import Backlogs, Due
from ebbtide_graph.draft import Draft
from ebbtide_graph.records import Memory, Placing, Policy

ESTABLISHED = "memories established"


class Create(MemoryPhase):
    name = "create"

    async def select(self, backlogs: Backlogs, policy: Policy, now: datetime) -> Due:
        return await waiting.provisional(backlogs, [Placing.CREATE])

    async def handle(self, context: Context, draft: Draft, page: list[Memory]) -> Counter[str]:
        for memory in page:
            draft.save(settled(memory))
        return Counter({ESTABLISHED: len(page)})
