"""How much an open dispute counts against a memory."""

from collections.abc import Iterable

from ebbtide_graph.records import Edge, EdgeType

# The share of the remaining doubt that each backing of the newer side leaves.
DOUBT_LEFT_BY_BACKING = 0.6


def weight(dispute: Edge) -> float:
    """A suspicion counts for nothing until something backs it, and never against several facts."""
    if not dispute.backing or dispute.partial:
        return 0.0
    return 1 - (1 - (dispute.confidence or 0.0)) * DOUBT_LEFT_BY_BACKING**dispute.backing


def strongest_against(memory_id: str, edges: Iterable[Edge]) -> Edge | None:
    """A dispute counts only against its older side."""
    against = [
        edge
        for edge in edges
        if edge.type is EdgeType.CONTRADICTS and edge.start == memory_id and weight(edge) > 0
    ]
    return max(against, key=weight, default=None)
