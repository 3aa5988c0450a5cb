"""Format 1 did not record its judge, so each of its memories is owed a second look."""

from ebbtide_graph.database import Database
from ebbtide_graph.migrations.steps import PAGE_SIZE


async def mark_judge_unknown(database: Database, after: str) -> str | None:
    [row] = await database.write("migrations/format_2/judge_versions", after=after, limit=PAGE_SIZE)
    last_id: str | None = row["last_id"]
    return last_id
