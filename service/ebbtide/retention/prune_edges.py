"""Deletes the associations that have grown weaker than the threshold. No memory changes."""

from collections import Counter, defaultdict
from datetime import datetime

from ebbtide.core.context import Context
from ebbtide.core.job import UNHURRIED, Job
from ebbtide.core.paging import MemoryPhase
from ebbtide.retention.rules.associations import strength_at, with_strength
from ebbtide_graph.backlogs import Backlogs, Due
from ebbtide_graph.draft import Draft
from ebbtide_graph.records import Edge, EdgeType, Memory, Policy
from ebbtide_graph.retention import waiting


class PruneEdges(MemoryPhase):
    name = "prune_edges"

    async def select(self, backlogs: Backlogs, policy: Policy, now: datetime) -> Due:
        return await waiting.with_weak_edges(backlogs, now, policy.edge_threshold)

    async def handle(self, context: Context, draft: Draft, page: list[Memory]) -> Counter[str]:
        threshold = draft.policy.edge_threshold
        ids = {each.id for each in page}
        weak: defaultdict[str, list[Edge]] = defaultdict(list)
        for edge in await draft.edges(ids, EdgeType.ASSOCIATED):
            if edge.start not in ids:
                continue
            strength = strength_at(edge, draft.now)
            if strength < threshold:
                weak[edge.start].append(edge)
            elif edge.prune_at and edge.prune_at <= draft.now:
                # The threshold has been lowered since its date was set.
                draft.put_edge(with_strength(edge, strength, draft.now, draft.policy))
        for memory_id, edges in weak.items():
            reason = f"{len(edges)} of its associations had grown weaker than {threshold:.2f}."
            draft.record("prune_edges", draft.memories[memory_id], reason, remove=edges)
        return Counter({"edges pruned": sum(map(len, weak.values()))})


PRUNE_EDGES = Job(
    name="prune_edges",
    phases=(PruneEdges(),),
    signal="weak_edges",
    purpose="delete associations that have worn away",
    backlog_of="associations too weak to keep",
    base=100,
    fraction=0.2,
    idle_wait=UNHURRIED,
    shortest_wait=UNHURRIED,
    longest_wait=UNHURRIED,
    stage=4,
)
