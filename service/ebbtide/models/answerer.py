"""Tells a note that answers a question from one that is only about the same things."""

from pathlib import Path

from ebbtide.models.catalogue import ANSWERER
from ebbtide.models.loading import load
from ebbtide.models.worker import ModelWorker


class Answerer:
    def __init__(self, cache: Path) -> None:
        network = load(ANSWERER, cache)
        self._worker = ModelWorker[tuple[str, str], float](
            "answerer", lambda pairs: [network.read(*x)[0].item() for x in pairs], batch_size=4
        )

    async def score(self, question: str, texts: list[str]) -> list[float]:
        """For each text, the log of the odds that it answers."""
        return await self._worker.submit([(question, text) for text in texts])
