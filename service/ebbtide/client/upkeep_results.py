"""What the upkeep calls return. The contract in proto/ebbtide/v1 describes each field."""

from dataclasses import dataclass
from datetime import datetime

from ebbtide.client.results import Memory


@dataclass(frozen=True)
class Policy:
    """How one namespace forgets."""

    prune_threshold: float
    suppress_threshold: float
    compress_threshold: float
    compress_after_days: float
    retire_threshold: float
    retire_contradiction: float
    edge_threshold: float
    reconsolidate_days: float
    paused: bool
    self_tuning: bool
    max_active: int
    judge_retires: bool
    retire_bar: float
    merge_bar: float


@dataclass(frozen=True)
class Signal:
    """One measurement of a namespace's health. A pressure of 1 means it has met its threshold."""

    name: str
    measured: float | None
    threshold: float
    pressure: float
    summary: str


@dataclass(frozen=True)
class Step:
    """A piece of upkeep that is waiting."""

    job: str
    signal: str
    measured: int
    threshold: int
    pressure: float
    cost: int
    due_at: datetime
    reason: str


@dataclass(frozen=True)
class Adjustment:
    """A setting that a run moved, with the evidence."""

    setting: str
    before: float
    after: float
    reason: str


@dataclass(frozen=True)
class Change:
    memory_id: str
    text: str
    action: str
    reason: str


@dataclass(frozen=True)
class Run:
    """One bounded piece of upkeep."""

    id: str
    # "loop", "maintain" or "dream".
    trigger: str
    # "running", "finished", "interrupted", "undone" or "preview".
    status: str
    started_at: datetime
    finished_at: datetime | None
    summary: str
    signals: list[Signal]
    plan: list[Step]
    changed: int
    actions: dict[str, int]
    tally: dict[str, int]
    adjustments: list[Adjustment]
    examples: list[Change]
    examined: int
    probes: int
    probes_passed_before: int
    probes_passed_after: int
    sizes_before: dict[str, int]
    sizes: dict[str, int]


@dataclass(frozen=True)
class Report:
    """What one call of `maintain` or `dream` did, or would do."""

    summary: str
    changed: int
    actions: dict[str, int]
    tally: dict[str, int]
    runs: list[Run]


@dataclass(frozen=True)
class DreamProgress:
    phase: str
    phase_number: int
    phase_count: int
    examined: int
    changed: int


@dataclass(frozen=True)
class Assessment:
    """A namespace's health, and what the loop will do about it."""

    at: datetime
    sizes: dict[str, int]
    signals: list[Signal]
    plan: list[Step]
    next_due_at: datetime | None
    resting_until: datetime | None
    leaving: list[Memory]
    policy: Policy
    recent_runs: list[Run]

    def signal(self, name: str) -> Signal:
        return {each.name: each for each in self.signals}[name]


@dataclass(frozen=True)
class Undone:
    run: Run
    restored: int
    skipped_count: int
    skipped: list[Change]
