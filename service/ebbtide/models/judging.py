"""Runs the judge off the event loop, a pair at a time, so that callers take turns at it."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, TypeVar

from ebbtide.beliefs.rules.verdicts import Neighbour, Verdict
from ebbtide.models.judge import Judge
from ebbtide.models.worker import ModelWorker

Result = TypeVar("Result")


class AsyncJudge:
    def __init__(self, judge: Judge) -> None:
        self._judge = judge
        self.version = judge.version
        self._worker = ModelWorker[Callable[[], Any], Any](
            "judge", lambda steps: [step() for step in steps], batch_size=1
        )

    async def shortlist(self, text: str, neighbours: Sequence[Neighbour]) -> list[int]:
        return (await self._run([partial(self._judge.shortlist, text, neighbours)]))[0]

    async def compare(self, pairs: Sequence[tuple[str, str]]) -> list[Verdict]:
        """Each pair is (earlier, later)."""
        verdicts = await self._run([partial(self._judge.compare, [pair]) for pair in pairs])
        return [verdict for [verdict] in verdicts]

    async def sameness(self, one: str, other: str) -> float:
        return (await self._run([partial(self._judge.sameness, one, other)]))[0]

    async def _run(self, steps: Sequence[Callable[[], Result]]) -> list[Result]:
        return await self._worker.submit(steps)
