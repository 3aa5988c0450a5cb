"""Holds a namespace's upkeep lease for as long as a block of code runs."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from datetime import timedelta

from ebbtide.core.context import Context
from ebbtide.upkeep.runner import close_abandoned
from ebbtide_graph.database import Database
from ebbtide_graph.errors import StoreError
from ebbtide_graph.upkeep import leases, runs
from ebbtide_graph.upkeep.leases import Lease
from ebbtide_graph.upkeep.runs import RunStatus

RENEWALS_IN_A_LEASE = 3
RETRY_SECONDS = 0.1
# How long after a turn a namespace is left alone, if it is only read.
READ_ONLY_REST = timedelta(seconds=10)


@asynccontextmanager
async def leased(
    context: Context, namespace: str, length: timedelta, *, wait: bool
) -> AsyncIterator[Lease | None]:
    """None if the namespace was never written to or, unless told to wait, is leased."""
    database = context.store.database
    lease = None
    with suppress(leases.NoSuchNamespaceError):
        while not (lease := await leases.take(database, namespace, length, context.clock())):
            if not wait:
                break
            await asyncio.sleep(RETRY_SECONDS)
    if lease is None:
        yield None
        return
    renewing = asyncio.create_task(_keep_renewing(database, lease, length))
    try:
        for latest in (await runs.latest_runs(database, namespace, 1)).values():
            if latest.status is RunStatus.RUNNING:
                await close_abandoned(context, latest)
        yield lease
    finally:
        renewing.cancel()
        # A lease that cannot be released runs out, and the loop then comes back by itself.
        with suppress(StoreError):
            await asyncio.shield(leases.release(database, lease, context.clock() + READ_ONLY_REST))


async def _keep_renewing(database: Database, lease: Lease, length: timedelta) -> None:
    while True:
        await asyncio.sleep(length.total_seconds() / RENEWALS_IN_A_LEASE)
        with suppress(StoreError):
            await leases.renew(database, lease, length)
