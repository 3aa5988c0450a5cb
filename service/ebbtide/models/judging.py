"""Runs the judge off the event loop."""

import asyncio
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

from ebbtide.models.judge import Judge
from ebbtide.policy.verdicts import Neighbour, Verdict


class AsyncJudge:
    def __init__(self, judge: Judge) -> None:
        self._judge = judge
        self.version = judge.version
        # One thread, so that an import cannot take every core from recall.
        self._thread = ThreadPoolExecutor(1, thread_name_prefix="judge")

    async def shortlist(self, text: str, neighbours: Sequence[Neighbour]) -> list[int]:
        loop = asyncio.get_running_loop()
        return await loop.run_in_executor(self._thread, self._judge.shortlist, text, neighbours)

    async def compare(self, pairs: Sequence[tuple[str, str]]) -> list[Verdict]:
        """Each pair is (earlier, later)."""
        loop = asyncio.get_running_loop()
        return await loop.run_in_executor(self._thread, self._judge.compare, pairs)

    async def sameness(self, one: str, other: str) -> float:
        loop = asyncio.get_running_loop()
        return await loop.run_in_executor(self._thread, self._judge.sameness, one, other)
