"""Connects to Neo4j, after starting it if it is the private one."""

import asyncio
from collections.abc import Coroutine, Iterator
from contextlib import AsyncExitStack, contextmanager
from typing import Any

from neo4j.exceptions import DriverError, Neo4jError

from ebbtide.api.watch import keep_alive
from ebbtide.errors import FailedPreconditionError
from ebbtide.settings import Settings
from ebbtide_graph.database import Database
from ebbtide_graph.errors import StoreError
from ebbtide_graph.private import PrivateNeo4j, PrivateNeo4jError


async def connect(settings: Settings, resources: AsyncExitStack) -> Database:
    given = settings.neo4j
    if given.uri:
        database = Database(
            given.uri, given.username, given.password.get_secret_value(), given.database
        )
    else:
        server = PrivateNeo4j(
            settings.home, settings.cache, mirror=settings.maven_mirror, heap=settings.neo4j_heap
        )
        resources.push_async_callback(asyncio.to_thread, server.stop)
        endpoint = await asyncio.to_thread(server.start)
        database = Database(endpoint.uri, endpoint.username, endpoint.password, "neo4j")
        run_in_background(keep_alive(server, database), resources)
    resources.push_async_callback(database.close)
    return database


@contextmanager
def naming_the_cause() -> Iterator[None]:
    """Turns what can stop a start into one line for the operator."""
    try:
        yield
    except (StoreError, PrivateNeo4jError, OSError) as error:
        raise FailedPreconditionError(str(error)) from error
    except (DriverError, Neo4jError) as error:
        cause = error.message if isinstance(error, Neo4jError) else error
        raise FailedPreconditionError(f"Check the NEO4J_ settings: {cause}") from error


def run_in_background(work: Coroutine[Any, Any, None], resources: AsyncExitStack) -> None:
    task = asyncio.create_task(work)

    async def stop() -> None:
        task.cancel()
        await asyncio.wait([task])

    resources.push_async_callback(stop)
