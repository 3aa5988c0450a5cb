"""Paging for the phases that work through memories and take each off their own backlog."""

from abc import ABC, abstractmethod
from collections import Counter
from dataclasses import dataclass
from datetime import datetime

from ebbtide.core.context import Context
from ebbtide.core.job import Backlog, Page
from ebbtide_graph.backlogs import Backlogs, Due
from ebbtide_graph.draft import Draft
from ebbtide_graph.records import Memory, Namespace, Policy

MOST_COUNTED = 2000


@dataclass(frozen=True, slots=True)
class _Position:
    # How much of the backlog earlier pages left in place, as they do when none is committed.
    skip: int
    last_page: frozenset[str]


class MemoryPhase(ABC):
    name: str
    page_size = 200

    @abstractmethod
    async def select(self, backlogs: Backlogs, policy: Policy, now: datetime) -> Due: ...

    @abstractmethod
    async def handle(self, context: Context, draft: Draft, page: list[Memory]) -> Counter[str]:
        """Returns a tally of what it did that left no event."""

    async def backlog(self, context: Context, namespace: Namespace, now: datetime) -> Backlog:
        backlogs = Backlogs(context.store, namespace.name, MOST_COUNTED)
        due = await self.select(backlogs, namespace.policy, now)
        return Backlog(len(due.ids), due.next_due_at)

    async def run_page(self, context: Context, draft: Draft, cursor: object | None) -> Page:
        position = cursor if isinstance(cursor, _Position) else _Position(0, frozenset())
        skip = position.skip
        ids = await self._ids(draft, skip)
        if left := len(position.last_page.intersection(ids)):
            skip += left
            ids = await self._ids(draft, skip)
        tally = await self.handle(context, draft, await draft.load(ids)) if ids else Counter()
        following = _Position(skip, frozenset(ids)) if len(ids) == self.page_size else None
        return Page(examined=len(draft.stored), cursor=following, tally=+tally)

    async def _ids(self, draft: Draft, skip: int) -> list[str]:
        backlogs = Backlogs(draft.store, draft.namespace, self.page_size, skip)
        return (await self.select(backlogs, draft.policy, draft.now)).ids
