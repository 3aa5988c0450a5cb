"""What the review calls take and return. The contract in proto/ebbtide/v1 describes each field."""

from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum

from ebbtide.client.results import Memory


class Action(StrEnum):
    RETIRE = "retire"
    MERGE = "merge"
    DISPUTE = "dispute"
    RECONCILE = "reconcile"
    RESTORE = "restore"
    KEEP = "keep"
    CONFIRM = "confirm"


class Maker(StrEnum):
    JUDGE = "judge"
    CALLER = "caller"
    UPKEEP = "upkeep"


class Answer(StrEnum):
    RIGHT = "right"
    BOTH = "both"
    REVERSED = "reversed"


@dataclass(frozen=True)
class BeliefChange:
    """What happened to one belief, and the other note that had a part in it."""

    id: str
    cursor: str
    at: datetime
    action: Action
    memory_id: str
    text: str
    other_id: str
    other_text: str
    subject: str
    reason: str
    confidence: float | None
    made_by: Maker
    run_id: str
    # It rests on the judge's word, still stands, and has had no answer.
    unreviewed: bool


@dataclass(frozen=True)
class Dispute:
    older: Memory
    newer: Memory
    reason: str
    confidence: float
    opened_at: datetime


@dataclass(frozen=True)
class Subject:
    name: str
    memories: int
    active: int
    last_observed_at: datetime
