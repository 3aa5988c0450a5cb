"""Stores a version of a document in one commit, so that it applies whole or not at all.

Its pieces are never judged against each other. The notes that lie close to a new piece are given
another second look, which may dispute it.
"""

import asyncio
import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from ebbtide import limits
from ebbtide.abstraction.rules.similarity import Scale
from ebbtide.beliefs import evidence
from ebbtide.beliefs.changes import Cause, retire
from ebbtide.core.context import Context
from ebbtide.core.notes import Arrival, Note, Wording, embed_wordings
from ebbtide.errors import FailedPreconditionError, InvalidArgumentError
from ebbtide.ingest.remember import check_observed_at
from ebbtide.ingest.rules.versions import match
from ebbtide.reading.claims import Reading
from ebbtide.reading.documents import Document, Piece, read_document
from ebbtide.reading.repeats import fingerprint
from ebbtide_graph.admin.sizes import read_limit, size_of
from ebbtide_graph.draft import Draft
from ebbtide_graph.ingest import documents
from ebbtide_graph.records import EdgeType, Memory, State

# Other requests get the models between two such batches.
PIECES_READ_TOGETHER = 32
CHARACTERS_READ_TOGETHER = 16_000
# On the scale from unrelated texts (0) to the same text (1).
LEAST_NEARNESS = 0.5

CHANGED = "A new version of its document changed it."
REMOVED = "A new version of its document left it out."


@dataclass(frozen=True, slots=True, kw_only=True)
class Version:
    namespace: str
    name: str
    text: str
    subject: str = ""
    metadata_json: str = "{}"
    observed_at: datetime | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class Applied:
    # In the document's order.
    memory_ids: list[str]
    added: int
    changed: int
    removed: int
    unchanged: int
    masked: int


async def remember_document(context: Context, version: Version) -> Applied:
    if version.observed_at:
        check_observed_at(version.observed_at, context.clock())
    document = await asyncio.to_thread(read_document, version.text, version.name)
    if len(document.pieces) > limits.DOCUMENT_PIECES:
        raise InvalidArgumentError(
            f"The document has {len(document.pieces):,} pieces, and the limit is "
            f"{limits.DOCUMENT_PIECES:,}. Split it, and give each part a name.",
            reason="LIMIT_EXCEEDED",
        )
    intake = _Intake(context, version, document)
    return await context.editor.edit(version.namespace, intake.apply, is_slow=True)


class _Intake:
    def __init__(self, context: Context, version: Version, document: Document) -> None:
        self._context = context
        self._version = version
        self._document = document
        self._metadata_json = _with_tags(version.metadata_json, document.front.tags)
        # By a piece's text. They outlast a draft that loses a race.
        self._read: dict[str, tuple[Reading, Wording]] = {}
        self._notes_near: dict[str, list[str]] = {}

    async def apply(self, draft: Draft) -> Applied:
        version, pieces = self._version, self._document.pieces
        ids, changed_at = await documents.standing(draft, version.subject, version.name)
        stored = await draft.load(ids)
        matching = await asyncio.to_thread(match, [*map(_as_piece, stored)], pieces)
        matched = {*matching.unchanged.values(), *matching.changed.values()}
        # A piece that someone restored stays, until the whole document goes.
        removed = [
            each
            for was, each in enumerate(stored)
            if was not in matched and (each.marks.in_version or not pieces)
        ]
        fresh = [each for at, each in enumerate(pieces) if at not in matching.unchanged]
        at = self._time(draft.now, changed_at, is_a_change=bool(fresh or removed))
        if size := sum(size_of(each.text, self._metadata_json) for each in fresh):
            # The commit checks this too, but only after the models have done their work.
            (await read_limit(draft.store.database, draft.namespace)).check(draft.namespace, size)
        for batch in _batches(fresh):
            await self._prepare(draft, batch)

        memory_ids = [
            self._keep(draft, stored[matching.unchanged[number]], piece, at)
            if number in matching.unchanged
            else self._add(draft, piece, at)
            for number, piece in enumerate(pieces)
        ]
        await _look_again(draft, [x for each in fresh for x in self._notes_near[each.text]])
        for number, was in matching.changed.items():
            await _end(draft, stored[was], at, memory_ids[number])
        for memory in removed:
            await _end(draft, memory, at, None)
        return Applied(
            memory_ids=memory_ids,
            added=len(fresh) - len(matching.changed),
            changed=len(matching.changed),
            removed=len(removed),
            unchanged=len(matching.unchanged),
            masked=self._document.masked,
        )

    def _time(self, now: datetime, changed_at: datetime | None, *, is_a_change: bool) -> datetime:
        given, own = self._version.observed_at, self._document.front.date
        if given and changed_at and given < changed_at and is_a_change:
            raise FailedPreconditionError(
                f"observed_at is before the document's last change, at {changed_at.isoformat()}. "
                "Leave it out to make this text the current version.",
                reason="VERSION_OUTDATED",
            )
        # People edit a file and leave its date as it was.
        is_own_new = own and own <= now and not (changed_at and own <= changed_at)
        at = given or (own if is_own_new else None) or now
        return max(at, changed_at or at)

    async def _prepare(self, draft: Draft, pieces: Sequence[Piece]) -> None:
        context = self._context
        unread = {each.text: each.unwrapped for each in pieces if each.text not in self._read}
        if not unread:
            return
        wordings, readings = await asyncio.gather(
            embed_wordings(context.embedder, [*unread]), context.reader.read([*unread.values()])
        )
        near = await documents.notes_near(
            draft,
            self._version.subject,
            [wordings[each].vectors[0] for each in unread],
            Scale(context.embedder.unrelated_cosine).cosine(LEAST_NEARNESS),
        )
        for text, reading, ids in zip(unread, readings, near, strict=True):
            self._read[text] = replace(reading, text=text), wordings[text]
            self._notes_near[text] = ids

    def _add(self, draft: Draft, piece: Piece, at: datetime) -> str:
        arrival = self._arrival(piece.text, *self._read[piece.text], at)
        return evidence.create_piece(draft, arrival, piece.section, piece.line).id

    def _keep(self, draft: Draft, memory: Memory, piece: Piece, at: datetime) -> str:
        kept = replace(memory, line=piece.line).with_marks(in_version=True)
        if memory.metadata_json != self._metadata_json:
            arrival = self._arrival(memory.text, Reading(memory.text, ()), Wording((), ()), at)
            kept = evidence.relabelled(draft, kept, arrival)
        if kept != memory:
            draft.save(kept)
        return memory.id

    def _arrival(self, text: str, reading: Reading, wording: Wording, at: datetime) -> Arrival:
        name, subject = self._version.name, self._version.subject
        return Arrival(
            note=Note(text=text, source=name, subject=subject, metadata_json=self._metadata_json),
            reading=reading,
            wording=wording,
            search_vectors=(),
            fingerprint=fingerprint(self._version.namespace, subject, text, name),
            at=at,
        )


def _batches(pieces: Sequence[Piece]) -> Iterator[list[Piece]]:
    batch: list[Piece] = []
    for piece in pieces:
        batch.append(piece)
        size = sum(len(each.text) for each in batch)
        if len(batch) == PIECES_READ_TOGETHER or size >= CHARACTERS_READ_TOGETHER:
            yield batch
            batch = []
    yield batch


async def _end(draft: Draft, memory: Memory, at: datetime, successor_id: str | None) -> None:
    draft.save(memory.with_marks(in_version=False))
    if successor_id:
        draft.save(_inheriting(draft.memories[successor_id], memory))
        disputes = await draft.edges([memory.id], EdgeType.CONTRADICTS)
        await _look_again(draft, [each.other_end(memory.id) for each in disputes])
    if memory.state_at(draft.now) is not State.RETIRED:
        reason = CHANGED if successor_id else REMOVED
        await retire(
            draft, memory.id, at=at, reason=reason, cause=Cause.DOCUMENT, successor_id=successor_id
        )


async def _look_again(draft: Draft, note_ids: Sequence[str]) -> None:
    for note in await draft.load(note_ids):
        draft.save(note.with_marks(judge_version=""))


def _inheriting(piece: Memory, earlier: Memory) -> Memory:
    """An edit keeps what callers made of the piece, but not their trust in its old words."""
    if earlier.feedback.forgotten:
        return piece
    return replace(
        piece,
        importance=earlier.importance,
        priority=earlier.importance,
        strategic=earlier.strategic,
        pinned=earlier.pinned,
        usage=replace(piece.usage, use_count=earlier.usage.use_count),
    )


def _as_piece(memory: Memory) -> Piece:
    section = memory.section or ""
    body = memory.text.removeprefix(section).removeprefix("\n")
    return Piece(section=section, body=body, line=memory.line or 0)


def _with_tags(metadata_json: str, tags: Sequence[str]) -> str:
    """The caller's own `tags` win."""
    metadata = json.loads(metadata_json)
    if not tags or "tags" in metadata or len(metadata) == limits.METADATA_KEYS:
        return metadata_json
    return json.dumps(
        metadata | {"tags": tags}, ensure_ascii=False, sort_keys=True, separators=(",", ":")
    )
