"""Turns backlogs into a ranked plan. A large backlog is due at once, and a small one in the end."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from datetime import datetime, timedelta

from ebbtide.core.job import UNHURRIED, Job
from ebbtide_graph.upkeep.leases import Pace, Served
from ebbtide_graph.upkeep.runs import Step

FIRST_REST = timedelta(minutes=15)
LONGEST_REST = timedelta(days=7)
# A run ends with the page that takes it past this share of the active memories.
RUN_SHARE = 0.25
SMALLEST_RUN = 50
LARGEST_RUN = 5000


def plan(backlogs: Mapping[Job, int], active: int, pace: Pace, now: datetime) -> list[Step]:
    """What is due comes first: by stage, and within one the worst pressure."""
    steps = {
        job: _step(job, backlog, active, pace, now) for job, backlog in backlogs.items() if backlog
    }
    ranked = sorted(steps, key=lambda job: (steps[job].due_at, job.stage, -steps[job].pressure))
    return [steps[job] for job in ranked]


def next_visit(
    backlogs: Mapping[Job, int],
    growth: Mapping[Job, datetime],
    active: int,
    pace: Pace,
    now: datetime,
    can_wait: Collection[Job] = (),
) -> datetime | None:
    """`growth` says when the clock alone will next add to each backlog."""
    times = [max(at, now + job.idle_wait) for job, at in growth.items()]
    for job, backlog in backlogs.items():
        step = _step(job, backlog, active, pace, now)
        if step.pressure < 1 and (job in can_wait or job.shortest_wait >= UNHURRIED):
            times += [now + UNHURRIED] if backlog else []
        elif backlog:
            times.append(step.due_at)
    return max(min(times), pace.resting_until or now) if times else None


def handed_back(before: Mapping[Job, int], served: Collection[Job]) -> set[Job]:
    """What a stage leaves for itself or an earlier one is not worth a visit of its own."""
    reached = max(job.stage for job in served)
    return {job for job, backlog in before.items() if not backlog and job.stage <= reached}


def on_request(job: Job, backlog: int, active: int, now: datetime) -> Step:
    step = _step(job, backlog, active, Pace(), now)
    return replace(step, reason=f"To {job.purpose}: a caller asked.")


def after_serving(pace: Pace, job: Job, step: Step, now: datetime) -> Pace:
    last = pace.served.get(job.name)
    # Neither the tail of a burst nor the first notes after a lull should wait.
    patience = job.shortest_wait
    if last and step.pressure < 1 and now - last.at < 2 * job.longest_wait:
        patience = min(job.longest_wait, 2 * last.patience)
    return replace(pace, served={**pace.served, job.name: Served(now, patience)})


def after_setback(pace: Pace, now: datetime) -> Pace:
    rest = min(LONGEST_REST, FIRST_REST * 2 ** min(pace.setbacks, 10))
    return replace(pace, setbacks=pace.setbacks + 1, resting_until=now + rest)


def after_success(pace: Pace) -> Pace:
    return replace(pace, setbacks=0, resting_until=None)


def most_changed_by_one_run(active: int) -> int:
    return min(LARGEST_RUN, max(SMALLEST_RUN, int(RUN_SHARE * active)))


def _step(job: Job, backlog: int, active: int, pace: Pace, now: datetime) -> Step:
    threshold = job.threshold(active)
    last = pace.served.get(job.name)
    due_at = now
    if backlog >= threshold:
        why = f"its backlog of {backlog:,} has reached {threshold:,}"
    elif last is None or not last.at <= now < last.at + last.patience:
        why = f"its backlog of {backlog:,} is under {threshold:,}, but has waited long enough"
    else:
        due_at = last.at + last.patience
        why = f"its backlog of {backlog:,} is under {threshold:,}, so it waits for more"
    return Step(
        job=job.name,
        signal=job.signal,
        measured=backlog,
        threshold=threshold,
        pressure=backlog / threshold,
        cost=backlog * job.reads_per_item,
        due_at=max(due_at, pace.resting_until or now),
        reason=f"To {job.purpose}: {why}.",
    )
