"""What the loop reads to judge a namespace: counts from indexes, and bounded samples."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from ebbtide_graph.database import Database
from ebbtide_graph.records import Event, Namespace, Recall, State
from ebbtide_graph.rereading import rereads
from ebbtide_graph.rows import from_row

SAMPLE_WINDOWS = 5
SAMPLE_WINDOW = 100
SAMPLED_RECALLS = 200
# How many recalls, and how many memories, are looked through for probes.
PROBE_REACH = 2000

MOST_RECALLS_KEPT = 10_000
MOST_RUNS_KEPT_IF_IDLE = 1000
SHORTEST_RECALL_LIFE = timedelta(hours=1)
RECALL_LIFE = timedelta(days=30)
# Of a recall that helped, and of a run that changed nothing.
LONG_LIFE = timedelta(days=90)
LAPSE_PAGE = 1000


@dataclass(frozen=True, slots=True, kw_only=True)
class Sample:
    memories: int
    unused: int
    disputed: int
    losing_trust: int
    rated_recalls: int
    helpful_recalls: int


@dataclass(frozen=True, slots=True, kw_only=True)
class RecallProbe:
    query: str
    subject: str | None
    memory_id: str


async def sizes(database: Database, namespace: str) -> dict[str, int]:
    states = [each.value for each in State]
    rows = await database.read("upkeep/sizes", namespace=namespace, states=states)
    return {row["state"]: row["size"] for row in rows}


@rereads
async def sample(
    database: Database, namespace: Namespace, *, idle_from: datetime, trust_drop: float
) -> Sample:
    [row] = await database.read(
        "upkeep/sample",
        namespace=namespace.name,
        starts=[namespace.sequence * each // SAMPLE_WINDOWS for each in range(SAMPLE_WINDOWS)],
        window=SAMPLE_WINDOW,
        recalls=SAMPLED_RECALLS,
        idle_from=idle_from,
        trust_drop=trust_drop,
    )
    return from_row(Sample, row)


async def leaving_ids(database: Database, namespace: str, limit: int) -> list[str]:
    return await database.read_ids("upkeep/leaving", namespace=namespace, limit=limit)


async def has_memories_at_risk(database: Database, namespace: str) -> bool:
    """Whether any is hidden, or has a date to leave recall."""
    [row] = await database.read("upkeep/at_risk", namespace=namespace)
    return bool(row["found"])


@rereads
async def probes(
    database: Database, namespace: str, importance: float, limit: int
) -> list[RecallProbe]:
    """Up to `limit` recalls that helped, latest first, then as many important memories."""
    [row] = await database.read(
        "upkeep/probes", namespace=namespace, reach=PROBE_REACH, importance=importance, limit=limit
    )
    return [from_row(RecallProbe, each) for each in row["probes"]]


async def count_unreviewed(database: Database, namespace: Namespace, limit: int) -> int:
    tuning = namespace.policy.tuning
    [row] = await database.read(
        "upkeep/unreviewed",
        namespace=namespace.name,
        recalls_after=tuning.recalls_reviewed_to,
        events_after=tuning.events_reviewed_to,
        limit=limit,
    )
    return int(row["count"])


@rereads
async def recalls_after(
    database: Database, namespace: str, after: datetime, limit: int
) -> list[Recall]:
    """The latest of those that can be asked again, newest first."""
    rows = await database.read(
        "upkeep/recalls_after", namespace=namespace, after=after, limit=limit
    )
    return [from_row(Recall, row["recall"]) for row in rows]


@rereads
async def restores_after(database: Database, namespace: str, after: int, limit: int) -> list[Event]:
    rows = await database.read(
        "upkeep/restores_after", namespace=namespace, after=after, limit=limit
    )
    return [from_row(Event, row["event"]) for row in rows]


async def lapse(database: Database, namespace: str, now: datetime) -> tuple[bool, bool]:
    """Deletes a page of old recalls and idle runs. Says if more are due, and if more will be."""
    [row] = await database.write(
        "upkeep/lapse",
        namespace=namespace,
        now=now,
        most_recalls=MOST_RECALLS_KEPT,
        most_runs=MOST_RUNS_KEPT_IF_IDLE,
        shortest_life=SHORTEST_RECALL_LIFE,
        life=RECALL_LIFE,
        long_life=LONG_LIFE,
        limit=LAPSE_PAGE,
    )
    return row["count"] >= LAPSE_PAGE, row["more_to_come"]
