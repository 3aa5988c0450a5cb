"""What review reads: changes of belief, open disputes, subjects and callers' answers."""

from collections.abc import Collection, Sequence
from dataclasses import asdict, dataclass
from datetime import datetime

from ebbtide_graph.database import Database
from ebbtide_graph.records import Edge, Event, Namespace
from ebbtide_graph.rereading import rereads
from ebbtide_graph.rows import from_row

# How many sequence numbers one statement looks through, so that its cost is bounded.
REACH = 50_000


@dataclass(frozen=True, slots=True, kw_only=True)
class EventFilter:
    since: datetime | None = None
    until: datetime | None = None
    subject: str | None = None
    min_confidence: float | None = None
    max_confidence: float | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class Subject:
    name: str
    memories: int
    active: int
    last_observed_at: datetime


@dataclass(frozen=True, slots=True, kw_only=True)
class Decision:
    """An event in which the judge decided on a pair, or a caller answered it."""

    sequence: int
    action: str
    memory_id: str
    evidence_id: str
    confidence: float


async def settled_sequence(database: Database, namespace: str) -> int:
    """No event up to this number is still to come. An import stores events in any order."""
    rows = await database.write("review/settled_sequence", namespace=namespace)
    return next((row["sequence"] for row in rows if not row["closed"]), 0)


@rereads
async def events(
    database: Database,
    namespace: str,
    actions: Collection[str],
    wanted: EventFilter,
    *,
    after: int,
    up_to: int,
    limit: int,
) -> list[Event]:
    rows = await database.read(
        "review/events",
        namespace=namespace,
        actions=list(actions),
        after=after,
        up_to=up_to,
        limit=limit,
        **asdict(wanted),
    )
    return [from_row(Event, row["event"]) for row in rows]


async def event(database: Database, namespace: str, event_id: str) -> Event | None:
    rows = await database.read("review/event", namespace=namespace, id=event_id)
    return from_row(Event, rows[0]["event"]) if rows else None


async def unreviewed(
    database: Database, namespace: str, event_ids: Sequence[str], now: datetime
) -> list[str]:
    return await database.read_ids("review/unreviewed", namespace=namespace, ids=event_ids, now=now)


async def disputes(
    database: Database,
    namespace: str,
    *,
    subject: str | None,
    after: Sequence[int],
    limit: int,
    now: datetime,
) -> dict[tuple[int, int], Edge]:
    """By the sequence numbers of their older and newer sides."""
    rows = await database.read(
        "review/disputes",
        namespace=namespace,
        subject=subject,
        older=after[0],
        newer=after[1],
        limit=limit,
        now=now,
    )
    return {(row["older"], row["newer"]): from_row(Edge, row["edge"]) for row in rows}


async def subjects(
    database: Database, namespace: str, *, after: str, limit: int, now: datetime
) -> list[Subject]:
    rows = await database.read(
        "review/subjects", namespace=namespace, after=after, limit=limit, now=now
    )
    return [from_row(Subject, row) for row in rows]


@rereads
async def latest_decisions(
    database: Database, namespace: Namespace, actions: Collection[str], limit: int
) -> list[Decision]:
    """Up to `limit` of each action, oldest first."""
    rows = await database.read(
        "review/latest_decisions",
        namespace=namespace.name,
        actions=list(actions),
        after=namespace.sequence - REACH,
        limit=limit,
    )
    return [from_row(Decision, row["decision"]) for row in rows]


async def count_events(
    database: Database, namespace: str, actions: Collection[str], *, after: int, limit: int
) -> int:
    [row] = await database.read(
        "review/count_events", namespace=namespace, actions=list(actions), after=after, limit=limit
    )
    return int(row["count"])
