"""The notes that an abstraction stands for, as a draft would leave them."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import NamedTuple
from weakref import WeakKeyDictionary

from ebbtide_graph.draft import Draft
from ebbtide_graph.records import EdgeType, Memory, State
from ebbtide_graph.rows import from_row

# No more of a family is read than this, so that a large one costs no more to keep up.
SAMPLE = 300


class Leaf(NamedTuple):
    id: str
    # The abstractions between it and the memory that was asked about, including that one.
    above: list[str]
    text: str
    metadata_json: str
    importance: float
    is_judged: bool
    reading: str | None
    sequence: int
    observation_count: int
    first_millis: int
    last_millis: int
    # Of its observations, in seconds since the epoch.
    times: list[int]


@dataclass(frozen=True, slots=True)
class Totals:
    support: int
    first: datetime
    last: datetime

    def __add__(self, other: "Totals") -> "Totals":
        return Totals(
            self.support + other.support, min(self.first, other.first), max(self.last, other.last)
        )


@dataclass(frozen=True, slots=True)
class Family:
    # Oldest first, and only a sample unless the family is complete.
    leaves: list[Leaf]
    is_complete: bool
    totals: Totals

    @property
    def latest_text(self) -> str | None:
        """None if the sample does not hold it."""
        last = self.leaves[-1]
        return last.text if _totals(last).last >= self.totals.last else None


class Said(NamedTuple):
    memory_id: str
    text: str
    at: int
    reading: str | None
    above: list[str]


# By what was left out, and then by memory. What is stored stays as it is for a draft's lifetime.
_leaves_read: WeakKeyDictionary[Draft, dict[frozenset[str], dict[str, list[Leaf]]]] = (
    WeakKeyDictionary()
)


async def stored_leaves(
    draft: Draft, ids: Collection[str], without: Collection[str] = ()
) -> dict[str, list[Leaf]]:
    known = _leaves_read.setdefault(draft, {}).setdefault(frozenset(without), {})
    if unread := {each for each in ids if each in draft.stored and each not in known}:
        rows = await draft.store.database.read(
            "abstraction/leaves",
            namespace=draft.namespace,
            ids=list(unread),
            without=list(without),
            limit=SAMPLE,
        )
        known |= {each: [] for each in unread}
        for row in rows:
            known[row["id"]].append(Leaf(*row["leaf"]))
    return {each: known.get(each, []) for each in ids}


async def read_ahead(draft: Draft, ids: Collection[str], without: Collection[str] = ()) -> None:
    """One round trip for what `family` will ask about each of these abstractions."""
    joined = [edge.end for edge in draft.put_edges.values() if edge.type is EdgeType.ABSTRACTS]
    await stored_leaves(draft, [*ids, *joined], {*without, *_detached(draft)})


async def family(draft: Draft, abstraction: Memory, without: Collection[str] = ()) -> Family | None:
    """None if it has no notes left."""
    gone = {*without, *_detached(draft)}
    joined: dict[str, list[str]] = {}
    for edge in draft.put_edges.values():
        if edge.type is EdgeType.ABSTRACTS and edge.end not in without:
            joined.setdefault(edge.start, []).append(edge.end)

    leaves: dict[str, Leaf] = {}
    parts: list[Totals] = []
    is_complete = True
    roots = [abstraction.id]
    while roots:
        reached = set(roots)
        for root_id, found in (await stored_leaves(draft, roots, gone)).items():
            leaves |= {leaf.id: leaf for leaf in found}
            reached.update(each for leaf in found for each in leaf.above)
            if len(found) < SAMPLE:
                parts += map(_totals, found)
            else:
                is_complete = False
                parts.append(await _totals_of_large(draft, draft.stored[root_id], gone))
        roots = [source for parent in sorted(reached) for source in joined.pop(parent, [])]
    if not parts:
        return None
    ordered = sorted(leaves.values(), key=lambda leaf: (leaf.last_millis, leaf.sequence))
    return Family(ordered, is_complete, sum(parts[1:], parts[0]))


async def strays(draft: Draft, abstraction_id: str) -> list[str]:
    """Its stored sources that have been retired or brought back, and still have their edge."""
    return await draft.store.database.read_ids(
        "abstraction/strays", namespace=draft.namespace, id=abstraction_id
    )


async def said_about(draft: Draft, subject: str, last: datetime, limit: int) -> list[Said]:
    """Latest first."""
    [row] = await draft.store.database.read(
        "abstraction/remarks",
        namespace=draft.namespace,
        subject=subject,
        last=last,
        limit=limit,
    )
    return [Said(*each) for each in row["remarks"]]


def _detached(draft: Draft) -> set[str]:
    """The stored sources that the draft takes from their abstractions."""
    cut = {edge.end for edge in draft.dropped_edges.values() if edge.type is EdgeType.ABSTRACTS}
    return cut | {
        each.id
        for each in draft.stored.values()
        if each.state is State.COMPRESSED and draft.memories[each.id].state is not State.COMPRESSED
    }


def _totals(leaf: Leaf) -> Totals:
    first, last = (
        datetime.fromtimestamp(millis / 1000, UTC)
        for millis in (leaf.first_millis, leaf.last_millis)
    )
    return Totals(leaf.observation_count, first, last)


async def _totals_of_large(draft: Draft, stored: Memory, gone: Collection[str]) -> Totals:
    """Counted afresh only after a loss. Otherwise what was counted before is a lower bound."""
    if stored.summary.stale or gone:
        [row] = await draft.store.database.read(
            "abstraction/totals", namespace=draft.namespace, id=stored.id, without=list(gone)
        )
        return from_row(Totals, row)
    last = draft.memories[stored.id].last_observed_at
    return Totals(stored.summary.support, stored.valid_from, last)
