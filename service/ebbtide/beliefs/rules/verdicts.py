"""What the judge can say about an earlier and a later note."""

from dataclasses import dataclass
from enum import StrEnum


class Relation(StrEnum):
    SAME = "same"
    SUPERSEDES = "supersedes"
    DISPUTES = "disputes"
    COMPATIBLE = "compatible"


@dataclass(frozen=True, slots=True)
class Verdict:
    relation: Relation
    confidence: float
    # The conflict touches only some of the earlier note's facts, so upkeep may never retire it.
    partial: bool = False


@dataclass(frozen=True, slots=True)
class Neighbour:
    """A stored belief that vector or keyword search found near a new note."""

    text: str
    cosine: float
