"""Tells a note that answers a question from one that is only about the same things."""

from pathlib import Path

from ebbtide.models.catalogue import ANSWERER
from ebbtide.models.loading import load
from ebbtide.models.worker import ModelWorker

# It was trained to give the labels of entailment and of neutrality.
ANSWERS, DOES_NOT = 0, 2
QUESTION_TOKENS = 40
MARKERS = 3
# More than the window can hold, so that a long text is not split into tokens for nothing.
CHARACTERS_READ = 1000


class Answerer:
    def __init__(self, cache: Path) -> None:
        self._network = load(ANSWERER, cache)
        self._worker = ModelWorker[tuple[str, str], float](
            "answerer", lambda pairs: [self._odds(*each) for each in pairs], batch_size=1
        )

    async def score(self, question: str, texts: list[str]) -> list[float]:
        """For each text, the log of the odds that it answers."""
        return await self._worker.submit([(question, text) for text in texts])

    def _odds(self, question: str, text: str) -> float:
        """A question comes after its preamble, and an answer after what leads to it."""
        tokenizer = self._network.tokenizer
        asked, said = (
            tokenizer.encode(each[-CHARACTERS_READ:], add_special_tokens=False)
            for each in (question, text)
        )
        asked.truncate(QUESTION_TOKENS, direction="left")
        said.truncate(ANSWERER.window - MARKERS - len(asked), direction="left")
        logits = self._network.run(tokenizer.post_process(said, asked))[0][0]
        return float(logits[ANSWERS] - logits[DOES_NOT])
