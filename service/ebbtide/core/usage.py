"""Logs recalls and counts uses in the background, so that a recall never waits for a commit."""

import asyncio
import logging
from collections import defaultdict

from ebbtide_graph.errors import StoreUnavailableError
from ebbtide_graph.records import Recall
from ebbtide_graph.store import Store

LAG_SECONDS = 0.25

log = logging.getLogger(__name__)


class UsageLog:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._waiting: defaultdict[str, list[Recall]] = defaultdict(list)
        self._flushing = asyncio.Lock()
        self._has_work = asyncio.Event()

    def record(self, recall: Recall) -> str:
        self._waiting[recall.namespace].append(recall)
        self._has_work.set()
        return recall.id

    async def flush(self) -> None:
        """Returns once every recall recorded before the call is stored, or given up on."""
        async with self._flushing:
            for namespace in list(self._waiting):
                recalls = self._waiting.pop(namespace)
                try:
                    await self._store.log_recalls(namespace, recalls)
                except StoreUnavailableError:
                    log.warning("Dropped %d use counts while Neo4j was away.", len(recalls))

    async def keep_flushing(self) -> None:
        while True:
            await self._has_work.wait()
            await asyncio.sleep(LAG_SECONDS)
            self._has_work.clear()
            try:
                await asyncio.shield(self.flush())
            except Exception:
                log.exception("Could not store use counts.")
