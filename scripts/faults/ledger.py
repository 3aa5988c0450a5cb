"""What the clients were told, and how a namespace's export must agree with it."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Written:
    text: str
    observation_id: str


@dataclass(frozen=True)
class Said:
    text: str
    states_a_fact: bool
    # The observations of its claims. Unknown if the answer to the call that stored it was lost.
    claims: frozenset[str] | None


@dataclass
class Ledger:
    """One namespace's. Each write names its request, conversation or file in its metadata."""

    notes: dict[str, Written] = field(default_factory=dict)
    erased: set[str] = field(default_factory=set)
    # The latest value of each key, and how often each memory was marked as helpful.
    values: dict[str, str] = field(default_factory=dict)
    praised: Counter[str] = field(default_factory=Counter)
    conversations: dict[str, tuple[Said, ...]] = field(default_factory=dict)
    # The paragraphs of each version that was sent, and how many versions were acknowledged.
    versions: dict[str, list[list[str]]] = field(default_factory=dict)
    acknowledged: dict[str, int] = field(default_factory=dict)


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
        self.turns: defaultdict[str, list[Written]] = defaultdict(list)
        # By the observation that they were cut from.
        self.claims: defaultdict[str, list[Written]] = defaultdict(list)
        self.paragraphs: defaultdict[str, list[str]] = defaultdict(list)
        for each in self.observations:
            memory, metadata = self.memories[each["memory_id"]], json.loads(each["metadata_json"])
            written = Written(each["text"], each["id"])
            if memory["kind"] == "abstraction":
                continue
            if each.get("excerpt_of"):
                self.claims[each["excerpt_of"]].append(written)
            elif "conversation" in metadata:
                self.turns[metadata["conversation"]].append(written)
            elif "file" not in metadata:
                self.notes.setdefault(metadata["request"], []).append(written)
            elif memory["state"] != "retired":
                self.paragraphs[metadata["file"]].append(each["text"].splitlines()[-1])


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


def wrong_turns(
    conversations: Mapping[str, Sequence[Said]], snapshot: Snapshot, *, are_whole: bool
) -> Iterator[str]:
    """Under load, a conversation may have gone on since it was acknowledged."""
    for thread, said in conversations.items():
        stored = snapshot.turns[thread]
        for turn in said:
            copies = [each for each in stored if each.text == turn.text]
            if len(copies) != 1:
                yield f"turn {'stored twice' if copies else 'lost'}: {thread} {turn.text}"
                continue
            claims = snapshot.claims[copies[0].observation_id]
            differ = turn.claims not in (None, {each.observation_id for each in claims})
            if differ or len(claims) != turn.states_a_fact:
                yield f"turn without its claims: {thread} {turn.text}"
        if are_whole and {each.text for each in stored} - {each.text for each in said}:
            yield f"unknown turn: {thread}"


def wrong_documents(
    ledger: Ledger, acknowledged: Mapping[str, int], snapshot: Snapshot
) -> Iterator[str]:
    """Each must be wholly at the version that was acknowledged, or at one sent since."""
    for name, count in acknowledged.items():
        if sorted(snapshot.paragraphs[name]) not in map(sorted, ledger.versions[name][count - 1 :]):
            yield f"document at no acknowledged version: {name}"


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
    yield from wrong_turns(ledger.conversations, snapshot, are_whole=True)
    yield from wrong_documents(ledger, ledger.acknowledged, snapshot)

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
