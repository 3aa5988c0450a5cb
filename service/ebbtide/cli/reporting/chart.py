"""Chooses the bars of the chart of size by state over time."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime

from ebbtide import State

# From the bottom up, so that what recall sees stands on the axis.
STACK = (State.ACTIVE, State.COMPRESSED, State.SUPPRESSED, State.ARCHIVED, State.RETIRED)
MOST_BARS = 60


@dataclass(frozen=True)
class Census:
    at: datetime
    sizes: Mapping[str, int]

    @property
    def total(self) -> int:
        return sum(self.sizes.get(state, 0) for state in STACK)


@dataclass(frozen=True)
class Chart:
    """One stacked bar for each census shown, oldest first."""

    bars: Sequence[Census]
    top: int


def chart(censuses: Sequence[Census]) -> Chart:
    """Keeps the first, and the last of each equal span of time if there are too many to draw."""
    first, last = censuses[0], censuses[-1]
    if len(censuses) > MOST_BARS:
        span = (last.at - first.at).total_seconds() / (MOST_BARS - 2) or 1
        latest = {(each.at - first.at).total_seconds() // span: each for each in censuses[1:]}
        censuses = [first, *latest.values()]
    return Chart(censuses, max(1, *(each.total for each in censuses)))
