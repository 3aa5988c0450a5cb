"""What request paths and upkeep jobs work with."""

from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import UTC, datetime

from ebbtide.core.traffic import Traffic
from ebbtide.core.usage import UsageLog
from ebbtide.models.answerer import Answerer
from ebbtide.models.embedder import Embedder
from ebbtide.models.protocols import Judge, Reader
from ebbtide.models.reranker import Reranker
from ebbtide_graph.editor import Editor
from ebbtide_graph.store import Store

Clock = Callable[[], datetime]


def wall_clock() -> datetime:
    return datetime.now(UTC)


@dataclass(frozen=True, slots=True, kw_only=True)
class Context:
    store: Store
    editor: Editor
    usage: UsageLog
    embedder: Embedder
    reader: Reader
    judge: Judge
    answerer: Answerer
    reranker: Reranker
    clock: Clock
    # Keys the hashes in receipts.
    secret: str
    # Whether the second look refers what it cannot settle to a language model.
    has_language_model: bool = False
    traffic: Traffic = field(default_factory=Traffic)
