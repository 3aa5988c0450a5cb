"""What the second look asks of the store."""

from collections.abc import Sequence
from datetime import UTC, datetime

from ebbtide_graph.records import Memory
from ebbtide_graph.store import Store


async def due_ids(
    store: Store, namespace: str, versions: Sequence[str], limit: int, after: Memory | None = None
) -> list[str]:
    """The memories that no such judge has looked at, in the order in which they were observed."""
    return await store.database.read_ids(
        "ingest/second_look_due",
        namespace=namespace,
        first=min(versions),
        last=max(versions),
        after=after
        and [after.marks.judge_version, after.last_observed_at.astimezone(UTC), after.sequence],
        limit=limit,
    )


async def adopt_judge(store: Store, version: str, now: datetime) -> None:
    await store.database.write("ingest/adopt_judge", version=version, now=now)
