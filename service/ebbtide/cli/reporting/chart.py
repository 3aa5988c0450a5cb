"""Chooses the bars of the chart of size by state over time."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime

from ebbtide import State

# From the bottom up, so that what recall sees stands on the axis.
STACK = (State.ACTIVE, State.COMPRESSED, State.SUPPRESSED, State.ARCHIVED, State.RETIRED)
MOST_BARS = 60


@dataclass(frozen=True)
class Snapshot:
    at: datetime
    sizes: Mapping[str, int]

    @property
    def total(self) -> int:
        return sum(self.sizes.get(state, 0) for state in STACK)


@dataclass(frozen=True)
class Chart:
    """One stacked bar for each snapshot shown, oldest first."""

    bars: Sequence[Snapshot]
    top: int


def chart(snapshots: Sequence[Snapshot]) -> Chart:
    """Keeps the first, and the last of each equal span of time if there are too many to draw."""
    first, last = snapshots[0], snapshots[-1]
    if len(snapshots) > MOST_BARS:
        span = (last.at - first.at).total_seconds() / (MOST_BARS - 2) or 1
        latest = {(each.at - first.at).total_seconds() // span: each for each in snapshots[1:]}
        snapshots = [first, *latest.values()]
    return Chart(snapshots, max(1, *(each.total for each in snapshots)))
