"""A dream's fifth phase: turns the uses since the last dream into FSRS reviews, and no others."""

from collections import Counter
from datetime import datetime

from ebbtide.abstraction.connect import Connect
from ebbtide.core.context import Context
from ebbtide.core.job import UNHURRIED, Job
from ebbtide.core.paging import MemoryPhase
from ebbtide.retention.rules import fading
from ebbtide_graph.backlogs import Backlogs, Due
from ebbtide_graph.draft import Draft
from ebbtide_graph.records import Memory, Policy
from ebbtide_graph.retention import waiting


class Score(MemoryPhase):
    name = "score"

    async def select(self, backlogs: Backlogs, policy: Policy, now: datetime) -> Due:
        return await waiting.used(backlogs, unconnected=False)

    async def handle(self, context: Context, draft: Draft, page: list[Memory]) -> Counter[str]:
        for memory in page:
            # Use counts towards retention, so a date to leave recall may have moved.
            due_at = draft.now if memory.marks.leaves_at else memory.marks.due_at
            draft.save(fading.with_uses_scored(memory).with_marks(due_at=due_at))
        return Counter({"memories strengthened by use": len(page)})


SCORE = Job(
    name="score",
    phases=(Connect(), Score()),
    signal="unscored_uses",
    purpose="connect and strengthen the memories that were used",
    backlog_of="memories with uses not yet scored",
    base=100,
    fraction=0.1,
    shortest_wait=UNHURRIED,
    longest_wait=UNHURRIED,
    stage=3,
)
