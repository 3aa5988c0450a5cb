"""How associations strengthen and weaken. Strength is computed on read, with no writes."""

import math
from dataclasses import replace
from datetime import datetime, timedelta

from ebbtide_graph.records import Association, Edge, EdgeType, Policy

HALF_LIFE = timedelta(days=90)
# A caller's link and the order of a conversation are facts, so disuse does not wear them.
FADING_KINDS = frozenset({Association.SIMILAR, Association.USED_TOGETHER, Association.CO_OCCURS})
# The share of the distance to 1 that helping together closes.
HELPFUL_GAIN = 0.3
UNHELPFUL_FACTOR = 0.6


def strength_at(edge: Edge, now: datetime) -> float:
    idle = max(timedelta(0), now - edge.at) if edge.kind in FADING_KINDS else timedelta(0)
    return float((edge.strength or 0.0) * 0.5 ** (idle / HALF_LIFE))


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
    elif edge.kind in FADING_KINDS and policy.edge_threshold > 0:
        # A second later, since an edge exactly at the threshold stays.
        halvings = math.log2(strength / policy.edge_threshold)
        prune_at = now + halvings * HALF_LIFE + timedelta(seconds=1)
    else:
        prune_at = None
    return replace(edge, strength=strength, at=now, prune_at=prune_at)


def strengthened(edge: Edge, now: datetime, policy: Policy) -> Edge:
    strength = strength_at(edge, now)
    return with_strength(edge, strength + HELPFUL_GAIN * (1 - strength), now, policy)


def weakened(edge: Edge, now: datetime, policy: Policy) -> Edge:
    return with_strength(edge, strength_at(edge, now) * UNHELPFUL_FACTOR, now, policy)
