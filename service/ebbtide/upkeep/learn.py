"""Sets a namespace's bars for the judge by what callers have undone and confirmed."""

from datetime import datetime

from ebbtide.beliefs.rules.answers import ANSWERS
from ebbtide.core.context import Context
from ebbtide.core.job import Backlog, Job, Page
from ebbtide.upkeep.rules import bars
from ebbtide_graph import review
from ebbtide_graph.draft import Draft
from ebbtide_graph.records import Namespace


class Learn:
    name = "learn"

    async def backlog(self, context: Context, namespace: Namespace, now: datetime) -> Backlog:
        if not namespace.policy.self_tuning:
            return Backlog(0)
        database, seen = context.store.database, namespace.policy.tuning.answers_weighed_to
        return Backlog(
            await review.count_events(
                database, namespace.name, ANSWERS, after=seen, limit=bars.WINDOW
            )
        )

    async def run_page(self, context: Context, draft: Draft, cursor: object | None) -> Page:
        decisions = await review.latest_decisions(
            draft.store.database, draft.base, bars.ACTIONS, bars.WINDOW
        )
        if draft.policy.self_tuning:
            draft.policy = bars.tuned(draft.policy, decisions, draft.base.sequence)
        return Page(examined=len(decisions), cursor=None)


LEARN = Job(
    name="learn",
    phases=(Learn(),),
    signal="unweighed_answers",
    purpose="set the judge's bars by what callers undid and confirmed",
    backlog_of="answers to the judge not yet weighed",
    base=5,
    stage=0,
)
