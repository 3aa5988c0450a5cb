"""Retires a belief on the judge's word. What still holds of it goes on as a memory of its own."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime

from ebbtide.beliefs.changes import Cause, retire
from ebbtide.beliefs.evidence import with_reading
from ebbtide.beliefs.rules.transitions import Move, moved
from ebbtide.core.context import Context
from ebbtide.core.notes import embed_wordings
from ebbtide.core.reading import statements
from ebbtide.models.judge.verdicts import Verdict
from ebbtide.reading.claims import Claim, Reading
from ebbtide.reading.differences import what_changed
from ebbtide.reading.repeats import fingerprint
from ebbtide.reading.wording import topic_words
from ebbtide_graph.draft import Draft
from ebbtide_graph.records import (
    Edge,
    EdgeType,
    Feedback,
    Marks,
    Memory,
    Observation,
    State,
    new_id,
)


async def replace_belief(
    context: Context,
    draft: Draft,
    old_id: str,
    successor_id: str,
    verdict: Verdict,
    *,
    at: datetime,
    judge_version: str,
) -> None:
    earlier, later = await _readings(context, draft, old_id, successor_id)
    # First, so that an undo, which runs backwards, knows by then whether the whole is back.
    await _keep(context, draft, old_id, earlier, _standing(earlier, later, verdict))
    await retire(
        draft,
        old_id,
        at=at,
        reason=verdict.credited(what_changed(earlier, verdict.ended, later)),
        cause=Cause.JUDGE,
        successor_id=successor_id,
        confidence=verdict.confidence,
        judge_version=judge_version,
    )


async def keep_what_was_lost(
    context: Context, draft: Draft, pointer: Edge, verdict: Verdict
) -> None:
    """For a retirement that took more of a note than this verdict ends."""
    earlier, later = await _readings(context, draft, pointer.start, pointer.end)
    if standing := _standing(earlier, later, verdict):
        kept = [each.text for each in await _excerpts(draft, pointer.start)]
        lost = [
            x
            for x in standing
            if not any(earlier.words_of(x).rstrip(",;") in text for text in kept)
        ]
        await _keep(context, draft, pointer.start, earlier, lost)


async def withdraw_the_rest(draft: Draft, whole: Memory) -> None:
    """For a belief that holds again in full, so that its remaining facts are not there twice."""
    for rest in await draft.load(each.memory_id for each in await _excerpts(draft, whole.id)):
        if rest.state is State.RETIRED:
            await withdraw_the_rest(draft, rest)
        elif rest.observation_count == 1 and not rest.pinned:
            reason = "The whole note that it was part of holds again."
            await retire(draft, rest.id, at=rest.valid_from, reason=reason, cause=Cause.CALLER)


async def _readings(context: Context, draft: Draft, *ids: str) -> list[Reading]:
    said = await statements(context.reader, [draft.memories[each] for each in ids])
    return [each.reading for each in said]


async def _excerpts(draft: Draft, memory_id: str) -> list[Observation]:
    ids = [each.id for each in await draft.observations(memory_id)]
    return await draft.store.excerpts_of(draft.namespace, ids)


def _standing(earlier: Reading, later: Reading, verdict: Verdict) -> list[Claim]:
    """The facts that still hold. None if the later note says them all again."""
    # In a note that the reader cannot read, any claim may be a fact.
    facts = earlier.facts or earlier.claims
    standing = [each for each in facts if verdict.partial and each not in verdict.ended]
    own = [topic_words(earlier.words_of(each)) for each in standing]
    said = [topic_words(later.words_of(each)) for each in later.facts]
    # Words that are scattered over several claims do not say it again.
    is_repeated = all(any(set() < each <= other for other in said) for each in own)
    return [] if is_repeated else standing


async def _keep(
    context: Context, draft: Draft, whole_id: str, earlier: Reading, claims: Sequence[Claim]
) -> None:
    if not claims:
        return
    whole, text = draft.memories[whole_id], earlier.excerpt(claims)
    # The latest telling, so that no note from before it counts as a change.
    observations = reversed(await draft.observations(whole.id))
    origin = next(each for each in observations if each.text == whole.judged_text)
    excerpt = replace(
        origin,
        id=new_id("obs"),
        sequence=draft.next_sequence(),
        memory_id=new_id("mem"),
        text=text,
        fingerprint=fingerprint(draft.namespace, whole.subject, text, origin.source),
        recorded_at=draft.now,
        excerpt_of=origin.id,
    )
    [reading] = await context.reader.read([text])
    rest = replace(
        moved(whole, Move.RETIRE, origin.observed_at),
        id=excerpt.memory_id,
        sequence=excerpt.sequence,
        text=text,
        wording_id=excerpt.id,
        first_wording=None,
        shape=None,
        source=origin.source,
        thread=origin.thread,
        metadata_json=origin.metadata_json,
        valid_from=origin.observed_at,
        last_observed_at=origin.observed_at,
        observation_count=1,
        contradiction=0.0,
        feedback=Feedback(forgotten=whole.feedback.forgotten),
        marks=Marks(due_at=draft.now),
    )
    rest = with_reading(rest, replace(reading, is_spoken=earlier.is_spoken))
    draft.observe(excerpt)
    wordings = await embed_wordings(context.embedder, [text])
    draft.add_passages(wordings[text].passages(rest.id, excerpt.fingerprint))
    # It begins as a period of no length, which is what undoing this leaves of it.
    draft.save(rest)
    for edge in await draft.edges([whole.id], EdgeType.SAID_IN, EdgeType.QUOTES):
        draft.put_edge(replace(edge, start=rest.id))
    reason = "This part of a note still holds, though another part was replaced."
    exceptions = [
        replace(edge, start=rest.id, end=edge.other_end(whole.id))
        for edge in await draft.edges([whole.id], EdgeType.KEPT_APART)
    ]
    draft.record("keep", moved(rest, Move.RESTORE), reason, evidence_id=whole.id, add=exceptions)
