"""What the graph holds, as immutable values. Every time is an aware datetime in UTC."""

import secrets
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from enum import StrEnum
from typing import Any, Concatenate, ParamSpec

import numpy as np
from numpy.typing import NDArray
from pydantic import model_validator

Vector = NDArray[np.float32]
Fields = ParamSpec("Fields")

# The index filter has no OR, so an open period needs an end to compare with.
END_OF_TIME = datetime(9999, 12, 31, tzinfo=UTC)


def new_id(prefix: str) -> str:
    return f"{prefix}_{secrets.token_hex(10)}"


class State(StrEnum):
    ACTIVE = "active"
    SUPPRESSED = "suppressed"
    COMPRESSED = "compressed"
    RETIRED = "retired"
    ARCHIVED = "archived"
    # A turn of a conversation. It is no belief, so it never changes state.
    TRANSCRIPT = "transcript"


class Kind(StrEnum):
    JUDGED = "judged"
    UNJUDGED = "unjudged"
    ABSTRACTION = "abstraction"
    TURN = "turn"
    # Of a document. The judge may dispute it, and only a new version or a caller retires it.
    PIECE = "piece"


class Placing(StrEnum):
    """The phase of a dream that a provisional memory waits for."""

    CLUSTER = "cluster"
    REFINE = "refine"
    CREATE = "create"
    ABSTRACT = "abstract"


class TrustLevel(StrEnum):
    TRUSTED = "trusted"
    DOUBTFUL = "doubtful"
    # It has helped several times since that last raised its retention.
    HELPING = "helping"


@dataclass(frozen=True, slots=True, kw_only=True)
class Feedback:
    """What callers have said of a memory."""

    trust: float = 0.5
    # The values that trust had before each of its latest changes, oldest first.
    trust_history: tuple[float, ...] = ()
    helpful_count: int = 0
    unhelpful_count: int = 0
    helped_at: datetime | None = None
    # Set by forget, and cleared when the memory is observed again, helps or is restored.
    forgotten: bool = False


@dataclass(frozen=True, slots=True, kw_only=True)
class Usage:
    """A memory's uses, and the FSRS state that follows from them."""

    stability: float
    difficulty: float
    reviewed_at: datetime
    use_count: int = 0
    last_used_at: datetime | None = None
    last_recall_id: str | None = None
    # Times of use, in seconds since the epoch, that no dream has turned into reviews yet.
    unscored_uses: tuple[float, ...] = ()


@dataclass(frozen=True, slots=True, kw_only=True)
class Marks:
    """What upkeep has done with a memory, and has yet to do."""

    # It has evidence that no dream has placed yet.
    provisional: bool = True
    placing: Placing = Placing.CLUSTER
    # It came out of a split, so no abstraction takes it again.
    set_apart: bool = False
    # Someone restored it, so upkeep leaves it in recall until new evidence comes.
    spared: bool = False
    # It retired or disputed something, so the sweep checks its chain.
    unswept: bool = False
    # The judge that last weighed it. With any other, or none, it is due a second look.
    judge_version: str = ""
    # For a piece: its document's current version has it, even if a caller has retired it.
    in_version: bool | None = None
    # When the cascade must next look at it.
    due_at: datetime | None = None
    leaves_at: datetime | None = None
    # The thresholds that the cascade last held it against, if others could change its fate.
    cascade_stamp: str | None = None
    standing: TrustLevel | None = None
    boosted_at: datetime | None = None
    # Its helpful_count when helping last raised its retention.
    rewarded_count: int = 0
    # The latest use that a dream has drawn associations from.
    connected_at: datetime | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class Summary:
    """What only an abstraction has."""

    # Its statement without its values, which has a passage to itself.
    gist: str | None = None
    # The observations that it stands for, and how alike they are, up to 1.
    support: int = 0
    cohesion: float | None = None
    # It has lost a source. Recall leaves it out until it is rebuilt.
    stale: bool = False


# Their fields are stored and exported flat, so no two may share a name.
MEMORY_PARTS = ("feedback", "usage", "marks", "summary")


def _updater(part: str, _: Callable[Fields, Any]) -> Callable[Concatenate[Any, Fields], "Memory"]:
    """A method that changes the named fields of one part. The part's class gives it its types."""
    return lambda old, /, *_, **new: replace(old, **{part: replace(getattr(old, part), **new)})


@dataclass(frozen=True, slots=True, kw_only=True)
class Memory:
    id: str
    namespace: str
    # Order of arrival within the namespace.
    sequence: int
    kind: Kind
    text: str
    # The observation that `text` comes from, so that events need not hold text.
    wording_id: str
    # Set when upkeep picks a better wording. The judge reads this one, so merges cannot drift.
    first_wording: str | None = None
    # Where the claims of the judged text lie, and their kinds, as JSON. None until it is read.
    reading: str | None = None
    # Equal for notes that fill one template with other values. None if it has no such values.
    shape: str | None = None
    subject: str = ""
    key: str | None = None
    state: State = State.ACTIVE

    # Where a piece stands: its document's name, its headings and its first line.
    document: str | None = None
    section: str | None = None
    line: int | None = None

    # Copied from the latest observation.
    source: str = ""
    thread: str = ""
    metadata_json: str = "{}"

    valid_from: datetime
    # The sequence of its first observation, which orders periods that begin together.
    opening_sequence: int = 0
    valid_to: datetime | None = None
    expires_at: datetime | None = None
    last_observed_at: datetime
    observation_count: int = 1
    # The day, week, month or year that it speaks of.
    occurs_at: datetime | None = None
    occurs_until: datetime | None = None

    importance: float = 0.5
    priority: float = 0.5
    strategic: float = 0.5
    # As given by the caller. Disputes add to it when the cascade reads it.
    contradiction: float = 0.0
    pinned: bool = False

    usage: Usage
    feedback: Feedback = Feedback()
    marks: Marks = Marks()
    summary: Summary = Summary()

    with_feedback = _updater("feedback", Feedback)
    with_marks = _updater("marks", Marks)
    with_summary = _updater("summary", Summary)

    @model_validator(mode="before")
    @staticmethod
    def _from_flat(row: dict[str, Any]) -> dict[str, Any]:
        return row | dict.fromkeys(MEMORY_PARTS, row)

    @property
    def is_abstraction(self) -> bool:
        return self.kind is Kind.ABSTRACTION

    @property
    def judged_text(self) -> str:
        return self.first_wording or self.text

    @property
    def ends_at(self) -> datetime:
        return min(self.valid_to or END_OF_TIME, self.expires_at or END_OF_TIME)

    def held_at(self, moment: datetime) -> bool:
        return self.valid_from <= moment < self.ends_at

    def state_at(self, now: datetime) -> State:
        """The state that a reader sees, whether or not upkeep has noticed an expiry."""
        return State.RETIRED if self.expires_at and self.expires_at <= now else self.state


@dataclass(frozen=True, slots=True, kw_only=True)
class MemoryView:
    """A memory with the pointers that a reader is shown."""

    memory: Memory
    retired_by: str | None = None
    disputed_by: tuple[str, ...] = ()
    abstraction_id: str | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class Observation:
    id: str
    namespace: str
    sequence: int
    memory_id: str
    text: str
    # Equal for exact repeats, and shared with the passages of this wording.
    fingerprint: str
    source: str = ""
    thread: str = ""
    metadata_json: str = "{}"
    observed_at: datetime
    recorded_at: datetime
    # Set if this is a part of that observation: a claim of a turn, or what still held of a note.
    excerpt_of: str | None = None


@dataclass(frozen=True, slots=True, kw_only=True, eq=False)
class Passage:
    """One window of one wording. The scalars that searches filter on come from its memory."""

    memory_id: str
    fingerprint: str
    position: int
    text: str
    embedding: Vector


class EdgeType(StrEnum):
    ASSOCIATED = "ASSOCIATED"
    # From an abstraction to a source.
    ABSTRACTS = "ABSTRACTS"
    # From the old belief to its evidence.
    RETIRED_BY = "RETIRED_BY"
    # From the older side of a dispute to the newer.
    CONTRADICTS = "CONTRADICTS"
    # Someone undid a decision about these two, so they are not judged again.
    KEPT_APART = "KEPT_APART"
    # From an abstraction to a note outside it, whose topic it names.
    MENTIONS = "MENTIONS"
    # From the earlier to the later of two notes that a language model is asked about.
    REFERRED = "REFERRED"
    # From a belief to the turn that it was cut from, and to a turn that it quotes to be understood.
    SAID_IN = "SAID_IN"
    QUOTES = "QUOTES"


class Association(StrEnum):
    SIMILAR = "similar"
    # From the earlier turn to the later.
    THREAD = "thread"
    USED_TOGETHER = "used_together"
    LINK = "link"
    # Two topics that come up at the same times, more than chance allows.
    CO_OCCURS = "co_occurs"


EdgeKey = tuple[EdgeType, str, str, str]


@dataclass(frozen=True, slots=True, kw_only=True)
class Edge:
    type: EdgeType
    start: str
    end: str
    # An Association, what decided a retirement, or the answer to a referral.
    kind: str = ""
    at: datetime
    # As it was at `at`.
    strength: float | None = None
    # When disuse will have made an association weak enough to prune.
    prune_at: datetime | None = None
    confidence: float | None = None
    reason: str | None = None
    # For a dispute: how often feedback has backed the newer side.
    backing: int | None = None
    # For a dispute: only some of the older side's facts are in question.
    partial: bool | None = None
    # For a dispute: why the judge, though sure, could not retire.
    held_back: str | None = None
    # For a retirement: a caller has said that the judge was right.
    confirmed: bool | None = None
    # The judge whose verdict a dispute or a retirement rests on. Format 1 did not record it.
    judge_version: str | None = None
    # For a referral: where in the earlier note the part that ends lies.
    span: tuple[int, int] | None = None

    @property
    def key(self) -> EdgeKey:
        return (self.type, self.start, self.end, self.kind)

    def other_end(self, memory_id: str) -> str:
        return self.end if self.start == memory_id else self.start


@dataclass(frozen=True, slots=True, kw_only=True)
class Undo:
    """What an event changed. `before` is None if it made the memory. Holds no memory's text."""

    before: dict[str, Any] | None
    after: dict[str, Any]
    added: tuple[Edge, ...] = ()
    removed: tuple[Edge, ...] = ()


@dataclass(frozen=True, slots=True, kw_only=True)
class Event:
    id: str
    namespace: str
    sequence: int
    memory_id: str
    action: str
    reason: str
    at: datetime
    run_id: str | None = None
    evidence_id: str | None = None
    confidence: float | None = None
    undo_json: str


@dataclass(frozen=True, slots=True, kw_only=True)
class Receipt:
    """Proof that a request was applied. It holds ids only, so it can outlive an erased memory."""

    namespace: str
    request_id: str
    payload_hash: str
    result_json: str


@dataclass(frozen=True, slots=True, kw_only=True)
class Recall:
    """A question that was asked, kept for feedback and for upkeep to measure itself by."""

    id: str
    namespace: str
    at: datetime
    query: str
    subject: str | None = None
    # It named a time, states or conditions, so asking the query alone is another question.
    filtered: bool = False
    # Best first, without weak hits.
    hit_ids: tuple[str, ...] = ()
    # For each hit, the memory whose association brought it in, or "".
    reached_from: tuple[str, ...] = ()
    # The hits that counted as a use.
    matched_ids: tuple[str, ...] = ()
    helpful_ids: tuple[str, ...] = ()
    unhelpful_ids: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True, kw_only=True)
class RecallQuality:
    """What reviewing real recalls has shown. Older counts are scaled down."""

    recalls: float = 0
    hits: float = 0
    repeated_hits: float = 0
    noisy_hits: float = 0
    regrets: float = 0


@dataclass(frozen=True, slots=True, kw_only=True)
class Tuning:
    """What self-tuning remembers. It is committed together with the thresholds."""

    recalls_reviewed_to: datetime = datetime(1970, 1, 1, tzinfo=UTC)
    events_reviewed_to: int = 0
    recent: RecallQuality = RecallQuality()
    # Those since the thresholds last moved.
    unweighed: RecallQuality = RecallQuality()
    last_step: float = 0
    moved_at: datetime | None = None
    reason: str = ""
    # The highest suppress threshold that keeps what callers wanted, and when they last did.
    ceiling: float = 1
    ceiling_at: datetime | None = None
    interval_moved_at: datetime | None = None
    # The cap under which memories were last shed, or 0.
    shed_to: int = 0
    # The sequence up to which callers' answers have moved the judge's bars.
    answers_weighed_to: int = 0


@dataclass(frozen=True, slots=True, kw_only=True)
class Policy:
    """A namespace's thresholds on retention and on associations, and its switches for upkeep."""

    prune_threshold: float = 0.22
    suppress_threshold: float = 0.28
    compress_threshold: float = 0.45
    compress_after_days: float = 30
    retire_threshold: float = 0.45
    retire_contradiction: float = 0.8
    edge_threshold: float = 0.15
    # The least time between two boosts of one trusted memory.
    reconsolidate_days: float = 3
    paused: bool = False
    self_tuning: bool = True
    # 0 means no cap.
    max_active: int = 0
    judge_retires: bool = True
    # How sure the judge must be here, beyond what it asks of itself everywhere.
    retire_bar: float = 0
    merge_bar: float = 0
    tuning: Tuning = Tuning()


@dataclass(frozen=True, slots=True, kw_only=True)
class Namespace:
    name: str
    # Moves with every commit. A draft made at another revision is refused.
    revision: int = 0
    # The last sequence number given out.
    sequence: int = 0
    policy: Policy = field(default_factory=Policy)


@dataclass(frozen=True, slots=True, kw_only=True)
class Condition:
    """Passes if an observation's metadata, or its own `field`, compares as `operator` says."""

    field: str
    operator: str
    value: object
