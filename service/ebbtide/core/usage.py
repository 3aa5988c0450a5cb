"""Logs recalls and counts uses in the background, so that a recall never waits for a commit."""

import asyncio
import logging
from collections import defaultdict
from weakref import WeakValueDictionary

from ebbtide_graph.errors import StoreUnavailableError
from ebbtide_graph.records import Recall
from ebbtide_graph.store import Store
from ebbtide_graph.tenants import tenant, working_for

LAG_SECONDS = 0.25

log = logging.getLogger(__name__)


class UsageLog:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._waiting: defaultdict[str, list[Recall]] = defaultdict(list)
        self._flushing: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()
        self._has_work = asyncio.Event()

    def record(self, recall: Recall) -> str:
        self._waiting[recall.namespace].append(recall)
        self._has_work.set()
        return recall.id

    async def flush(self) -> None:
        """Returns once the recalls recorded before the call are stored, or given up on.

        A tenant waits only for its own.
        """
        namespaces = [tenant.get()] if tenant.get() else {*self._waiting, *self._flushing}
        await asyncio.gather(*map(self._flush, namespaces))

    async def _flush(self, namespace: str) -> None:
        async with self._flushing.setdefault(namespace, asyncio.Lock()):
            if recalls := self._waiting.pop(namespace, None):
                try:
                    with working_for(namespace):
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
