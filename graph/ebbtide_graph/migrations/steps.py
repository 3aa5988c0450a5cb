"""Runs a migration's steps a page at a time, and keeps its place in the store."""

import asyncio
import random
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TypeVar

from neo4j.exceptions import ClientError

from ebbtide_graph.database import Database
from ebbtide_graph.errors import StoreUnavailableError
from ebbtide_graph.statements import STATEMENTS

Result = TypeVar("Result")

PAGE_SIZE = 500
RETRIES = 8

# Changes the page that follows a cursor, which is "" at first. Returns the next cursor, or None
# at the end. A page may run twice: after a crash, or beside a replica that is doing the same.
Step = Callable[[Database, str], Awaitable[str | None]]


@dataclass(frozen=True, slots=True)
class Migration:
    """Declares all that is in schema/format_N, and then runs the steps in order."""

    format_version: int
    steps: Sequence[Step] = ()

    async def __call__(self, database: Database) -> None:
        folder = f"migrations/schema/format_{self.format_version}"
        for path in sorted((STATEMENTS / folder).glob("*.cypher")):
            await declare(database, f"{folder}/{path.stem}")
        for step in self.steps:
            await self._finish(database, step)

    async def _finish(self, database: Database, step: Step) -> None:
        await database.read("migrations/await_indexes")
        name = f"{step.__module__}.{step.__name__}"
        rows = await database.read("migrations/step_progress", step=name)
        cursor: str | None = rows[0]["cursor"] if rows else ""
        while cursor is not None:
            cursor = await _beside_replicas(partial(step, database, cursor))
            await _beside_replicas(
                partial(database.write, "migrations/save_step_progress", step=name, cursor=cursor)
            )


async def declare(database: Database, name: str, **parameters: int) -> None:
    await _beside_replicas(partial(database.write, name, **parameters))


async def _beside_replicas(work: Callable[[], Awaitable[Result]]) -> Result:
    """Two that change one page can deadlock, and IF NOT EXISTS fails while both make an index."""
    for _ in range(RETRIES):
        try:
            return await work()
        except (ClientError, StoreUnavailableError):
            await asyncio.sleep(random.uniform(0, 0.5))
    return await work()
