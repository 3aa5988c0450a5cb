"""Chooses what a brief gives: answers without repeats, the events of a period, or a spread."""

from collections.abc import Sequence
from datetime import UTC, datetime, timedelta

from ebbtide.reading.claims import ClaimKind, kind_of
from ebbtide.reading.dates import DAY, Span
from ebbtide.reading.wording import topic_words
from ebbtide.recall.rules.query import Query
from ebbtide.recall.rules.relevance import Answer
from ebbtide_graph.recall.search import Facts
from ebbtide_graph.records import Memory

WEEK = timedelta(weeks=1)
# A fact that shares this much of its words with one already chosen waits for the other topics.
SAME_TOPIC = 0.25


def is_event(facts: Facts) -> bool:
    """A state with a figure beside it may hold one too."""
    return kind_of(facts.reading) is ClaimKind.LOG or '"event"' in (facts.reading or "")


def without_repeats(answers: Sequence[Answer]) -> list[Answer]:
    """Events with the same words are still several events."""
    seen: list[set[str]] = []
    kept = []
    for each in answers:
        said = topic_words(each.candidate.text)
        is_dated = is_event(each.candidate.facts) or each.candidate.facts.occurs_at is not None
        if is_dated or said not in seen:
            seen.append(said)
            kept.append(each)
    return kept


def period_to_add_up(
    events: Sequence[Answer], query: Query, now: datetime
) -> tuple[Span | None, bool]:
    """With True if the present one has no events yet, and this is the last like it that has."""
    if not query.spans:
        return None, False
    period, sure = query.spans[0], [each for each in events if not each.weak]
    length = period.end - period.start
    if period.end <= now:
        return period, False
    # For some people, the present week began on Sunday.
    period = Span(period.start - DAY, period.end) if length == WEEK else period
    earlier = [each for each in map(_when, sure) if each < period.start.timestamp()]
    if within(sure, period) or not earlier:
        return period, False
    end = datetime.fromtimestamp(max(earlier), UTC).replace(hour=0, minute=0, second=0) + DAY
    return Span(end - length, end), True


def within(events: Sequence[Answer], period: Span | None) -> list[Answer]:
    if period is None:
        return [*events]
    return [x for x in events if period.start.timestamp() <= _when(x) < period.end.timestamp()]


def across_topics(memories: Sequence[Memory]) -> list[Memory]:
    """In their order, but each topic has one before any has two."""
    rounds: list[list[tuple[Memory, set[str]]]] = []
    for memory in memories:
        own = topic_words(memory.text[:400])
        for chosen in rounds:
            if all(len(own & other) < SAME_TOPIC * len(own | other) for _, other in chosen):
                chosen.append((memory, own))
                break
        else:
            rounds.append([(memory, own)])
    return [memory for chosen in rounds for memory, _ in chosen]


def _when(event: Answer) -> int:
    """The day that it names, or else the day on which it was told."""
    facts = event.candidate.facts
    is_exact = facts.occurs_at and (facts.occurs_until or 0) <= facts.last_observed
    return facts.occurs_at if facts.occurs_at and is_exact else facts.last_observed
