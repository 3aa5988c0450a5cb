"""What the store holds."""

from dataclasses import dataclass
from datetime import datetime

from ebbtide_graph.database import Database
from ebbtide_graph.rows import from_row


@dataclass(frozen=True, slots=True, kw_only=True)
class NamespaceStatus:
    name: str
    memories: dict[str, int]
    observations: int
    unfinished: str
    size: int
    max_size: int


async def namespace_statuses(
    database: Database, now: datetime, *, only: str | None, skip: int = 0, limit: int = 1
) -> list[NamespaceStatus]:
    """By name, without the empty namespaces that have no size limit."""
    rows = await database.read(
        "admin/status/namespaces", first=only or "", only=only, skip=skip, limit=limit, now=now
    )
    return [from_row(NamespaceStatus, row | {"memories": dict(row["states"])}) for row in rows]
