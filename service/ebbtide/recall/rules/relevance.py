"""How well each candidate answers a question: by its own words, and by what stands around it."""

import re
from dataclasses import dataclass, field
from datetime import datetime
from functools import cache

from ebbtide.reading.dates import closeness
from ebbtide.recall.rules.query import Query
from ebbtide.retention.rules.associations import worn
from ebbtide_graph.recall.search import Candidate, Facts, Found, Link
from ebbtide_graph.records import Association, State

# Weights beside a meaning that runs from 0 (unrelated) to 1 (the same text).
KEYWORDS = 1.2
IDENTIFIERS = 0.6
SPEAKER = 0.45
DATE = 0.7
# What a memory keeps of its match if it speaks of another day than the one asked about.
OTHER_DATE = 0.6
# What nearness to that day is still worth when a memory of the day itself answers.
NEAR_AN_ANSWERED_DATE = 0.5
# The share of a memory's own match that its neighbours get.
TO_REPLY = 0.5
TO_NEXT_TURN = 0.25
TO_PREVIOUS_TURN = 0.15
# The share of its gap to a better match that a memory closes by being linked, or in its thread.
ALONG_EDGE: dict[str, float] = {Association.LINK: 0.6, Association.USED_TOGETHER: 0.5}
ALONG_INFERRED_EDGE = 0.15
WITHIN_THREAD = 0.3

# A hit is weak unless it passes one of these.
LEAST_MEANING = 0.27
LEAST_COVERAGE = 0.5
LEAST_ASSOCIATION = 0.25

_SPEAKER_LABEL = re.compile(r"(\w[\w .'-]{0,30}): ")


@dataclass(slots=True, eq=False)
class Answer:
    """A candidate and the named parts of its relevance, which add up to `total`."""

    candidate: Candidate
    parts: dict[str, float] = field(default_factory=dict)
    total: float = 0.0
    # What it owes to its own text alone.
    own: float = 0.0
    weak: bool = True
    # The memory whose association gave it most.
    helped_by: str | None = None
    # How many compressed details it answers in place of.
    stands_for: int = 0
    # The words through which the question reaches it, such as those of the belief that it replaced.
    lead_in: str = ""
    # The names along the path of beliefs that leads to it.
    route: tuple[str, ...] = ()
    # Its date or its names settle whether it answers, so the answerer is not asked.
    is_sure: bool = False
    is_ruled_out: bool = False
    # The answerer has had its say.
    was_read: bool = False
    # It is retired, and the question asks about its time.
    held_then: bool = False
    # It is a turn, and some of its facts are no longer believed.
    shows_only_talk: bool = False

    @property
    def id(self) -> str:
        return self.candidate.facts.id

    def add(self, part: str, amount: float) -> None:
        if amount:
            self.parts[part] = self.parts.get(part, 0.0) + amount
            self.total += amount


def weigh(query: Query, found: Found, unrelated_cosine: float, now: datetime) -> dict[str, Answer]:
    """`unrelated_cosine` is what the embedder gives two texts that share nothing."""
    answers = {memory_id: Answer(each) for memory_id, each in found.candidates.items()}
    _match_text(query, found, answers, unrelated_cosine)
    _spread(found.links, answers, now)
    _lift_threads(answers)
    _match_circumstances(query, answers)
    return answers


def _match_text(
    query: Query, found: Found, answers: dict[str, Answer], unrelated_cosine: float
) -> None:
    # A raw score only compares hits. How much of the question the best of them has says what
    # the comparison is worth.
    best = max(found.candidates.values(), key=lambda each: each.keywords, default=None)
    scale = 0.0
    if best and best.keywords:
        scale = KEYWORDS * max(query.coverage(best.worded_text), 0.25) / best.keywords
    for answer in answers.values():
        candidate = answer.candidate
        text = candidate.matched_text
        meaning = max(0.0, (candidate.cosine - unrelated_cosine) / (1 - unrelated_cosine))
        answer.parts["meaning"] = answer.total = meaning
        answer.add("keywords", scale * max(0.0, candidate.keywords - found.keyword_floor))
        held = query.identifiers_in(text)
        if held:
            answer.add("identifiers", IDENTIFIERS * len(held) / len(query.identifiers))
        answer.own = answer.total
        answer.weak = not (
            meaning >= LEAST_MEANING
            or any(len(each) > 4 for each in held)
            or (candidate.keywords and query.coverage(text) >= LEAST_COVERAGE)
        )


def _spread(links: set[Link], answers: dict[str, Answer], now: datetime) -> None:
    """One step, and only the best gift of each sort counts, so that a clique gains nothing."""
    gifts: dict[tuple[Answer, bool, bool], tuple[float, str]] = {}
    seconds = now.timestamp()
    for link in links:
        seed, other = answers.get(link.seed), answers.get(link.other)
        if not seed or not other or not _carries(seed, other):
            continue
        in_thread = link.kind == Association.THREAD
        sort = (other, in_thread, in_thread and link.forward)
        gift = worn(link.kind, link.strength, seconds - link.at) * _gift(link, seed, other)
        gifts[sort] = max(gifts.get(sort, (0.0, "")), (gift, seed.id))
    supported = []
    for (other, _, _), (gift, giver) in sorted(gifts.items(), key=lambda item: item[1]):
        if gift > 0:
            other.add("associations", gift)
            other.helped_by = giver
            if gift >= LEAST_ASSOCIATION and not answers[giver].weak:
                supported.append(other)
                other.lead_in = answers[giver].candidate.matched_text
    for other in supported:
        other.weak = False


def _carries(seed: Answer, other: Answer) -> bool:
    ours, theirs = seed.candidate.facts, other.candidate.facts
    if State.RETIRED in (ours.state, theirs.state) and ours.state != theirs.state:
        return False
    return not (ours.forgotten or theirs.id in ours.newer_rivals or ours.id in theirs.newer_rivals)


def _gift(link: Link, seed: Answer, other: Answer) -> float:
    if link.kind != Association.THREAD:
        return ALONG_EDGE.get(link.kind, ALONG_INFERRED_EDGE) * (seed.own - other.own)
    if not link.forward:
        return TO_PREVIOUS_TURN * seed.own
    return (TO_REPLY if "?" in seed.candidate.text else TO_NEXT_TURN) * seed.own


def _lift_threads(answers: dict[str, Answer]) -> None:
    best: dict[str, float] = {}
    for answer in answers.values():
        thread = answer.candidate.facts.thread
        best[thread] = max(best.get(thread, 0.0), answer.own)
    for answer in answers.values():
        if thread := answer.candidate.facts.thread:
            answer.add("thread", WITHIN_THREAD * (best[thread] - answer.own))


def _match_circumstances(query: Query, answers: dict[str, Answer]) -> None:
    names = cache(query.names)
    is_answered = any(_answers_on_the_date(query, each) for each in answers.values())
    for answer in answers.values():
        facts = answer.candidate.facts
        label = _SPEAKER_LABEL.match(answer.candidate.text)
        if names(facts.source) or (label and names(label[1])):
            answer.add("speaker", SPEAKER)
        if query.spans:
            _match_date(query, answer, NEAR_AN_ANSWERED_DATE if is_answered else 1.0)
        text = f"{answer.lead_in} {answer.candidate.text} {answer.candidate.worded_text}"
        answer.is_ruled_out |= query.lacks_code_names(text)
        answer.weak |= answer.is_ruled_out


def _match_date(query: Query, answer: Answer, if_only_near: float) -> None:
    facts = answer.candidate.facts
    nearness = nearness_in_time(query, facts)
    if nearness > 0.01:
        answer.add("date", DATE * (nearness if nearness == 1 else nearness * if_only_near))
    elif facts.occurs_at is not None:
        answer.add("date", (OTHER_DATE - 1) * answer.total)
        answer.is_ruled_out = True
    # "What is happening tomorrow?" says little but its date.
    says_little = len(query.undated_topics) <= 1
    if _answers_on_the_date(query, answer) or (says_little and _speaks_of(query, facts)):
        answer.weak, answer.is_sure = False, True
    elif not query.undated_topics:
        answer.is_ruled_out = True


def _answers_on_the_date(query: Query, answer: Answer) -> bool:
    if nearness_in_time(query, answer.candidate.facts) < 1:
        return False
    return not query.undated_topics - query.topics_in(answer.candidate.matched_text)


def _speaks_of(query: Query, facts: Facts) -> bool:
    start, end = facts.occurs_at, facts.occurs_until
    if start is None or end is None:
        return False
    return any(x.start.timestamp() < end and start < x.end.timestamp() for x in query.spans)


def nearness_in_time(query: Query, facts: Facts) -> float:
    """1 if it speaks of a date that the question names, or was first or last observed on one."""
    if not query.spans:
        return 0.0
    if _speaks_of(query, facts):
        return 1.0
    return max(closeness(query.spans, each) for each in {facts.first_observed, facts.last_observed})
