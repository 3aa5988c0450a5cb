"""Finds the candidates for a question, in one round trip."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any, NamedTuple

from ebbtide_graph.database import Database, Row
from ebbtide_graph.recall.keywords import lucene_query
from ebbtide_graph.records import END_OF_TIME, Condition, State, Vector
from ebbtide_graph.rows import packed, strings, times_as_text, to_row

START_OF_TIME = datetime(1, 1, 1, tzinfo=UTC)
# The full-text index cannot filter, so this many of its hits are read to find those in scope.
KEYWORD_REACH = 2000
# This many times the depth are then put in order by their length too.
KEYWORD_SURPLUS = 10
FAN_OUT = 6


@dataclass(frozen=True, slots=True, kw_only=True)
class Scope:
    """What the indexes are asked for: states, and bounds on when a belief starts and ends."""

    namespace: str
    subject: str | None = None
    states: tuple[State, ...]
    starts_from: datetime = START_OF_TIME
    starts_by: datetime = END_OF_TIME
    ends_after: datetime = START_OF_TIME
    ends_by: datetime = END_OF_TIME

    @property
    def is_empty(self) -> bool:
        return self.starts_from > self.starts_by or self.ends_after >= self.ends_by

    def parameters(self) -> Row:
        return times_as_text(to_row(self)) | {"states": [state.value for state in self.states]}


class Lane(NamedTuple):
    """`depth` passages from each index, and the neighbours of the best `seeds` of them."""

    scope: Scope
    depth: int
    seeds: int = 0


class Claimed(NamedTuple):
    """A belief that holds words of a turn."""

    id: str
    # It was cut from the turn, and does not just quote it.
    is_own: bool
    state: str
    forgotten: bool
    ends: int | None


class Facts(NamedTuple):
    """What ranking needs to know of a memory. Times are seconds since the epoch."""

    id: str
    state: str
    kind: str
    source: str
    thread: str
    first_observed: int
    last_observed: int
    ended: int | None
    occurs_at: int | None
    occurs_until: int | None
    importance: float
    priority: float
    trust: float
    contradiction: float
    stability: float
    reviewed: int
    last_used: int | None
    use_count: int
    forgotten: bool
    stale: bool
    reading: str | None
    newer_rivals: list[str]
    parents: list[str]
    source_count: int
    # The rest of a retired belief's chain, in order.
    successors: list[str]
    claims: list[Claimed]

    @property
    def foreign(self) -> bool:
        """The judge cannot read it."""
        return '"foreign"' in (self.reading or "")


@dataclass(slots=True)
class Candidate:
    facts: Facts
    # The passage nearest in meaning, and its cosine.
    text: str = ""
    cosine: float = -1.0
    # The passage with the best keyword score, if the keyword search returned one.
    worded_text: str = ""
    keywords: float = 0.0
    # False if only an edge led to it.
    matched: bool = False

    @property
    def matched_text(self) -> str:
        return self.worded_text or self.text


class Link(NamedTuple):
    seed: str
    other: str
    # The edge runs from the seed to the other.
    forward: bool
    kind: str
    strength: float
    at: int


@dataclass(slots=True)
class Found:
    candidates: dict[str, Candidate] = field(default_factory=dict)
    links: set[Link] = field(default_factory=set)
    # The most that a memory missing from the keyword list can have scored.
    keyword_floor: float = 0.0
    # A deeper search would find more.
    cut_short: bool = False

    def include(self, other: "Found") -> None:
        for memory_id, theirs in other.candidates.items():
            ours = self.candidates.setdefault(memory_id, theirs)
            ours.matched |= theirs.matched
            if theirs.keywords > ours.keywords:
                ours.keywords, ours.worded_text = theirs.keywords, theirs.worded_text
        self.links |= other.links
        self.keyword_floor = min(self.keyword_floor, other.keyword_floor)
        self.cut_short |= other.cut_short


async def search(
    database: Database,
    lanes: Sequence[Lane],
    vector: Vector,
    weights: Mapping[str, float],
    also: Sequence[str] = (),
) -> Found:
    """The lanes are of one namespace and subject. `also` names memories to weigh in any case."""
    lanes = [each for each in lanes if not each.scope.is_empty]
    if not lanes:
        return Found()
    scope, depth = lanes[0].scope, max(each.depth for each in lanes)
    [row] = await database.read(
        "recall/search",
        namespace=scope.namespace,
        subject=scope.subject,
        lanes=[
            each.scope.parameters() | {"number": number, "depth": each.depth, "seeds": each.seeds}
            for number, each in enumerate(lanes)
        ],
        vector=packed(vector),
        keywords=lucene_query(weights, scope.namespace, scope.subject) or "",
        keyword_reach=max(KEYWORD_REACH, depth),
        depth=depth,
        keyword_depth=KEYWORD_SURPLUS * depth,
        fan_out=FAN_OUT,
        also=strings(also),
    )
    near, worded = ([each for lane in row["lanes"] for each in lane[at]] for at in (0, 1))
    candidates = {each[1]: Candidate(_facts(each[1:])) for each in row["memories"]}
    reached = [passage for each in row["memories"] for passage in each[0]]
    for memory_id, text, similarity, *_ in (*near, *worded, *reached):
        # An erasure may commit between the search of an index and the read of its memory.
        if (candidate := candidates.get(memory_id)) and 2 * similarity - 1 >= candidate.cosine:
            candidate.text, candidate.cosine = text, min(1.0, 2 * similarity - 1)
    for memory_id, text, _, score in reversed(worded):
        if candidate := candidates.get(memory_id):
            candidate.worded_text, candidate.keywords = text, score
    for memory_id in {each[0] for each in (*near, *worded)}.union(also):
        if candidate := candidates.get(memory_id):
            candidate.matched = True
    deepest = [
        found for found, lane in zip(row["lanes"], lanes, strict=True) if lane.depth == depth
    ]
    return Found(
        # One without a passage is outside the scope.
        candidates={memory_id: each for memory_id, each in candidates.items() if each.text},
        links={Link(*link) for link in row["links"]},
        keyword_floor=min((x[-1][3] for _, x in deepest if len(x) == depth), default=0.0),
        cut_short=any(len(each) == depth for each, _ in deepest),
    )


def _facts(row: list[Any]) -> Facts:
    return Facts._make([*row[:-1], [*map(Claimed._make, row[-1])]])


async def nearest_matching(
    database: Database, scope: Scope, vector: Vector, conditions: Sequence[Condition], depth: int
) -> list[str]:
    """Reads every observation of the namespace, so it is for filters that the index has failed."""
    return await database.read_ids(
        "recall/nearest_matching",
        **scope.parameters(),
        vector=packed(vector),
        conditions=[to_row(condition) for condition in conditions],
        depth=depth,
    )
