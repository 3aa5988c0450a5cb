"""Turns records into the contract's messages."""

import json
from datetime import datetime
from typing import Any

from google.protobuf.struct_pb2 import Struct
from google.protobuf.timestamp_pb2 import Timestamp

from ebbtide import limits
from ebbtide.beliefs.history import Period
from ebbtide.core.notes import Remembered
from ebbtide.errors import EbbtideError
from ebbtide.reading.claims import ClaimKind, kind_of
from ebbtide.recall.question import Hit
from ebbtide.retention.rules import fading
from ebbtide.status_codes import STATUS_CODES
from ebbtide.v1 import memory_pb2, resources_pb2
from ebbtide_graph.records import Event, MemoryView, Observation, State

_KINDS: dict[ClaimKind | None, resources_pb2.Kind.ValueType] = {
    ClaimKind.STATE: resources_pb2.KIND_STATE,
    ClaimKind.EVENT: resources_pb2.KIND_EVENT,
    ClaimKind.LOG: resources_pb2.KIND_EVENT,
    ClaimKind.TENTATIVE: resources_pb2.KIND_TENTATIVE,
    ClaimKind.TALK: resources_pb2.KIND_TALK,
}


def timestamp(moment: datetime | None) -> Timestamp | None:
    if moment is None:
        return None
    message = Timestamp()
    message.FromDatetime(moment)
    return message


def memory(view: MemoryView, now: datetime) -> resources_pb2.Memory:
    record = view.memory
    state = record.state_at(now)
    count = record.summary.support if record.is_abstraction else record.observation_count
    return resources_pb2.Memory(
        id=record.id,
        text=record.text,
        state=resources_pb2.State.Value(f"STATE_{state.name}"),
        subject=record.subject,
        key=record.key or "",
        source=record.source,
        thread=record.thread,
        metadata=_struct(record.metadata_json),
        importance=record.importance,
        priority=record.priority,
        trust=record.feedback.trust,
        retrievability=fading.retrievability(record, now),
        pinned=record.pinned,
        valid_from=timestamp(record.valid_from),
        valid_to=timestamp(record.ends_at if state is State.RETIRED else None),
        expires_at=timestamp(record.expires_at),
        last_observed_at=timestamp(record.last_observed_at),
        observation_count=count,
        use_count=record.usage.use_count,
        retired_by=view.retired_by or "",
        disputed_by=view.disputed_by,
        is_abstraction=record.is_abstraction,
        abstraction_id=view.abstraction_id or "",
        leaves_at=timestamp(record.marks.leaves_at),
        occurs_at=timestamp(record.occurs_at),
        document=record.document or "",
        section=record.section or "",
        line=record.line or 0,
        kind=_KINDS.get(kind_of(record.reading), resources_pb2.KIND_UNSPECIFIED),
    )


def observation(record: Observation) -> resources_pb2.Observation:
    return resources_pb2.Observation(
        id=record.id,
        memory_id=record.memory_id,
        text=record.text,
        source=record.source,
        thread=record.thread,
        metadata=_struct(record.metadata_json),
        observed_at=timestamp(record.observed_at),
        recorded_at=timestamp(record.recorded_at),
    )


def event(record: Event) -> resources_pb2.Event:
    return resources_pb2.Event(
        id=record.id,
        memory_id=record.memory_id,
        action=record.action,
        reason=record.reason,
        at=timestamp(record.at),
        run_id=record.run_id or "",
        evidence_id=record.evidence_id or "",
        confidence=record.confidence,
    )


def remembered(result: Remembered, now: datetime) -> memory_pb2.RememberResponse:
    placement = result.placement
    return memory_pb2.RememberResponse(
        memory=memory(result.view, now)
        if result.view
        else resources_pb2.Memory(id=placement.memory_id),
        observation=observation(result.observation)
        if result.observation
        else resources_pb2.Observation(id=placement.observation_id),
        outcome=memory_pb2.Outcome.Value(f"OUTCOME_{placement.outcome.name}"),
        retired=[memory(each, now) for each in result.retired],
        disputed=[memory(each, now) for each in result.disputed],
        novelty=placement.novelty,
        pairs_judged=placement.pairs_judged,
        replayed=result.replayed,
    )


def note_error(error: EbbtideError) -> memory_pb2.NoteError:
    code, _ = STATUS_CODES[type(error)].value
    return memory_pb2.NoteError(code=code, reason=error.reason, message=str(error))


def hit(found: Hit, now: datetime) -> memory_pb2.Hit:
    return memory_pb2.Hit(
        memory=memory(found.view, now),
        score=found.score,
        why=memory_pb2.Why(summary=found.summary, parts=found.parts),
        weak=found.weak,
        cut=found.cut,
    )


def period(found: Period, now: datetime) -> memory_pb2.Period:
    return memory_pb2.Period(
        memory=memory(found.view, now),
        reason=found.reason,
        observations=[observation(each) for each in found.observations],
        events=[event(each) for each in found.events],
        source_ids=found.source_ids,
    )


def _struct(metadata_json: str) -> Struct | None:
    if metadata_json == "{}":
        return None
    message = Struct()
    message.update(_shallow(json.loads(metadata_json), limits.METADATA_DEPTH))
    return message


def _shallow(value: Any, levels: int) -> Any:
    """Format 1 had no limit on depth. What lies past it is sent as JSON text, which decodes."""
    if not value or not isinstance(value, dict | list):
        return value
    if not levels:
        return json.dumps(value, ensure_ascii=False)
    if isinstance(value, list):
        return [_shallow(each, levels - 1) for each in value]
    return {key: _shallow(each, levels - 1) for key, each in value.items()}
