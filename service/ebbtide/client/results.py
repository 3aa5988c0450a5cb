"""What the memory calls return. The contract in proto/ebbtide/v1 describes each field."""

from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum
from typing import Any

from ebbtide.errors import EbbtideError


class State(StrEnum):
    ACTIVE = "active"
    SUPPRESSED = "suppressed"
    COMPRESSED = "compressed"
    RETIRED = "retired"
    ARCHIVED = "archived"
    TRANSCRIPT = "transcript"


class Kind(StrEnum):
    STATE = "state"
    EVENT = "event"
    TENTATIVE = "tentative"
    TALK = "talk"


class Outcome(StrEnum):
    CREATED = "created"
    MERGED = "merged"
    SUPERSEDED = "superseded"
    DISPUTED = "disputed"
    BACKFILLED = "backfilled"


@dataclass(frozen=True)
class Memory:
    """A belief over one unbroken period."""

    id: str
    text: str
    state: State
    subject: str
    key: str
    source: str
    thread: str
    metadata: dict[str, Any] = field(hash=False)
    importance: float
    priority: float
    trust: float
    retrievability: float
    pinned: bool
    valid_from: datetime
    valid_to: datetime | None
    expires_at: datetime | None
    last_observed_at: datetime
    observation_count: int
    use_count: int
    retired_by: str
    disputed_by: list[str] = field(hash=False)
    is_abstraction: bool
    abstraction_id: str
    leaves_at: datetime | None
    kind: Kind | None
    occurs_at: datetime | None
    document: str
    section: str
    line: int


@dataclass(frozen=True)
class Observation:
    """One write, word for word."""

    id: str
    memory_id: str
    text: str
    source: str
    thread: str
    metadata: dict[str, Any] = field(hash=False)
    observed_at: datetime
    recorded_at: datetime


@dataclass(frozen=True)
class Event:
    """One change to one memory, with its reason."""

    id: str
    memory_id: str
    action: str
    reason: str
    at: datetime
    run_id: str
    evidence_id: str
    confidence: float | None


@dataclass(frozen=True)
class RememberResult:
    """What became of a note that was stored."""

    memory: Memory
    observation: Observation
    outcome: Outcome
    retired: list[Memory]
    disputed: list[Memory]
    novelty: float | None
    pairs_judged: int
    replayed: bool
    error: None = None


@dataclass(frozen=True)
class Refusal:
    """Stands in a batch's results for a note of which nothing was stored."""

    error: EbbtideError
    memory: None = None
    observation: None = None
    outcome: None = None


class TurnStatus(StrEnum):
    STORED = "stored"
    KNOWN = "known"
    SKIPPED = "skipped"
    REFUSED = "refused"


@dataclass(frozen=True)
class TurnResult:
    status: TurnStatus
    # The memory that holds the whole turn, if this call stored it.
    memory_id: str = ""
    claims: list[RememberResult] = field(default_factory=list)
    error: EbbtideError | None = None


@dataclass(frozen=True)
class ConversationResult:
    """What became of each turn, in the order given."""

    turns: list[TurnResult]
    # How many keys and tokens were masked.
    masked: int
    # Some claims were stored but are not listed, to keep a reply under 4 MiB.
    cut: bool

    @property
    def claims(self) -> list[RememberResult]:
        return [claim for turn in self.turns for claim in turn.claims]


@dataclass(frozen=True)
class Why:
    summary: str
    parts: dict[str, float]


@dataclass(frozen=True)
class Hit:
    memory: Memory
    score: float
    why: Why
    weak: bool
    # `memory.text` is only a part, such as the one that matched and fits `max_tokens`.
    cut: bool = False


class Hits(list[Hit]):
    """Best first. Give `recall_id` to `feedback` to rate them all at once."""

    recall_id: str = ""
    # The last hits were left out, to keep the reply under 4 MiB.
    cut: bool = False


@dataclass(frozen=True)
class Brief:
    """Text for a prompt, and the memories that it gives as answers."""

    text: str
    hits: list[Hit]
    recall_id: str
    # More would have answered than fit.
    cut: bool

    def __str__(self) -> str:
        return self.text


@dataclass(frozen=True)
class Period:
    """One belief of a chain, with its evidence and what was done to it."""

    memory: Memory
    reason: str
    observations: list[Observation]
    events: list[Event]
    source_ids: list[str]


@dataclass(frozen=True)
class Resolution:
    winner: Memory
    loser: Memory
