"""How associations strengthen and weaken. Strength is computed on read, with no writes."""

import math
from dataclasses import replace
from datetime import datetime, timedelta

from ebbtide_graph.records import Association, Edge, EdgeType, Policy

# A caller's link and the order of a conversation are facts, so disuse does not wear them. Likeness
# in meaning wears slowly: recall needs it as much after an idle year as before.
HALF_LIVES: dict[str, timedelta] = {
    Association.SIMILAR: timedelta(days=730),
    Association.USED_TOGETHER: timedelta(days=90),
    Association.CO_OCCURS: timedelta(days=90),
}
# The share of the distance to 1 that helping together closes.
HELPFUL_GAIN = 0.3
UNHELPFUL_FACTOR = 0.6


def strength_at(edge: Edge, now: datetime) -> float:
    return worn(edge.kind, edge.strength or 0.0, (now - edge.at).total_seconds())


def worn(kind: str, strength: float, seconds: float) -> float:
    half_life = HALF_LIVES.get(kind)
    return (
        strength * 0.5 ** max(0.0, seconds / half_life.total_seconds()) if half_life else strength
    )


def association(
    start: str, end: str, kind: Association, strength: float, now: datetime, policy: Policy
) -> Edge:
    if kind is not Association.THREAD:
        # The other kinds have no direction, so a pair has one edge of each.
        start, end = sorted((start, end))
    edge = Edge(type=EdgeType.ASSOCIATED, start=start, end=end, kind=kind.value, at=now)
    return with_strength(edge, strength, now, policy)


def with_strength(edge: Edge, strength: float, now: datetime, policy: Policy) -> Edge:
    if strength < policy.edge_threshold:
        prune_at = now
    elif edge.kind in HALF_LIVES and policy.edge_threshold > 0:
        # A second later, since an edge exactly at the threshold stays.
        halvings = math.log2(strength / policy.edge_threshold)
        prune_at = now + halvings * HALF_LIVES[edge.kind] + timedelta(seconds=1)
    else:
        prune_at = None
    return replace(edge, strength=strength, at=now, prune_at=prune_at)


def strengthened(edge: Edge, now: datetime, policy: Policy) -> Edge:
    strength = strength_at(edge, now)
    return with_strength(edge, strength + HELPFUL_GAIN * (1 - strength), now, policy)


def weakened(edge: Edge, now: datetime, policy: Policy) -> Edge:
    return with_strength(edge, strength_at(edge, now) * UNHELPFUL_FACTOR, now, policy)
