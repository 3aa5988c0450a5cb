"""Watches the store, so that health follows it and calls fail fast while it cannot be used."""

import asyncio
import logging
from collections.abc import Awaitable, Callable

from ebbtide import metrics
from ebbtide_graph.database import DATABASE_STOPPED, OUT_OF_MEMORY, Database
from ebbtide_graph.errors import DatabaseStoppedError, OutOfMemoryError, StoreError
from ebbtide_graph.migrations import FORMAT_VERSION
from ebbtide_graph.private import PrivateNeo4j, PrivateNeo4jError

LOOK_EVERY_SECONDS = 1.0
LOOK_AGAIN_SECONDS = 0.25
# A Neo4j that is only busy must not be taken for one that hangs.
PATIENCE_SECONDS = 10.0
LONGEST_RESTART_PAUSE_SECONDS = 60.0
# With less, Neo4j may fail again as it recovers.
ROOM_TO_RESTART_BYTES = 32 * 2**20

log = logging.getLogger(__name__)


async def watch_store(
    database: Database, embedder: str, set_health: Callable[[bool], Awaitable[None]]
) -> None:
    # Connections of its own, which a flood of calls cannot use up.
    probe = database.with_own_connections()
    try:
        while True:
            outage = await _outage(probe, embedder)
            if outage and database.ran_out_of_memory:
                outage = OUT_OF_MEMORY
            if outage != database.outage:
                database.outage = outage
                await set_health(outage is None)
                log.log(logging.WARNING if outage else logging.INFO, outage or "Neo4j is back.")
            metrics.STORE_UP.set(outage is None)
            await asyncio.sleep(LOOK_AGAIN_SECONDS if outage else LOOK_EVERY_SECONDS)
    finally:
        await probe.close()


async def keep_alive(server: PrivateNeo4j, database: Database) -> None:
    """Starts a private Neo4j again whenever it dies, or its database stops."""
    pause = LOOK_AGAIN_SECONDS
    while True:
        await asyncio.sleep(pause)
        if server.running and database.outage != DATABASE_STOPPED:
            continue
        if server.ran_out_of_memory:
            database.ran_out_of_memory = True
            log.error(OUT_OF_MEMORY)
        await _room_on_the_disk(server)
        while server.running:
            server.kill()
            await asyncio.sleep(LOOK_AGAIN_SECONDS)
        log.warning("Neo4j has stopped, and is being started again.")
        metrics.NEO4J_RESTARTS.inc()
        try:
            await asyncio.to_thread(server.start)
            pause, database.ran_out_of_memory = LOOK_AGAIN_SECONDS, False
        except PrivateNeo4jError:
            log.exception("Neo4j did not start. The cause is in neo4j/logs, in the home.")
            pause = min(4 * pause, LONGEST_RESTART_PAUSE_SECONDS)


async def _room_on_the_disk(server: PrivateNeo4j) -> None:
    if server.free_bytes < ROOM_TO_RESTART_BYTES:
        log.error(
            "The disk that holds EBBTIDE_HOME is full. Neo4j starts again once %d MiB are free.",
            ROOM_TO_RESTART_BYTES // 2**20,
        )
    while server.free_bytes < ROOM_TO_RESTART_BYTES:
        await asyncio.sleep(LOOK_EVERY_SECONDS)


async def _outage(probe: Database, embedder: str) -> str | None:
    try:
        async with asyncio.timeout(PATIENCE_SECONDS):
            rows = await probe.read("admin/status/store")
    except DatabaseStoppedError:
        return DATABASE_STOPPED
    except OutOfMemoryError:
        return OUT_OF_MEMORY
    except (StoreError, TimeoutError):
        return "Neo4j is not answering."
    except Exception as error:
        return f"Neo4j refuses this service ({getattr(error, 'code', type(error).__name__)})."
    if not rows:
        return "The store was emptied. Start this service again."
    if rows[0]["format_version"] > FORMAT_VERSION:
        return "A later release has upgraded the store. Upgrade this service too."
    if rows[0]["next_embedder"] or rows[0]["embedder"] != embedder:
        return "The store's embedder is being changed, or was. Start this service with the new one."
    return None
