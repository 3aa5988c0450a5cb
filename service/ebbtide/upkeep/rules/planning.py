"""Turns backlogs into a ranked plan. A large backlog is due at once, and a small one in the end."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from ebbtide_graph.upkeep.leases import Pace, Served
from ebbtide_graph.upkeep.runs import Step

# For work that no reader would miss.
UNHURRIED = timedelta(days=7)
FIRST_REST = timedelta(minutes=15)
LONGEST_REST = timedelta(days=7)
# A run ends with the page that takes it past this share of the active memories.
RUN_SHARE = 0.25
SMALLEST_RUN = 50
LARGEST_RUN = 5000


@dataclass(frozen=True, slots=True, kw_only=True)
class Duty:
    """When one kind of work is worth starting."""

    name: str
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


def plan(backlogs: Mapping[Duty, int], active: int, pace: Pace, now: datetime) -> list[Step]:
    """What is due comes first: by stage, and within one the worst pressure."""
    steps = {
        duty: _step(duty, backlog, active, pace, now)
        for duty, backlog in backlogs.items()
        if backlog
    }
    ranked = sorted(steps, key=lambda duty: (steps[duty].due_at, duty.stage, -steps[duty].pressure))
    return [steps[duty] for duty in ranked]


def next_visit(
    backlogs: Mapping[Duty, int],
    growth: Mapping[Duty, datetime],
    active: int,
    pace: Pace,
    now: datetime,
    can_wait: Collection[Duty] = (),
) -> datetime | None:
    """`growth` says when the clock alone will next add to each backlog."""
    times = [max(at, now + duty.idle_wait) for duty, at in growth.items()]
    for duty, backlog in backlogs.items():
        step = _step(duty, backlog, active, pace, now)
        if step.pressure < 1 and (duty in can_wait or duty.shortest_wait >= UNHURRIED):
            times += [now + UNHURRIED] if backlog else []
        elif backlog:
            times.append(step.due_at)
    return max(min(times), pace.resting_until or now) if times else None


def handed_back(before: Mapping[Duty, int], served: Collection[Duty]) -> set[Duty]:
    """What a stage leaves for itself or an earlier one is not worth a visit of its own."""
    reached = max(duty.stage for duty in served)
    return {duty for duty, backlog in before.items() if not backlog and duty.stage <= reached}


def on_request(duty: Duty, backlog: int, active: int, now: datetime) -> Step:
    step = _step(duty, backlog, active, Pace(), now)
    return replace(step, reason=f"To {duty.purpose}: a caller asked.")


def after_serving(pace: Pace, duty: Duty, step: Step, now: datetime) -> Pace:
    last = pace.served.get(duty.name)
    # Neither the tail of a burst nor the first notes after a lull should wait.
    patience = duty.shortest_wait
    if last and step.pressure < 1 and now - last.at < 2 * duty.longest_wait:
        patience = min(duty.longest_wait, 2 * last.patience)
    return replace(pace, served={**pace.served, duty.name: Served(now, patience)})


def after_setback(pace: Pace, now: datetime) -> Pace:
    rest = min(LONGEST_REST, FIRST_REST * 2 ** min(pace.setbacks, 10))
    return replace(pace, setbacks=pace.setbacks + 1, resting_until=now + rest)


def after_success(pace: Pace) -> Pace:
    return replace(pace, setbacks=0, resting_until=None)


def most_changed_by_one_run(active: int) -> int:
    return min(LARGEST_RUN, max(SMALLEST_RUN, int(RUN_SHARE * active)))


def _step(duty: Duty, backlog: int, active: int, pace: Pace, now: datetime) -> Step:
    threshold = duty.threshold(active)
    last = pace.served.get(duty.name)
    due_at = now
    if backlog >= threshold:
        why = f"its backlog of {backlog:,} has reached {threshold:,}"
    elif last is None or not last.at <= now < last.at + last.patience:
        why = f"its backlog of {backlog:,} is under {threshold:,}, but has waited long enough"
    else:
        due_at = last.at + last.patience
        why = f"its backlog of {backlog:,} is under {threshold:,}, so it waits for more"
    return Step(
        job=duty.name,
        signal=duty.signal,
        measured=backlog,
        threshold=threshold,
        pressure=backlog / threshold,
        cost=backlog * duty.reads_per_item,
        due_at=max(due_at, pace.resting_until or now),
        reason=f"To {duty.purpose}: {why}.",
    )
