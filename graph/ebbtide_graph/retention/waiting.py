"""The memories that wait for each of retention's jobs."""

from datetime import datetime, timedelta

from ebbtide_graph.backlogs import Backlogs, Due
from ebbtide_graph.database import Database
from ebbtide_graph.records import TrustLevel
from ebbtide_graph.store import Store


async def for_cascade(backlogs: Backlogs, now: datetime, stamp: str) -> Due:
    return await backlogs.due("retention/due_cascade", now=now, stamp=stamp)


async def with_weak_edges(backlogs: Backlogs, now: datetime, threshold: float) -> Due:
    return await backlogs.due("retention/due_edges", now=now, threshold=threshold)


async def for_boost(
    backlogs: Backlogs, now: datetime, above: float, interval: timedelta | None
) -> Due:
    """With no interval, only those that keep helping."""
    boosted_before = None if interval is None else now - interval
    return await backlogs.due(
        "retention/due_boosts", above=above, interval=interval, boosted_before=boosted_before
    )


async def used(backlogs: Backlogs, *, unconnected: bool) -> Due:
    return await backlogs.due("retention/due_used", unconnected=unconnected)


async def sheddable_ids(database: Database, namespace: str, limit: int) -> list[str]:
    return await database.read_ids("retention/sheddable", namespace=namespace, limit=limit)


async def shed_ids(database: Database, namespace: str, limit: int) -> list[str]:
    """The most valuable first."""
    return await database.read_ids("retention/shed", namespace=namespace, limit=limit)


async def priorities(store: Store, namespace: str, limit: int) -> dict[TrustLevel, list[float]]:
    """Of a sample of the trusted memories, and one of the doubtful."""
    rows = await store.database.read("retention/priorities", namespace=namespace, limit=limit)
    return {TrustLevel(row["standing"]): row["priorities"] for row in rows}
