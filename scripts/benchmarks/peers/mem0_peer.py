"""mem0 with inference off: hybrid search on its default store, or vectors alone on pgvector."""

import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ..recall_data import TOP, Turn
from .measure import EMBEDDER, RERANKER

# Its reranker reads only as many hits as are asked for.
RERANKED = 30


class Mem0:
    def __init__(self, memory: Any) -> None:
        self._memory = memory

    def add(self, store: str, turns: Sequence[Turn]) -> None:
        for turn in turns:
            self._memory.add(turn.text, user_id=store, infer=False)

    def load(self, store: str, turns: Sequence[Turn]) -> None:
        """Stores what `add` would, but embeds in batches."""
        texts = [turn.text for turn in turns]
        vectors = dict(zip(texts, self._memory.embedding_model.embed_batch(texts), strict=True))
        for text in texts:
            self._memory._create_memory(text, vectors, {"user_id": store, "role": "user"})

    def search(self, store: str, question: str, rerank: bool, most: int = TOP) -> list[str]:
        found = self._memory.search(
            question,
            filters={"user_id": store},
            top_k=RERANKED if rerank else most,
            threshold=0.0,
            rerank=rerank,
        )
        return [hit["memory"] for hit in found["results"]]


@contextmanager
def opened(work: Path, setting: str) -> Iterator[Mem0]:
    os.environ |= {"MEM0_DIR": str(work), "OPENAI_API_KEY": "unused"}
    hybrid = setting == "hybrid"
    if not hybrid:
        # As if installed without its "nlp" extra, which slows every call.
        sys.modules["spacy"] = None  # type: ignore[assignment]
    from mem0 import Memory

    config: dict[str, Any] = {
        "embedder": {"provider": "huggingface", "config": {"model": EMBEDDER}},
        "history_db_path": str(work / "history.db"),
    }
    if hybrid:
        store = {"path": str(work / "qdrant"), "on_disk": True}
        config["reranker"] = {"provider": "sentence_transformer", "config": {"model": RERANKER}}
    else:
        store = {"connection_string": os.environ["POSTGRES_URL"], "hnsw": True}
    config["vector_store"] = {
        "provider": "qdrant" if hybrid else "pgvector",
        "config": store | {"embedding_model_dims": 384},
    }
    memory = Memory.from_config(config)
    if hybrid:
        memory.vector_store._bm25_encoder = _bm25(work)
    yield Mem0(memory)


def _bm25(empty_folder: Path) -> Any:
    """The download behind mem0's BM25 is only a list of stop words, so spaCy's stands in."""
    from fastembed import SparseTextEmbedding
    from spacy.lang.en.stop_words import STOP_WORDS

    return SparseTextEmbedding(
        "Qdrant/bm25", specific_model_path=str(empty_folder), stopwords=STOP_WORDS
    )
