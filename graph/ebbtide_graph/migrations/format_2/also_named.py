"""Lists on each event the other memories that it names, so that an erasure can look them up."""

from ebbtide_graph.database import Database
from ebbtide_graph.migrations.steps import PAGE_SIZE


async def list_also_named(database: Database, after: str) -> str | None:
    [row] = await database.write("migrations/format_2/also_named", after=after, limit=PAGE_SIZE)
    last_id: str | None = row["last_id"]
    return last_id
