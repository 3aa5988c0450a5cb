"""What waits for each upkeep job. Every selection is a seek on an index of what is due."""

from dataclasses import dataclass
from datetime import datetime

from ebbtide_graph.rereading import rereads
from ebbtide_graph.rows import from_row
from ebbtide_graph.store import Store


@dataclass(frozen=True, slots=True)
class Due:
    ids: list[str]
    next_due_at: datetime | None


@dataclass(frozen=True, slots=True)
class Backlogs:
    """Up to `limit` memories of one namespace, after the first `skip`."""

    store: Store
    namespace: str
    limit: int
    skip: int = 0

    @rereads
    async def due(self, name: str, **parameters: object) -> Due:
        [row] = await self.store.database.read(
            name, namespace=self.namespace, limit=self.limit, skip=self.skip, **parameters
        )
        return from_row(Due, row)
