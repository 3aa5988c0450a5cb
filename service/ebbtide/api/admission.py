"""Lets calls in by what they cost, and refuses a tenant that has too much waiting.

A cost is in bytes: roughly what a call has the service read, build and hold.
"""

import time
from collections import Counter
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from cachetools import LRUCache
from google.protobuf.message import Message

from ebbtide import limits
from ebbtide.api import access
from ebbtide.api.keyring import ADMIN_KEY_ID
from ebbtide.errors import ResourceExhaustedError
from ebbtide_graph.admin.keys import Access
from ebbtide_graph.tenants import tenant
from ebbtide_graph.turns import Turns

MIB = limits.KIB * limits.KIB
COST_OF_A_CALL = 32 * limits.KIB
# Text that comes in is made into tokens, vectors and index terms.
COST_OF_A_BYTE_SENT = 16
COST_OF_A_RESULT = 3 * limits.KIB
MOST_WAITING = 32 * MIB
SHORTEST_RETRY_SECONDS = 0.5
LONGEST_RETRY_SECONDS = 10.0


class _Precedent(NamedTuple):
    """How a tenant's last call of a method went."""

    reply_bytes: int = 0
    seconds: float = 0


class Admission:
    def __init__(self) -> None:
        # Apart, since a write may take minutes and its tenant's reads must not wait for it.
        self._reads, self._writes = (
            Turns(total=48 * MIB, alone=12 * MIB, in_company=4 * MIB) for _ in range(2)
        )
        self._precedents: LRUCache[tuple[str, str], _Precedent] = LRUCache(10_000)

    async def run(
        self, method: str, request: Message, answer: Callable[[], Awaitable[Message]]
    ) -> Message:
        """Has `answer` run in the current tenant's turn."""
        kind, asked_at = (tenant.get(), method), time.monotonic()
        last = self._precedents.get(kind, _Precedent())
        turns = self._reads if access.NEEDS.get(method) is Access.READ else self._writes
        cost = _cost(request, last)
        if turns.backlog(cost) >= MOST_WAITING:
            seconds = min(LONGEST_RETRY_SECONDS, max(SHORTEST_RETRY_SECONDS, last.seconds / 2))
            raise ResourceExhaustedError(
                f"This namespace has reached the limit of {MOST_WAITING // MIB} MiB of work "
                f"waiting. Try again in {seconds:.1f} s.",
                reason="OVERLOADED",
                retry_after=seconds,
            )
        async with turns.take(cost):
            reply = await answer()
        self._precedents[kind] = _Precedent(reply.ByteSize(), time.monotonic() - asked_at)
        return reply


def _cost(request: Any, last: _Precedent) -> int:
    results: int = getattr(request, "limit", 0) or getattr(request, "page_size", 0)
    sent: int = request.ByteSize()
    read = max(COST_OF_A_RESULT * results, last.reply_bytes)
    return COST_OF_A_CALL + COST_OF_A_BYTE_SENT * sent + read


class Places:
    """A ceiling on how many calls are open, whatever they cost."""

    def __init__(self, most: int, noun: str) -> None:
        self._most = most
        self._noun = noun
        self._by_key: Counter[str] = Counter()
        self._by_tenant: Counter[str] = Counter()

    @contextmanager
    def take(self, key_id: str) -> Iterator[None]:
        name = tenant.get()
        share = self._most if key_id == ADMIN_KEY_ID else max(1, self._most // 2)
        is_full = self._by_key.total() >= self._most or self._by_key[key_id] >= share
        # Spare places, so that a flood never shuts out a tenant that has nothing open.
        is_spare = not self._by_tenant[name] and self._by_key[key_id] < 2 * share
        if is_full and not (is_spare and self._by_key.total() < 2 * self._most):
            raise ResourceExhaustedError(
                f"Too many {self._noun} are open: the limit is {self._most} in all, and {share} "
                f"for this key. Try again in {SHORTEST_RETRY_SECONDS} s.",
                reason="OVERLOADED",
                retry_after=SHORTEST_RETRY_SECONDS,
            )
        self._by_key[key_id] += 1
        self._by_tenant[name] += 1
        try:
            yield
        finally:
            self._by_key -= Counter([key_id])
            self._by_tenant -= Counter([name])
