"""Moves a namespace's thresholds: down on regret, and up on noise or towards their defaults.

Regret costs an answer and noise only a place in a list, so going down is quick and going up is
slow. A level that would hide a memory of the kind that callers have wanted is not tried for half a
year, and a step that reverses the last is half its size, so the thresholds settle.
"""

from collections.abc import Sequence
from dataclasses import asdict, replace
from datetime import datetime, timedelta

from ebbtide_graph.records import Policy, RecallQuality, Tuning

REGRET_TARGET = 0.02
NOISE_TARGET = 0.2
FEWEST_RECALLS_TO_RAISE = 20
# Counts are halved past this many recalls, so that old ones count for ever less.
WINDOW = 100

FIRST_STEP = 0.04
SMALLEST_STEP = 0.01
LARGEST_STEP = 0.15
STEP_GROWTH = 1.5
# A regretted memory should clear the new threshold by this much.
MARGIN = 0.02
HIGHEST_TUNED = 0.40
DEFAULTS = Policy()
# A rise keeps this band, in which a memory is hidden and still has its associations.
SUPPRESSED_BAND = DEFAULTS.suppress_threshold - DEFAULTS.prune_threshold

PAUSE_BEFORE_RAISING = timedelta(days=7)
CEILING_HOLDS = timedelta(days=180)

SHORTEST_INTERVAL = 0.5
LONGEST_INTERVAL = 7.0
INTERVAL_SLACK = 0.25

TUNED = (
    "prune_threshold",
    "suppress_threshold",
    "compress_threshold",
    "reconsolidate_days",
    "retire_bar",
    "merge_bar",
)


def regret(quality: RecallQuality) -> float | None:
    chances = max(quality.recalls, quality.regrets)
    return quality.regrets / chances if chances else None


def noise(quality: RecallQuality) -> float | None:
    return quality.noisy_hits / quality.hits if quality.hits else None


def tuned(
    policy: Policy, found: Sequence[RecallQuality], lowest_wanted: float | None, now: datetime
) -> Policy:
    """`lowest_wanted` is the lowest retention that a regretted or relied-on memory will come to."""
    tuning = policy.tuning
    tuning = replace(
        tuning, recent=_added(tuning.recent, found), unweighed=_added(tuning.unweighed, found)
    )
    if (
        lowest_wanted is not None
        and (ceiling := lowest_wanted - MARGIN) <= _ceiling(tuning, now) + MARGIN
    ):
        tuning = replace(tuning, ceiling=min(ceiling, _ceiling(tuning, now)), ceiling_at=now)
    policy = replace(policy, tuning=tuning)
    if not policy.self_tuning:
        return policy
    if any(each.regrets for each in found) and (regret(tuning.unweighed) or 0) > REGRET_TARGET:
        return _lowered(policy, now)
    if _may_raise(tuning, now):
        return _raised(policy, now)
    return policy


def with_interval_for(policy: Policy, gap: float | None, least_gap: float, now: datetime) -> Policy:
    """The narrower the gap between trusted and doubtful memories, the more often a boost comes."""
    if gap is None or not policy.self_tuning:
        return policy
    days, moved_at = policy.reconsolidate_days, policy.tuning.interval_moved_at
    if moved_at and now - moved_at < timedelta(days=SHORTEST_INTERVAL):
        return policy
    wanted = min(LONGEST_INTERVAL, max(SHORTEST_INTERVAL, LONGEST_INTERVAL * gap / least_gap))
    if abs(wanted - days) <= INTERVAL_SLACK * days:
        return policy
    reason = f"The trust gap was {gap:.3f}, against a target of {least_gap:.2f}."
    return replace(
        policy,
        reconsolidate_days=round(min(2 * days, max(days / 2, wanted)), 2),
        tuning=replace(policy.tuning, interval_moved_at=now, reason=reason),
    )


def _lowered(policy: Policy, now: datetime) -> Policy:
    tuning, level = policy.tuning, policy.suppress_threshold
    evidence = tuning.unweighed
    reason = (
        f"Regret was {regret(evidence):.0%} over {evidence.recalls:.0f} reviewed recalls, "
        f"against a target of {REGRET_TARGET:.0%}."
    )
    target = max(0.0, level - LARGEST_STEP, min(level, _ceiling(tuning, now)))
    return _moved(policy, target, reason, now)


def _ceiling(tuning: Tuning, now: datetime) -> float:
    holds = tuning.ceiling_at is not None and now - tuning.ceiling_at < CEILING_HOLDS
    return tuning.ceiling if holds else HIGHEST_TUNED


def _may_raise(tuning: Tuning, now: datetime) -> bool:
    evidence = tuning.unweighed
    return (
        evidence.recalls >= FEWEST_RECALLS_TO_RAISE
        and (regret(evidence) or 0) <= REGRET_TARGET / 2
        and (tuning.moved_at is None or now - tuning.moved_at >= PAUSE_BEFORE_RAISING)
    )


def _raised(policy: Policy, now: datetime) -> Policy:
    """Keeping too much seldom shows as noise, so without any they still return to the default."""
    tuning, level = policy.tuning, policy.suppress_threshold
    evidence = tuning.unweighed
    target = min(_ceiling(tuning, now), level + _step_up(tuning))
    if (noise(evidence) or 0) > NOISE_TARGET:
        reason = (
            f"Noise was {noise(evidence):.0%} of the hits of {evidence.recalls:.0f} reviewed "
            f"recalls, against a target of {NOISE_TARGET:.0%}."
        )
    else:
        target = min(target, DEFAULTS.suppress_threshold)
        reason = (
            f"Regret was {regret(evidence):.0%} over {evidence.recalls:.0f} reviewed recalls, "
            "with the thresholds under their defaults."
        )
    return _moved(policy, max(level, target), reason, now)


def _step_up(tuning: Tuning) -> float:
    if not tuning.last_step:
        return FIRST_STEP
    factor = STEP_GROWTH if tuning.last_step > 0 else 0.5
    return min(LARGEST_STEP, max(SMALLEST_STEP, abs(tuning.last_step) * factor))


def _moved(policy: Policy, target: float, reason: str, now: datetime) -> Policy:
    """The other two thresholds follow, and keep their order."""
    target = round(target, 3)
    step = target - policy.suppress_threshold
    if abs(step) < SMALLEST_STEP / 2:
        return policy
    prune = min(
        policy.prune_threshold + step, max(policy.prune_threshold, target - SUPPRESSED_BAND)
    )
    return replace(
        policy,
        prune_threshold=round(min(target, max(0.0, prune)), 3),
        suppress_threshold=target,
        compress_threshold=round(max(target, min(1.0, policy.compress_threshold + step)), 3),
        tuning=replace(
            policy.tuning, unweighed=RecallQuality(), last_step=step, moved_at=now, reason=reason
        ),
    )


def _added(old: RecallQuality, new: Sequence[RecallQuality]) -> RecallQuality:
    kept = 0.5 if old.recalls >= WINDOW else 1.0
    return RecallQuality(
        **{
            name: kept * count + sum(getattr(each, name) for each in new)
            for name, count in asdict(old).items()
        }
    )
