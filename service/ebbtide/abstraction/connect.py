"""A dream's fourth phase: associates the related memories among those that were just used."""

from collections import Counter
from collections.abc import Iterator
from datetime import datetime

import numpy as np

from ebbtide.abstraction.rules.similarity import Scale
from ebbtide.core.context import Context
from ebbtide.core.paging import MemoryPhase
from ebbtide.retention.rules.associations import association, strength_at
from ebbtide_graph.abstraction.dreaming import DreamReader
from ebbtide_graph.backlogs import Backlogs, Due
from ebbtide_graph.draft import Draft
from ebbtide_graph.records import Association, EdgeType, Memory, Policy, State, Vector
from ebbtide_graph.retention import waiting

# Being in use at the same time is evidence too, so this is lower than it is for a new note.
LEAST_NEARNESS = 0.45
MOST_NEW_EDGES = 3
# An edge that is still this close to its full strength is left as it is.
FRESH_ENOUGH = 0.9


class Connect(MemoryPhase):
    name = "connect"

    async def select(self, backlogs: Backlogs, policy: Policy, now: datetime) -> Due:
        return await waiting.used(backlogs, unconnected=True)

    async def handle(self, context: Context, draft: Draft, page: list[Memory]) -> Counter[str]:
        for memory in page:
            draft.save(memory.with_marks(connected_at=memory.usage.last_used_at or draft.now))
        # One that keeps failing must not have its weakened edges renewed by being recalled.
        ids = [
            each.id
            for each in page
            if each.state is State.ACTIVE
            and each.feedback.unhelpful_count <= each.feedback.helpful_count
        ]
        if len(ids) < 2:
            return Counter()
        vectors = await DreamReader(draft.store, draft.namespace).vectors(ids)
        existing = {edge.key: edge for edge in await draft.edges(ids, EdgeType.ASSOCIATED)}
        least = Scale(context.embedder.unrelated_cosine).cosine(LEAST_NEARNESS)
        for one, other, cosine in _nearest_pairs(vectors, least):
            edge = association(one, other, Association.SIMILAR, cosine, draft.now, draft.policy)
            old = existing.get(edge.key)
            is_fresh = old and strength_at(old, draft.now) >= FRESH_ENOUGH * cosine
            if not is_fresh and draft.memories[one].subject == draft.memories[other].subject:
                draft.put_edge(edge)
        return Counter({"associations made or renewed": len(draft.put_edges)})


def _nearest_pairs(vectors: dict[str, Vector], least: float) -> Iterator[tuple[str, str, float]]:
    ids, rows = list(vectors), np.array(list(vectors.values()))
    cosines = rows @ rows.T
    np.fill_diagonal(cosines, -1)
    for one, row in zip(ids, cosines, strict=True):
        for at in np.argsort(-row)[:MOST_NEW_EDGES]:
            if row[at] >= least:
                yield one, ids[at], min(1.0, float(row[at]))
