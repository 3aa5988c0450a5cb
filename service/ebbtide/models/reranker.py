"""Scores a question against each candidate with a cross-encoder, which loads on first use."""

from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path

from ebbtide.models.catalogue import RERANKER
from ebbtide.models.cores import spread
from ebbtide.models.loading import load, load_with_extra
from ebbtide.models.worker import ModelWorker

Pair = tuple[str, str]
Scorer = Callable[[list[Pair]], list[float]]


class Reranker:
    def __init__(self, name: str, cache: Path) -> None:
        self.name = name
        self._cache = cache
        self._worker = ModelWorker("reranker", self._score_pairs, batch_size=32)

    async def score(self, query: str, texts: Sequence[str]) -> list[float]:
        """A logit for each text: the higher, the better it answers."""
        return await self._worker.submit([(query, text) for text in texts])

    def _score_pairs(self, pairs: list[Pair]) -> list[float]:
        return self._scorer(pairs)

    @cached_property
    def _scorer(self) -> Scorer:
        if self.name != RERANKER.repository:
            return load_with_extra("reranker", self.name, self._load_cross_encoder)
        network = load(RERANKER, self._cache)
        return lambda pairs: spread(lambda pair: network.read(*pair)[0].item(), pairs)

    def _load_cross_encoder(self, local_only: bool) -> Scorer:
        import torch
        from sentence_transformers import CrossEncoder

        model = CrossEncoder(
            self.name,
            cache_folder=str(self._cache / "models"),
            local_files_only=local_only,
            activation_fn=torch.nn.Identity(),
        )
        return lambda pairs: [
            float(logit) for logit in model.predict(pairs, show_progress_bar=False)
        ]
