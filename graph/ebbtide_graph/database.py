"""The connection to Neo4j: runs named statements, and fails fast when the server is away."""

import asyncio
import os
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from typing import Any

from neo4j import (
    READ_ACCESS,
    WRITE_ACCESS,
    AsyncGraphDatabase,
    AsyncResult,
    AsyncSession,
    AsyncTransaction,
    NotificationMinimumSeverity,
)
from neo4j.exceptions import AuthError, DriverError, Neo4jError, TransientError

from ebbtide_graph.errors import (
    DatabaseStoppedError,
    OutOfMemoryError,
    StoreError,
    StoreUnavailableError,
)
from ebbtide_graph.rereading import PAUSES_SECONDS
from ebbtide_graph.statements import statement
from ebbtide_graph.turns import Turns

Row = dict[str, Any]

DATABASE_STOPPED = (
    "Neo4j could not write, most often because its disk is full. Once there is room, the private "
    "Neo4j recovers by itself, and a Neo4j of your own needs a restart."
)
OUT_OF_MEMORY = (
    "Neo4j ran out of memory. Give it a larger heap: EBBTIDE_NEO4J_HEAP sets the private Neo4j's, "
    "and server.memory.heap.max_size that of a Neo4j of your own."
)
# Statements that run at once: in all, and for one tenant.
MOST_STATEMENTS = 16
MOST_FOR_ONE = 12

_OUT_OF_MEMORY = (
    "Neo.ClientError.General.TransactionOutOfMemoryError",
    "Neo.TransientError.General.MemoryPoolOutOfMemoryError",
    "Neo.TransientError.General.OutOfMemoryError",
    "Neo.TransientError.General.TransactionMemoryLimit",
)
_FAILED_TO_WRITE = (
    "Neo.DatabaseError.Transaction.TransactionCommitFailed",
    "Neo.DatabaseError.Transaction.TransactionLogError",
    "Neo.DatabaseError.Transaction.TransactionStartFailed",
)
_MET_A_DELETION = "Neo.ClientError.Statement.EntityNotFound"
_WORTH_ANOTHER_TRY = (
    _MET_A_DELETION,
    "Neo.ClientError.Transaction.LockAcquisitionTimeout",
    "Neo.ClientError.Transaction.LockClientStopped",
    "Neo.ClientError.Transaction.Terminated",
)


class Transaction:
    def __init__(self, transaction: AsyncTransaction) -> None:
        self._transaction = transaction

    async def run(self, name: str, /, **parameters: Any) -> list[Row]:
        return await _rows(await self._transaction.run(statement(name), parameters))


class Database:
    """No write is retried here: after a lost commit only a receipt can tell if it was applied."""

    def __init__(self, uri: str, username: str, password: str, database: str) -> None:
        self.driver = AsyncGraphDatabase.driver(
            uri,
            auth=(username, password),
            telemetry_disabled=True,
            connection_timeout=3,
            connection_acquisition_timeout=10,
            notifications_min_severity=NotificationMinimumSeverity.OFF,
        )
        self.name = database
        # While this says why the store cannot be used, every statement fails at once.
        self.outage: str | None = None
        # Set from when a private Neo4j has died of too small a heap until it is back.
        self.ran_out_of_memory = False
        # A busy tenant leaves half of the cores to the others.
        in_company = min(MOST_FOR_ONE, max(1, (os.cpu_count() or 1) // 2))
        # Apart, because a write may wait for a lock whose holder still has to read.
        self._turns = {
            access: Turns(total=MOST_STATEMENTS, alone=MOST_FOR_ONE, in_company=in_company)
            for access in (READ_ACCESS, WRITE_ACCESS)
        }
        self._login = uri, username, password
        # On a cluster, a read must wait for this service's earlier writes.
        routed = uri.startswith("neo4j")
        self._bookmarks = AsyncGraphDatabase.bookmark_manager() if routed else None

    def with_own_connections(self) -> "Database":
        return Database(*self._login, self.name)

    async def read(self, name: str, /, **parameters: Any) -> list[Row]:
        for pause in PAUSES_SECONDS:
            try:
                return await self._run_alone(READ_ACCESS, name, parameters)
            except StoreUnavailableError as error:
                if getattr(error.__cause__, "code", None) != _MET_A_DELETION:
                    raise
                await asyncio.sleep(pause)
        return await self._run_alone(READ_ACCESS, name, parameters)

    async def read_ids(self, name: str, /, **parameters: Any) -> list[str]:
        return [row["id"] for row in await self.read(name, **parameters)]

    async def explain(self, name: str) -> None:
        """Has the server plan a statement without running it."""
        with _unavailable_when_away():
            async with self._session(READ_ACCESS) as session:
                await _rows(await session.run(f"EXPLAIN {statement(name)}"))

    async def write(self, name: str, /, **parameters: Any) -> list[Row]:
        return await self._run_alone(WRITE_ACCESS, name, parameters)

    @asynccontextmanager
    async def transaction(self) -> AsyncIterator[Transaction]:
        with _unavailable_when_away():
            async with (
                self._session(WRITE_ACCESS) as session,
                await session.begin_transaction() as transaction,
            ):
                yield Transaction(transaction)

    async def server_agent(self) -> str:
        """Such as "Neo4j/2026.08.1". It needs no Cypher, so the oldest server can answer."""
        with _unavailable_when_away():
            try:
                return (await self.driver.get_server_info()).agent
            except AuthError as error:
                raise StoreError("Neo4j refused NEO4J_USERNAME and NEO4J_PASSWORD.") from error

    async def close(self) -> None:
        await self.driver.close()

    async def _run_alone(self, access: str, name: str, parameters: Row) -> list[Row]:
        with _unavailable_when_away():
            async with self._session(access) as session:
                return await _rows(await session.run(statement(name), parameters))

    @asynccontextmanager
    async def _session(self, access: str) -> AsyncIterator[AsyncSession]:
        """It opens in the current tenant's turn."""
        if self.outage:
            raise StoreUnavailableError(self.outage)
        async with (
            self._turns[access].take(),
            self.driver.session(
                database=self.name,
                default_access_mode=access,
                bookmark_manager=self._bookmarks,
                fetch_size=-1,
                disable_auto_commit_retries=True,
            ) as session,
        ):
            yield session


async def _rows(result: AsyncResult) -> list[Row]:
    keys = result.keys()
    return [dict(zip(keys, record, strict=True)) async for record in result]


@contextmanager
def _unavailable_when_away() -> Iterator[None]:
    try:
        yield
    except (DriverError, Neo4jError) as error:
        if isinstance(error, Neo4jError) and error.code in _OUT_OF_MEMORY:
            raise OutOfMemoryError(OUT_OF_MEMORY) from error
        if isinstance(error, DriverError | TransientError):
            cause = str(error).partition("\n")[0].rstrip(":")
            raise StoreUnavailableError(f"Neo4j is not answering: {cause}") from error
        if error.code in _FAILED_TO_WRITE:
            raise DatabaseStoppedError(DATABASE_STOPPED) from error
        if error.code not in _WORTH_ANOTHER_TRY and not error.is_retryable():
            raise
        raise StoreUnavailableError(f"Neo4j could not finish the call ({error.code}).") from error
