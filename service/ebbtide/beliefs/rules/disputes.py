"""Why a dispute is open, and how much it counts against a memory."""

from collections.abc import Iterable
from enum import StrEnum

from ebbtide_graph.records import Edge, EdgeType, Policy

# The share of the remaining doubt that each backing of the newer side leaves.
DOUBT_LEFT_BY_BACKING = 0.6
# Under this confidence the two notes are too often both true for backing to settle anything.
STRONG_FROM = 0.7


class Hold(StrEnum):
    """Why the judge, though sure, could only dispute."""

    FORBIDDEN = "forbidden"
    UNDER_THE_BAR = "under_the_bar"
    CAME_BACK = "came_back"
    KEPT_APART = "kept_apart"
    DOCUMENT = "document"


# These rest on what callers wrote or said, so only a caller ends them.
FOR_A_CALLER = (Hold.CAME_BACK, Hold.KEPT_APART, Hold.DOCUMENT)
_HOLD_REASONS: dict[str | None, str] = {
    Hold.FORBIDDEN: "A later note seems to replace it, but here the judge may only dispute.",
    Hold.UNDER_THE_BAR: "A later note seems to replace it, but not surely enough for the bar here.",
    Hold.CAME_BACK: "The belief that it had retired came straight back, so both may hold.",
    Hold.DOCUMENT: "A note and a piece of a document seem to conflict, and neither is retired.",
    Hold.KEPT_APART: "A later note seems to replace it, but is like one that a caller overruled.",
}


def hold_by_policy(policy: Policy, confidence: float) -> Hold | None:
    if not policy.judge_retires:
        return Hold.FORBIDDEN
    return Hold.UNDER_THE_BAR if confidence < policy.retire_bar else None


def is_for_upkeep(dispute: Edge, policy: Policy) -> bool:
    """Settling a dispute retires on the judge's word, so it is held back as the judge is."""
    is_held = hold_by_policy(policy, dispute.confidence or 0.0) is not None
    return not is_held and dispute.held_back not in FOR_A_CALLER


def reason_for(dispute: Edge) -> str:
    usual = f"A later note may conflict with {'all or part of it' if dispute.partial else 'it'}."
    return _HOLD_REASONS.get(dispute.held_back, usual)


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
