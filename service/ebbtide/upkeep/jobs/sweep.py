"""Looks again around beliefs that changed something, for what the write path missed.

A write judges only its few likeliest rivals. Once those are retired, more may be in view.
"""

from dataclasses import replace
from datetime import datetime

from ebbtide.memory.beliefs import (
    Cause,
    is_safe_from_the_judge,
    open_dispute,
    pointers_from,
    retire,
    rivals_and_exceptions,
)
from ebbtide.memory.context import Context
from ebbtide.memory.neighbours import comparable
from ebbtide.memory.notes import embed_wordings
from ebbtide.policy.verdicts import Neighbour, Relation, Verdict
from ebbtide.upkeep.job import Backlog, Page
from ebbtide_graph import lookups
from ebbtide_graph.draft import Draft
from ebbtide_graph.records import Kind, Memory, Namespace, State
from ebbtide_graph.sweeping import broken_links, unswept_ids

# Small, since each memory may cost the judge several pairs while the page holds the turn.
PAGE_SIZE = 8
MOST_COUNTED = 1000


class Sweep:
    name = "sweep"

    async def backlog(self, context: Context, namespace: Namespace, now: datetime) -> Backlog:
        return Backlog(len(await unswept_ids(context.store, namespace.name, 0, MOST_COUNTED)))

    async def run_page(self, context: Context, draft: Draft, cursor: object | None) -> Page:
        after = cursor if isinstance(cursor, int) else 0
        ids = await unswept_ids(draft.store, draft.namespace, after, PAGE_SIZE)
        memories = [draft.save(replace(each, unswept=False)) for each in await draft.load(ids)]
        await _mend_chains(draft, ids)
        for memory in memories:
            if memory.kind is Kind.JUDGED and _is_open(draft, memory.id):
                await _judge_again(context, draft, memory)
        return Page(
            examined=len(draft.memories),
            cursor=memories[-1].sequence if len(ids) == PAGE_SIZE else None,
        )


SWEEP = Sweep()


async def _mend_chains(draft: Draft, ids: list[str]) -> None:
    for old_id, successor_id in (await broken_links(draft.store, draft.namespace, ids)).items():
        [old, successor] = await draft.load([old_id, successor_id])
        if not old.pinned:
            for pointer in await pointers_from(draft, old_id):
                draft.drop_edge(pointer)
            await retire(
                draft,
                old_id,
                at=successor.valid_from,
                reason="It still stood, though its chain had moved on.",
                cause=Cause.KEY if old.key else Cause.CASCADE,
                successor_id=successor_id,
            )


async def _judge_again(context: Context, draft: Draft, memory: Memory) -> None:
    rivals = await _likely_rivals(context, draft, memory)
    pairs = [sorted((each, memory), key=_recency) for each in rivals]
    verdicts = await context.judge.compare(
        [(old.judged_text, new.judged_text) for old, new in pairs]
    )
    for (older, newer), verdict in zip(pairs, verdicts, strict=True):
        if _is_open(draft, older.id) and _is_open(draft, newer.id) and not older.spared:
            await _apply(draft, older, newer, verdict)


async def _likely_rivals(context: Context, draft: Draft, memory: Memory) -> list[Memory]:
    text = memory.judged_text
    wordings = await embed_wordings(context.embedder, [text])
    probe = lookups.Probe(
        number=0, at=draft.now, subject=memory.subject, text=text, vectors=wordings[text].vectors
    )
    found = (await lookups.nearby(draft.store, draft.namespace, [probe]))[0]
    settled = await rivals_and_exceptions(draft, memory.id) | {memory.id}
    unsettled = [each for each in found if each.id not in settled]
    nearby = comparable(unsettled, text, memory.source, memory.key)
    chosen = await context.judge.shortlist(
        text, [Neighbour(each.text, each.cosine) for each in nearby]
    )
    [own, *others] = await draft.views([memory.id, *(nearby[each].id for each in chosen)])
    # The sources of one abstraction were found to say the same.
    return [
        each.memory
        for each in others
        if each.abstraction_id is None or each.abstraction_id != own.abstraction_id
    ]


async def _apply(draft: Draft, older: Memory, newer: Memory, verdict: Verdict) -> None:
    # Periods that were observed in turns did not replace each other.
    is_clear_cut = older.last_observed_at <= newer.valid_from and not is_safe_from_the_judge(older)
    if verdict.relation is Relation.SUPERSEDES and is_clear_cut:
        await retire(
            draft,
            older.id,
            at=newer.valid_from,
            reason="A later note replaces it.",
            cause=Cause.JUDGE,
            successor_id=newer.id,
            confidence=verdict.confidence,
        )
        draft.save(replace(draft.memories[newer.id], unswept=True))
    elif verdict.relation in (Relation.SUPERSEDES, Relation.DISPUTES):
        open_dispute(draft, older.id, newer.id, verdict)


def _recency(memory: Memory) -> tuple[datetime, int]:
    return memory.last_observed_at, memory.sequence


def _is_open(draft: Draft, memory_id: str) -> bool:
    return draft.memories[memory_id].state_at(draft.now) not in (State.RETIRED, State.ARCHIVED)
