"""The changes of belief that requests and upkeep share: retiring, disputing and backing."""

from dataclasses import replace
from datetime import datetime
from enum import StrEnum

from ebbtide.beliefs.rules.disputes import Hold, reason_for
from ebbtide.beliefs.rules.transitions import Move, moved
from ebbtide.errors import FailedPreconditionError, NotFoundError
from ebbtide.models.judge.verdicts import Verdict
from ebbtide_graph.beliefs.chains import drafted_chain
from ebbtide_graph.draft import Draft
from ebbtide_graph.records import Edge, EdgeType, Memory, Observation, State


class Cause(StrEnum):
    """What decided a merge or a retirement."""

    EXACT = "exact"
    KEY = "key"
    SUPERSEDES = "supersedes"
    JUDGE = "judge"
    CALLER = "caller"
    CASCADE = "cascade"
    DOCUMENT = "document"
    # It says the same as the memory that it points to.
    REPEAT = "repeat"


def no_such_memory(namespace: str, memory_id: str) -> NotFoundError:
    return NotFoundError(
        f"The namespace {namespace!r} has no memory {memory_id!r}.", reason="MEMORY_NOT_FOUND"
    )


async def load_one(draft: Draft, memory_id: str) -> Memory:
    for memory in await draft.load([memory_id]):
        return memory
    raise no_such_memory(draft.namespace, memory_id)


async def load_belief(draft: Draft, memory_id: str) -> Memory:
    """One in any state, but not a turn."""
    memory = await load_one(draft, memory_id)
    if memory.state is State.TRANSCRIPT:
        raise FailedPreconditionError(
            f"{memory_id} is a turn of a conversation, not a belief. Erase it to be rid of it, or "
            "remember what it says to make that a belief.",
            reason="NOT_A_BELIEF",
        )
    return memory


async def load_observation(draft: Draft, observation_id: str) -> Observation:
    found = await draft.store.observations_by_id(draft.namespace, [observation_id])
    if not (observation := found.get(observation_id)):
        raise NotFoundError(
            f"The namespace {draft.namespace!r} has no observation {observation_id!r}.",
            reason="OBSERVATION_NOT_FOUND",
        )
    return observation


async def load_believed(draft: Draft, memory_id: str) -> Memory:
    memory = await load_belief(draft, memory_id)
    if memory.state_at(draft.now) is State.RETIRED:
        raise FailedPreconditionError(
            f"The memory {memory_id} is already retired. Its history shows what followed it.",
            reason="MEMORY_RETIRED",
        )
    return memory


async def retire(
    draft: Draft,
    memory_id: str,
    *,
    at: datetime,
    reason: str,
    cause: Cause,
    successor_id: str | None = None,
    confidence: float | None = None,
    judge_version: str | None = None,
) -> Memory:
    """Ends a belief at `at`. One that is already retired gets the new end and pointer."""
    memory = draft.memories[memory_id]
    at = max(at, memory.valid_from)
    replaced = await draft.edges([memory_id], EdgeType.CONTRADICTS)
    if memory.state is State.RETIRED:
        replaced += await pointers_from(draft, memory_id)
    pointers = []
    if successor_id and not await _leads_to(draft, successor_id, memory_id):
        pointers.append(
            Edge(
                type=EdgeType.RETIRED_BY,
                start=memory_id,
                end=successor_id,
                kind=cause.value,
                at=at,
                reason=reason,
                confidence=1.0 if confidence is None else confidence,
                judge_version=judge_version,
            )
        )
    if memory.is_abstraction:
        await _release_sources(draft, memory_id)
    return draft.record(
        "retire",
        moved(memory, Move.RETIRE, at),
        reason,
        evidence_id=successor_id,
        confidence=confidence,
        add=pointers,
        remove=replaced,
    )


async def pointers_from(draft: Draft, memory_id: str) -> list[Edge]:
    edges = await draft.edges([memory_id], EdgeType.RETIRED_BY)
    return [edge for edge in edges if edge.start == memory_id]


def is_safe_from_the_judge(memory: Memory) -> bool:
    """A pin, a key or a document vouches for it, so the judge may only dispute it."""
    return memory.pinned or memory.key is not None or memory.document is not None


def kept_apart(draft: Draft, memory_id: str, other_id: str) -> Edge:
    return Edge(type=EdgeType.KEPT_APART, start=memory_id, end=other_id, at=draft.now)


def open_dispute(
    draft: Draft,
    older_id: str,
    newer_id: str,
    verdict: Verdict,
    judge_version: str,
    hold: Hold | None = None,
) -> None:
    dispute = Edge(
        type=EdgeType.CONTRADICTS,
        start=older_id,
        end=newer_id,
        at=draft.now,
        confidence=verdict.confidence,
        backing=0,
        partial=verdict.partial,
        held_back=hold and hold.value,
        judge_version=judge_version,
    )
    draft.record(
        "dispute",
        draft.memories[older_id],
        verdict.credited(reason_for(dispute)),
        evidence_id=newer_id,
        confidence=verdict.confidence,
        add=[dispute],
    )


async def back_newer_side(draft: Draft, dispute: Edge, reason: str) -> None:
    [older] = await draft.load([dispute.start])
    backed = replace(dispute, backing=(dispute.backing or 0) + 1)
    doubted = older.with_marks(spared=False)
    draft.record("doubt", doubted, reason, evidence_id=dispute.end, add=[backed], remove=[dispute])


async def _leads_to(draft: Draft, start_id: str, goal_id: str) -> bool:
    """Whether a pointer from the goal to the start would close a cycle."""
    if draft.memories[start_id].state is not State.RETIRED:
        return start_id == goal_id
    successors = {link.id: link.successor_id for link in await drafted_chain(draft, [start_id])}
    step: str | None = start_id
    while step and step != goal_id:
        step = successors.pop(step, None)
    return step == goal_id


async def _release_sources(draft: Draft, abstraction_id: str) -> None:
    edges = await draft.edges([abstraction_id], EdgeType.ABSTRACTS)
    for source in await draft.load(edge.end for edge in edges if edge.start == abstraction_id):
        if source.state is State.COMPRESSED:
            draft.record(
                "release",
                moved(source, Move.RELEASE).with_marks(spared=draft.run_id is None),
                "The abstraction that stood for it was retired.",
                evidence_id=abstraction_id,
            )
