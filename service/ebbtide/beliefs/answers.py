"""Records that a caller found the judge right or wrong. The loop learns from these events."""

from collections.abc import Iterable

from ebbtide.beliefs.changes import Cause
from ebbtide.beliefs.rules.answers import CONFIRM, OVERRULE, OVERRULE_MERGE
from ebbtide_graph.draft import Draft
from ebbtide_graph.records import Edge, Observation

_WRONG = "A caller undid what the judge made of it."


def overrule(draft: Draft, undone: Iterable[Edge]) -> None:
    """Only a retirement or merge counts, or a dispute that would have been a retirement."""
    for edge in undone:
        is_settled_dispute = edge.kind == Cause.CASCADE and edge.judge_version
        if edge.kind in (Cause.JUDGE, Cause.REPEAT) or edge.held_back or is_settled_dispute:
            _record(draft, OVERRULE_MERGE if edge.kind == Cause.REPEAT else OVERRULE, edge, _WRONG)


def on_resolving(draft: Draft, dispute: Edge, loser_id: str) -> None:
    if dispute.start != loser_id:
        overrule(draft, [dispute])
    elif dispute.held_back:
        _record(draft, CONFIRM, dispute, "The judge would have been right to retire it.")


async def overrule_merges(draft: Draft, memory_id: str, leaving: Iterable[Observation]) -> None:
    ids = {each.id for each in leaving}
    for event in await draft.store.events(draft.namespace, [memory_id]):
        if event.action == "merge" and event.evidence_id in ids:
            draft.record(
                OVERRULE_MERGE,
                draft.memories[memory_id],
                _WRONG,
                evidence_id=event.evidence_id,
                confidence=event.confidence,
            )


def _record(draft: Draft, action: str, edge: Edge, reason: str) -> None:
    memory = draft.memories[edge.start]
    draft.record(action, memory, reason, evidence_id=edge.end, confidence=edge.confidence)
