"""Breaks up an abstraction that is spread out, or that keeps failing those who recall it."""

from collections import Counter
from datetime import datetime

from ebbtide.abstraction.editing import Abstractor, dissolve, settled
from ebbtide.abstraction.rules import splitting
from ebbtide.abstraction.rules.membership import LEAST_GROUP
from ebbtide.core.context import Context
from ebbtide.core.job import Job
from ebbtide.core.paging import MemoryPhase
from ebbtide_graph.abstraction import waiting
from ebbtide_graph.abstraction.dreaming import DreamReader
from ebbtide_graph.backlogs import Backlogs, Due
from ebbtide_graph.draft import Draft
from ebbtide_graph.records import Memory, Policy


class SplitAbstractions(MemoryPhase):
    name = "split_abstractions"
    page_size = 1

    async def select(self, backlogs: Backlogs, policy: Policy, now: datetime) -> Due:
        return await waiting.too_general(backlogs, splitting.LEAST_TRUST, splitting.LEAST_COHESION)

    async def handle(self, context: Context, draft: Draft, page: list[Memory]) -> Counter[str]:
        abstractor = Abstractor(context, draft)
        for abstraction in page:
            reason = (
                f"It was unhelpful {abstraction.feedback.unhelpful_count} times when recalled."
                if abstraction.feedback.trust < splitting.LEAST_TRUST
                else "Its sources had spread too far apart for one statement."
            )
            released = await dissolve(draft, abstraction.id, reason, action="split")
            sources = [draft.save(settled(each).with_marks(set_apart=True)) for each in released]
            for part in await _parts(draft, abstraction, sources):
                if len(part) >= LEAST_GROUP:
                    reason = f"{len(part)} sources of a split abstraction belong closely together."
                    narrower = abstractor.form(part, reason, shape=None, cohesion=1.0)
                    draft.save(settled(narrower).with_marks(set_apart=True))
        await abstractor.finish()
        return Counter()


SPLIT = Job(
    name="split",
    phases=(SplitAbstractions(),),
    signal="over_general",
    purpose="break up abstractions that have grown too general",
    backlog_of="abstractions that may be too general",
    base=3,
    reads_per_item=30,
    stage=4,
)


async def _parts(draft: Draft, abstraction: Memory, sources: list[Memory]) -> list[list[Memory]]:
    notes = [each for each in sources if not each.is_abstraction]
    if len(notes) <= LEAST_GROUP:
        return []
    if abstraction.shape:
        parts = splitting.by_value([each.judged_text for each in notes])
    else:
        vectors = await DreamReader(draft.store, draft.namespace).vectors([x.id for x in notes])
        parts = splitting.by_meaning([vectors[each.id] for each in notes])
    return [[notes[at] for at in part] for part in parts if len(part) < len(sources)]
