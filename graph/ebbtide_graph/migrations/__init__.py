"""Brings a graph to this release's format, or refuses it untouched."""

import secrets
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass

from neo4j.exceptions import ClientError

from ebbtide_graph.database import Database
from ebbtide_graph.errors import IncompatibleStoreError
from ebbtide_graph.migrations import format_2
from ebbtide_graph.migrations.steps import Migration, declare
from ebbtide_graph.rows import from_row

OLDEST_NEO4J = "2026.06"
# The second is for a server that has no Cypher 25 at all.
_CANNOT_PARSE = ("Neo.ClientError.Statement.SyntaxError", "Neo.ClientError.Statement.ArgumentError")


@dataclass(frozen=True, slots=True, kw_only=True)
class StoreInfo:
    format_version: int
    embedder: str
    dimensions: int
    # Keys the hashes in receipts, which outlive the text that they were made from.
    secret: str
    # Set while the store is part way to another embedder.
    next_embedder: str | None = None


MIGRATIONS = (Migration(1), Migration(2, format_2.STEPS))
FORMAT_VERSION = len(MIGRATIONS)


async def migrate(
    database: Database, migrations: Sequence[Callable[[Database], Awaitable[None]]] = MIGRATIONS
) -> None:
    await _require_features(database)
    rows = await database.read("migrations/format_version")
    version: int = rows[0]["format_version"] if rows else 0
    if version > len(migrations):
        raise IncompatibleStoreError(
            f"This store has format {version}, and this release reads up to {len(migrations)}. "
            "Upgrade Ebbtide. Nothing was changed."
        )
    whole: int = rows[0]["whole_format"] if rows else 0
    for reached, migration in enumerate(migrations[whole:], start=whole + 1):
        await database.write("migrations/begin_upgrade", format_version=reached)
        await migration(database)
        await database.write(
            "migrations/set_format_version", format_version=reached, secret=secrets.token_hex(32)
        )


async def adopt_embedder(database: Database, embedder: str, dimensions: int) -> StoreInfo:
    """Binds a new store to its embedder. Vectors of two models cannot be compared."""
    [row] = await database.write(
        "migrations/adopt_embedder", embedder=embedder, dimensions=dimensions
    )
    info = from_row(StoreInfo, row["store"])
    if info.next_embedder:
        raise IncompatibleStoreError(
            f"This store is part way through a change of embedder to {info.next_embedder}. "
            "Run `ebbtide reembed` to finish it."
        )
    if (info.embedder, info.dimensions) != (embedder, dimensions):
        raise IncompatibleStoreError(
            f"This store was embedded with {info.embedder} ({info.dimensions} dimensions), not "
            f"{embedder} ({dimensions}). Set EBBTIDE_EMBEDDER back, or run `ebbtide reembed`."
        )
    await declare(database, "migrations/create_vector_index", dimensions=dimensions)
    await database.read("migrations/await_indexes")
    return info


async def _require_features(database: Database) -> None:
    """The version that a server reports says little: Aura calls itself 5.27 whatever it runs."""
    try:
        await database.explain("migrations/try_features")
    except ClientError as error:
        if error.code in _CANNOT_PARSE:
            raise IncompatibleStoreError(
                f"Ebbtide needs Neo4j {OLDEST_NEO4J} or later, for filters inside the vector "
                f"index. This server, {await database.server_agent()}, does not have them."
            ) from error
        # A new store has no index yet, which is found out only after parsing.
        if error.code != "Neo.ClientError.Schema.IndexNotFound":
            raise
