"""Mends the chains around beliefs that changed something."""

from datetime import datetime, timedelta

from ebbtide.beliefs.changes import (
    Cause,
    pointers_from,
    retire,
)
from ebbtide.core.context import Context
from ebbtide.core.job import Backlog, Job, Page
from ebbtide_graph.beliefs.sweep import broken_links, unswept_ids
from ebbtide_graph.draft import Draft
from ebbtide_graph.records import Namespace

PAGE_SIZE = 100
MOST_COUNTED = 1000


class Sweep:
    name = "sweep"

    async def backlog(self, context: Context, namespace: Namespace, now: datetime) -> Backlog:
        return Backlog(len(await unswept_ids(context.store, namespace.name, 0, MOST_COUNTED)))

    async def run_page(self, context: Context, draft: Draft, cursor: object | None) -> Page:
        after = cursor if isinstance(cursor, int) else 0
        ids = await unswept_ids(draft.store, draft.namespace, after, PAGE_SIZE)
        memories = [draft.save(each.with_marks(unswept=False)) for each in await draft.load(ids)]
        await _mend_chains(draft, ids)
        return Page(
            examined=len(draft.memories),
            cursor=memories[-1].sequence if len(ids) == PAGE_SIZE else None,
        )


SWEEP = Job(
    name="sweep",
    phases=(Sweep(),),
    signal="unswept",
    purpose="check the chains of recent corrections",
    backlog_of="corrections not yet followed up",
    base=8,
    longest_wait=timedelta(minutes=1),
    stage=1,
)


async def _mend_chains(draft: Draft, ids: list[str]) -> None:
    for old_id, successor_id in (await broken_links(draft.store, draft.namespace, ids)).items():
        [old, successor] = await draft.load([old_id, successor_id])
        if not old.pinned:
            for pointer in await pointers_from(draft, old_id):
                draft.drop_edge(pointer)
            await retire(
                draft,
                old_id,
                at=successor.valid_from,
                reason="It still stood, though its chain had moved on.",
                cause=Cause.KEY if old.key else Cause.CASCADE,
                successor_id=successor_id,
            )
