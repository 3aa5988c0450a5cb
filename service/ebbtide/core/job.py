"""What every upkeep job looks like to the loop. When to run one is decided elsewhere."""

from collections import Counter
from dataclasses import dataclass, field
from datetime import datetime
from typing import Protocol

from ebbtide.core.context import Context
from ebbtide_graph.draft import Draft
from ebbtide_graph.records import Namespace


@dataclass(frozen=True, slots=True)
class Backlog:
    # What is due now, counted no further than is cheap.
    count: int
    # When the clock alone will next make something due.
    next_due_at: datetime | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class Page:
    # Memories and edges read: the measure of upkeep's work.
    examined: int
    # Where the next page begins, or None after the last. It moves on even if nothing is committed.
    cursor: object | None
    # What was done that leaves no event, such as {"edges pruned": 3}.
    tally: Counter[str] = field(default_factory=Counter)


class Job(Protocol):
    @property
    def name(self) -> str: ...

    async def backlog(self, context: Context, namespace: Namespace, now: datetime) -> Backlog:
        """Only reads. It counts only what a run would clear, so that upkeep settles."""

    async def run_page(self, context: Context, draft: Draft, cursor: object | None) -> Page:
        """Selects a bounded page, decides, and puts every change in the draft."""
