"""Shares a resource among tenants: the next turn goes to the one that has had least of it."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from ebbtide_graph.tenants import Accounts, tenant


class Turns:
    """A tenant may hold up to `alone` of the `total`, or `in_company` while it crowds others."""

    def __init__(self, *, total: int, alone: int, in_company: int) -> None:
        self._free = total
        self._alone = alone
        self._in_company = in_company
        # So that one dear turn leaves room for its own tenant's cheap ones.
        self._dearest = max(1, 3 * in_company // 4)
        self._accounts = Accounts()
        self._waiting: dict[str, dict[asyncio.Future[None], int]] = {}

    def backlog(self, cost: int) -> int:
        """The cost that waits for the current tenant, if a turn of this cost would wait too."""
        name = tenant.get()
        if self._fits(name, min(cost, self._dearest)):
            return 0
        return sum(self._waiting.get(name, {}).values())

    @asynccontextmanager
    async def take(self, cost: int = 1) -> AsyncIterator[None]:
        name, cost = tenant.get(), min(cost, self._dearest)
        if name in self._waiting or not self._fits(name, cost):
            await self._wait(name, cost)
        else:
            self._hold(name, cost)
        try:
            yield
        finally:
            self._hold(name, -cost)
            self._admit()

    async def _wait(self, name: str, cost: int) -> None:
        turn: asyncio.Future[None] = asyncio.get_running_loop().create_future()
        self._waiting.setdefault(name, {})[turn] = cost
        self._admit()
        try:
            # Shielded, so that a turn is done only if it was given.
            await asyncio.shield(turn)
        except asyncio.CancelledError:
            if turn.done():
                self._hold(name, -cost)
                self._admit()
            else:
                self._leave(name, turn)
            raise

    def _admit(self) -> None:
        while following := self._next():
            name, turn = following
            self._hold(name, self._leave(name, turn))
            turn.set_result(None)

    def _next(self) -> tuple[str, asyncio.Future[None]] | None:
        accounts = self._accounts
        for name in sorted(self._waiting, key=lambda x: (accounts.held(x), accounts.load(x))):
            room = self._room(name)
            for turn, cost in self._waiting[name].items():
                if cost <= room:
                    return name, turn
        return None

    def _leave(self, name: str, turn: asyncio.Future[None]) -> int:
        cost = self._waiting[name].pop(turn)
        if not self._waiting[name]:
            del self._waiting[name]
        return cost

    def _fits(self, name: str, cost: int) -> bool:
        return cost <= self._room(name)

    def _room(self, name: str) -> int:
        crowds = self._accounts.crowds_others(name, self._in_company)
        own = (self._in_company if crowds else self._alone) - self._accounts.held(name)
        # No turn takes more than half of what is free, so cheap ones still find room.
        return min(own, (self._free + 1) // 2)

    def _hold(self, name: str, cost: int) -> None:
        self._free -= cost
        self._accounts.hold(name, cost)
