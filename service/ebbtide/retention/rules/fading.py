"""FSRS-6 for memories: use strengthens and disuse fades. Upkeep is never use."""

from dataclasses import replace
from datetime import UTC, datetime, timedelta

from fsrs import Card, Rating, Scheduler
from fsrs import State as CardState

from ebbtide_graph.records import Memory, Usage

INITIAL_STABILITY_DAYS = 14.0
INITIAL_DIFFICULTY = 5.0

_SCHEDULER = Scheduler(learning_steps=(), relearning_steps=(), enable_fuzzing=False)
_DECAY = -_SCHEDULER.parameters[20]
_FACTOR = 0.9 ** (1 / _DECAY) - 1


def unused(at: datetime) -> Usage:
    return Usage(stability=INITIAL_STABILITY_DAYS, difficulty=INITIAL_DIFFICULTY, reviewed_at=at)


def retrievability_after(elapsed_days: float, stability: float) -> float:
    """The package's own version counts whole days."""
    return float((1 + _FACTOR * max(0.0, elapsed_days) / stability) ** _DECAY)


def retrievability(memory: Memory, now: datetime) -> float:
    """A use restarts the clock at once, though its gain in stability waits for a dream."""
    since = max(filter(None, (memory.usage.reviewed_at, memory.usage.last_used_at)))
    return retrievability_after((now - since) / timedelta(days=1), memory.usage.stability)


def reviewed(memory: Memory, at: datetime) -> Memory:
    return _rated(with_uses_scored(memory), Rating.Good, at)


def lapsed(memory: Memory, at: datetime) -> Memory:
    return _rated(with_uses_scored(memory), Rating.Again, at)


def with_uses_scored(memory: Memory) -> Memory:
    for seconds in memory.usage.unscored_uses:
        memory = _rated(memory, Rating.Good, datetime.fromtimestamp(seconds, UTC))
    return replace(memory, usage=replace(memory.usage, unscored_uses=()))


def _rated(memory: Memory, rating: Rating, at: datetime) -> Memory:
    at = max(at, memory.usage.reviewed_at).astimezone(UTC)
    card = Card(
        # Without an id the package makes one from the clock, and sleeps to keep it unique.
        card_id=0,
        state=CardState.Review,
        stability=memory.usage.stability,
        difficulty=memory.usage.difficulty,
        due=at,
        last_review=memory.usage.reviewed_at,
    )
    card, _ = _SCHEDULER.review_card(card, rating, at)
    assert card.stability is not None and card.difficulty is not None
    usage = replace(memory.usage, stability=card.stability, difficulty=card.difficulty)
    return replace(memory, usage=replace(usage, reviewed_at=at))
