"""Turns records into Cypher parameters, and rows into records."""

import json
from collections.abc import Callable, Iterable
from dataclasses import fields
from datetime import UTC, datetime
from enum import Enum
from functools import cache
from typing import TYPE_CHECKING, Any, TypeVar

from neo4j import vector as bolt
from pydantic import TypeAdapter

from ebbtide_graph.database import Row
from ebbtide_graph.recall.keywords import indexed_properties
from ebbtide_graph.records import MEMORY_PARTS, Memory, Observation, Passage, Vector

if TYPE_CHECKING:
    from _typeshed import DataclassInstance

Record = TypeVar("Record")

CAPTION_LENGTH = 60
ABOUT_LENGTH = 500


_adapter: Callable[[type], TypeAdapter[Any]] = cache(TypeAdapter)


@cache
def _field_names(record_type: type) -> tuple[str, ...]:
    return tuple(field.name for field in fields(record_type))


def from_row(record_type: type[Record], row: Row) -> Record:
    """Statements return times as ISO strings, which cost far less to decode than native ones."""
    record: Record = _adapter(record_type).validate_python(row)
    return record


def from_json(record_type: type[Record], text: str) -> Record:
    record: Record = _adapter(record_type).validate_json(text)
    return record


def to_json(record: object) -> str:
    return _adapter(type(record)).dump_json(record).decode()


def flat_values(record: "DataclassInstance") -> Row:
    values = {name: getattr(record, name) for name in _field_names(type(record))}
    for part in MEMORY_PARTS if isinstance(record, Memory) else ():
        values |= flat_values(values.pop(part))
    return values


def to_row(record: "DataclassInstance") -> Row:
    return {name: _storable(value) for name, value in flat_values(record).items()}


def changed_values(before: Memory, after: Memory) -> Row:
    old = flat_values(before)
    return {name: _storable(new) for name, new in flat_values(after).items() if new != old[name]}


def times_as_text(row: Row) -> Row:
    """For statements that parse them again: the driver packs a datetime fifty times slower."""
    return row | _times(row)


def times_apart(row: Row) -> Row:
    """The same, for a statement that does not know which properties are times."""
    times = _times(row)
    return {"properties": {name: row[name] for name in row if name not in times}, "times": times}


def strings(values: Iterable[str]) -> list[str]:
    """An empty list has another type, for which Neo4j would plan the statement again."""
    return [*values] or [""]


def packed(vector: Vector) -> bolt.Vector:
    """A list of floats costs the driver several times as much to send."""
    return bolt.Vector(vector)


def caption(text: str) -> str:
    line = " ".join(text[: 4 * CAPTION_LENGTH].split())
    return line if len(line) <= CAPTION_LENGTH else line[: CAPTION_LENGTH - 1] + "…"


def shown_in_browser(text: str) -> Row:
    """Neo4j Browser lists a node's properties by name, so `about` is the first that one reads."""
    about = text if len(text) <= ABOUT_LENGTH else text[: ABOUT_LENGTH - 1] + "…"
    return {"name": caption(text), "about": about}


def labels(memory: Memory) -> list[str]:
    """Neo4j Browser colours by label, so the state is one too."""
    return [memory.state.title(), *(["Abstraction"] if memory.is_abstraction else [])]


def search_filters(memory: Memory) -> Row:
    """What a memory's passages repeat of it, so that searches can filter inside the index."""
    return {
        "state": memory.state.value,
        "kind": memory.kind.value,
        "valid_from": _storable(memory.valid_from),
        "valid_to": _storable(memory.ends_at),
    }


def passage_row(passage: Passage, memory: Memory) -> Row:
    return {
        "embedding": packed(passage.embedding),
        "properties": {
            "memory_id": memory.id,
            "namespace": memory.namespace,
            "subject": memory.subject,
            **indexed_properties(passage.text, memory.namespace, memory.subject),
            "fingerprint": passage.fingerprint,
            "position": passage.position,
            "text": passage.text,
            **times_as_text(search_filters(memory)),
        },
    }


def observation_row(observation: Observation) -> Row:
    filterable = metadata_properties(observation.metadata_json)
    return times_as_text(to_row(observation)) | filterable | {"name": caption(observation.text)}


def metadata_properties(metadata_json: str) -> Row:
    """Numbered, since Neo4j keeps a property's name for ever and a key must be erasable."""
    values = {
        key: each for key, each in json.loads(metadata_json).items() if _fits_a_property(each)
    }
    numbered = {f"metadata_{number}": each for number, each in enumerate(values.values())}
    return {"metadata_keys": list(values), **numbered} if values else {}


def _times(row: Row) -> Row:
    return {name: each.isoformat() for name, each in row.items() if isinstance(each, datetime)}


def _fits_a_property(value: object) -> bool:
    types = {type(item) for item in (value if isinstance(value, list) else [value])}
    return types in ({str}, {bool}) or types <= {int, float}


def _storable(value: object) -> object:
    if isinstance(value, datetime):
        # The driver crashes on some other kinds of zone.
        return value.astimezone(UTC)
    return value.value if isinstance(value, Enum) else value
