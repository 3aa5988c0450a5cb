"""What a retired belief does for a question: it leads to its successor, or it is the answer."""

from collections.abc import Iterable
from datetime import datetime

from ebbtide.reading.dates import Span
from ebbtide.recall.rules.query import Query
from ebbtide.recall.rules.relevance import Answer
from ebbtide_graph.recall.search import Facts
from ebbtide_graph.records import State

# The share of a retired belief's match that its successor gets.
TO_SUCCESSOR = 0.95
# The belief that held at the time asked about leads the rest of its chain by this much.
LEAD_OF_THE_TIME = 0.3
# Only a belief with this share of the best match is one that the question is about.
CLOSE_TO_BEST = 0.6


def period_asked_about(query: Query, now: datetime) -> Span | None:
    return next((each for each in query.spans[:1] if each.end <= now), None)


def follow_pointers(query: Query, answers: dict[str, Answer], now: datetime) -> None:
    """Takes out the retired beliefs, but for those that the question asks about."""
    retired = [each for each in answers.values() if each.candidate.facts.state == State.RETIRED]
    best = max((each.own for each in answers.values()), default=0.0)
    asked_about = _asked_about(query, retired, answers, best, now)
    for former in retired:
        chain = [answers[x] for x in former.candidate.facts.successors if x in answers]
        if former in asked_about:
            later = [each for each in chain if each not in asked_about]
            lead = max((each.total for each in later), default=former.total) + LEAD_OF_THE_TIME
            former.add("then", max(0.0, lead - former.total))
            former.weak, former.is_sure, former.held_then = False, True, True
        elif chain and chain[-1].candidate.facts.state != State.RETIRED and not former.weak:
            _inherit(chain[-1], former)
    for former in retired:
        if former not in asked_about:
            del answers[former.id]


def _inherit(head: Answer, former: Answer) -> None:
    gain = TO_SUCCESSOR * former.total - head.total
    if gain > 0 and not former.candidate.facts.forgotten:
        head.add("replaced", gain)
        head.lead_in, head.weak = former.candidate.matched_text, False


def _asked_about(
    query: Query, retired: list[Answer], answers: dict[str, Answer], best: float, now: datetime
) -> set[Answer]:
    def chain_matches(former: Answer) -> bool:
        chain = [former, *(answers[x] for x in former.candidate.facts.successors if x in answers)]
        return any(not each.weak and each.own >= CLOSE_TO_BEST * best for each in chain)

    held = [x for x in retired if _lasted(x.candidate.facts) and chain_matches(x)]
    if query.landmark:
        return {each for each in held if _precedes_landmark(query, each, answers)}
    if period := period_asked_about(query, now):
        return {each for each in held if _held_during(each.candidate.facts, period)}
    return {x for x in held if query.asks_for_former and len(x.candidate.facts.successors) <= 1}


def _lasted(facts: Facts) -> bool:
    """A merged repeat, or a belief that turned out never to have held, has no period."""
    return facts.ended is not None and facts.ended > facts.first_observed


def _held_during(facts: Facts, period: Span) -> bool:
    starts, ends = period.start.timestamp(), period.end.timestamp()
    return facts.first_observed < ends and (facts.ended or ends) > starts


def _precedes_landmark(query: Query, former: Answer, answers: dict[str, Answer]) -> bool:
    """In "before birch", the successor brings the word. In "before a deploy", both have it."""
    following = [answers[x] for x in former.candidate.facts.successors[:1] if x in answers]
    return bool(_marked(query, following) - _marked(query, [former]))


def _marked(query: Query, answers: Iterable[Answer]) -> set[str]:
    topics = (query.topics_in(each.candidate.matched_text) for each in answers)
    return set().union(*topics) & query.landmark
