"""What a dream reads: pages of provisional memories, and what lies near them."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from ebbtide_graph.database import Row
from ebbtide_graph.records import Placing, Vector
from ebbtide_graph.rereading import rereads
from ebbtide_graph.rows import from_row
from ebbtide_graph.store import Store

MOST_OBSERVATIONS_READ = 500
MOST_WORDINGS = 12


@dataclass(frozen=True, slots=True)
class Nearness:
    id: str
    other_id: str
    cosine: float


@dataclass(frozen=True, slots=True)
class SameShape:
    abstraction_ids: list[str]
    loose_ids: list[str]


@dataclass(frozen=True, slots=True)
class Phrasing:
    observation_id: str
    text: str
    count: int


@dataclass(frozen=True, slots=True)
class DreamReader:
    store: Store
    namespace: str

    async def by_shape(self, shape: str, sequence: int, limit: int) -> list[str]:
        """The active provisional notes that come after this shape and sequence number."""
        rows = await self._read(
            "by_shape", placings=_ALL_PLACINGS, shape=shape, sequence=sequence, limit=limit
        )
        return [row["id"] for row in rows]

    async def by_sequence(self, sequence: int, limit: int) -> list[str]:
        rows = await self._read(
            "by_sequence", placings=_ALL_PLACINGS, sequence=sequence, limit=limit
        )
        return [row["id"] for row in rows]

    @rereads
    async def same_shape(self, shapes: Collection[str], limit: int) -> dict[str, SameShape]:
        rows = await self._read("same_shape", shapes=list(shapes), limit=limit) if shapes else []
        return {row["shape"]: from_row(SameShape, row) for row in rows}

    async def nearest(
        self, ids: Collection[str], limit: int, least_cosine: float
    ) -> list[Nearness]:
        """One search of the vector index for each memory."""
        rows = await self._about(ids, "nearest", limit=limit, least_cosine=least_cosine)
        return [Nearness(**row) for row in rows]

    async def similar(self, ids: Collection[str], limit: int) -> list[Nearness]:
        return [Nearness(**row) for row in await self._about(ids, "similar", limit=limit)]

    async def vectors(self, ids: Collection[str]) -> dict[str, Vector]:
        """Of each memory's opening passage."""
        rows = await self._about(ids, "vectors")
        return {row["id"]: np.array(row["embedding"], dtype=np.float32) for row in rows}

    async def phrasings(self, ids: Collection[str]) -> dict[str, list[Phrasing]]:
        rows = await self._about(
            ids, "wordings", limit=MOST_OBSERVATIONS_READ, most_wordings=MOST_WORDINGS
        )
        return {row["id"]: [Phrasing(**each) for each in row["wordings"]] for row in rows}

    async def _about(self, ids: Collection[str], name: str, **parameters: object) -> list[Row]:
        return await self._read(name, ids=list(ids), **parameters) if ids else []

    async def _read(self, name: str, **parameters: object) -> list[Row]:
        return await self.store.database.read(
            f"abstraction/{name}", namespace=self.namespace, **parameters
        )


_ALL_PLACINGS = [each.value for each in Placing]
