"""A dream's first phase: ties each provisional memory to its nearest, and says what it needs."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime

from ebbtide.abstraction.rules.membership import shape_of
from ebbtide.abstraction.rules.similarity import Scale, could_join_a_group
from ebbtide.core.context import Context
from ebbtide.core.paging import MemoryPhase
from ebbtide.retention.rules.associations import association
from ebbtide_graph.abstraction import waiting
from ebbtide_graph.abstraction.dreaming import DreamReader, Nearness
from ebbtide_graph.backlogs import Backlogs, Due
from ebbtide_graph.draft import Draft
from ebbtide_graph.records import Association, Kind, Memory, Placing, Policy, State

NEIGHBOURS = 8
# On the scale from unrelated texts (0) to the same text (1).
LEAST_NEARNESS = 0.58


class Cluster(MemoryPhase):
    name = "cluster"
    page_size = 100

    async def select(self, backlogs: Backlogs, policy: Policy, now: datetime) -> Due:
        return await waiting.provisional(backlogs, [Placing.CLUSTER])

    async def handle(self, context: Context, draft: Draft, page: list[Memory]) -> Counter[str]:
        page = [
            each if each.is_abstraction else draft.save(replace(each, shape=shape_of(each)))
            for each in page
        ]
        active = [each for each in page if each.state is State.ACTIVE]
        shapes = Counter(each.shape for each in active if each.shape)
        stored = await DreamReader(draft.store, draft.namespace).same_shape(shapes, 1)
        # A template's notes are found by their shape, and its abstraction is searched for them.
        placed = {
            each.id
            for each in active
            if each.shape and (shapes[each.shape] > 2 or stored[each.shape].abstraction_ids)
        }
        # Judging a note links it to its nearest, which is enough unless it may join a group.
        searched = [
            each.id
            for each in active
            if each.id not in placed and (each.kind is not Kind.JUDGED or could_join_a_group(each))
        ]
        found = await link_nearest(context, draft, searched)
        placed.update(each.id for each in found)
        for memory in page:
            draft.save(memory.with_marks(placing=_next_phase(memory, memory.id in placed)))
        return Counter({"memories clustered with their like": len(placed)})


async def link_nearest(context: Context, draft: Draft, ids: Sequence[str]) -> list[Nearness]:
    least = Scale(context.embedder.unrelated_cosine).cosine(LEAST_NEARNESS)
    reader = DreamReader(draft.store, draft.namespace)
    found = await reader.nearest(ids, NEIGHBOURS + 1, least)
    for each in found:
        strength = min(1.0, each.cosine)
        draft.put_edge(
            association(
                each.id, each.other_id, Association.SIMILAR, strength, draft.now, draft.policy
            )
        )
    return found


def _next_phase(memory: Memory, has_company: bool) -> Placing:
    if memory.is_abstraction:
        return Placing.ABSTRACT
    if memory.observation_count > 1:
        return Placing.REFINE
    may_fold = has_company or memory.shape or memory.state is State.COMPRESSED
    return Placing.ABSTRACT if may_fold else Placing.CREATE
