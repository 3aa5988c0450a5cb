"""How much an open dispute counts against a memory."""

from collections.abc import Iterable

from ebbtide_graph.records import Edge, EdgeType

# The share of the remaining doubt that each backing of the newer side leaves.
DOUBT_LEFT_BY_BACKING = 0.6
# Under this confidence the two notes are too often both true for backing to settle anything.
STRONG_FROM = 0.7


def can_be_settled(confidence: float, partial: bool) -> bool:
    """Upkeep never acts on a weak dispute, or on one that leaves some of a note's facts true."""
    return confidence >= STRONG_FROM and not partial


def weight(dispute: Edge) -> float:
    """A suspicion counts for nothing until feedback backs it."""
    is_strong = can_be_settled(dispute.confidence or 0.0, bool(dispute.partial))
    # One from an unknown judge waits for its second look.
    if not (dispute.backing and is_strong and dispute.judge_version):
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
