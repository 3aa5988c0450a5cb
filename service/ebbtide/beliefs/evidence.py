"""Turns observations into memories: a new one, a merge, or a merge taken apart."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime

from ebbtide.beliefs.rules.transitions import Move, as_a_turn, moved, moved_if_allowed
from ebbtide.core.notes import Arrival, Note, embed_wordings
from ebbtide.models.embedder import Embedder
from ebbtide.reading.claims import Reading
from ebbtide.reading.dates import date_spoken_of
from ebbtide.reading.repeats import speaker
from ebbtide.reading.scope import is_assistant
from ebbtide.reading.templates import shape
from ebbtide.retention.rules import fading
from ebbtide_graph.draft import Draft
from ebbtide_graph.records import EdgeType, Kind, Marks, Memory, Observation, new_id

DEFAULT_IMPORTANCE = 0.5
DEFAULT_STRATEGIC = 0.5


def create(draft: Draft, arrival: Arrival, judge_version: str) -> Observation:
    """A memory that the judge can weigh is due a second look. Others are done with it."""
    note = arrival.note
    observation, memory = _first_observed(draft, arrival)
    draft.save(
        replace(
            with_reading(memory, arrival.reading),
            shape=shape(note.text, note.subject, note.source, note.metadata_json),
            marks=Marks(judge_version="" if arrival.is_judged else judge_version),
        )
    )
    return observation


def transcribe(draft: Draft, arrival: Arrival) -> Observation:
    """Keeps a turn of a conversation, with nothing for upkeep to do."""
    observation, memory = _first_observed(draft, arrival)
    read = replace(memory, reading=arrival.reading.stored, marks=Marks(provisional=False))
    draft.save(as_a_turn(read))
    return observation


def create_piece(draft: Draft, arrival: Arrival, section: str, line: int) -> Memory:
    """Keeps a piece of the document that its source names, with nothing for a dream to do."""
    _, memory = _first_observed(draft, arrival)
    return draft.save(
        replace(
            with_reading(memory, arrival.reading),
            kind=Kind.PIECE,
            document=arrival.note.source,
            section=section,
            line=line,
            marks=Marks(provisional=False, in_version=True),
        )
    )


def relabelled(draft: Draft, piece: Memory, arrival: Arrival) -> Memory:
    """A piece came again with other metadata. That says nothing new, so it is not reinforced."""
    observation = _observe(draft, arrival, piece.id)
    count = piece.observation_count + 1
    return replace(piece, metadata_json=observation.metadata_json, observation_count=count)


def with_reading(memory: Memory, reading: Reading) -> Memory:
    date = date_spoken_of(reading, memory.valid_from)
    return replace(
        memory,
        reading=reading.stored,
        occurs_at=date.start if date else None,
        occurs_until=date.end if date else None,
    )


def _first_observed(draft: Draft, arrival: Arrival) -> tuple[Observation, Memory]:
    note = arrival.note
    observation = _observe(draft, arrival, new_id("mem"))
    draft.add_passages(arrival.wording.passages(observation.memory_id, arrival.fingerprint))
    importance = _importance(note)
    return observation, Memory(
        id=observation.memory_id,
        namespace=draft.namespace,
        sequence=observation.sequence,
        kind=Kind.JUDGED if note.judge else Kind.UNJUDGED,
        text=note.text,
        wording_id=observation.id,
        subject=note.subject,
        key=note.key,
        source=note.source,
        thread=note.thread,
        metadata_json=note.metadata_json,
        valid_from=arrival.at,
        opening_sequence=observation.sequence,
        expires_at=note.expires_at,
        last_observed_at=arrival.at,
        importance=importance,
        priority=importance,
        strategic=_strategic(note),
        contradiction=note.contradiction or 0.0,
        pinned=note.pinned,
        usage=fading.unused(arrival.at),
    )


async def merge(
    draft: Draft, arrival: Arrival, memory_id: str, judged_confidence: float | None
) -> Observation:
    """Reinforces a memory with a repeat. With no confidence the wording is one that it has."""
    before = draft.memories[memory_id]
    observation = _observe(draft, arrival, memory_id)
    memory = _reinforced(before, arrival)
    if arrival.at >= before.last_observed_at:
        memory = _showing(memory, observation)
    if arrival.at < before.valid_from:
        memory = replace(memory, valid_from=arrival.at, opening_sequence=observation.sequence)
    if judged_confidence is not None:
        draft.add_passages(arrival.wording.passages(memory_id, arrival.fingerprint))
        reason = "A note said the same in other words."
        draft.record(
            "merge", memory, reason, evidence_id=observation.id, confidence=judged_confidence
        )
    elif memory.state is not before.state:
        draft.record("revive", memory, "It was observed again.", evidence_id=observation.id)
    else:
        draft.save(memory)
    await _take_the_lead_in_disputes(draft, memory_id, arrival)
    return observation


async def detach(
    draft: Draft, embedder: Embedder, memory_id: str, leaving: Sequence[Observation]
) -> Memory:
    """Moves some of a memory's observations, oldest first, to a new memory like it."""
    original = draft.memories[memory_id]
    leaving_ids = {each.id for each in leaving}
    staying = [each for each in await draft.observations(memory_id) if each.id not in leaving_ids]
    new = replace(resting_on(original, leaving), id=new_id("mem"), sequence=draft.next_sequence())
    draft.save(resting_on(original, staying))
    await _hand_over_turns(draft, memory_id, new.id, leaving)
    for observation in leaving:
        draft.move_observation(observation, new.id)

    texts = {each.fingerprint: each.text for each in leaving}
    wordings = await embed_wordings(embedder, list(texts.values()))
    kept = {each.fingerprint for each in staying}
    for fingerprint, text in texts.items():
        draft.add_passages(wordings[text].passages(new.id, fingerprint))
        if fingerprint not in kept:
            draft.drop_passages(memory_id, fingerprint)
    return draft.save(moved_if_allowed(new, Move.SURFACE))


async def _hand_over_turns(
    draft: Draft, old_id: str, new_id: str, leaving: Sequence[Observation]
) -> None:
    """An edge to a turn bears the time of the claim that it was made for."""
    times = {each.observed_at for each in leaving if each.excerpt_of}
    for edge in await draft.edges([old_id] if times else [], EdgeType.SAID_IN, EdgeType.QUOTES):
        if edge.at in times:
            draft.put_edge(replace(edge, start=new_id))


def _observe(draft: Draft, arrival: Arrival, memory_id: str) -> Observation:
    observation = Observation(
        id=new_id("obs"),
        namespace=draft.namespace,
        sequence=draft.next_sequence(),
        memory_id=memory_id,
        text=arrival.note.text,
        fingerprint=arrival.fingerprint,
        source=arrival.note.source,
        thread=arrival.note.thread,
        metadata_json=arrival.note.metadata_json,
        observed_at=arrival.at,
        recorded_at=draft.now,
        excerpt_of=arrival.excerpt_of,
    )
    draft.observe(observation)
    return observation


def lasting_until(memory: Memory, expires_at: datetime | None) -> Memory:
    """A belief lasts as long as any of its evidence says, even if upkeep has tidied its expiry."""
    if memory.expires_at is None or (expires_at and expires_at <= memory.expires_at):
        return memory
    if memory.valid_to == memory.expires_at:
        memory = moved(memory, Move.RESTORE)
    # It has not met what was written after it was to end.
    return replace(memory, expires_at=expires_at).with_marks(judge_version="")


def refreshed(memory: Memory, at: datetime) -> Memory:
    """It was observed again, or it helped."""
    memory = moved_if_allowed(fading.reviewed(memory, at), Move.REVIVE)
    return memory.with_feedback(forgotten=False).with_marks(leaves_at=None)


def _importance(note: Note) -> float:
    return DEFAULT_IMPORTANCE if note.importance is None else note.importance


def _strategic(note: Note) -> float:
    return DEFAULT_STRATEGIC if note.strategic is None else note.strategic


def _reinforced(memory: Memory, arrival: Arrival) -> Memory:
    note = arrival.note
    memory = lasting_until(memory, note.expires_at)
    importance = max(memory.importance, _importance(note))
    if arrival.at >= memory.last_observed_at:
        memory = refreshed(memory, arrival.at).with_marks(spared=False)
        if note.contradiction is not None:
            memory = replace(memory, contradiction=note.contradiction)
    return replace(
        moved_if_allowed(memory, Move.SURFACE) if note.pinned else memory,
        key=memory.key or note.key,
        observation_count=memory.observation_count + 1,
        importance=importance,
        priority=min(1.0, memory.priority + importance - memory.importance),
        strategic=max(memory.strategic, _strategic(note)),
        pinned=memory.pinned or note.pinned,
    ).with_marks(provisional=True)


def _showing(memory: Memory, latest: Observation) -> Memory:
    """In the first person, the source says whose fact it is, whoever repeats it.

    Nor does an assistant make a fact its own by repeating it.
    """
    is_personal = any(speaker(text, "") is not None for text in (memory.judged_text, memory.text))
    if memory.reading:
        is_personal |= Reading.from_stored(memory.judged_text, memory.reading).lacks_subject
    return replace(
        memory,
        last_observed_at=latest.observed_at,
        source=memory.source if is_personal or is_assistant(latest.source) else latest.source,
        thread=latest.thread,
        metadata_json=latest.metadata_json,
    )


def resting_on(memory: Memory, observations: Sequence[Observation]) -> Memory:
    first, was_read = observations[0], memory.judged_text
    if (memory.wording_id, memory.text) not in {(each.id, each.text) for each in observations}:
        memory = replace(memory, text=first.text, wording_id=first.id)
    if memory.text != was_read:
        memory = replace(memory, reading=None, occurs_at=None, occurs_until=None)
        memory = memory.with_marks(judge_version="")
    source = next(each.source for each in observations if each.id == memory.wording_id)
    return replace(
        _showing(replace(memory, source=source, first_wording=None), observations[-1]),
        valid_from=first.observed_at,
        opening_sequence=first.sequence,
        observation_count=len(observations),
    ).with_marks(provisional=True)


async def _take_the_lead_in_disputes(draft: Draft, memory_id: str, arrival: Arrival) -> None:
    """Repeating one side says nothing against the other, but makes it the newer."""
    for dispute in await draft.edges([memory_id], EdgeType.CONTRADICTS):
        [rival] = await draft.load([dispute.other_end(memory_id)])
        if dispute.start == memory_id and arrival.at >= rival.last_observed_at:
            # Each side has now been said after the other, so neither is ever settled against.
            turned = replace(dispute, start=dispute.end, end=memory_id, backing=0, partial=True)
            draft.record(
                "dispute",
                rival,
                "The belief that it disputed was observed again.",
                evidence_id=memory_id,
                confidence=dispute.confidence,
                add=[turned],
                remove=[dispute],
            )
