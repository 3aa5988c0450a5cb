"""Which namespaces are due, and who works on each. Leases run on the database's own clock."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from ebbtide_graph.database import Database
from ebbtide_graph.rows import from_json, to_json


@dataclass(frozen=True, slots=True)
class Served:
    at: datetime
    # How long after that a small backlog must wait.
    patience: timedelta


@dataclass(frozen=True, slots=True, kw_only=True)
class Pace:
    """What the loop remembers of a namespace between turns."""

    served: Mapping[str, Served] = field(default_factory=dict)
    # Turns in a row that did harm, failed or got nowhere.
    setbacks: int = 0
    resting_until: datetime | None = None
    lapsing_at: datetime | None = None


@dataclass(slots=True, kw_only=True)
class Lease:
    namespace: str
    # A commit is refused once the namespace has a later one.
    fence: int
    # These two are stored on release.
    pace: Pace
    due_at: datetime | None


class NoSuchNamespaceError(LookupError):
    pass


async def due_namespaces(
    database: Database, now: datetime, *, quiet: timedelta, overdue: timedelta, limit: int
) -> list[str]:
    """One that was written to within `quiet` is left until it is `overdue`."""
    [row] = await database.read(
        "upkeep/due_namespaces",
        now=now,
        quiet_ms=_milliseconds(quiet),
        overdue_from=now - overdue,
        limit=limit,
    )
    return list(row["names"])


async def take(
    database: Database, namespace: str, length: timedelta, now: datetime
) -> Lease | None:
    """None while another worker holds it."""
    rows = await database.write(
        "upkeep/take_lease", namespace=namespace, lease_ms=_milliseconds(length)
    )
    if not rows:
        raise NoSuchNamespaceError(namespace)
    if not rows[0]["is_free"]:
        return None
    pace = from_json(Pace, rows[0]["pace_json"] or "{}")
    return Lease(namespace=namespace, fence=rows[0]["fence"], pace=pace, due_at=now)


async def renew(database: Database, lease: Lease, length: timedelta) -> None:
    await database.write(
        "upkeep/renew_lease",
        namespace=lease.namespace,
        fence=lease.fence,
        lease_ms=_milliseconds(length),
    )


async def release(database: Database, lease: Lease, rests_until: datetime) -> None:
    """Until `rests_until`, recalls alone do not bring the loop back."""
    await database.write(
        "upkeep/release_lease",
        namespace=lease.namespace,
        fence=lease.fence,
        due_at=lease.due_at,
        rests_until=min(rests_until, lease.due_at or rests_until),
        pace_json=to_json(lease.pace),
    )


async def wake(database: Database, namespace: str, at: datetime) -> None:
    await database.write("upkeep/wake", namespace=namespace, at=at)


async def read_pace(database: Database, namespace: str) -> Pace:
    rows = await database.read("upkeep/pace", namespace=namespace)
    return from_json(Pace, (rows and rows[0]["pace_json"]) or "{}")


def _milliseconds(length: timedelta) -> int:
    return length // timedelta(milliseconds=1)
