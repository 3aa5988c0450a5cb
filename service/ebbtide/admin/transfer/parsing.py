"""Reads an export for one namespace, and refuses one that does not hold together."""

import hashlib
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from graphlib import CycleError, TopologicalSorter
from io import BufferedIOBase
from typing import IO, Any, cast

from ebbtide import limits
from ebbtide.admin.transfer.lines import Bundle, as_record, read_values, refusal
from ebbtide.admin.transfer.schema import Record
from ebbtide.reading.claims import Reading
from ebbtide.reading.repeats import fingerprint
from ebbtide_graph.admin.sizes import size_of
from ebbtide_graph.admin.transfer import NamespaceState, RunState
from ebbtide_graph.records import Edge, EdgeType, Event, Memory, Observation, Receipt, Undo
from ebbtide_graph.rows import from_json

_ID = re.compile(r"\b(mem|obs|evt|run)_[0-9a-f]{20}\b")
# These stay word for word, even where they look like an id.
_CALLERS_WORDS = frozenset(
    {"text", "first_wording", "metadata_json", "source", "thread", "subject", "key", "request_id"}
)

Item = NamespaceState | RunState | Bundle | Receipt


@dataclass(slots=True)
class Contents:
    """What a whole, sound export holds."""

    digest: str
    memory_ids: set[str] = field(default_factory=set)
    # Of every record that has one.
    ids: set[str] = field(default_factory=set)
    last_sequence: int = 0
    # As a size limit counts it.
    size: int = 0


def read_contents(file: IO[bytes], namespace: str) -> Contents:
    file.seek(0)
    found = Contents(hashlib.file_digest(cast("BufferedIOBase", file), "sha256").hexdigest())
    edge_ends: dict[str, int] = {}
    orders = {each: TopologicalSorter[str]() for each in (EdgeType.RETIRED_BY, EdgeType.ABSTRACTS)}
    for number, item in read_items(file, namespace, new_ids=False):
        for record in item.records() if isinstance(item, Bundle) else [item]:
            found.last_sequence = max(found.last_sequence, getattr(record, "sequence", 0))
            if isinstance(record, Edge):
                edge_ends[record.end] = number
                if record.type in orders:
                    orders[record.type].add(record.start, record.end)
            elif not isinstance(record, NamespaceState | Receipt):
                if record.id in found.ids or not _ID.fullmatch(record.id):
                    raise refusal(number, f"The id {record.id!r:.40} is malformed, or used twice.")
                found.ids.add(record.id)
        if isinstance(item, Bundle):
            _check(number, item)
            found.memory_ids.add(item.memory.id)
            found.size += sum(size_of(x.text, x.metadata_json) for x in item.observations)
    for missing in edge_ends.keys() - found.memory_ids:
        raise refusal(edge_ends[missing], "This memory has an edge to one that the file lacks.")
    try:
        for order in orders.values():
            order.prepare()
    except CycleError as error:
        raise refusal(edge_ends[error.args[1][0]], "This memory's edges run in a circle.") from None
    return found


def read_items(file: IO[bytes], namespace: str, *, new_ids: bool) -> Iterator[tuple[int, Item]]:
    """Each with the number of its first line."""
    bundle: tuple[int, Bundle] | None = None
    for number, values in read_values(file):
        record = as_record(number, _renamed(values, namespace) if new_ids else values, namespace)
        if isinstance(record, Observation | Event | Edge):
            _attach(number, record, bundle[1] if bundle else None)
            continue
        if bundle:
            yield bundle
        bundle = (number, Bundle(record)) if isinstance(record, Memory) else None
        if not isinstance(record, Memory):
            yield number, record
    if bundle:
        yield bundle


def _attach(number: int, record: Record, bundle: Bundle | None) -> None:
    match record, bundle:
        case Observation(memory_id=owner) as observation, Bundle(memory) if owner == memory.id:
            wording = fingerprint(
                memory.namespace, memory.subject, observation.text, observation.source
            )
            bundle.observations.append(replace(observation, fingerprint=wording))
        case Event(memory_id=owner) as event, Bundle(memory) if owner == memory.id:
            bundle.events.append(event)
        case Edge(start=owner) as edge, Bundle(memory) if owner == memory.id:
            bundle.edges.append(edge)
        case _:
            raise refusal(number, "This record does not follow the memory that it belongs to.")


def _check(number: int, bundle: Bundle) -> None:
    memory = bundle.memory
    if (memory.wording_id, memory.text) not in {(o.id, o.text) for o in bundle.observations}:
        raise refusal(number, "This memory's text is not that of one of its observations.")
    if any(len(each.text.encode()) > limits.TEXT_BYTES for each in bundle.observations):
        raise refusal(number, f"This memory has a text over {limits.TEXT_BYTES // limits.KIB} KiB.")
    labels = memory.subject, memory.key or "", *(each.thread for each in bundle.observations)
    if any(len(each.encode()) > limits.LABEL_BYTES for each in labels):
        raise refusal(number, "This memory has a subject, key or thread over 1 KiB.")
    try:
        for metadata in {memory.metadata_json, *(o.metadata_json for o in bundle.observations)}:
            # No reply could carry a lone surrogate, or a number that is not a finite float.
            values = json.loads(metadata, parse_int=float)
            json.dumps(list(values.items()), ensure_ascii=False, allow_nan=False).encode()
        if memory.reading:
            Reading.from_stored(memory.judged_text, memory.reading)
        for event in bundle.events:
            from_json(Undo, event.undo_json)
    except (ValueError, OverflowError, LookupError, TypeError, AttributeError, RecursionError):
        raise refusal(
            number, "This memory has damaged metadata or claims, or a damaged event."
        ) from None


def _renamed(value: Any, namespace: str) -> Any:
    """The same id always gets the same new one in a namespace, so an import can resume."""

    def new_id(old: re.Match[str]) -> str:
        return f"{old[1]}_{hashlib.sha256(f'{namespace} {old[0]}'.encode()).hexdigest()[:20]}"

    if isinstance(value, dict):
        return {
            name: each if name in _CALLERS_WORDS else _renamed(each, namespace)
            for name, each in value.items()
        }
    if isinstance(value, list):
        return [_renamed(each, namespace) for each in value]
    return _ID.sub(new_id, value) if isinstance(value, str) else value
