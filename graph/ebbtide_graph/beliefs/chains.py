"""Chains of beliefs joined by retirement pointers."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime

from ebbtide_graph.draft import Draft
from ebbtide_graph.records import EdgeType
from ebbtide_graph.rereading import rereads
from ebbtide_graph.rows import from_row
from ebbtide_graph.store import Store


@dataclass(frozen=True, slots=True, kw_only=True)
class ChainLink:
    id: str
    opening_sequence: int
    valid_from: datetime
    valid_to: datetime | None
    successor_id: str | None


@dataclass(frozen=True, slots=True, kw_only=True)
class Outline:
    """How much there is to read of one belief."""

    id: str
    # Of its own text and metadata, which its observations resemble.
    characters: int
    observations: int
    events: int


async def outline(
    store: Store, namespace: str, memory_id: str, skip: int, limit: int
) -> list[Outline]:
    """A stretch of the memory's chain, oldest first."""
    rows = await store.database.read(
        "beliefs/outline", namespace=namespace, id=memory_id, skip=skip, limit=limit
    )
    return [from_row(Outline, row) for row in rows]


@rereads
async def stored_chain(store: Store, namespace: str, ids: Collection[str]) -> list[ChainLink]:
    """Every belief that pointers join to these, oldest first."""
    rows = await store.database.read("beliefs/chain", namespace=namespace, ids=list(ids))
    return _oldest_first([from_row(ChainLink, row) for row in rows])


async def drafted_chain(draft: Draft, ids: Collection[str]) -> list[ChainLink]:
    """The same, as the draft would leave it."""
    drafted = {
        edge.start: edge.end
        for edge in draft.put_edges.values()
        if edge.type is EdgeType.RETIRED_BY
    }
    links: dict[str, ChainLink] = {}
    members = set(ids)
    while unseen := members - links.keys():
        stored = unseen - (draft.memories.keys() - draft.stored.keys())
        if stored:
            links |= {
                each.id: each for each in await stored_chain(draft.store, draft.namespace, stored)
            }
        for memory_id in (unseen | links.keys()) & draft.memories.keys():
            links[memory_id] = _as_drafted(draft, memory_id, links.get(memory_id), drafted)
        members = set(links)
        members |= {each for pair in drafted.items() if members & set(pair) for each in pair}
    return _oldest_first(links.values())


def _as_drafted(
    draft: Draft, memory_id: str, stored: ChainLink | None, drafted: dict[str, str]
) -> ChainLink:
    memory = draft.memories[memory_id]
    kept = stored.successor_id if stored and memory.valid_to else None
    return ChainLink(
        id=memory_id,
        opening_sequence=memory.opening_sequence,
        valid_from=memory.valid_from,
        valid_to=memory.valid_to,
        successor_id=drafted.get(memory_id, kept),
    )


def _oldest_first(links: Collection[ChainLink]) -> list[ChainLink]:
    return sorted(links, key=lambda link: (link.valid_from, link.opening_sequence))
