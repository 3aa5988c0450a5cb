"""Stores a batch of notes in one commit. Each is judged as if it had come alone, in its turn."""

import json
from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import datetime, timedelta

from ebbtide import limits
from ebbtide.beliefs.changes import load_believed
from ebbtide.core.context import Context
from ebbtide.core.notes import Arrival, Note, Placement, Remembered
from ebbtide.core.reading import Prepared
from ebbtide.core.receipts import Receipts
from ebbtide.errors import EbbtideError, InvalidArgumentError
from ebbtide.ingest.neighbours import Neighbourhood
from ebbtide.ingest.relations import Comparer, Findings
from ebbtide.ingest.timeline import Timeline
from ebbtide.models.judge.verdicts import Relation
from ebbtide.reading.repeats import fingerprint
from ebbtide.retention.rules.associations import association
from ebbtide_graph.draft import Draft
from ebbtide_graph.records import Association, Memory, State
from ebbtide_graph.rows import from_json

# A mistyped year would outrank every true correction for decades. This allows for a wrong zone.
FURTHEST_AHEAD = timedelta(days=1)
THREAD_STRENGTH = 1.0
LINKED_FROM_COSINE = 0.6


async def remember(
    context: Context,
    namespace: str,
    notes: Sequence[tuple[Note, Prepared]],
    *,
    dry_run: bool = False,
) -> list[Remembered | EbbtideError]:
    async def store_all(draft: Draft) -> list[Remembered | EbbtideError]:
        return await _Batch(context, draft).store(notes)

    return await context.editor.edit(namespace, store_all, dry_run=dry_run, is_slow=True)


async def store_claims(
    context: Context,
    draft: Draft,
    claims: Sequence[Arrival],
    on_placed: Callable[[int, str], None],
) -> list[Remembered]:
    """`on_placed` is given each one's position and memory, before the next is judged."""
    batch, neighbourhood = _Batch(context, draft), Neighbourhood(draft, claims)
    await neighbourhood.read()
    results = []
    try:
        for number, claim in enumerate(claims):
            placement = await batch.place(claim, neighbourhood, number)
            on_placed(number, placement.memory_id)
            results.append(await batch.report(placement, replayed=False))
    finally:
        await neighbourhood.close()
    return results


class _Batch:
    def __init__(self, context: Context, draft: Draft) -> None:
        self._context = context
        self._draft = draft
        self._comparer = Comparer(context)

    async def store(
        self, notes: Sequence[tuple[Note, Prepared]]
    ) -> list[Remembered | EbbtideError]:
        draft = self._draft
        receipts = await Receipts.read(
            draft, self._context.secret, (note.request_id for note, _ in notes)
        )
        arrivals = [await self._arrival(note, prepared) for note, prepared in notes]
        neighbourhood = Neighbourhood(draft, arrivals)
        if not all(receipts.has_seen(note.request_id) for note, _ in notes):
            await neighbourhood.read()
        try:
            return [
                await self._store_one(note, arrivals[number], receipts, neighbourhood, number)
                for number, (note, _) in enumerate(notes)
            ]
        finally:
            await neighbourhood.close()

    async def _store_one(
        self,
        note: Note,
        arrival: Arrival,
        receipts: Receipts,
        neighbourhood: Neighbourhood,
        number: int,
    ) -> Remembered | EbbtideError:
        try:
            earlier = receipts.earlier_result(note.request_id, note)
            if earlier is None:
                await self._check(arrival)
        except EbbtideError as refusal:
            return refusal
        if earlier is None:
            placement = await self.place(arrival, neighbourhood, number)
            receipts.issue(note.request_id, note, placement)
        else:
            placement = from_json(Placement, earlier)
        return await self.report(placement, replayed=earlier is not None)

    async def _arrival(self, note: Note, prepared: Prepared) -> Arrival:
        for named in await self._draft.load([note.supersedes] if note.supersedes else []):
            note = _inheriting(note, named)
        return Arrival(
            note=note,
            reading=prepared.reading,
            wording=prepared.wording,
            search_vectors=prepared.search_vectors,
            fingerprint=fingerprint(self._draft.namespace, note.subject, note.text, note.source),
            at=note.observed_at or self._draft.now,
        )

    async def _check(self, arrival: Arrival) -> None:
        """Every refusal comes before any change, so a refused note leaves the batch whole."""
        _check_times(arrival, self._draft.now)
        if arrival.note.supersedes:
            await load_believed(self._draft, arrival.note.supersedes)
            _check_inherited_metadata(arrival.note.metadata_json)

    async def place(self, arrival: Arrival, neighbourhood: Neighbourhood, number: int) -> Placement:
        draft = self._draft
        findings = await self._comparer.relate(draft, arrival, neighbourhood, number)
        placement = await Timeline(self._context, draft, arrival, findings).place()
        if previous_id := neighbourhood.previous_turn(number, placement.observation_id):
            self._associate(previous_id, placement.memory_id, Association.THREAD, THREAD_STRENGTH)
        self._link_compatible(placement.memory_id, findings)
        return placement

    def _link_compatible(self, memory_id: str, findings: Findings) -> None:
        for finding in findings.of(Relation.COMPATIBLE):
            cosine = (findings.cosines or {}).get(finding.memory_id, 0.0)
            is_active = self._draft.memories[finding.memory_id].state is State.ACTIVE
            if is_active and cosine >= LINKED_FROM_COSINE:
                self._associate(finding.memory_id, memory_id, Association.SIMILAR, min(1.0, cosine))

    def _associate(self, start: str, end: str, kind: Association, strength: float) -> None:
        if start != end:
            draft = self._draft
            draft.put_edge(association(start, end, kind, strength, draft.now, draft.policy))

    async def report(self, placement: Placement, *, replayed: bool) -> Remembered:
        draft = self._draft
        observation = draft.new_observations.get(placement.observation_id)
        if observation is None:
            stored = await draft.store.observations_by_id(
                draft.namespace, [placement.observation_id]
            )
            observation = stored.get(placement.observation_id)
        return Remembered(
            placement=placement,
            view=next(iter(await draft.views([placement.memory_id])), None),
            observation=observation,
            retired=await draft.views(placement.retired_ids),
            disputed=await draft.views(placement.disputed_ids),
            replayed=replayed,
        )


def _inheriting(note: Note, corrected: Memory) -> Note:
    """A correction takes what it does not set. Who said it, where and when are its own."""
    subject = note.subject or corrected.subject
    metadata = json.loads(corrected.metadata_json) | json.loads(note.metadata_json)
    keeps_importance = note.importance is None and not corrected.feedback.forgotten
    return replace(
        note,
        subject=subject,
        key=note.key or (corrected.key if subject == corrected.subject else None),
        metadata_json=json.dumps(
            metadata, ensure_ascii=False, sort_keys=True, separators=(",", ":")
        ),
        importance=corrected.importance if keeps_importance else note.importance,
        strategic=corrected.strategic if note.strategic is None else note.strategic,
        pinned=note.pinned or corrected.pinned,
    )


def _check_inherited_metadata(metadata_json: str) -> None:
    if (
        len(metadata_json.encode()) > limits.METADATA_BYTES
        or len(json.loads(metadata_json)) > limits.METADATA_KEYS
    ):
        raise InvalidArgumentError(
            "With what it inherits from the memory that it supersedes, the metadata is over the "
            f"limit of {limits.METADATA_KEYS} keys or {limits.METADATA_BYTES // limits.KIB} KiB. "
            "Retract that memory, and write this note without supersedes."
        )


def check_observed_at(at: datetime, now: datetime) -> None:
    if at > now + FURTHEST_AHEAD:
        raise InvalidArgumentError(
            f"observed_at is {at:%Y-%m-%d %H:%M} UTC, more than a day in the future. It is "
            "when the note was observed; a future date belongs in the text or in expires_at.",
            reason="OBSERVED_IN_THE_FUTURE",
        )


def _check_times(arrival: Arrival, now: datetime) -> None:
    check_observed_at(arrival.at, now)
    if arrival.note.expires_at and arrival.note.expires_at <= arrival.at:
        raise InvalidArgumentError("expires_at must be after observed_at.")
