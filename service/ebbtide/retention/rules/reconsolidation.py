"""Which memories are trusted or doubtful, and how upkeep raises the trusted. No boost is a use."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from statistics import fmean

from ebbtide_graph.records import Memory, State, TrustLevel

# Trusted memories are boosted while their mean priority leads the doubtful by less than this.
LEAST_GAP = 0.15
BOOSTED_ABOVE = 0.45
BOOST = 0.04

NEUTRAL = 0.5
DOUBTFUL_CONTRADICTION = 0.5
DOUBTFUL_TRUST = 0.35
HELPS_FOR_A_REWARD = 3
# The share of the distance to 1 that a reward closes.
REWARD = 0.5


def trust_level(memory: Memory, contradiction: float) -> TrustLevel | None:
    """None for a memory that nothing has spoken for or against."""
    if memory.state is not State.ACTIVE or memory.feedback.forgotten:
        return None
    if contradiction >= DOUBTFUL_CONTRADICTION or memory.feedback.trust <= DOUBTFUL_TRUST:
        return TrustLevel.DOUBTFUL
    if memory.feedback.trust < NEUTRAL:
        return None
    if memory.feedback.helpful_count - memory.marks.rewarded_count >= HELPS_FOR_A_REWARD:
        return TrustLevel.HELPING
    is_vouched_for = memory.pinned or memory.importance > NEUTRAL or memory.feedback.trust > NEUTRAL
    return TrustLevel.TRUSTED if is_vouched_for else None


def gap(trusted: Sequence[float], doubtful: Sequence[float]) -> float | None:
    """Between the mean priorities."""
    return fmean(trusted) - fmean(doubtful) if trusted and doubtful else None


def boosted(memory: Memory, now: datetime) -> Memory:
    priority = min(1.0, memory.priority + BOOST * memory.importance)
    return replace(memory, priority=priority).with_marks(boosted_at=now)


def rewarded(memory: Memory, now: datetime) -> Memory:
    """Importance is the caller's to say, so this moves the memory's other weights."""
    raised = replace(memory, strategic=memory.strategic + REWARD * (1 - memory.strategic))
    helps = memory.feedback.helpful_count
    return boosted(raised, now).with_marks(rewarded_count=helps, standing=TrustLevel.TRUSTED)
