"""Runs a change of embedder in the foreground, in place of the service."""

import asyncio
from collections.abc import Callable
from contextlib import AsyncExitStack

from ebbtide.admin.reembed import reembed
from ebbtide.api.connecting import connect, naming_the_cause
from ebbtide.api.watch import LOOK_EVERY_SECONDS
from ebbtide.models.embedder import load_embedder
from ebbtide.settings import Settings
from ebbtide_graph.admin.reembedding import begin_reembedding
from ebbtide_graph.migrations import migrate
from ebbtide_graph.store import Store


async def reembed_store(settings: Settings, on_progress: Callable[[int, int], None]) -> int:
    """`on_progress` is given the memories that are done, and their total, which is returned."""
    # First, so that a mistyped name leaves the store as it is.
    embedder = await asyncio.to_thread(load_embedder, settings.embedder, settings.cache)
    async with AsyncExitStack() as resources:
        with naming_the_cause():
            database = await connect(settings, resources)
            await migrate(database)
            start = await begin_reembedding(database, embedder.name)
            if settings.neo4j.uri:
                # Replicas that still run must notice, and stop writing the old model's vectors.
                await asyncio.sleep(3 * LOOK_EVERY_SECONDS)
            on_progress(start.done, start.total)
            async for done in reembed(Store(database), embedder, start):
                on_progress(done, start.total)
    return start.total
