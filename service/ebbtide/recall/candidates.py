"""Gathers the memories that might answer a question, from as few searches as will do."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from ebbtide.reading.dates import HALF_LIFE_AFTER
from ebbtide.recall.question import Question
from ebbtide.recall.rules.query import Query
from ebbtide.recall.rules.tenses import period_asked_about
from ebbtide_graph.recall import lookups
from ebbtide_graph.recall.search import Found, Lane, Scope, nearest_matching, search
from ebbtide_graph.records import Kind, MemoryView, State, Vector
from ebbtide_graph.store import Store

ORDINARY_STATES = (State.ACTIVE, State.COMPRESSED)
# How many hits of each index pass activation to their neighbours.
SEEDS = 8
MOST_DATES_SEARCHED = 2
# Retired beliefs are searched only to lead to their successors.
RETIRED_DEPTH = 4


def collapses_details(question: Question) -> bool:
    return not (question.states or question.where or question.as_of)


def is_about_now(question: Question) -> bool:
    return not (question.states or question.as_of)


def is_visible(question: Question, view: MemoryView, now: datetime) -> bool:
    """The last word, since a memory may change between a search and the read of its hits."""
    memory = view.memory
    if question.as_of and not memory.held_at(question.as_of):
        return False
    return memory.state_at(now) in (
        *_states(question),
        *([] if question.states else [State.TRANSCRIPT]),
    )


@dataclass(frozen=True, slots=True)
class Gatherer:
    store: Store
    question: Question
    query: Query
    vector: Vector
    # What each of the question's terms is worth in this namespace.
    weights: dict[str, float]
    now: datetime

    async def gather(self, depth: int) -> Found:
        first, *others = _scopes(self.question, self.now)
        found = await self._gather_in(first, depth)
        for scope in others:
            found.include(await self._gather_in(scope, depth))
        if is_about_now(self.question) and (self.query.landmark or self.query.asks_for_former):
            found.include(await self._former_beliefs(first, found))
        return found

    async def _gather_in(self, scope: Scope, depth: int) -> Found:
        question, database = self.question, self.store.database
        dated: list[str] = []
        if spans := [(each.start, each.end) for each in self.query.spans]:
            dated = await lookups.occurring(database, scope, spans, depth)
        found = await self._search(self._lanes(scope, depth), dated)
        if not found.cut_short:
            return found
        if question.where and len(found.candidates) < max(question.limit, depth // 2):
            states = (*scope.states, *([] if question.states else [State.TRANSCRIPT]))
            wider = replace(scope, states=states)
            also = await nearest_matching(database, wider, self.vector, question.where, depth)
            found = await self._search(self._lanes(scope, depth), also + dated)
            found.cut_short = len(also) == depth
        elif collapses_details(question) and _is_crowded(found, depth):
            active = await self._search(
                [Lane(replace(scope, states=(State.ACTIVE,)), depth, SEEDS)]
            )
            found.include(active)
            # More details would only collapse into the abstractions that are already here.
            found.cut_short = active.cut_short
        for span in self.query.spans[:MOST_DATES_SEARCHED]:
            starts_by = min(scope.starts_by, span.end + HALF_LIFE_AFTER)
            then = replace(scope, starts_from=span.start, starts_by=starts_by)
            told = await self._search(self._lanes(then, depth)[:2])
            found.include(replace(told, keyword_floor=found.keyword_floor, cut_short=False))
        return found

    def _lanes(self, scope: Scope, depth: int) -> list[Lane]:
        lanes = [Lane(scope, depth, SEEDS)]
        if not self.question.states:
            lanes.append(Lane(replace(scope, states=(State.TRANSCRIPT,)), depth, SEEDS))
        if is_about_now(self.question):
            retired = _retired(scope)
            lanes.append(Lane(retired, max(RETIRED_DEPTH, depth // 6)))
            if period := period_asked_about(self.query, self.now):
                then = replace(retired, starts_by=period.end, ends_after=period.start)
                lanes.insert(-1, Lane(then, RETIRED_DEPTH))
        return lanes

    async def _former_beliefs(self, scope: Scope, found: Found) -> Found:
        beliefs = [each for each in found.candidates.values() if each.facts.kind != Kind.TURN]
        best = sorted(beliefs, key=lambda each: (-each.keywords, -each.cosine))[:SEEDS]
        database, ids = self.store.database, [each.facts.id for each in best]
        formers = await lookups.predecessors(database, scope.namespace, ids, RETIRED_DEPTH)
        found = await self._search([Lane(_retired(scope), 1)], [each.id for each in formers])
        return replace(found, keyword_floor=math.inf, cut_short=False)

    async def _search(self, lanes: Sequence[Lane], also: Sequence[str] = ()) -> Found:
        question = self.question
        found = await search(self.store.database, lanes, self.vector, self.weights, also)
        # An abstraction has no moment and no metadata of its own, so there its details answer.
        abstractions = not (question.where or question.as_of)
        kept = [
            memory_id
            for memory_id, each in found.candidates.items()
            if each.facts.kind != Kind.ABSTRACTION
            or (abstractions and (not each.facts.stale or each.facts.state == State.RETIRED))
        ]
        if question.where:
            kept = await self.store.matching(question.namespace, kept, question.where)
            found.keyword_floor = 0.0
        found.candidates = {memory_id: found.candidates[memory_id] for memory_id in kept}
        return found


def _retired(scope: Scope) -> Scope:
    return Scope(namespace=scope.namespace, subject=scope.subject, states=(State.RETIRED,))


def _is_crowded(found: Found, depth: int) -> bool:
    compressed = sum(each.facts.state == State.COMPRESSED for each in found.candidates.values())
    return compressed > depth // 2


def _states(question: Question) -> tuple[State, ...]:
    return question.states or (*ORDINARY_STATES, *([State.RETIRED] if question.as_of else []))


def _scopes(question: Question, now: datetime) -> list[Scope]:
    """A belief that has expired is retired, whatever state is stored for it."""
    states = _states(question)
    scope = Scope(namespace=question.namespace, subject=question.subject, states=states)
    if question.as_of:
        scope = replace(scope, starts_by=question.as_of, ends_after=question.as_of)
        if not question.states:
            return [scope]
    scopes = []
    if believed := tuple(state for state in states if state is not State.RETIRED):
        scopes.append(replace(scope, states=believed, ends_after=max(scope.ends_after, now)))
    if State.RETIRED in states:
        unnoticed = tuple(state for state in State if state is not State.RETIRED)
        scopes.append(replace(scope, states=(State.RETIRED,)))
        scopes.append(replace(scope, states=unnoticed, ends_by=now))
    return scopes
