"""Scores a question against each candidate with a cross-encoder, which loads on first use."""

import subprocess
import sys
from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory

from filelock import FileLock

from ebbtide.models.bert import OnnxBert
from ebbtide.models.loading import load_model
from ebbtide.models.worker import ModelWorker
from ebbtide.settings import DEFAULT_RERANKER

PAIR_TOKENS = 320

Pair = tuple[str, str]
Scorer = Callable[[list[Pair]], list[float]]


class Reranker:
    def __init__(self, name: str, cache: Path) -> None:
        self.name = name
        self._folder = cache / "models"
        self._worker = ModelWorker("reranker", self._score_pairs, batch_size=32)

    async def score(self, query: str, texts: Sequence[str]) -> list[float]:
        """A logit for each text: the higher, the better it answers."""
        return await self._worker.submit([(query, text) for text in texts])

    def _score_pairs(self, pairs: list[Pair]) -> list[float]:
        return self._scorer(pairs)

    @cached_property
    def _scorer(self) -> Scorer:
        load = self._load_onnx if self.name == DEFAULT_RERANKER else self._load_cross_encoder
        return load_model("reranker", self.name, load)

    def _load_onnx(self, local_only: bool) -> Scorer:
        folder = self._folder / "reranker-int8"
        if not folder.exists():
            self._export(folder)
        bert = OnnxBert(folder / "model.onnx", folder / "tokenizer.json", PAIR_TOKENS)
        return lambda pairs: [float(bert.run(*pair)[0]) for pair in pairs]

    def _export(self, folder: Path) -> None:
        """In another process, to keep PyTorch and the gigabyte it holds out of the service."""
        self._folder.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{folder}.lock"), TemporaryDirectory(dir=self._folder) as scratch:
            if folder.exists():
                return
            draft = Path(scratch, "draft")
            module = "ebbtide.models.reranker_export"
            command = [sys.executable, "-P", "-m", module, self.name, self._folder, draft]
            run = subprocess.run(list(map(str, command)), capture_output=True, text=True)
            if run.returncode != 0:
                raise RuntimeError(run.stderr.strip().rpartition("\n")[2] or "its export died")
            draft.rename(folder)

    def _load_cross_encoder(self, local_only: bool) -> Scorer:
        import torch
        from sentence_transformers import CrossEncoder

        model = CrossEncoder(
            self.name,
            cache_folder=str(self._folder),
            local_files_only=local_only,
            activation_fn=torch.nn.Identity(),
        )
        return lambda pairs: [
            float(logit) for logit in model.predict(pairs, show_progress_bar=False)
        ]
