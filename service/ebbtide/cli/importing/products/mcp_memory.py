"""The knowledge graph of the Model Context Protocol's reference memory server."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from ebbtide.cli.importing.products.product import Note, Product, Reading, taken_from
from ebbtide.integrations.turns import speech


def _recognises(record: Mapping[str, Any]) -> bool:
    if isinstance(entities := record.get("entities"), list):
        return any(isinstance(each, dict) and _recognises(each) for each in entities)
    return record.keys() >= {"name", "entityType"} or record.keys() >= {"from", "relationType"}


def _read(record: Mapping[str, Any], reading: Reading) -> Iterator[Note]:
    at = reading.time(record.get("createdAt"))
    if "relationType" in record:
        start, relation, end = record["from"], record["relationType"], record["to"]
        text = f"{start} {relation.replace('_', ' ')} {end}"
        yield Note(text=text, metadata={"entity": start, "relation": relation}, observed_at=at)
        return
    name, kind = record["name"], record["entityType"]
    observations = record.get("observations") or [kind]
    for each in observations if isinstance(observations, list) else [observations]:
        if text := speech(each, reading.left_out):
            # "Works from home" says nothing without its entity.
            is_named = re.match(rf"{re.escape(name)}\b", text, re.IGNORECASE)
            yield Note(
                text=text if is_named else f"{name}: {text}",
                metadata={"entity": name, "entity_type": kind},
                observed_at=at,
            )


GRAPH = Product(
    "mcp-memory", "an MCP memory graph", _recognises, _read, taken_from("entities", "relations")
)
