"""API keys. They live in the graph, so that replicas share them."""

from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum

from ebbtide_graph.database import Database
from ebbtide_graph.rows import from_row, to_row


class Access(StrEnum):
    """Each level includes those before it."""

    READ = "read"
    WRITE = "write"
    ADMIN = "admin"

    def includes(self, other: "Access") -> bool:
        levels = list(Access)
        return levels.index(self) >= levels.index(other)


@dataclass(frozen=True, slots=True, kw_only=True)
class ApiKey:
    id: str
    name: str
    secret_hash: str
    access: Access
    namespaces: tuple[str, ...] = ()
    all_namespaces: bool = False
    # Calls a second, or 0 for no limit.
    rate: float = 0
    created_at: datetime
    revoked_at: datetime | None = None


async def create_key(database: Database, key: ApiKey) -> None:
    await database.write("admin/keys/create", key=to_row(key))


async def read_key(database: Database, key_id: str) -> ApiKey | None:
    rows = await database.read("admin/keys/read", id=key_id)
    return from_row(ApiKey, rows[0]["key"]) if rows else None


async def page_of_keys(database: Database, skip: int, limit: int) -> list[ApiKey]:
    rows = await database.read("admin/keys/page", skip=skip, limit=limit)
    return [from_row(ApiKey, row["key"]) for row in rows]


async def revoke_key(database: Database, key_id: str, now: datetime) -> ApiKey | None:
    await database.write("admin/keys/revoke", id=key_id, now=now)
    return await read_key(database, key_id)
