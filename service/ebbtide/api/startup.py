"""Opens the store and loads the models, side by side, since each takes seconds."""

import asyncio
from collections.abc import Awaitable
from contextlib import AsyncExitStack

import numpy as np

from ebbtide.api.connecting import run_in_background
from ebbtide.core.context import Clock, Context
from ebbtide.core.usage import UsageLog
from ebbtide.models.answerer import Answerer
from ebbtide.models.embedder import load_embedder
from ebbtide.models.judge.judge import LocalJudge
from ebbtide.models.reader import LocalReader
from ebbtide.models.reranker import Reranker
from ebbtide.settings import Settings
from ebbtide_graph.database import Database
from ebbtide_graph.editor import Editor
from ebbtide_graph.entities.lookups import beliefs_naming, look_up
from ebbtide_graph.migrations import adopt_embedder, migrate
from ebbtide_graph.recall.keywords import rarities
from ebbtide_graph.recall.search import Lane, Scope, search
from ebbtide_graph.records import State
from ebbtide_graph.store import Store


async def open_context(
    settings: Settings, clock: Clock, connecting: Awaitable[Database], resources: AsyncExitStack
) -> Context:
    """Whatever is started is left in `resources` to be stopped."""
    embedder = asyncio.create_task(
        asyncio.to_thread(load_embedder, settings.embedder, settings.cache)
    )
    judging = asyncio.create_task(asyncio.to_thread(_language_networks, settings))
    resources.callback(embedder.cancel)
    resources.callback(judging.cancel)
    database = await connecting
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


async def _warm_up(database: Database, dimensions: int) -> None:
    """A cold Neo4j takes seconds to plan recall's statements, so it begins before anyone asks."""
    # No caller can name this namespace.
    scope = Scope(namespace="", states=(State.ACTIVE,))
    vector, weights = np.ones(dimensions, np.float32), {"warm": 1.0}

    async def the_rest() -> None:
        await rarities(database, scope.namespace, weights, 1)
        await Store(database).views(scope.namespace, weights)
        await look_up(database, scope)
        await beliefs_naming(database, scope, weights, reach=1, limit=1, vector=vector)

    # A new store has no index to search yet, so these may fail.
    searching = search(database, [Lane(scope, 1, 1)], vector, weights)
    await asyncio.gather(searching, the_rest(), return_exceptions=True)
