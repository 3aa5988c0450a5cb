"""What the clients were told, and how a namespace's export must agree with it."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Written:
    text: str
    observation_id: str


@dataclass
class Ledger:
    """One namespace's. Each note carries the id of its request in its metadata."""

    notes: dict[str, Written] = field(default_factory=dict)
    erased: set[str] = field(default_factory=set)
    # The latest value of each key, and how often each memory was marked as helpful.
    values: dict[str, str] = field(default_factory=dict)
    praised: Counter[str] = field(default_factory=Counter)


class Snapshot:
    def __init__(self, lines: Iterable[str]) -> None:
        records: list[dict[str, Any]] = [json.loads(line) for line in lines][1:]
        self.memories = {each["id"]: each for each in records if each["record"] == "memory"}
        self.events = [each for each in records if each["record"] == "event"]
        self.runs = [each["run"] for each in records if each["record"] == "run"]
        self.edges = [each for each in records if each["record"] == "edge"]
        self.receipts = {each["request_id"] for each in records if each["record"] == "receipt"}
        self.observations = [each for each in records if each["record"] == "observation"]
        self.notes: dict[str, list[Written]] = {}
        for each in self.observations:
            if self.memories[each["memory_id"]]["kind"] != "abstraction":
                request_id = json.loads(each["metadata_json"])["request"]
                self.notes.setdefault(request_id, []).append(Written(each["text"], each["id"]))


def torn(snapshot: Snapshot, acknowledged: Iterable[str]) -> Iterator[str]:
    """What is wrong with an export that was taken under load, after these notes were stored."""
    for request_id in set(acknowledged) - snapshot.notes.keys():
        yield f"missing from a live export: {request_id}"
    for request_id in snapshot.notes.keys() - snapshot.receipts:
        yield f"exported without its receipt: {request_id}"
    for edge in snapshot.edges:
        if edge["end"] not in snapshot.memories:
            yield f"exported edge to nothing: {edge['start']}"
    counts = Counter(each["memory_id"] for each in snapshot.observations)
    for memory in snapshot.memories.values():
        if memory["observation_count"] != counts[memory["id"]]:
            yield f"exported in two states: {memory['id']}"


def disagreements(ledger: Ledger, snapshot: Snapshot) -> Iterator[str]:
    """Every request is retried until it is acknowledged, so the two must agree exactly."""
    for request_id, written in ledger.notes.items():
        stored = snapshot.notes.get(request_id, [])
        if not stored:
            yield f"lost: {request_id}"
        elif len(stored) > 1:
            yield f"applied twice: {request_id}"
        elif stored != [written]:
            yield f"altered: {request_id}"
    for request_id in snapshot.notes.keys() - ledger.notes.keys():
        yield f"{'not erased' if request_id in ledger.erased else 'unknown'}: {request_id}"

    believed = [each for each in snapshot.memories.values() if each["state"] != "retired"]
    for key, text in ledger.values.items():
        if [each["text"] for each in believed if each["key"] == key] != [text]:
            yield f"wrong value: {key}"
    for memory_id, times in ledger.praised.items():
        memory = snapshot.memories.get(memory_id, {})
        if memory.get("helpful_count") != times:
            yield f"feedback miscounted: {memory_id}"
        if memory.get("state") != "active":
            yield f"pin hidden: {memory_id}"
