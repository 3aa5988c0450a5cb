"""Retires a belief on the judge's word. What still holds of it goes on as a memory of its own."""

from dataclasses import replace
from datetime import datetime

from ebbtide.beliefs.changes import Cause, retire
from ebbtide.beliefs.rules.transitions import Move, moved
from ebbtide.core.context import Context
from ebbtide.core.notes import embed_wordings
from ebbtide.core.reading import statements
from ebbtide.models.judge.verdicts import Verdict
from ebbtide.reading.differences import what_changed
from ebbtide.reading.repeats import fingerprint
from ebbtide.reading.wording import topic_words
from ebbtide_graph.draft import Draft
from ebbtide_graph.records import Feedback, Marks, Memory, State, new_id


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
    old = draft.memories[old_id]
    said = await statements(context.reader, [old, draft.memories[successor_id]])
    earlier, later = (each.reading for each in said)
    await retire(
        draft,
        old_id,
        at=at,
        reason=what_changed(earlier, verdict.ended, later),
        cause=Cause.JUDGE,
        successor_id=successor_id,
        confidence=verdict.confidence,
        judge_version=judge_version,
    )
    standing = [each for each in earlier.facts if verdict.partial and each not in verdict.ended]
    # What the later note says again needs no memory of its own.
    if any(topic_words(earlier.words_of(each)) - later.topics for each in standing):
        await _keep_the_rest(context, draft, old, earlier.excerpt(standing))


async def withdraw_the_rest(draft: Draft, whole: Memory) -> None:
    """For a belief that holds again in full, so that its remaining facts are not there twice."""
    ids = [each.id for each in await draft.observations(whole.id)]
    excerpts = await draft.store.excerpts_of(draft.namespace, ids)
    for rest in await draft.load(each.memory_id for each in excerpts):
        if rest.state is not State.RETIRED and rest.observation_count == 1 and not rest.pinned:
            reason = "The whole note that it was part of holds again."
            await retire(draft, rest.id, at=rest.valid_from, reason=reason, cause=Cause.CALLER)


async def _keep_the_rest(context: Context, draft: Draft, whole: Memory, text: str) -> None:
    observations = await draft.observations(whole.id)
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
        reading=reading.stored,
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
    draft.observe(excerpt)
    wordings = await embed_wordings(context.embedder, [text])
    draft.add_passages(wordings[text].passages(rest.id, excerpt.fingerprint))
    # It begins as a period of no length, which is what undoing this leaves of it.
    draft.save(rest)
    reason = "This part of a note still holds, though another part was replaced."
    draft.record("keep", moved(rest, Move.RESTORE), reason, evidence_id=whole.id)
