"""A note on its way in, and what became of it."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from itertools import islice

from ebbtide.models.embedder import Embedder
from ebbtide.reading.claims import Reading
from ebbtide.reading.scope import Statement
from ebbtide_graph.records import MemoryView, Observation, Passage, Vector


@dataclass(frozen=True, slots=True, kw_only=True)
class Note:
    text: str
    observed_at: datetime | None = None
    importance: float | None = None
    metadata_json: str = "{}"
    source: str = ""
    subject: str = ""
    thread: str = ""
    key: str | None = None
    supersedes: str | None = None
    pinned: bool = False
    expires_at: datetime | None = None
    strategic: float | None = None
    contradiction: float | None = None
    judge: bool = True
    request_id: str | None = None


@dataclass(frozen=True, slots=True, eq=False)
class Wording:
    """A text, cut into the embedder's windows and embedded."""

    windows: Sequence[str]
    vectors: Sequence[Vector]

    def passages(self, memory_id: str, fingerprint: str) -> list[Passage]:
        return [
            Passage(
                memory_id=memory_id,
                fingerprint=fingerprint,
                position=position,
                text=window,
                embedding=vector,
            )
            for position, (window, vector) in enumerate(
                zip(self.windows, self.vectors, strict=True)
            )
        ]


async def embed_wordings(embedder: Embedder, texts: Sequence[str]) -> dict[str, Wording]:
    windows = {text: embedder.windows(text) for text in dict.fromkeys(texts)}
    if not windows:
        return {}
    vectors = iter(await embedder.embed([each for cut in windows.values() for each in cut]))
    return {text: Wording(cut, list(islice(vectors, len(cut)))) for text, cut in windows.items()}


def led_by(gist: str | None, text: str, wordings: dict[str, Wording]) -> Wording:
    """Counts and dates would drown an abstraction's statement, so its gist is a passage too."""
    whole = wordings[text]
    if not gist:
        return whole
    lead = wordings[gist]
    return Wording([lead.windows[0], *whole.windows], [lead.vectors[0], *whole.vectors])


@dataclass(frozen=True, slots=True, kw_only=True)
class Arrival:
    """A note with all that was worked out before it meets the store."""

    note: Note
    reading: Reading
    wording: Wording
    search_vectors: Sequence[Vector]
    fingerprint: str
    at: datetime
    # For a claim, the observation of the turn that it was cut from.
    excerpt_of: str | None = None

    @property
    def is_judged(self) -> bool:
        return self.note.judge and bool(self.reading.facts)

    @property
    def statement(self) -> Statement:
        return Statement(self.reading, self.note.source, self.note.thread, self.at)


class Outcome(StrEnum):
    CREATED = "created"
    MERGED = "merged"
    SUPERSEDED = "superseded"
    DISPUTED = "disputed"
    BACKFILLED = "backfilled"


@dataclass(frozen=True, slots=True, kw_only=True)
class Placement:
    """Where a note went. It holds ids alone, because its receipt outlives an erasure."""

    memory_id: str
    observation_id: str
    outcome: Outcome
    retired_ids: tuple[str, ...] = ()
    disputed_ids: tuple[str, ...] = ()
    novelty: float | None = None
    pairs_judged: int = 0


@dataclass(frozen=True, slots=True, kw_only=True)
class Remembered:
    placement: Placement
    # None on a replay after the memory was erased.
    view: MemoryView | None
    observation: Observation | None
    retired: Sequence[MemoryView]
    disputed: Sequence[MemoryView]
    replayed: bool
