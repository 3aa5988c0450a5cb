"""What waits for each upkeep job. Every selection is a seek on an index of what is due."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime, timedelta

from ebbtide_graph.records import Placing, Standing
from ebbtide_graph.rereading import rereads
from ebbtide_graph.rows import from_row
from ebbtide_graph.store import Store


@dataclass(frozen=True, slots=True)
class Due:
    ids: list[str]
    next_due_at: datetime | None


@dataclass(frozen=True, slots=True)
class Backlogs:
    """Up to `limit` memories of one namespace, after the first `skip`."""

    store: Store
    namespace: str
    limit: int
    skip: int = 0

    async def for_cascade(self, now: datetime, stamp: str) -> Due:
        return await self._due("cascade", now=now, stamp=stamp)

    async def with_weak_edges(self, now: datetime, threshold: float) -> Due:
        return await self._due("edges", now=now, threshold=threshold)

    async def for_boost(self, now: datetime, above: float, interval: timedelta | None) -> Due:
        """With no interval, only those that keep helping."""
        boosted_before = None if interval is None else now - interval
        return await self._due(
            "boosts", above=above, interval=interval, boosted_before=boosted_before
        )

    async def too_general(self, least_trust: float, least_cohesion: float) -> Due:
        return await self._due("splits", least_trust=least_trust, least_cohesion=least_cohesion)

    async def used(self, *, unconnected: bool) -> Due:
        return await self._due("used", unconnected=unconnected)

    async def provisional(self, placings: Collection[Placing], least_observations: int = 0) -> Due:
        values = [each.value for each in placings]
        return await self._due("provisional", placings=values, least=least_observations)

    @rereads
    async def _due(self, name: str, **parameters: object) -> Due:
        [row] = await self.store.database.read(
            f"upkeep/due/{name}",
            namespace=self.namespace,
            limit=self.limit,
            skip=self.skip,
            **parameters,
        )
        return from_row(Due, row)


async def priorities(store: Store, namespace: str, limit: int) -> dict[Standing, list[float]]:
    """Of a sample of the trusted memories, and one of the doubtful."""
    rows = await store.database.read("upkeep/due/priorities", namespace=namespace, limit=limit)
    return {Standing(row["standing"]): row["priorities"] for row in rows}
