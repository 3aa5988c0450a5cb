"""Finds what a brief says in answer to a question."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from ebbtide.core.context import Context
from ebbtide.limits import PAGE_BYTES
from ebbtide.recall.answering import as_hits, gatherer_for, rank
from ebbtide.recall.candidates import ORDINARY_STATES, Gatherer
from ebbtide.recall.checking import MAY_ANSWER, odds_of_answering
from ebbtide.recall.question import Hit, Question
from ebbtide.recall.rules import selecting, talk
from ebbtide.recall.rules.relevance import Answer, weigh
from ebbtide.recall.rules.tenses import period_asked_about
from ebbtide_graph.recall import lookups

SAID = "Said in conversation:"
EVENTS = "Events:"
EARLIER_EVENTS = "None in the period asked about. The latest before it:"
# A belief is given if it is not weak, and has this share of the best match.
CLOSE_TO_BEST = 0.2
# This many that seem weak are read, in case they answer in other words.
DOUBTS_READ = 2
EVENTS_READ = 40
MOST_TALK = 3
EVENTS_SEARCHED = 300
# Whole parts of a profile answer a question that is this close in meaning to one of these.
ASKS_FOR_A_PART = 0.55
PART_QUESTIONS = {
    "tasks": ("What is left on my to-do list?", "Which tasks are still open?"),
    "coming": ("What is coming up?", "Which upcoming appointments are in my calendar?"),
}


@dataclass(frozen=True, slots=True)
class Chosen:
    hit: Hit
    heading: str = ""
    # It is one of the events that the reader is to add up.
    is_counted: bool = False


async def answers_to(context: Context, question: Question) -> list[Chosen]:
    gatherer = await gatherer_for(context, question)
    ranked = await rank(context, gatherer)
    listed = await _parts_asked_for(context, gatherer)
    is_answered = not all(each.weak for each in ranked)
    events, are_earlier = await _events(context, gatherer, ranked)
    if events:
        ranked = [each for each in ranked if not selecting.is_event(each.candidate.facts)]
    usable = [each for each in ranked if is_answered and not each.candidate.facts.forgotten]
    beliefs = await _bearing_on_it(
        context, gatherer, [each for each in usable if not talk.is_talk(each.candidate.facts)]
    )
    # Talk is given only where it answers better than any belief.
    best = max((each.total for each in (*beliefs, *events) if not each.weak), default=0.0)
    said = [x for x in usable if talk.is_talk(x.candidate.facts) and not x.weak and x.total > best]
    first, rest = (beliefs[:3], beliefs[3:]) if events else (beliefs, [])
    answers = [*first, *events, *rest, *said[:MOST_TALK]]
    headings = {x.id: EARLIER_EVENTS if are_earlier else EVENTS for x in events}
    headings |= {each.id: SAID for each in said}
    counted = {each.id for each in events}
    chosen = [
        Chosen(replace(hit, weak=False), headings.get(name, ""), name in counted)
        for hit in await as_hits(context, gatherer, answers)
        if (name := hit.view.memory.id)
    ]
    return [*listed, *chosen]


async def _bearing_on_it(
    context: Context, gatherer: Gatherer, beliefs: Sequence[Answer]
) -> list[Answer]:
    best = beliefs[0].total if beliefs else 0.0
    close = [x for x in beliefs[: gatherer.question.limit] if x.total >= CLOSE_TO_BEST * best]
    return await _not_weak(context, gatherer, selecting.without_repeats(close), DOUBTS_READ)


async def _not_weak(
    context: Context, gatherer: Gatherer, answers: Sequence[Answer], most_read: int
) -> list[Answer]:
    for each in [x for x in answers if x.weak and not x.was_read][:most_read]:
        each.weak = await odds_of_answering(context, gatherer.query, each) < MAY_ANSWER
    return [each for each in answers if not each.weak]


async def _events(
    context: Context, gatherer: Gatherer, ranked: Sequence[Answer]
) -> tuple[list[Answer], bool]:
    """Every event like those that answer, folded or not, in the period asked about."""
    query = gatherer.query
    leading = [each for each in ranked[:5] if not each.candidate.facts.forgotten]
    if not query.adds_up or not any(
        selecting.is_event(each.candidate.facts) or each.stands_for for each in leading
    ):
        return [], False
    unfolded = replace(gatherer, question=replace(gatherer.question, states=ORDINARY_STATES))
    found = await unfolded.gather(EVENTS_SEARCHED)
    weighed = weigh(
        replace(query, spans=()), found, context.embedder.unrelated_cosine, gatherer.now
    )
    events = sorted(
        (
            each
            for each in weighed.values()
            if selecting.is_event(each.candidate.facts) and not each.candidate.facts.forgotten
        ),
        key=lambda each: -each.own,
    )
    if not await _not_weak(context, gatherer, events[:1], 1):
        return [], False
    period, are_earlier = selecting.period_to_add_up(events, query, gatherer.now)
    # "Paid 4 for a coffee" shares little with "What did food cost?", so many are read.
    told = await _not_weak(context, gatherer, selecting.within(events, period), EVENTS_READ)
    return told, are_earlier


async def _parts_asked_for(context: Context, gatherer: Gatherer) -> list[Chosen]:
    """A task need share no word with "What is left to do?"."""
    question, store = gatherer.question, context.store
    wanted = [
        part
        for part, texts in PART_QUESTIONS.items()
        for text in texts
        if gatherer.vector @ await context.embedder.embed_fixed_query(text)
        >= ASKS_FOR_A_PART + (1 - ASKS_FOR_A_PART) * context.embedder.unrelated_cosine
    ]
    # A question about certain days is answered by dates, but a task is open on any of them.
    wanted = [x for x in wanted if x == "tasks" or not gatherer.query.spans]
    if not wanted or period_asked_about(gatherer.query, gatherer.now):
        return []
    parts = await lookups.profile(
        store.database,
        question.namespace,
        question.subject,
        question.where,
        gatherer.now,
        question.limit,
    )
    ids = await store.fitting(
        question.namespace, [x for part in wanted for x in parts[part]], PAGE_BYTES
    )
    views = await store.matching_views(question.namespace, ids, question.where)
    return [Chosen(Hit.of(each, "It is open or coming up.")) for each in views.values()]
