"""Gathers what the report shows, and fills in its template."""

from dataclasses import dataclass
from functools import partial
from heapq import nlargest
from itertools import islice

import jinja2

from ebbtide import Client, Memory, Period, State
from ebbtide.cli.output import local_time
from ebbtide.cli.reporting.attention import command, concerns
from ebbtide.cli.reporting.chart import STACK, Snapshot, chart

RUNS_CHARTED = 2000
RUNS_SHOWN = 15
CHANGES_SHOWN = 20


@dataclass(frozen=True)
class EndedBelief:
    old: Memory
    new: Memory | None
    reason: str


def render(client: Client) -> str:
    health = client.assess()
    runs = list(islice(client.runs(), RUNS_CHARTED))
    ended = [run for run in reversed(runs) if run.finished_at and run.sizes]
    snapshots = [Snapshot(run.started_at, run.sizes_before) for run in ended[:1]]
    snapshots += [Snapshot(run.finished_at or run.started_at, run.sizes) for run in ended]
    unreviewed = list(client.changes(actions="retire", unreviewed=True))
    retired = [each for each in client.list(states=State.RETIRED) if not each.is_abstraction]
    busy_runs = [run for run in runs if run.changed or run.adjustments]
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "time": local_time,
        "count": "{:,}".format,
        "command": partial(command, client.namespace),
    }
    return environment.get_template("report.html").render(
        namespace=client.namespace,
        health=health,
        is_empty=not any(health.sizes.values()),
        concerns=list(concerns(health, list(client.disputes()), unreviewed, runs)),
        states=STACK,
        chart=chart([*snapshots, Snapshot(health.at, health.sizes)]),
        changes=_latest_ended(client, retired),
        changes_in_all=len(retired),
        runs=busy_runs[:RUNS_SHOWN],
        has_earlier_runs=len(busy_runs) > RUNS_SHOWN,
    )


def _latest_ended(client: Client, retired: list[Memory]) -> list[EndedBelief]:
    periods: dict[str, Period] = {}
    changes = []
    for old in nlargest(CHANGES_SHOWN, retired, key=lambda each: each.valid_to or each.valid_from):
        if old.id not in periods:
            periods |= {each.memory.id: each for each in client.history(old.id)}
        successor = periods.get(old.retired_by)
        changes.append(
            EndedBelief(old, successor.memory if successor else None, periods[old.id].reason)
        )
    return changes
