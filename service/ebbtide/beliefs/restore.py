"""Brings back what was retired, hidden, forgotten, disputed or wrongly merged."""

from dataclasses import replace

from ebbtide.beliefs import answers, evidence
from ebbtide.beliefs.changes import (
    Cause,
    kept_apart,
    load_observation,
    load_one,
    pointers_from,
    retire,
)
from ebbtide.beliefs.replacing import withdraw_the_rest
from ebbtide.beliefs.rules.transitions import Move, moved
from ebbtide.errors import FailedPreconditionError
from ebbtide.models.embedder import Embedder
from ebbtide_graph.draft import Draft
from ebbtide_graph.ingest import lookups
from ebbtide_graph.records import EdgeType, Memory, State, Undo
from ebbtide_graph.rows import from_json


async def restore(draft: Draft, embedder: Embedder, target_id: str, reason: str) -> Memory:
    if target_id.startswith("obs_"):
        return await _undo_merge(draft, embedder, target_id, reason or "The caller undid a merge.")
    return await _reactivate(draft, target_id, reason or "The caller restored it.")


async def _reactivate(draft: Draft, memory_id: str, reason: str) -> Memory:
    memory = await load_one(draft, memory_id)
    if memory.state is State.TRANSCRIPT:
        return draft.save(await _as_before_forgetting(draft, memory))
    state = memory.state_at(draft.now)
    disputes = await draft.edges([memory_id], EdgeType.CONTRADICTS)
    if state is State.ACTIVE and not memory.feedback.forgotten and not disputes:
        return memory
    for rival in await draft.load(edge.other_end(memory_id) for edge in disputes):
        # Saving makes it due, so the cascade gives back what the dispute had cost it.
        draft.save(rival)
    pointers = await pointers_from(draft, memory_id)
    parents = [
        edge for edge in await draft.edges([memory_id], EdgeType.ABSTRACTS) if edge.end == memory_id
    ]
    answers.overrule(draft, pointers + disputes)
    # An abstraction would make one fact of the two again.
    is_set_apart = memory.marks.set_apart or bool(pointers or disputes)
    has_expired = memory.expires_at is not None and memory.expires_at <= draft.now
    back = moved(await _as_before_forgetting(draft, memory), Move.RESTORE)
    back = replace(back, expires_at=None if has_expired else memory.expires_at, contradiction=0.0)
    restored = draft.record(
        "restore",
        back.with_marks(leaves_at=None, spared=True, set_apart=is_set_apart),
        reason,
        add=[
            kept_apart(draft, memory_id, edge.other_end(memory_id)) for edge in pointers + disputes
        ],
        remove=pointers + parents + disputes,
    )
    if state is State.RETIRED:
        await withdraw_the_rest(draft, restored)
    if state is State.RETIRED and memory.key:
        await _take_back_key(draft, restored, memory.key)
    return restored


async def _as_before_forgetting(draft: Draft, memory: Memory) -> Memory:
    if not memory.feedback.forgotten:
        return memory
    for event in reversed(await draft.store.events(draft.namespace, [memory.id])):
        before = from_json(Undo, event.undo_json).before or {}
        if event.action == "forget" and "forgotten" in before:
            memory = replace(
                memory,
                importance=max(memory.importance, before.get("importance", 0.0)),
                priority=max(memory.priority, before.get("priority", 0.0)),
            )
            break
    return memory.with_feedback(forgotten=False)


async def _take_back_key(draft: Draft, restored: Memory, key: str) -> None:
    holders = await lookups.key_holders(
        draft.store, draft.namespace, [(restored.subject, key, draft.now)]
    )
    for holder in await draft.load(holders[0]):
        if holder.id != restored.id and holder.state is not State.RETIRED:
            await retire(
                draft,
                holder.id,
                at=draft.now,
                reason="An earlier value of its key was restored.",
                cause=Cause.KEY,
                successor_id=restored.id,
            )


async def _undo_merge(draft: Draft, embedder: Embedder, observation_id: str, reason: str) -> Memory:
    observation = await load_observation(draft, observation_id)
    original = await load_one(draft, observation.memory_id)
    if original.is_abstraction:
        raise FailedPreconditionError(
            f"{observation_id} is a version of an abstraction, not a merged note.",
            reason="NOT_MERGED",
        )
    if original.observation_count == 1:
        return await _reactivate(draft, original.id, reason)

    everything = await draft.observations(original.id)
    same_wording = [each for each in everything if each.fingerprint == observation.fingerprint]
    leaving = same_wording if len(same_wording) < len(everything) else [observation]
    await answers.overrule_merges(draft, original.id, leaving)
    new = await evidence.detach(draft, embedder, original.id, leaving)
    draft.record("unmerge", draft.memories[original.id], reason, evidence_id=new.id)
    return draft.record(
        "restore",
        replace(moved(new, Move.RESTORE), key=None, expires_at=None).with_marks(
            spared=True, set_apart=True
        ),
        reason,
        evidence_id=original.id,
        add=[kept_apart(draft, new.id, original.id)],
    )
