"""Gives each passage the terms that keyword search finds it by."""

from ebbtide_graph.database import Database
from ebbtide_graph.recall.keywords import indexed_properties

# A long note has hundreds of passages.
MEMORIES_PER_PAGE = 100


async def index_passages(database: Database, after: str) -> str | None:
    page = await database.read(
        "migrations/format_2/passages_to_index", after=after, limit=MEMORIES_PER_PAGE
    )
    rows = [
        {
            "id": memory["id"],
            "fingerprint": each["fingerprint"],
            "position": each["position"],
            "properties": indexed_properties(each["text"], memory["namespace"], memory["subject"]),
        }
        for memory in page
        for each in memory["passages"]
    ]
    await database.write("migrations/format_2/index_passages", rows=rows)
    return page[-1]["id"] if page else None
