"""Merges two stored memories. Callers hold both ids, so the repeat is retired into the first."""

import json
from dataclasses import replace
from datetime import datetime

from ebbtide.beliefs.changes import Cause, is_safe_from_the_judge, kept_apart, pointers_from
from ebbtide.beliefs.evidence import lasting_until
from ebbtide.beliefs.rules.transitions import Move, moved
from ebbtide.models.judge.verdicts import Verdict
from ebbtide.retention.rules import fading
from ebbtide_graph.draft import Draft
from ebbtide_graph.records import Edge, EdgeType, Memory, State


async def can_absorb(draft: Draft, first: Memory, repeat: Memory) -> bool:
    both = first, repeat
    return (
        all(x.state is State.ACTIVE and not (x.marks.spared or x.feedback.forgotten) for x in both)
        and draft.policy.judge_retires
        and not is_safe_from_the_judge(repeat)
        and not await draft.edges([repeat.id], EdgeType.ABSTRACTS)
        # A filter that found the repeat must still find the belief.
        and await _filterable(draft, repeat) <= await _filterable(draft, first)
    )


async def absorb(
    draft: Draft, first: Memory, repeat: Memory, verdict: Verdict, judge_version: str
) -> None:
    reason = verdict.credited("It says the same as an earlier memory, which stands for both.")
    confidence = verdict.confidence
    pointer = Edge(
        type=EdgeType.RETIRED_BY,
        start=repeat.id,
        end=first.id,
        kind=Cause.REPEAT.value,
        at=repeat.valid_from,
        reason=reason,
        confidence=confidence,
        judge_version=judge_version,
    )
    draft.record(
        "merge",
        moved(repeat, Move.RETIRE, repeat.valid_from),
        reason,
        evidence_id=first.id,
        confidence=confidence,
        add=[pointer],
        remove=await draft.edges([repeat.id], EdgeType.CONTRADICTS),
    )
    if repeat.last_observed_at > first.last_observed_at:
        at = repeat.last_observed_at
        first = replace(fading.reviewed(first, at), last_observed_at=at)
    exceptions = await draft.edges([first.id, repeat.id], EdgeType.KEPT_APART)
    partners = [
        {edge.other_end(each.id) for edge in exceptions if each.id in (edge.start, edge.end)}
        for each in (first, repeat)
    ]
    draft.record(
        "absorb",
        replace(
            lasting_until(first, repeat.expires_at),
            importance=max(first.importance, repeat.importance),
            priority=max(first.priority, repeat.priority),
            strategic=max(first.strategic, repeat.strategic),
        ).with_marks(due_at=draft.now),
        "A later memory said the same in other words.",
        evidence_id=repeat.id,
        confidence=confidence,
        add=[kept_apart(draft, first.id, each) for each in sorted(partners[1] - partners[0])],
    )


async def release_repeat(draft: Draft, memory_id: str, after: datetime) -> Memory | None:
    """Lets the first repeat that was absorbed after a moment carry the belief on from there."""
    pointers = [
        edge
        for edge in await draft.edges([memory_id], EdgeType.RETIRED_BY)
        if edge.end == memory_id and edge.kind == Cause.REPEAT and edge.at > after
    ]
    if not pointers:
        return None
    first = draft.memories[memory_id]
    [repeat] = await draft.load([min(pointers, key=lambda edge: edge.at).start])
    for pointer in await pointers_from(draft, repeat.id):
        draft.drop_edge(pointer)
    return moved(repeat, Move.RETIRE if first.valid_to else Move.RESTORE, first.valid_to)


async def _filterable(draft: Draft, memory: Memory) -> set[tuple[str, str]]:
    return {
        (name, json.dumps(value))
        for each in await draft.observations(memory.id)
        for name, value in (
            *json.loads(each.metadata_json).items(),
            *(pair for pair in (("source", each.source), ("thread", each.thread)) if pair[1]),
        )
    }
