"""Answers a question. It writes nothing: the caller logs use from the hits that matched."""

from collections.abc import Sequence
from dataclasses import replace

from ebbtide.core.context import Context
from ebbtide.recall.candidates import Gatherer, collapses_details, is_visible
from ebbtide.recall.question import Hit, Question
from ebbtide.recall.rules import ranking
from ebbtide.recall.rules.collapsing import collapse
from ebbtide.recall.rules.excerpts import excerpt, fragment
from ebbtide.recall.rules.explaining import scaled_parts, summary
from ebbtide.recall.rules.query import Query, read_query
from ebbtide.recall.rules.relevance import Answer, weigh
from ebbtide_graph.recall.keywords import rarities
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


async def recall(context: Context, question: Question) -> list[Hit]:
    now = context.clock()
    query = read_query(question.query, now)
    vector = await context.embedder.embed_query(question.query)
    weights = await rarities(context.store.database, question.namespace, query.terms, MOST_COUNTED)
    gatherer = Gatherer(context.store, question, query, vector, weights, now)
    ranked = await _rank(context, gatherer)
    chosen = ranked[: question.limit]
    ids = [answer.id for answer in chosen]
    views = await context.store.matching_views(question.namespace, ids, question.where)
    hits = [
        _hit(answer, view, place, chosen[0].total)
        for place, answer in enumerate(chosen)
        if (view := views.get(answer.id)) and is_visible(question, view, now)
    ]
    return (
        _within_budget(context, query, hits, question.max_tokens) if question.max_tokens else hits
    )


async def _rank(context: Context, gatherer: Gatherer) -> list[Answer]:
    question, query, now = gatherer.question, gatherer.query, gatherer.now
    depth = BASE_DEPTH + max(question.limit, RERANKED if question.rerank else 10)
    while True:
        found = await gatherer.gather(depth)
        weighed = weigh(query, found, context.embedder.unrelated_cosine, now)
        answers = list(
            (collapse(query, weighed) if collapses_details(question) else weighed).values()
        )
        if question.rerank:
            best = ranking.by_total(answers)[:RERANKED]
            texts = [answer.candidate.text for answer in best]
            ranking.apply_rerank(best, await context.reranker.score(question.query, texts))
        ranking.apply_standing(answers, now)
        ranked = ranking.order(query, answers, question.limit)
        depth *= DEEPENING
        if not (found.cut_short and _needs_more(ranked, question.limit, depth)):
            return ranked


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
            kept.append(replace(hit, view=view, cut=text != memory.text))
            tokens -= count(text)
        if not tokens:
            break
    return kept
