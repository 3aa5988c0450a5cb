"""What the write path asks of the store about a batch of notes. Each takes one round trip."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import chain
from typing import TypeVar

from ebbtide_graph.database import Row
from ebbtide_graph.recall.keywords import longest, lucene_query, rarities
from ebbtide_graph.records import Memory, Vector
from ebbtide_graph.rows import from_row, packed
from ebbtide_graph.store import Store
from ebbtide_graph.words import terms

NEIGHBOURS_BY_MEANING = 12
NEIGHBOURS_BY_KEYWORD = 8
# Each term costs a count, and only the rare ones find a neighbour that meaning misses.
TERMS_PER_NOTE = 32
MOST_COUNTED = 200

Found = TypeVar("Found")


@dataclass(frozen=True, slots=True, kw_only=True, eq=False)
class Probe:
    """A note, as far as lookups need it. Each finds only beliefs that had not ended by `at`."""

    number: int
    at: datetime
    subject: str
    text: str
    vectors: Sequence[Vector]
    fingerprint: str = ""
    thread: str = ""


@dataclass(frozen=True, slots=True, kw_only=True)
class Nearby:
    id: str
    judged_text: str
    reading: str | None
    source: str
    thread: str
    last_observed_at: datetime
    key: str | None
    cosine: float
    document: str | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class Turn:
    memory_id: str
    observed_at: datetime


async def twins(store: Store, namespace: str, probes: Sequence[Probe]) -> dict[int, list[str]]:
    """The first few memories that hold each note's exact wording."""
    rows = [
        {"number": each.number, "at": each.at, "fingerprint": each.fingerprint} for each in probes
    ]
    return _ids(await _ask(store, "twins", namespace, rows))


async def key_holders(
    store: Store, namespace: str, slots: Sequence[tuple[str, str, datetime]]
) -> dict[int, list[str]]:
    """The first few values of each (subject, key) from a time on, by position in `slots`."""
    rows = [
        {"number": number, "subject": subject, "key": key, "at": at}
        for number, (subject, key, at) in enumerate(slots)
        if key
    ]
    return _ids(await _ask(store, "key_holders", namespace, rows))


async def previous_turns(
    store: Store, namespace: str, probes: Sequence[Probe]
) -> dict[int, list[Turn]]:
    rows = [
        {"number": each.number, "at": each.at, "thread": each.thread}
        for each in probes
        if each.thread
    ]
    return _records(Turn, await _ask(store, "previous_turns", namespace, rows))


async def latest_turns(
    store: Store, namespace: str, subject: str, thread: str, limit: int
) -> list[Memory]:
    """The last turns that a conversation gained, oldest first."""
    ids = await store.database.read_ids(
        "ingest/latest_turns", namespace=namespace, subject=subject, thread=thread, limit=limit
    )
    return [each.memory for each in (await store.views(namespace, reversed(ids))).values()]


async def nearby(store: Store, namespace: str, probes: Sequence[Probe]) -> dict[int, list[Nearby]]:
    """Beliefs open to the judge, by vector and by keyword: a correction may share little."""
    wanted = {each.number: longest(terms(each.text), TERMS_PER_NOTE) for each in probes}
    rarity = await rarities(store.database, namespace, chain(*wanted.values()), MOST_COUNTED)

    def keywords(probe: Probe) -> str | None:
        weights = {each: rarity[each] for each in wanted[probe.number] if each in rarity}
        return lucene_query(weights, namespace, probe.subject)

    rows = [
        {
            "number": each.number,
            "at": each.at,
            "subject": each.subject,
            "vector": packed(vector),
            "keywords": None if position else keywords(each),
        }
        for each in probes
        for position, vector in enumerate(each.vectors)
    ]
    found = await _ask(
        store,
        "nearby",
        namespace,
        rows,
        by_meaning=NEIGHBOURS_BY_MEANING,
        by_keyword=NEIGHBOURS_BY_KEYWORD,
    )
    return _records(Nearby, found)


async def _ask(
    store: Store, name: str, namespace: str, probes: Sequence[Row], **parameters: int
) -> list[Row]:
    if not probes:
        return []
    return await store.database.read(
        f"ingest/{name}", namespace=namespace, probes=probes, **parameters
    )


def _ids(rows: list[Row]) -> dict[int, list[str]]:
    return defaultdict(list, {row["number"]: row["ids"] for row in rows})


def _records(record_type: type[Found], rows: list[Row]) -> dict[int, list[Found]]:
    found: dict[int, list[Found]] = defaultdict(list)
    for row in rows:
        found[row["number"]].append(from_row(record_type, row))
    return found
