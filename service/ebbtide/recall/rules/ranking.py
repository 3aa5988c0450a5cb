"""Puts answers in order: standing settles near ties, then copies, forgetting and disputes."""

import math
from collections.abc import Sequence
from datetime import datetime
from itertools import combinations

from ebbtide.reading.differences import replaced_value
from ebbtide.recall.rules.query import Query
from ebbtide.recall.rules.relevance import Answer
from ebbtide.retention.rules.fading import retrievability_after
from ebbtide_graph.recall.search import Facts
from ebbtide_graph.words import words

# Standing scales relevance, and by no more than this, so it cannot bury the only right answer.
MOST_STANDING = 0.3
IMPORTANCE = 0.12
PRIORITY = 0.18
TRUST = 0.4
CONTRADICTION = 0.3
FADING = 0.2
USE = 0.06
USES_THAT_COUNT = 10

# The share of their words, numbers aside, that near-copies have in common.
COPY_OVERLAP = 0.8
MOST_COMPARED = 50
MOST_VALUES = 8
# A copy or a forgotten memory makes way for answers with this share of its closeness in meaning.
YIELDS_TO = 0.4

# The newer side of a dispute leads only with this share of the older's closeness in meaning.
# Some of the question's words, and fewer than the older has, bring it close without answering.
RIVAL_SHARE = 0.33
RIVAL_SHARE_WITH_SAME_WORDS = 0.85

RERANK = 0.07
SMALLEST_STEP = 1e-3


def apply_standing(answers: Sequence[Answer], now: datetime) -> None:
    seconds = now.timestamp()
    for answer in answers:
        answer.add("standing", answer.total * standing(answer.candidate.facts, seconds))


def standing(facts: Facts, seconds: float) -> float:
    """0 for a fresh memory with default settings."""
    idle_days = (seconds - max(facts.reviewed, facts.last_used or facts.reviewed)) / 86400
    total = (
        IMPORTANCE * (facts.importance - 0.5)
        + PRIORITY * (facts.priority - 0.5)
        + TRUST * (facts.trust - 0.5)
        - CONTRADICTION * facts.contradiction
        + FADING * (retrievability_after(idle_days, facts.stability) - 1)
        + USE * min(1.0, facts.use_count / USES_THAT_COUNT)
    )
    return MOST_STANDING * math.tanh(total / MOST_STANDING)


def apply_rerank(answers: Sequence[Answer], logits: Sequence[float]) -> None:
    """The worst of them gains nothing, so none falls below the answers that were not read."""
    lowest = min(logits, default=0.0)
    for answer, logit in zip(answers, logits, strict=True):
        answer.add("rerank", RERANK * (logit - lowest))


def by_total(answers: Sequence[Answer]) -> list[Answer]:
    """A tie goes to the later observation."""
    return sorted(answers, key=lambda each: (-each.total, -each.candidate.facts.last_observed))


def order(query: Query, answers: Sequence[Answer], limit: int) -> list[Answer]:
    ranked = by_total(answers)
    _thin_copies(ranked, limit)
    _sink_forgotten(ranked)
    _lift_newer_rivals(query, ranked)
    _lift_newer_values(query, ranked[:MOST_COMPARED])
    return by_total(ranked)


def score(total: float) -> float:
    """From 0 to 1."""
    return 1 - math.exp(-total)


def words_compared(text: str) -> set[str]:
    return {each for each in words(text) if each.isalpha()}


def are_copies(one: set[str], other: set[str]) -> bool:
    return len(one & other) >= COPY_OVERLAP * len(one | other) > 0


def _sink_forgotten(ranked: list[Answer]) -> None:
    remembered = [each for each in ranked if not each.candidate.facts.forgotten]
    for answer in ranked:
        if answer.candidate.facts.forgotten:
            _make_way(answer, remembered, "forgotten")


def _thin_copies(ranked: list[Answer], limit: int) -> None:
    """Near-copies of one note may take half of the list before they make way."""
    groups: list[tuple[set[str], list[Answer]]] = []
    for answer in ranked:
        if answer.weak or answer.candidate.facts.forgotten or "identifiers" in answer.parts:
            continue
        own = words_compared(answer.candidate.text)
        for theirs, copies in groups[-MOST_COMPARED:]:
            if are_copies(own, theirs):
                copies.append(answer)
                break
        else:
            if len(groups) >= limit:
                break
            groups.append((own, [answer]))
    allowed = max(1, limit // 2)
    others = [each for _, copies in groups for each in copies[:allowed]]
    for _, copies in groups:
        for copy in copies[allowed:]:
            _make_way(copy, others, "repetition")


def _make_way(answer: Answer, others: list[Answer], part: str) -> None:
    """Only for those that really answer, so that it can still be found."""
    least = YIELDS_TO * answer.parts["meaning"]
    ahead = [each.total for each in others if not each.weak and each.parts["meaning"] >= least]
    # Its own total keeps those that make way in their order.
    lowered = min([answer.total, *ahead]) * (0.8 + 0.15 * score(answer.total))
    answer.add(part, lowered - answer.total)


def _lift_newer_rivals(query: Query, ranked: list[Answer]) -> None:
    answers = {each.id: each for each in ranked}
    disputed = [each for each in ranked if each.candidate.facts.newer_rivals]
    # A lift can carry on down a chain of disputes, which has no cycle.
    for _ in disputed:
        lifted = False
        for older in disputed:
            for newer in filter(None, map(answers.get, older.candidate.facts.newer_rivals)):
                if newer.total <= older.total and _answers_too(query, newer, older):
                    newer.add("dispute", older.total - newer.total + SMALLEST_STEP)
                    lifted = True
        if not lifted:
            return


def _lift_newer_values(query: Query, ranked: list[Answer]) -> None:
    """No judge has weighed notes in another language, so of two values the later one leads."""
    unread = [each for each in ranked if each.candidate.facts.foreign][:MOST_VALUES]
    unread.sort(key=lambda each: each.candidate.facts.last_observed)
    for older, newer in combinations(unread, 2):
        is_later = newer.candidate.facts.last_observed > older.candidate.facts.last_observed
        if is_later and newer.total <= older.total and not newer.candidate.facts.forgotten:
            was = replaced_value(older.candidate.text, newer.candidate.text)
            # A question that names the older value is about that note.
            if was and was.isdisjoint(query.terms):
                newer.add("dispute", older.total - newer.total + SMALLEST_STEP)


def _answers_too(query: Query, newer: Answer, older: Answer) -> bool:
    """A dispute may be false, so it does not show that both sides speak of the same thing."""
    if newer.candidate.facts.forgotten or (newer.weak and not older.weak):
        return False
    if replaced_value(older.candidate.matched_text, newer.candidate.matched_text):
        return True
    own, theirs = (query.topics_in(each.candidate.matched_text) for each in (newer, older))
    echoes = own and not own >= theirs
    share = RIVAL_SHARE_WITH_SAME_WORDS if echoes else RIVAL_SHARE
    return newer.parts["meaning"] >= share * older.parts["meaning"]
