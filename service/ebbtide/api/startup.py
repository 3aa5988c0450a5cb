"""Opens the store and loads the models, side by side, since each takes seconds."""

import asyncio
from collections.abc import Coroutine, Iterator
from contextlib import AsyncExitStack, contextmanager, suppress
from typing import Any

import numpy as np
from neo4j.exceptions import DriverError, Neo4jError

from ebbtide.api.watch import keep_alive
from ebbtide.core.context import Clock, Context
from ebbtide.core.usage import UsageLog
from ebbtide.errors import FailedPreconditionError
from ebbtide.models.answerer import Answerer
from ebbtide.models.embedder import load_embedder
from ebbtide.models.judge.judge import LocalJudge
from ebbtide.models.reader import LocalReader
from ebbtide.models.reranker import Reranker
from ebbtide.settings import Settings
from ebbtide_graph.database import Database
from ebbtide_graph.editor import Editor
from ebbtide_graph.errors import StoreError
from ebbtide_graph.migrations import adopt_embedder, migrate
from ebbtide_graph.private import PrivateNeo4j, PrivateNeo4jError
from ebbtide_graph.recall.search import Lane, Scope, search
from ebbtide_graph.records import State
from ebbtide_graph.store import Store


async def open_context(settings: Settings, clock: Clock, resources: AsyncExitStack) -> Context:
    """Whatever is started is left in `resources` to be stopped."""
    embedder = asyncio.create_task(
        asyncio.to_thread(load_embedder, settings.embedder, settings.cache)
    )
    judging = asyncio.create_task(asyncio.to_thread(_language_networks, settings))
    resources.callback(embedder.cancel)
    resources.callback(judging.cancel)
    database = await connect(settings, resources)
    # First, so that a Neo4j that is away is reported once, and not by the warm-up too.
    await database.server_agent()
    run_in_background(_warm_up(database, (await embedder).dimensions), resources)
    await migrate(database)
    info = await adopt_embedder(database, (await embedder).name, (await embedder).dimensions)

    store = Store(database)
    usage = UsageLog(store)
    resources.push_async_callback(usage.flush)
    run_in_background(usage.keep_flushing(), resources)
    reader, answerer, judge = await judging
    return Context(
        store=store,
        editor=Editor(store, clock),
        usage=usage,
        embedder=await embedder,
        reader=reader,
        judge=judge,
        answerer=answerer,
        reranker=Reranker(settings.reranker, settings.cache),
        clock=clock,
        secret=info.secret,
        has_language_model=bool(settings.llm_url),
    )


def _language_networks(settings: Settings) -> tuple[LocalReader, Answerer, LocalJudge]:
    """One after the other, since they share a download and a tokenizer."""
    return LocalReader(settings.cache), Answerer(settings.cache), LocalJudge(settings.cache)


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


async def _warm_up(database: Database, dimensions: int) -> None:
    """A cold Neo4j takes seconds to plan recall's statements, so it begins before anyone asks."""
    # No caller can name this namespace.
    scope = Scope(namespace="", states=(State.ACTIVE,))
    # A new store has no index to search yet.
    with suppress(StoreError, Neo4jError):
        vector = np.ones(dimensions, np.float32)
        await search(database, [Lane(scope, 1, 1)], vector, {"warm": 1.0})
        await Store(database).views(scope.namespace, ["warm"])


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
