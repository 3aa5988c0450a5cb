"""The texts that may quote a note: abstractions, and the questions that callers have asked."""

from dataclasses import dataclass
from datetime import UTC, datetime

from ebbtide_graph.database import Database
from ebbtide_graph.rows import from_row


@dataclass(frozen=True, slots=True, kw_only=True)
class AskedQuestion:
    id: str
    query: str
    memory_ids: frozenset[str]


async def versions(database: Database, namespace: str, revision: int) -> list[tuple[str, str]]:
    """Every text of the abstractions that have changed since a revision, after its id."""
    rows = await database.read(
        "admin/erasing/abstraction_versions", namespace=namespace, revision=revision
    )
    return [(row["id"], row["text"]) for row in rows]


async def questions(database: Database, namespace: str, since: datetime) -> list[AskedQuestion]:
    rows = await database.read(
        "admin/erasing/recalls", namespace=namespace, since=since.astimezone(UTC)
    )
    return [from_row(AskedQuestion, row) for row in rows]
