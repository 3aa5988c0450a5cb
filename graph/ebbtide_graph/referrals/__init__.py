"""The pairs that wait for the language model, and the daily budget that all replicas share."""

from dataclasses import dataclass
from datetime import UTC, datetime

from ebbtide_graph.database import Database
from ebbtide_graph.rows import from_row

# The kind of a REFERRED edge that has no answer yet.
WAITING = "waiting"
MOST_COUNTED = 10_000


class BudgetSpentError(Exception):
    pass


@dataclass(frozen=True, slots=True, kw_only=True)
class Referral:
    namespace: str
    earlier_id: str
    later_id: str
    # Its namespace is being erased or imported.
    is_closed: bool


async def next_due(database: Database, after: str, now: datetime) -> Referral | None:
    """The oldest of the first namespace after `after` that has any."""
    rows = await database.read("referrals/next_due", after=after, now=now)
    return from_row(Referral, rows[0]) if rows else None


async def count_waiting(database: Database, only: str | None) -> int:
    [row] = await database.read(
        "referrals/count_waiting", first=only or "", only=only, limit=MOST_COUNTED
    )
    return int(row["waiting"])


async def spent_today(database: Database, now: datetime) -> int:
    [row] = await database.read("referrals/spent", day=_day(now))
    return int(row["spent"])


async def spend(database: Database, budget: int, now: datetime) -> None:
    if not await database.write("referrals/spend", day=_day(now), budget=budget):
        raise BudgetSpentError


async def take(
    database: Database, referral: Referral, budget: int, now: datetime, until: datetime
) -> bool:
    """Pays for a request, and keeps others off the pair. False if another replica was first."""
    async with database.transaction() as transaction:
        taken = await transaction.run(
            "referrals/take",
            earlier_id=referral.earlier_id,
            later_id=referral.later_id,
            now=now,
            until=until,
        )
        if taken and not await transaction.run("referrals/spend", day=_day(now), budget=budget):
            raise BudgetSpentError
    return bool(taken)


def _day(now: datetime) -> int:
    return now.astimezone(UTC).toordinal()
