"""What only some questions need of the store: dates, former beliefs, and a profile."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from ebbtide_graph.database import Database
from ebbtide_graph.recall.search import START_OF_TIME, Scope
from ebbtide_graph.records import Condition
from ebbtide_graph.rows import to_row

# A belief about a whole year is not about each of its days.
LONGEST_OCCASION = timedelta(days=31)


async def occurring(
    database: Database, scope: Scope, spans: Iterable[tuple[datetime, datetime]], limit: int
) -> list[str]:
    rows = [
        {
            "starts_from": start - min(LONGEST_OCCASION, start - START_OF_TIME),
            "start": start,
            "end": end,
        }
        for start, end in spans
    ]
    return await database.read_ids(
        "recall/occurring", **scope.parameters(), spans=rows, limit=limit
    )


@dataclass(frozen=True, slots=True, kw_only=True)
class Former:
    id: str
    successor_id: str
    # The texts of what still held of it when it was retired.
    kept: list[str]


async def predecessors(
    database: Database, namespace: str, ids: Sequence[str], each: int
) -> list[Former]:
    if not ids:
        return []
    rows = await database.read("recall/predecessors", namespace=namespace, ids=ids, each=each)
    return [Former(**row) for row in rows]


async def profile(
    database: Database,
    namespace: str,
    subject: str | None,
    conditions: Sequence[Condition],
    now: datetime,
    limit: int,
) -> dict[str, list[str]]:
    """Ids, under "important", "lasting", "tasks" and "coming"."""
    rows = await database.read(
        "recall/profile",
        namespace=namespace,
        subject=subject,
        conditions=[*map(to_row, conditions)],
        now=now,
        limit=limit,
    )
    return defaultdict(list, {row["part"]: row["ids"] for row in rows})


async def outdated_quotations(
    database: Database, namespace: str, ids: Sequence[str]
) -> dict[str, list[str]]:
    if not ids:
        return {}
    rows = await database.read("recall/outdated_quotations", namespace=namespace, ids=ids)
    return {row["id"]: row["texts"] for row in rows}
