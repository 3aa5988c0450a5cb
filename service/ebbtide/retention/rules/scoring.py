"""The retention score, the cascade that acts on it, and when time alone changes the outcome."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from enum import StrEnum

from ebbtide.retention.rules.fading import retrievability
from ebbtide_graph.records import Memory, Policy

IMPORTANCE = 0.35
PRIORITY = 0.20
USE = 0.20
RECENCY = 0.15
STRATEGIC = 0.10
CONTRADICTION = 0.35
USES_THAT_COUNT = 20
RECENT_FOR = timedelta(days=90)

# From this importance up, a memory leaves recall only if another answers for it.
PROTECTED_FROM = 0.5
# Helping keeps a memory in recall this long, and its leaving is announced only near the end.
KEPT_AFTER_HELPING = timedelta(days=90)
NOTICE = timedelta(days=30)
# Puts a due time past its boundary, whichever way the arithmetic rounds.
_MARGIN = timedelta(seconds=1)


class Action(StrEnum):
    RETIRE = "retire"
    PRUNE = "prune"
    SUPPRESS = "suppress"
    COMPRESS = "compress"
    RETAIN = "retain"


HIDING = frozenset({Action.PRUNE, Action.SUPPRESS})


@dataclass(frozen=True, slots=True, kw_only=True)
class Fate:
    action: Action
    retention: float
    # When it will leave recall, unless something happens first.
    leaves_at: datetime | None = None
    # When time alone can next change the action or that date.
    changes_at: datetime | None = None
    # Other thresholds could give it another fate.
    is_exposed: bool = False


def retention(memory: Memory, contradiction: float, now: datetime) -> float:
    recency = min(1.0, max(0.0, 1 - (now - memory.last_observed_at) / RECENT_FOR))
    return round(min(1.0, max(0.0, _lasting(memory, contradiction) + RECENCY * recency)), 9)


def verdict(memory: Memory, contradiction: float, policy: Policy, now: datetime) -> Action:
    """The bare cascade, before anything that protects a memory from it."""
    score = retention(memory, contradiction, now)
    if contradiction >= policy.retire_contradiction and score < policy.retire_threshold:
        return Action.RETIRE
    if score <= policy.prune_threshold:
        return Action.PRUNE
    if score <= policy.suppress_threshold:
        return Action.SUPPRESS
    is_old = now - memory.last_observed_at > timedelta(days=policy.compress_after_days)
    return Action.COMPRESS if is_old and score <= policy.compress_threshold else Action.RETAIN


def fate(
    memory: Memory, contradiction: float, policy: Policy, now: datetime, *, is_answered_for: bool
) -> Fate:
    score = retention(memory, contradiction, now)
    if memory.pinned or memory.marks.spared:
        return Fate(action=Action.RETAIN, retention=score)
    action = verdict(memory, contradiction, policy, now)
    can_hide = memory.importance < PROTECTED_FROM or is_answered_for
    kept_until = _kept_until(memory) or now
    if action in HIDING and not (can_hide and kept_until <= now):
        action = Action.RETAIN

    def falls_to(threshold: float, not_before: datetime) -> datetime | None:
        moment = _falls_to(memory, contradiction, threshold)
        return moment and max(moment, not_before)

    moments = []
    leaves_at = None
    if can_hide:
        hiding_line = max(policy.suppress_threshold, policy.prune_threshold)
        leaves_at = falls_to(hiding_line, kept_until)
        moments += [leaves_at, falls_to(policy.prune_threshold, kept_until)]
        if leaves_at and now < kept_until - NOTICE:
            leaves_at = None
            moments.append(kept_until - NOTICE)
    if contradiction >= policy.retire_contradiction:
        retires_at = falls_to(policy.retire_threshold, now)
        moments.append(retires_at)
        leaves_at = min(filter(None, (leaves_at, retires_at)), default=None)
    if memory.shape and not memory.is_abstraction:
        old_at = memory.last_observed_at + timedelta(days=policy.compress_after_days) + _MARGIN
        moments.append(falls_to(policy.compress_threshold, old_at))
    return Fate(
        action=action,
        retention=score,
        leaves_at=leaves_at if action in (Action.RETAIN, Action.COMPRESS) else None,
        changes_at=min((each for each in moments if each and each > now), default=None),
        is_exposed=can_hide or contradiction > 0,
    )


def stamp(policy: Policy) -> str:
    """Differs between two policies that could hide or retire different memories."""
    return (
        f"{policy.prune_threshold:g} {policy.suppress_threshold:g} "
        f"{policy.retire_threshold:g} {policy.retire_contradiction:g}"
    )


def _lasting(memory: Memory, contradiction: float) -> float:
    """The part of retention that age does not wear away."""
    return (
        IMPORTANCE * memory.importance
        + PRIORITY * memory.priority
        + USE * min(1.0, memory.usage.use_count / USES_THAT_COUNT)
        + STRATEGIC * memory.strategic
        - CONTRADICTION * contradiction
    )


def _falls_to(memory: Memory, contradiction: float, threshold: float) -> datetime | None:
    room = round(threshold - _lasting(memory, contradiction), 9)
    if room < 0:
        return None
    return memory.last_observed_at + RECENT_FOR * max(0.0, 1 - room / RECENCY) + _MARGIN


def _kept_until(memory: Memory) -> datetime | None:
    """Having helped is no shield once it has been forgotten, or has failed more than it helped."""
    said = memory.feedback
    is_shielded = not said.forgotten and said.helpful_count >= said.unhelpful_count
    return said.helped_at + KEPT_AFTER_HELPING if said.helped_at and is_shielded else None


def worth(memory: Memory, now: datetime) -> tuple[bool, float]:
    """What would be lost with it, for a cap to shed by. What someone brought back goes last."""
    score = retention(memory, memory.contradiction, now) * (0.5 + memory.feedback.trust)
    return memory.marks.spared, score * (1 + retrievability(memory, now))
