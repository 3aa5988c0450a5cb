"""Answers a question. It writes nothing: the caller logs use from the hits that matched."""

import asyncio
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial

from ebbtide.core.context import Context
from ebbtide.core.long_work import work_through
from ebbtide.limits import PAGE_BYTES
from ebbtide.reading.claims import OMISSION, Reading
from ebbtide.recall.candidates import Gatherer, collapses_details, is_about_now, is_visible
from ebbtide.recall.checking import check
from ebbtide.recall.hops import walk
from ebbtide.recall.question import Hit, Hits, Question
from ebbtide.recall.rules import ranking, talk
from ebbtide.recall.rules.collapsing import collapse
from ebbtide.recall.rules.excerpts import excerpt, fragment
from ebbtide.recall.rules.explaining import scaled_parts, summary
from ebbtide.recall.rules.query import Query, read_query
from ebbtide.recall.rules.relevance import Answer, weigh
from ebbtide.recall.rules.tenses import follow_pointers
from ebbtide_graph.recall import lookups
from ebbtide_graph.recall.keywords import rarities
from ebbtide_graph.recall.search import Found
from ebbtide_graph.records import MemoryView

# Passages asked of each index: this many, and as many again as the limit.
BASE_DEPTH = 14
DEEPENING = 6
# Past these, a deeper search costs more than a fuller or more varied list is worth.
DEEPEST = 7000
DEEPEST_FOR_VARIETY = 300
RERANKED = 30
# A term that more passages hold than this weighs as if this many did.
MOST_COUNTED = 1000
# A recall is a use of the hits that come this close to its best.
MATCHED_SHARE = 0.7
MOST_MATCHED = 5
ORDINARY_CHARACTERS = 200


async def recall(context: Context, question: Question) -> Hits:
    gatherer = await gatherer_for(context, question)
    ranked = await rank(context, gatherer)
    hits = await as_hits(context, gatherer, ranked[: question.limit])
    if question.max_tokens:
        size = sum(len(each.view.memory.text) for each in hits) // ORDINARY_CHARACTERS
        shorten = partial(_within_budget, context, gatherer.query, hits, question.max_tokens)
        hits[:] = await work_through(size, shorten)
    return hits


async def gatherer_for(context: Context, question: Question) -> Gatherer:
    now, database = context.clock(), context.store.database
    query = read_query(question.query, now)
    vector, weights = await asyncio.gather(
        context.embedder.embed_query(query.text),
        rarities(database, question.namespace, query.terms, MOST_COUNTED),
    )
    return Gatherer(context.store, question, query, vector, weights, now)


async def rank(context: Context, gatherer: Gatherer) -> list[Answer]:
    question, query, now = gatherer.question, gatherer.query, gatherer.now
    depth = BASE_DEPTH + max(question.limit, RERANKED if question.rerank else 10)
    while True:
        found = await gatherer.gather(depth)
        answers = await work_through(
            len(found.candidates), partial(_weighed, context, gatherer, found)
        )
        if question.rerank:
            best = ranking.by_total(answers)[:RERANKED]
            texts = [answer.candidate.text for answer in best]
            ranking.apply_rerank(best, await context.reranker.score(question.query, texts))
        ranking.apply_standing(answers, now)
        answers = await walk(context, gatherer, answers, await check(context, query, answers))
        ranked = await work_through(
            len(answers), partial(ranking.order, query, answers, question.limit)
        )
        depth *= DEEPENING
        if not (found.cut_short and _needs_more(ranked, question.limit, depth)):
            return ranked
        ids = [each.id for each in ranked[: question.limit]]
        if await context.store.fitting(question.namespace, ids, PAGE_BYTES) != ids:
            return ranked


def _weighed(context: Context, gatherer: Gatherer, found: Found) -> list[Answer]:
    question, query, now = gatherer.question, gatherer.query, gatherer.now
    weighed = weigh(query, found, context.embedder.unrelated_cosine, now)
    if not question.states:
        talk.fold_turns(query, weighed, question.as_of or now)
    if is_about_now(question):
        follow_pointers(query, weighed, now)
    return list((collapse(query, weighed) if collapses_details(question) else weighed).values())


async def as_hits(context: Context, gatherer: Gatherer, chosen: Sequence[Answer]) -> Hits:
    question = gatherer.question
    ids = await context.store.fitting(question.namespace, [x.id for x in chosen], PAGE_BYTES)
    views = await context.store.matching_views(question.namespace, ids, question.where)
    quoting = [x for x, view in views.items() if OMISSION in view.memory.text]
    outdated = await lookups.outdated_quotations(
        context.store.database, question.namespace, quoting if is_about_now(question) else []
    )
    hits = Hits(
        _without_what_changed(_hit(answer, view, place, chosen[0].total), answer, outdated)
        for place, answer in enumerate(chosen)
        if (view := views.get(answer.id))
        and (answer.held_then or is_visible(question, view, gatherer.now))
    )
    hits.cut = len(ids) < len(chosen)
    return hits


def _without_what_changed(hit: Hit, answer: Answer, outdated: Mapping[str, list[str]]) -> Hit:
    memory = hit.view.memory
    text = memory.text
    if answer.shows_only_talk:
        text = talk.talk_of(text, memory.reading)
    elif memory.id in outdated and memory.reading and text == memory.judged_text:
        reading = Reading.from_stored(text, memory.reading)
        text = talk.without_outdated_quotations(reading, outdated[memory.id])
    if text == memory.text:
        return hit
    view = replace(hit.view, memory=replace(memory, text=text))
    return replace(hit, view=view, passage=text, cut=True)


def _needs_more(ranked: Sequence[Answer], limit: int, next_depth: int) -> bool:
    if len(ranked) < limit:
        return next_depth <= DEEPEST
    copies = sum("repetition" in answer.parts for answer in ranked[:limit])
    return copies > limit // 3 and next_depth <= DEEPEST_FOR_VARIETY


def _hit(answer: Answer, view: MemoryView, place: int, best: float) -> Hit:
    stands_high = place < MOST_MATCHED and answer.total >= MATCHED_SHARE * best
    brought_in = not answer.candidate.matched or answer.parts.get("associations", 0) > answer.own
    return Hit(
        view=view,
        passage=answer.candidate.matched_text,
        score=ranking.score(answer.total),
        summary=summary(answer),
        parts=scaled_parts(answer),
        weak=answer.weak,
        matched=stands_high and not (answer.weak or view.memory.feedback.forgotten),
        reached_from=answer.helped_by if brought_in else None,
    )


def _within_budget(context: Context, query: Query, hits: list[Hit], tokens: int) -> list[Hit]:
    """A hit that is too long gives the part that matched. Only the best is cut mid-sentence."""
    count = context.embedder.count_tokens

    def fits(text: str) -> bool:
        return count(text) <= tokens

    kept: list[Hit] = []
    for hit in hits:
        memory = hit.view.memory
        text = memory.text if fits(memory.text) else excerpt(query, hit.passage, fits)
        if not text and not kept:
            text = fragment(query, hit.passage, fits)
        if text:
            view = replace(hit.view, memory=replace(memory, text=text))
            kept.append(replace(hit, view=view, cut=hit.cut or text != memory.text))
            tokens -= count(text)
        if not tokens:
            break
    return kept
