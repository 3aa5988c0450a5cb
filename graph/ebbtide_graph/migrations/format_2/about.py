"""Gives each memory the start of its text as `about`, which Neo4j Browser lists first."""

from ebbtide_graph.database import Database
from ebbtide_graph.migrations.steps import PAGE_SIZE
from ebbtide_graph.rows import ABOUT_LENGTH


async def put_text_first(database: Database, after: str) -> str | None:
    [row] = await database.write(
        "migrations/format_2/about", after=after, limit=PAGE_SIZE, length=ABOUT_LENGTH
    )
    last_id: str | None = row["last_id"]
    return last_id
