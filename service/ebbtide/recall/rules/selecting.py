"""Chooses what a brief gives: answers without repeats, the events of a period, or a spread."""

from collections.abc import Sequence
from datetime import datetime, timedelta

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


def in_period(events: Sequence[Answer], query: Query, now: datetime) -> tuple[list[Answer], bool]:
    """With True if the period has none, and these are those of the last one like it that has."""
    if not (query.spans and events):
        return [*events], False
    period = query.spans[0]
    length = period.end - period.start
    # For some people, the present week began on Sunday.
    slack = DAY if length == WEEK and period.end > now else timedelta(0)
    if found := _within(events, Span(period.start - slack, period.end)):
        return found, False
    times = (datetime.fromtimestamp(_when(each), now.tzinfo) for each in events)
    last = max((each for each in times if each < period.start), default=None)
    if last is None or period.end <= now:
        return [], False
    end = last.replace(hour=0, minute=0, second=0) + DAY
    return _within(events, Span(end - length, end)), True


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


def _within(events: Sequence[Answer], period: Span) -> list[Answer]:
    return [x for x in events if period.start.timestamp() <= _when(x) < period.end.timestamp()]
