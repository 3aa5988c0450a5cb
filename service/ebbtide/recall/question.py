"""What recall is asked, and what it answers."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from ebbtide_graph.records import Condition, MemoryView, Recall, State, new_id

MOST_HITS_LOGGED = 50
LONGEST_PASSAGE = 600


@dataclass(frozen=True, slots=True, kw_only=True)
class Question:
    namespace: str
    query: str
    limit: int = 10
    as_of: datetime | None = None
    subject: str | None = None
    where: tuple[Condition, ...] = ()
    states: tuple[State, ...] = ()
    max_tokens: int | None = None
    rerank: bool = False


@dataclass(frozen=True, slots=True, kw_only=True)
class Hit:
    view: MemoryView
    # The passage that matched the question best.
    passage: str
    score: float
    summary: str
    parts: dict[str, float]
    # It does not answer the question.
    weak: bool
    # It answers well enough, and stands high enough, for this recall to count as a use.
    matched: bool
    # The memory whose association brought it in, if it would not have been a hit alone.
    reached_from: str | None = None
    # The view holds only a part of the memory's text.
    cut: bool = False

    @classmethod
    def of(cls, view: MemoryView, summary: str) -> "Hit":
        """One that no search found, so that it has no score."""
        passage = view.memory.text[:LONGEST_PASSAGE]
        return cls(
            view=view,
            passage=passage,
            score=0,
            summary=summary,
            parts={},
            weak=False,
            matched=False,
        )


class Hits(list[Hit]):
    # More were found than a reply can hold, and those were not read.
    cut = False


def for_the_log(question: Question, hits: Sequence[Hit], now: datetime) -> Recall:
    real = [each for each in hits if not each.weak][:MOST_HITS_LOGGED] or hits[:1]
    return Recall(
        id=new_id("rec"),
        namespace=question.namespace,
        at=now,
        query=question.query,
        subject=question.subject,
        filtered=bool(question.as_of or question.where or question.states),
        hit_ids=tuple(each.view.memory.id for each in real),
        reached_from=tuple(each.reached_from or "" for each in real),
        matched_ids=tuple(each.view.memory.id for each in real if each.matched),
    )
