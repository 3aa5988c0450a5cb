"""Keeps a namespace still for a moment. Neo4j has no snapshots to read from."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass

from ebbtide_graph.database import Database, Row, Transaction


@dataclass(frozen=True, slots=True)
class Held:
    transaction: Transaction
    # The namespace's own properties. Empty if it was never written to.
    properties: Row


@asynccontextmanager
async def holding(database: Database, namespace: str) -> AsyncIterator[Held]:
    """No commit to the namespace is under way, on any replica, until the block ends."""
    async with database.transaction() as transaction:
        rows = await transaction.run("admin/hold_namespace", namespace=namespace)
        yield Held(transaction, rows[0]["properties"] if rows else {})
