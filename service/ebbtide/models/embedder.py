"""Turns text into vectors: the default model on ONNX Runtime, others in sentence-transformers."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
from tokenizers import Tokenizer

from ebbtide.models.catalogue import EMBEDDER
from ebbtide.models.cores import spread
from ebbtide.models.loading import load, load_with_extra
from ebbtide.models.worker import ModelWorker
from ebbtide.reading.windows import windows
from ebbtide.settings import DEFAULT_EMBEDDER
from ebbtide_graph.records import Vector

# A longer passage drowns its single sentences, even where the model could read it.
PASSAGE_TOKENS = 128

_UNRELATED_QUESTIONS = ("Which train goes to the airport?", "Who repairs the printer?")
_UNRELATED_NOTES = ("Basil needs a sunny window.", "The loan is repaid in monthly parts.")


@dataclass(frozen=True, slots=True, kw_only=True)
class Encoder:
    """A loaded model. `encode` adds no prompt of its own."""

    encode: Callable[[list[str]], Sequence[Vector]]
    tokenizer: Tokenizer
    dimensions: int
    most_tokens: int
    batch_size: int
    query_prompt: str = ""
    document_prompt: str = ""


class Embedder:
    def __init__(self, name: str, encoder: Encoder) -> None:
        self.name = name
        self.dimensions = encoder.dimensions
        self._encoder = encoder
        self._fixed_queries: dict[str, Vector] = {}
        self._worker = ModelWorker("embedder", encoder.encode, encoder.batch_size)
        # A copy, since the model's own truncates and belongs to the worker's thread.
        self._tokenizer = Tokenizer.from_str(encoder.tokenizer.to_str())
        self._tokenizer.no_padding()
        self._tokenizer.no_truncation()
        room = encoder.most_tokens - len(self._tokenizer.encode(encoder.document_prompt))
        self._passage_tokens = min(PASSAGE_TOKENS, room)
        # Near 0 for some models and past 0.7 for others, so a cosine means little without it.
        questions = encoder.encode([encoder.query_prompt + each for each in _UNRELATED_QUESTIONS])
        notes = encoder.encode([encoder.document_prompt + each for each in _UNRELATED_NOTES])
        cosines = self._unit_rows(questions) @ self._unit_rows(notes).T
        self.unrelated_cosine = float(np.clip(cosines.mean(), 0, 0.95))

    async def embed(self, texts: Sequence[str]) -> Vector:
        """One row of unit length for each text."""
        return await self._embed([self._encoder.document_prompt + text for text in texts])

    async def embed_query(self, query: str) -> Vector:
        """Some models expect a question to be marked as one."""
        vector: Vector = (await self._embed([self._encoder.query_prompt + query]))[0]
        return vector

    async def embed_fixed_query(self, query: str) -> Vector:
        """For a question of the service's own, whose vector is kept."""
        if query not in self._fixed_queries:
            self._fixed_queries[query] = await self.embed_query(query)
        return self._fixed_queries[query]

    def windows(self, text: str) -> list[str]:
        """Passages that fit the model's window and cover all of the text."""
        return windows(text, self._tokenizer, self._passage_tokens)

    def count_tokens(self, text: str) -> int:
        return len(self._tokenizer.encode(text, add_special_tokens=False))

    async def _embed(self, texts: list[str]) -> Vector:
        return self._unit_rows(await self._worker.submit(texts))

    def _unit_rows(self, vectors: Sequence[Vector]) -> Vector:
        rows = np.array(vectors, dtype=np.float32).reshape(len(vectors), self.dimensions)
        # A zero vector has no direction, and Neo4j refuses to search with one.
        rows[~(np.linalg.norm(rows, axis=1) > 0)] = 1
        rows /= np.linalg.norm(rows, axis=1, keepdims=True)
        return rows


def load_embedder(name: str, cache: Path) -> Embedder:
    """`name` is a sentence-transformers model or folder. A warm start makes no network call."""
    if name == DEFAULT_EMBEDDER:
        return Embedder(name, default_encoder(cache))
    load_from = partial(_sentence_transformer, name, cache / "models")
    return Embedder(name, load_with_extra("embedder", name, load_from))


def default_encoder(cache: Path) -> Encoder:
    network = load(EMBEDDER, cache)
    return Encoder(
        encode=partial(spread, lambda text: network.read(text)[0][0].mean(axis=0)),
        tokenizer=network.tokenizer,
        dimensions=384,
        most_tokens=EMBEDDER.window,
        # A query waits for at most one batch of an import.
        batch_size=4,
    )


def _sentence_transformer(name: str, folder: Path, local_only: bool) -> Encoder:
    from sentence_transformers import SentenceTransformer

    model = SentenceTransformer(name, cache_folder=str(folder), local_files_only=local_only)

    def encode(texts: list[str]) -> list[Vector]:
        rows = model.encode(texts, prompt="", batch_size=len(texts), show_progress_bar=False)
        return list(np.asarray(rows, dtype=np.float32))

    prompts = (model.prompts.get(role) for role in ("document", "passage", "corpus"))
    default_prompt = model.prompts.get(model.default_prompt_name or "") or ""
    return Encoder(
        encode=encode,
        # A static model's tokenizer has no wrapper.
        tokenizer=getattr(model.tokenizer, "backend_tokenizer", model.tokenizer),
        dimensions=len(encode(["size"])[0]),
        most_tokens=int(min(model.max_seq_length or 512, 8192)),
        batch_size=8 if model.device.type == "cpu" else 128,
        query_prompt=model.prompts.get("query") or default_prompt,
        document_prompt=next(filter(None, prompts), default_prompt),
    )
