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
    # What the best neighbour needs, and what the others do.
    least_promise: float
    least_for_others: float
    # A neighbour this far behind the best is seldom the one that the note is about.
    longest_lag: float


REACH = {
    Look.QUICK: Reach(most=3, least_promise=0.3, least_for_others=0.6, longest_lag=0.12),
    Look.SECOND: Reach(most=6, least_promise=0.2, least_for_others=0.2, longest_lag=0.4),
}


def shortlist(topics: set[str], neighbours: Sequence[Neighbour], look: Look) -> list[int]:
    """Positions in `neighbours`, the most promising first."""
    scores, reach = promise(topics, neighbours), REACH[look]
    bar = max(reach.least_for_others, max(scores, default=0) - reach.longest_lag)
    ranked = sorted(range(len(scores)), key=lambda at: -scores[at])
    best = [at for at in ranked[:1] if scores[at] >= reach.least_promise]
    return best + [at for at in ranked[1 : reach.most] if scores[at] >= bar]


def promise(topics: set[str], neighbours: Sequence[Neighbour]) -> list[float]:
    """Cosine, raised by shared words that few neighbours have."""
    holders = Counter(word for each in neighbours for word in each.topics & topics)
    scores = []
    for neighbour in neighbours:
        shared = math.fsum(holders[word] ** -0.5 for word in neighbour.topics & topics)
        overlap = shared / math.sqrt(max(1, min(len(topics), len(neighbour.topics), 9)))
        scores.append(neighbour.cosine + OVERLAP_WEIGHT * min(overlap, 1))
    return scores
