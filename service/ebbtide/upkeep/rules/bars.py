"""Moves a namespace's bars for the judge: up when callers undo its work, down when they confirm it.

A mistake loses a fact and a bar only opens a dispute, so going up is quick and coming down is slow.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, takewhile
from typing import Any

from ebbtide.beliefs.rules import answers
from ebbtide_graph.records import Policy
from ebbtide_graph.review import Decision

WINDOW = 100
MOST_WRONG = 0.1
# Any judge errs now and then, so two mistakes move nothing, however few its decisions.
FEWEST_MISTAKES = 2.5
CONFIRMATIONS_FOR_A_STEP = 10
# A bar comes down halfway to this, and is dropped once the judge's own are about as high.
BOTTOM = 0.9
DROPPED_UNDER = 0.93


@dataclass(frozen=True, slots=True)
class Bar:
    setting: str
    decisions: str
    # The actions of the events that make, confirm and undo such a decision.
    made: str
    confirmed: str
    undone: str


BARS = (
    Bar("retire_bar", "retirements", "retire", answers.CONFIRM, answers.OVERRULE),
    Bar("merge_bar", "merges", "merge", answers.CONFIRM_MERGE, answers.OVERRULE_MERGE),
)
ACTIONS = (*(each.made for each in BARS), *answers.ANSWERS)


@dataclass(frozen=True, slots=True)
class Record:
    """The last word on each of the latest pairs, oldest first. No answer counts as right."""

    bar: Bar
    trials: Sequence[Decision]

    @property
    def mistakes(self) -> list[Decision]:
        return [each for each in self.trials if each.action == self.bar.undone]

    @property
    def most_mistakes(self) -> float:
        return max(FEWEST_MISTAKES, MOST_WRONG * len(self.trials))

    @property
    def summary(self) -> str:
        share = len(self.mistakes) / max(1, len(self.trials))
        latest = f"the judge's last {len(self.trials)} {self.bar.decisions}"
        return f"Callers undid {len(self.mistakes)} of {latest} ({share:.0%})."


def records(decisions: Sequence[Decision]) -> list[Record]:
    found = []
    for bar in BARS:
        last_words = {
            frozenset((each.memory_id, each.evidence_id)): each
            for each in decisions
            if each.action in (bar.made, bar.confirmed, bar.undone)
        }
        found.append(Record(bar, sorted(last_words.values(), key=lambda x: x.sequence)[-WINDOW:]))
    return found


def tuned(policy: Policy, decisions: Sequence[Decision], up_to: int) -> Policy:
    """Acts on the answers that came since it last did."""
    seen, reasons = policy.tuning.answers_weighed_to, []
    moves: dict[str, Any] = {}
    for record in records(decisions):
        level = getattr(policy, record.bar.setting)
        target, reason = _raised(record, level, seen), record.summary
        if target == level:
            target, reason = _lowered(record, level, seen)
        if target != level:
            moves[record.bar.setting] = target
            reasons.append(reason)
    reason = " ".join(reasons) or policy.tuning.reason
    tuning = replace(policy.tuning, answers_weighed_to=up_to, reason=reason)
    return replace(policy, tuning=tuning, **moves)


def _raised(record: Record, level: float, seen: int) -> float:
    """To well above the surest mistake that is worth the right decisions held back with it."""
    mistakes = record.mistakes
    if len(mistakes) < record.most_mistakes or mistakes[-1].sequence <= seen:
        return level
    passing = sorted(
        (each for each in record.trials if each.confidence >= level), key=lambda x: x.confidence
    )
    gains = accumulate((each in mistakes) - MOST_WRONG for each in passing)
    gain, surest = max(zip(gains, (x.confidence for x in passing), strict=True), default=(0, 0))
    return max(level, round((surest + 1) / 2, 4)) if gain > 0 else level


def _lowered(record: Record, level: float, seen: int) -> tuple[float, str]:
    bar = record.bar
    since_a_mistake = takewhile(lambda each: each.action != bar.undone, reversed(record.trials))
    streak = [each for each in since_a_mistake if each.action == bar.confirmed]
    counted = sum(each.sequence <= seen for each in streak)
    for _ in range(counted // CONFIRMATIONS_FOR_A_STEP, len(streak) // CONFIRMATIONS_FOR_A_STEP):
        level = round((level + BOTTOM) / 2, 4)
        level = 0.0 if level < DROPPED_UNDER else level
    return level, f"Callers confirmed {len(streak)} {bar.decisions} in a row."
