"""Replaces every passage of a store, a page at a time, while no service uses it."""

from collections.abc import Sequence
from dataclasses import dataclass

from ebbtide_graph.database import Database
from ebbtide_graph.records import Memory, Passage
from ebbtide_graph.rows import from_row, passage_row

MEMORIES_PER_PAGE = 200


@dataclass(frozen=True, slots=True, kw_only=True)
class Start:
    # The id of the last memory that is done.
    reembedded_to: str
    done: int
    total: int


@dataclass(frozen=True, slots=True, kw_only=True)
class Indexed:
    id: str
    namespace: str
    # Each fingerprint that is in the indexes, with its text.
    wordings: list[tuple[str, str]]


async def begin_reembedding(database: Database, embedder: str) -> Start:
    """From here until the end, services refuse the store."""
    [row] = await database.write("admin/reembedding/begin", embedder=embedder)
    return from_row(Start, row)


async def drop_vector_index(database: Database) -> None:
    await database.write("admin/reembedding/drop_vector_index")


async def page_of_indexed(database: Database, after: str) -> list[Indexed]:
    rows = await database.read("admin/reembedding/page", after=after, limit=MEMORIES_PER_PAGE)
    return [from_row(Indexed, row) for row in rows]


async def replace_passages(
    database: Database, ids: Sequence[str], passages: Sequence[tuple[Passage, Memory]]
) -> None:
    """Also records how far the work has come, in the same transaction."""
    async with database.transaction() as transaction:
        await transaction.run("admin/reembedding/clear_page", ids=list(ids))
        rows = [passage_row(*each) for each in passages]
        await transaction.run("commit/create_passages", rows=rows)


async def end_reembedding(database: Database, dimensions: int) -> None:
    await database.write("admin/reembedding/end", dimensions=dimensions)
