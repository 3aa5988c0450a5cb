"""Reads that every part of the service shares. Each is confined to one namespace."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from datetime import datetime

from ebbtide_graph.database import Database, Row
from ebbtide_graph.records import (
    Condition,
    Edge,
    EdgeType,
    Event,
    MemoryView,
    Namespace,
    Observation,
    Policy,
    Recall,
    Receipt,
    State,
)
from ebbtide_graph.rereading import rereads
from ebbtide_graph.rows import from_json, from_row, to_row

UNLIMITED = 2**31 - 1
# So few memories are read without being measured first.
FEW = 32


class Store:
    def __init__(self, database: Database) -> None:
        self.database = database

    async def namespace(self, name: str) -> Namespace:
        """A namespace that was never written to reads as an empty one."""
        for row in await self.database.read("store/namespace", namespace=name):
            policy = from_json(Policy, row["policy_json"] or "{}")
            return from_row(Namespace, row | {"name": name, "policy": policy})
        return Namespace(name=name)

    async def views(self, namespace: str, ids: Iterable[str]) -> dict[str, MemoryView]:
        """In the order of `ids`, without those that the namespace does not hold."""
        wanted = list(dict.fromkeys(ids))
        return await self._views(namespace, wanted) if wanted else {}

    @rereads
    async def _views(self, namespace: str, wanted: list[str]) -> dict[str, MemoryView]:
        [row] = await self.database.read("store/memories", namespace=namespace, ids=wanted)
        found = {each["memory"]["id"]: from_row(MemoryView, each) for each in row["views"]}
        return {memory_id: found[memory_id] for memory_id in wanted if memory_id in found}

    async def fitting(self, namespace: str, ids: Sequence[str], room: int) -> Sequence[str]:
        """The first of them: enough to fill `room` with characters of text and metadata."""
        if len(ids) <= FEW:
            return ids
        [row] = await self.database.read("store/fitting", namespace=namespace, ids=ids, room=room)
        return ids[: int(row["count"])]

    async def matching(
        self, namespace: str, ids: Sequence[str], conditions: Sequence[Condition]
    ) -> list[str]:
        """Those that match, in the order of `ids`."""
        found = await self._matching(namespace, ids, conditions, shows=False)
        return [each for each in ids if each in found]

    async def _matching(
        self, namespace: str, ids: Sequence[str], conditions: Sequence[Condition], *, shows: bool
    ) -> dict[str, Row]:
        rows = await self.database.read(
            "store/matching",
            namespace=namespace,
            ids=ids,
            conditions=list(map(to_row, conditions)),
            shows=shows,
        )
        return {row["id"]: row["shown"] for row in rows}

    @rereads
    async def matching_views(
        self, namespace: str, ids: Sequence[str], conditions: Sequence[Condition]
    ) -> dict[str, MemoryView]:
        """Those that match, each showing the source, thread and metadata that made it match."""
        if not conditions:
            return await self.views(namespace, ids)
        shown = await self._matching(namespace, ids, conditions, shows=True)
        views = await self.views(namespace, (each for each in ids if each in shown))
        return {
            each: replace(view, memory=replace(view.memory, **shown[each]))
            for each, view in views.items()
        }

    @rereads
    async def edges(
        self, namespace: str, ids: Collection[str], types: Collection[EdgeType]
    ) -> list[Edge]:
        """Edges in either direction."""
        rows = await self.database.read(
            "store/edges", namespace=namespace, ids=list(ids), types=[each.value for each in types]
        )
        return [from_row(Edge, row["edge"]) for row in rows]

    @rereads
    async def observations(
        self, namespace: str, memory_ids: Collection[str], skip: int = 0, limit: int = UNLIMITED
    ) -> list[Observation]:
        """Oldest first."""
        rows = await self.database.read(
            "store/observations", namespace=namespace, ids=list(memory_ids), skip=skip, limit=limit
        )
        return [from_row(Observation, row["observation"]) for row in rows]

    @rereads
    async def observations_by_id(
        self, namespace: str, ids: Sequence[str]
    ) -> dict[str, Observation]:
        rows = await self.database.read("store/observations_by_id", namespace=namespace, ids=ids)
        return {row["observation"]["id"]: from_row(Observation, row["observation"]) for row in rows}

    @rereads
    async def excerpts_of(self, namespace: str, ids: Sequence[str]) -> list[Observation]:
        rows = await self.database.read("store/excerpts_of", namespace=namespace, ids=ids)
        return [from_row(Observation, row["observation"]) for row in rows]

    @rereads
    async def events(
        self, namespace: str, memory_ids: Collection[str], skip: int = 0, limit: int = UNLIMITED
    ) -> list[Event]:
        """Oldest first."""
        rows = await self.database.read(
            "store/events", namespace=namespace, ids=list(memory_ids), skip=skip, limit=limit
        )
        return [from_row(Event, row["event"]) for row in rows]

    async def reason_for_retiring(self, namespace: str, memory_id: str) -> str:
        rows = await self.database.read(
            "store/reason_for_retiring", namespace=namespace, id=memory_id
        )
        return str(rows[0]["reason"]) if rows else ""

    async def page_of_ids(
        self,
        namespace: str,
        *,
        after: int,
        limit: int,
        states: Collection[State],
        subject: str | None,
        now: datetime,
    ) -> dict[str, int]:
        """Ids with their sequence numbers, in order of arrival."""
        rows = await self.database.read(
            "store/page_of_ids",
            namespace=namespace,
            after=after,
            limit=limit,
            states=[each.value for each in states],
            subject=subject,
            now=now,
        )
        return {row["id"]: row["sequence"] for row in rows}

    @rereads
    async def recall(self, namespace: str, recall_id: str) -> Recall | None:
        rows = await self.database.read("store/recall", namespace=namespace, id=recall_id)
        return from_row(Recall, rows[0]["recall"]) if rows else None

    async def log_recalls(self, namespace: str, recalls: Sequence[Recall]) -> None:
        """Counts uses without moving the revision, so it never makes a writer start over."""
        await self.database.write(
            "commit/log_recalls", namespace=namespace, rows=[to_row(each) for each in recalls]
        )

    @rereads
    async def receipts(self, namespace: str, request_ids: Sequence[str]) -> dict[str, Receipt]:
        if not request_ids:
            return {}
        rows = await self.database.read("store/receipts", namespace=namespace, ids=request_ids)
        return {row["receipt"]["request_id"]: from_row(Receipt, row["receipt"]) for row in rows}
