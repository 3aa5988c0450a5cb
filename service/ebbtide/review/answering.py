"""Acts on a caller's answer to the judge: right, both true, or the other way round."""

from dataclasses import replace
from enum import StrEnum

from ebbtide.beliefs import answers
from ebbtide.beliefs.changes import kept_apart, load_belief, load_observation, pointers_from
from ebbtide.beliefs.corrections import resolve
from ebbtide.beliefs.replacing import keep_what_was_lost
from ebbtide.beliefs.restore import restore
from ebbtide.beliefs.rules.answers import CONFIRM, CONFIRM_MERGE
from ebbtide.core.context import Context
from ebbtide.core.reading import statements
from ebbtide.errors import FailedPreconditionError, InvalidArgumentError, NotFoundError
from ebbtide.models.judge.verdicts import Look
from ebbtide.reading.wording import topic_words
from ebbtide.review.rules.changes import is_a_decision
from ebbtide_graph import review
from ebbtide_graph.draft import Draft
from ebbtide_graph.records import Edge, EdgeType, Event, Memory, State

BOTH_TRUE = "The caller said that both are true."
RIGHT = "The caller said that the judge was right."
REVERSED = "The caller said that it is the other way round."


class Answer(StrEnum):
    RIGHT = "right"
    BOTH = "both"
    REVERSED = "reversed"


async def keep_both(
    context: Context, draft: Draft, one_id: str, other_id: str, reason: str
) -> list[str]:
    """Gives their memories' ids. Both are believed afterwards, whatever had retired either."""
    ids = await _part(context, draft, one_id, other_id, reason or BOTH_TRUE)
    for each in ids:
        if _is_retired(draft, each):
            await restore(draft, context.embedder, each, reason or BOTH_TRUE)
    return ids


async def answer_decision(
    context: Context, draft: Draft, event_id: str, answer: Answer, reason: str
) -> list[str]:
    """Gives the ids of the two sides' memories. A later answer takes the place of an earlier."""
    event = await review.event(draft.store.database, draft.namespace, event_id)
    if event is None:
        raise NotFoundError(
            f"The namespace {draft.namespace!r} has no change {event_id!r}.",
            reason="CHANGE_NOT_FOUND",
        )
    if not (is_a_decision(event) and event.evidence_id):
        raise FailedPreconditionError(
            f"{event_id} is not a retirement, merge or dispute that rests on the judge's word.",
            reason="NOT_A_DECISION",
        )
    sides = [event.memory_id, event.evidence_id]
    if answer is Answer.BOTH:
        return await _part(context, draft, sides[0], sides[1], reason or BOTH_TRUE)
    if event.action == "merge" and answer is Answer.REVERSED:
        raise InvalidArgumentError('A merge has no other way round. Answer "right" or "both".')
    ids = [(await _memory_of(draft, each)).id for each in sides]
    if await review.unreviewed(draft.store.database, draft.namespace, [event.id], draft.now):
        if answer is Answer.RIGHT and event.action != "dispute":
            await _confirm(draft, event, reason or RIGHT)
    elif event.action == "merge" and ids[0] != ids[1] and not await _pointer(draft, *ids):
        raise FailedPreconditionError(
            "These two have come apart since. To be rid of one, retract it.", reason="NOT_MERGED"
        )
    if event.action != "merge":
        loser_id, winner_id = ids if answer is Answer.RIGHT else ids[::-1]
        default = RIGHT if answer is Answer.RIGHT else REVERSED
        await _prefer(context, draft, winner_id, loser_id, reason or default)
    return ids


async def _confirm(draft: Draft, event: Event, reason: str) -> None:
    other_id = event.evidence_id or ""
    if pointer := await _pointer(draft, event.memory_id, other_id):
        draft.put_edge(replace(pointer, confirmed=True))
    action = CONFIRM_MERGE if event.action == "merge" else CONFIRM
    memory = draft.memories[event.memory_id]
    draft.record(action, memory, reason, evidence_id=other_id, confidence=event.confidence)


async def _prefer(
    context: Context, draft: Draft, winner_id: str, loser_id: str, reason: str
) -> None:
    if await _pointer(draft, winner_id, loser_id):
        await restore(draft, context.embedder, winner_id, reason)
    if _is_retired(draft, loser_id):
        return
    await resolve(draft, winner_id, loser_id, reason)
    pointer = await _pointer(draft, loser_id, winner_id)
    if pointer and not draft.memories[loser_id].key:
        await _keep_its_other_facts(context, draft, pointer)


async def _keep_its_other_facts(context: Context, draft: Draft, pointer: Edge) -> None:
    """The answer is about a conflict, which may touch only one fact of the losing note."""
    sides = [draft.memories[pointer.start], draft.memories[pointer.end]]
    loser, winner = (each.reading for each in await statements(context.reader, sides))
    if len(loser.facts) < 2:
        return
    [verdict] = await context.judge.compare([(loser, winner)], Look.SECOND)
    nearest = max(loser.facts, key=lambda x: len(topic_words(loser.words_of(x)) & winner.topics))
    ending = replace(verdict, partial=True, ended=verdict.ended or (nearest,))
    await keep_what_was_lost(context, draft, pointer, ending)


async def _part(
    context: Context, draft: Draft, one_id: str, other_id: str, reason: str
) -> list[str]:
    """Takes back whatever was decided about these two, and no other decision."""
    given = one_id, other_id
    one, other = [await _memory_of(draft, each) for each in given]
    if one.is_abstraction or other.is_abstraction:
        raise InvalidArgumentError("An abstraction is never judged. Name one of its sources.")
    if one.id == other.id:
        if one_id != other_id and one.observation_count > 1:
            merged_id = other_id if other_id != other.id else one_id
            await restore(draft, context.embedder, merged_id, reason)
            one, other = [await _memory_of(draft, each) for each in given]
        if one.id == other.id:
            raise InvalidArgumentError("These are one note. Name two.")
        return [one.id, other.id]
    if one.key and (one.subject, one.key) == (other.subject, other.key):
        raise FailedPreconditionError(
            f"Both are values of the key {one.key!r}, which holds one at a time. "
            "Remember one of them again under another key, or none.",
            reason="ONE_VALUE_FOR_A_KEY",
        )
    for old, new in ((one, other), (other, one)):
        if await _pointer(draft, old.id, new.id):
            await restore(draft, context.embedder, old.id, reason)
    edges = await draft.edges([one.id], EdgeType.CONTRADICTS, EdgeType.KEPT_APART)
    between = [each for each in edges if each.other_end(one.id) == other.id]
    disputes = [each for each in between if each.type is EdgeType.CONTRADICTS]
    if disputes or not between:
        answers.overrule(draft, disputes)
        # Saving makes it due, so the cascade gives back what the dispute had cost it.
        draft.save(draft.memories[other.id])
        draft.record(
            "reconcile",
            draft.memories[one.id].with_marks(set_apart=True),
            reason,
            evidence_id=other.id,
            add=[kept_apart(draft, one.id, other.id)],
            remove=disputes,
        )
    return [one.id, other.id]


async def _memory_of(draft: Draft, target_id: str) -> Memory:
    if target_id.startswith("obs_"):
        moved = draft.moved_observations.get(target_id)
        target_id = (moved or await load_observation(draft, target_id)).memory_id
    return await load_belief(draft, target_id)


async def _pointer(draft: Draft, old_id: str, new_id: str) -> Edge | None:
    return next((each for each in await pointers_from(draft, old_id) if each.end == new_id), None)


def _is_retired(draft: Draft, memory_id: str) -> bool:
    return draft.memories[memory_id].state_at(draft.now) is State.RETIRED
