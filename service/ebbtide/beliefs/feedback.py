"""Applies the outcome of using memories: to their trust, their edges and their disputes."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations

from ebbtide.beliefs.changes import back_newer_side, load_one
from ebbtide.beliefs.evidence import refreshed
from ebbtide.beliefs.rules import outcomes
from ebbtide.core.context import Context
from ebbtide.core.receipts import Receipts
from ebbtide.core.usage import LAG_SECONDS
from ebbtide.errors import NotFoundError
from ebbtide.retention.rules import associations, fading
from ebbtide_graph.draft import Draft
from ebbtide_graph.records import Association, EdgeType, Memory, MemoryView, Recall, State

MOST_JOINED_BY_ONE_RECALL = 5


async def give_feedback(
    context: Context, namespace: str, target_id: str, helpful: bool, request_id: str | None
) -> list[MemoryView]:
    await context.usage.flush()
    if target_id.startswith("rec_") and not await context.store.recall(namespace, target_id):
        # The replica that answered the recall may not have stored it yet.
        await asyncio.sleep(3 * LAG_SECONDS)

    async def apply(draft: Draft) -> list[MemoryView]:
        recall, memories = await _targets(draft, target_id)
        receipts = await Receipts.read(draft, context.secret, [request_id])
        payload = ("feedback", target_id, helpful)
        if receipts.earlier_result(request_id, payload) is None:
            await _rate(
                draft, recall, memories, helpful, is_whole_recall=target_id.startswith("rec_")
            )
            receipts.issue(request_id, payload)
        return await draft.views(each.id for each in memories)

    return await context.editor.edit(namespace, apply)


async def _targets(draft: Draft, target_id: str) -> tuple[Recall | None, list[Memory]]:
    if not target_id.startswith("rec_"):
        memory = await load_one(draft, target_id)
        if memory.usage.last_recall_id is None:
            return None, [memory]
        return await draft.store.recall(draft.namespace, memory.usage.last_recall_id), [memory]
    recall = await draft.store.recall(draft.namespace, target_id)
    if recall is None:
        raise NotFoundError(
            f"The namespace {draft.namespace!r} has no recall {target_id!r}. It may have lapsed.",
            reason="RECALL_NOT_FOUND",
        )
    return recall, await draft.load(recall.hit_ids)


async def _rate(
    draft: Draft,
    recall: Recall | None,
    memories: Sequence[Memory],
    helpful: bool,
    *,
    is_whole_recall: bool,
) -> None:
    matched = recall.matched_ids if recall and is_whole_recall else ()
    leading = [each.id for rank, each in enumerate(memories) if rank == 0 or each.id in matched]
    for rank, memory in enumerate(memories):
        rated = outcomes.rated(memory, helpful, outcomes.share_at_rank(rank))
        if memory.id in leading:
            rated = _after_review(rated, helpful, draft)
        draft.record(
            "helpful" if helpful else "unhelpful",
            rated,
            f"The caller marked {'a recall of it' if is_whole_recall else 'it'} as "
            f"{'helpful' if helpful else 'unhelpful'}.",
        )
    rated_ids = [each.id for each in memories]
    await _weigh_in_disputes(draft, leading, rated_ids, helpful)
    if recall:
        await _rate_paths(draft, recall, rated_ids, helpful)
        recall = _with_rating(recall, leading, helpful)
        draft.rated_recalls.append(recall)
        if helpful:
            await _join(draft, recall.helpful_ids[:MOST_JOINED_BY_ONE_RECALL], leading)


def _after_review(memory: Memory, helpful: bool, draft: Draft) -> Memory:
    if not helpful:
        return fading.lapsed(memory, draft.now).with_marks(spared=False)
    return refreshed(memory, draft.now).with_feedback(helped_at=draft.now)


def _with_rating(recall: Recall, ids: Sequence[str], helpful: bool) -> Recall:
    good = [each for each in recall.helpful_ids if each not in ids]
    bad = [each for each in recall.unhelpful_ids if each not in ids]
    (good if helpful else bad).extend(ids)
    return replace(recall, helpful_ids=tuple(good), unhelpful_ids=tuple(bad))


async def _weigh_in_disputes(
    draft: Draft, leading: Sequence[str], rated_ids: Sequence[str], helpful: bool
) -> None:
    for dispute in await draft.edges(leading, EdgeType.CONTRADICTS):
        if dispute.start in rated_ids and dispute.end in rated_ids:
            continue
        if (dispute.end in leading) == helpful:
            await back_newer_side(draft, dispute, "Feedback backed the belief that disputes it.")
        elif dispute.backing:
            draft.put_edge(replace(dispute, backing=0))


async def _rate_paths(
    draft: Draft, recall: Recall, rated_ids: Sequence[str], helpful: bool
) -> None:
    """Moves the associations that brought the rated hits in."""
    paths = {
        frozenset(path)
        for path in zip(recall.hit_ids, recall.reached_from, strict=True)
        if path[0] in rated_ids and path[1]
    }
    if not paths:
        return
    move = associations.strengthened if helpful else associations.weakened
    for edge in await draft.edges(rated_ids, EdgeType.ASSOCIATED):
        if {edge.start, edge.end} in paths:
            draft.put_edge(move(edge, draft.now, draft.policy))


async def _join(draft: Draft, helpful_ids: Sequence[str], just_rated: Sequence[str]) -> None:
    """Memories that helped together grow an association."""
    ids = [each.id for each in await draft.load(helpful_ids) if each.state is not State.ARCHIVED]
    if len(ids) < 2:
        return
    existing = {edge.key: edge for edge in await draft.edges(ids, EdgeType.ASSOCIATED)}
    for first, second in combinations(ids, 2):
        if first in just_rated or second in just_rated:
            new = associations.association(
                first, second, Association.USED_TOGETHER, 0.0, draft.now, draft.policy
            )
            edge = existing.get(new.key, new)
            draft.put_edge(associations.strengthened(edge, draft.now, draft.policy))
