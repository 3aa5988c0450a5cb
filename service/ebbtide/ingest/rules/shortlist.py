"""Chooses which of a note's neighbours are worth a pass through the judge."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from ebbtide.models.judge.verdicts import Look

OVERLAP_WEIGHT = 0.3


@dataclass(frozen=True, slots=True)
class Neighbour:
    """A stored belief that vector or keyword search found near a note."""

    topics: set[str]
    cosine: float


@dataclass(frozen=True, slots=True, kw_only=True)
class Reach:
    most: int
    least_promise: float
    # A neighbour this far behind the best is seldom the one that the note is about.
    longest_lag: float


REACH = {
    Look.QUICK: Reach(most=3, least_promise=0.5, longest_lag=0.25),
    Look.SECOND: Reach(most=6, least_promise=0.2, longest_lag=0.4),
}


def shortlist(topics: set[str], neighbours: Sequence[Neighbour], look: Look) -> list[int]:
    """Positions in `neighbours`, the most promising first."""
    scores, reach = promise(topics, neighbours), REACH[look]
    bar = max(reach.least_promise, max(scores, default=0) - reach.longest_lag)
    ranked = sorted(range(len(scores)), key=lambda at: -scores[at])
    return [at for at in ranked[: reach.most] if scores[at] >= bar]


def promise(topics: set[str], neighbours: Sequence[Neighbour]) -> list[float]:
    """Cosine, raised by shared words that few neighbours have."""
    holders = Counter(word for each in neighbours for word in each.topics & topics)
    scores = []
    for neighbour in neighbours:
        shared = math.fsum(holders[word] ** -0.5 for word in neighbour.topics & topics)
        overlap = shared / math.sqrt(max(1, min(len(topics), len(neighbour.topics), 9)))
        scores.append(neighbour.cosine + OVERLAP_WEIGHT * min(overlap, 1))
    return scores
