"""The shape of every upkeep job: when it is due, and the phases that do its work."""

from collections import Counter
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Protocol

from ebbtide.core.context import Context
from ebbtide_graph.draft import Draft
from ebbtide_graph.records import Namespace

# For work that no reader would miss.
UNHURRIED = timedelta(days=7)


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


class Phase(Protocol):
    name: str

    async def backlog(self, context: Context, namespace: Namespace, now: datetime) -> Backlog:
        """Only reads. It counts only what a run would clear, so that upkeep settles."""

    async def run_page(self, context: Context, draft: Draft, cursor: object | None) -> Page:
        """Selects a bounded page, decides, and puts every change in the draft."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Job:
    """One kind of upkeep, and when it is worth starting."""

    name: str
    # Run in order. The backlog of the last is the job's.
    phases: tuple[Phase, ...]
    signal: str
    # Completes "To ...".
    purpose: str
    # What its backlog counts.
    backlog_of: str
    # Due at a backlog of base + fraction x active memories, and never later than the ceiling.
    base: int = 1
    fraction: float = 0.0
    ceiling: int = 500
    # How long a smaller backlog waits after the last time. A trickle makes it wait ever longer.
    shortest_wait: timedelta = timedelta(seconds=2)
    longest_wait: timedelta = timedelta(hours=1)
    # While no request comes, the clock alone brings the loop back for it no sooner than this.
    idle_wait: timedelta = timedelta(0)
    reads_per_item: int = 1
    # What an earlier stage does may change what a later one should do.
    stage: int

    def threshold(self, active: int) -> int:
        return min(self.ceiling, self.base + int(self.fraction * active))
