"""What the service asks of a reader and of a judge, whichever models stand behind them."""

from collections.abc import Sequence
from typing import Protocol

from ebbtide.models.judge.verdicts import Look, Verdict
from ebbtide.reading.claims import Reading


class Reader(Protocol):
    async def read(self, texts: Sequence[str]) -> list[Reading]: ...


class Judge(Protocol):
    # Changes whenever the same notes could get another verdict.
    version: str

    async def compare(self, pairs: Sequence[tuple[Reading, Reading]], look: Look) -> list[Verdict]:
        """A verdict for each (earlier, later) pair, which depends on that pair alone."""

    async def sameness(self, one: str, other: str) -> float:
        """The odds that two texts say one thing, with no bar applied."""
