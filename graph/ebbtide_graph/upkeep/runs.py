"""The record of upkeep's runs. It holds ids and counts, so that erasure leaves no text behind."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum

from ebbtide_graph.database import Database, Row
from ebbtide_graph.errors import LeaseLostError
from ebbtide_graph.records import Event
from ebbtide_graph.rereading import rereads
from ebbtide_graph.rows import from_json, from_row, to_json

NO_BOUND = 2**62
LONGEST_TEXT_SHOWN = 300


class Trigger(StrEnum):
    LOOP = "loop"
    MAINTAIN = "maintain"
    DREAM = "dream"


class RunStatus(StrEnum):
    RUNNING = "running"
    FINISHED = "finished"
    INTERRUPTED = "interrupted"
    UNDONE = "undone"
    PREVIEW = "preview"


@dataclass(frozen=True, slots=True, kw_only=True)
class Signal:
    name: str
    measured: float | None
    threshold: float
    pressure: float
    summary: str


@dataclass(frozen=True, slots=True, kw_only=True)
class Step:
    job: str
    signal: str
    measured: int
    threshold: int
    pressure: float
    cost: int
    due_at: datetime
    reason: str


@dataclass(frozen=True, slots=True, kw_only=True)
class Adjustment:
    setting: str
    before: float
    after: float
    reason: str


@dataclass(frozen=True, slots=True, kw_only=True)
class Change:
    """An event with its memory's text. It is put together when read, and never stored."""

    memory_id: str
    text: str
    action: str
    reason: str


@dataclass(frozen=True, slots=True, kw_only=True)
class Run:
    id: str
    namespace: str
    trigger: Trigger
    status: RunStatus = RunStatus.RUNNING
    started_at: datetime
    finished_at: datetime | None = None
    summary: str = ""
    signals: tuple[Signal, ...] = ()
    plan: tuple[Step, ...] = ()
    changed: int = 0
    actions: Mapping[str, int] = field(default_factory=dict)
    tally: Mapping[str, int] = field(default_factory=dict)
    adjustments: tuple[Adjustment, ...] = ()
    # Of events.
    example_ids: tuple[str, ...] = ()
    examined: int = 0
    probes: int = 0
    probes_passed_before: int = 0
    probes_passed_after: int = 0
    sizes_before: Mapping[str, int] = field(default_factory=dict)
    sizes: Mapping[str, int] = field(default_factory=dict)


async def open_run(database: Database, run: Run, fence: int) -> None:
    if not await database.write(
        "upkeep/open_run", namespace=run.namespace, fence=fence, row=run_row(run)
    ):
        raise LeaseLostError(f"Another worker has taken over the upkeep of {run.namespace!r}.")


async def save_run(database: Database, run: Run) -> None:
    await database.write("upkeep/save_run", row=run_row(run))


async def discard_run(database: Database, run: Run) -> None:
    await database.write("upkeep/discard_run", id=run.id)


@rereads
async def read_run(database: Database, namespace: str, run_id: str) -> Run | None:
    rows = await database.read("upkeep/run", namespace=namespace, id=run_id)
    return from_json(Run, rows[0]["record_json"]) if rows else None


async def latest_runs(
    database: Database,
    namespace: str,
    limit: int,
    *,
    before: int = NO_BOUND,
    with_idle: bool = True,
) -> dict[int, Run]:
    """By their numbers, newest first."""
    rows = await database.read(
        "upkeep/runs", namespace=namespace, before=before, limit=limit, with_idle=with_idle
    )
    return {row["number"]: from_json(Run, row["record_json"]) for row in rows}


@rereads
async def events_of(
    database: Database, run: Run, *, before: int = NO_BOUND, limit: int = 2**31 - 1
) -> list[Event]:
    """Newest first."""
    rows = await database.read("upkeep/run_events", id=run.id, before=before, limit=limit)
    return [from_row(Event, row["event"]) for row in rows]


@rereads
async def changes(database: Database, namespace: str, ids: Sequence[str]) -> dict[str, Change]:
    """By event id, without those whose memory has been erased."""
    if not ids:
        return {}
    rows = await database.read(
        "upkeep/changes", namespace=namespace, ids=ids, longest=LONGEST_TEXT_SHOWN
    )
    return {row["id"]: from_row(Change, row) for row in rows}


def run_row(run: Run) -> Row:
    return {
        "id": run.id,
        "namespace": run.namespace,
        "name": run.trigger.value,
        "status": run.status.value,
        "started_at": run.started_at,
        "summary": run.summary,
        "idle": not (run.changed or run.adjustments),
        "record_json": to_json(run),
    }
