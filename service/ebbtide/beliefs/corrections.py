"""What a caller can do to a memory by hand."""

from dataclasses import dataclass, fields, replace
from datetime import datetime

from ebbtide.beliefs import answers
from ebbtide.beliefs.changes import (
    Cause,
    load_belief,
    load_believed,
    load_one,
    pointers_from,
    retire,
)
from ebbtide.beliefs.rules import outcomes
from ebbtide.beliefs.rules.transitions import Move, moved
from ebbtide.core.receipts import Receipts
from ebbtide.errors import InvalidArgumentError
from ebbtide.retention.rules import fading
from ebbtide.retention.rules.associations import association
from ebbtide_graph.draft import Draft
from ebbtide_graph.records import END_OF_TIME, Association, EdgeType, Memory, State


@dataclass(frozen=True, slots=True, kw_only=True)
class Update:
    """None leaves a field as it is."""

    importance: float | None = None
    pinned: bool | None = None
    strategic: float | None = None
    contradiction: float | None = None
    # END_OF_TIME takes the expiry away.
    expires_at: datetime | None = None


async def update(draft: Draft, memory_id: str, values: Update) -> Memory:
    memory = before = await load_belief(draft, memory_id)
    if values.expires_at:
        await load_believed(draft, memory_id)
        if values.expires_at <= memory.last_observed_at:
            raise InvalidArgumentError("expires_at must be after the memory was last observed.")
        expires_at = None if values.expires_at == END_OF_TIME else values.expires_at
        memory = replace(memory, expires_at=expires_at)
    if values.importance is not None:
        priority = min(1.0, max(0.0, memory.priority + values.importance - memory.importance))
        memory = replace(memory, importance=values.importance, priority=priority)
    if values.strategic is not None:
        memory = replace(memory, strategic=values.strategic)
    if values.contradiction is not None:
        memory = replace(memory, contradiction=values.contradiction)
    if values.pinned is not None:
        memory = replace(memory, pinned=values.pinned)
    if values.pinned and memory.state is not State.RETIRED:
        memory = moved(memory, Move.SURFACE).with_marks(leaves_at=None)

    names = [
        each.name
        for each in fields(Update)
        if getattr(memory, each.name) != getattr(before, each.name)
    ]
    if not names:
        return before
    edges = await draft.edges([memory_id], EdgeType.ABSTRACTS)
    # An abstraction never stands for something that is pinned or will end by the clock.
    leaves_abstraction = before.state is State.COMPRESSED and (memory.pinned or memory.expires_at)
    return draft.record(
        "update",
        moved(memory, Move.RELEASE) if leaves_abstraction else memory,
        f"The caller set {', '.join(names)}.",
        remove=[edge for edge in edges if leaves_abstraction and edge.end == memory_id],
    )


async def link(draft: Draft, memory_id: str, other_id: str, strength: float) -> None:
    if memory_id == other_id:
        raise InvalidArgumentError("A memory cannot be linked to itself.")
    memory = await load_one(draft, memory_id)
    await load_one(draft, other_id)
    edge = association(memory_id, other_id, Association.LINK, strength, draft.now, draft.policy)
    draft.record("link", memory, "The caller linked it.", evidence_id=other_id, add=[edge])


async def forget(
    draft: Draft, secret: str, memory_id: str, reason: str, request_id: str | None
) -> Memory:
    memory = await load_one(draft, memory_id)
    receipts = await Receipts.read(draft, secret, [request_id])
    payload = ("forget", memory_id, reason)
    if receipts.earlier_result(request_id, payload) is not None:
        return memory
    receipts.issue(request_id, payload)
    faded = outcomes.forgotten(fading.lapsed(memory, draft.now)).with_marks(spared=False)
    return draft.record("forget", faded, reason or "The caller asked to forget it.")


async def retract(draft: Draft, memory_id: str, reason: str) -> Memory:
    """Retracting what is already retired changes nothing, so a retry is safe."""
    memory = await load_belief(draft, memory_id)
    if memory.state_at(draft.now) is State.RETIRED:
        return memory
    reason = reason or "The caller retracted it."
    return await retire(draft, memory_id, at=draft.now, reason=reason, cause=Cause.CALLER)


async def resolve(draft: Draft, winner_id: str, loser_id: str, reason: str) -> None:
    if winner_id == loser_id:
        raise InvalidArgumentError("The winner and the loser must be two memories.")
    await load_one(draft, loser_id)
    if any(edge.end == winner_id for edge in await pointers_from(draft, loser_id)):
        return
    winner = await load_believed(draft, winner_id)
    loser = await load_believed(draft, loser_id)
    for dispute in await draft.edges([loser_id], EdgeType.CONTRADICTS):
        if dispute.other_end(loser_id) == winner_id:
            answers.on_resolving(draft, dispute, loser_id)
    # A newer winner took over when it was observed. An older one means that the loser never held.
    await retire(
        draft,
        loser_id,
        at=max(winner.valid_from, loser.last_observed_at),
        reason=reason or "The caller settled a dispute against it.",
        cause=Cause.CALLER,
        successor_id=winner_id,
    )
    if loser.key and not winner.key and loser.subject == winner.subject:
        draft.record(
            "update",
            replace(winner, key=loser.key),
            "It took the key of the belief that it replaced.",
        )
