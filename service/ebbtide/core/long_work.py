"""Keeps a long computation from holding up every other call."""

import asyncio
from collections.abc import Callable
from typing import TypeVar

Result = TypeVar("Result")

# With fewer memories to work through, a thread costs more than it spares the others.
MANY = 128


async def work_through(count: int, work: Callable[[], Result]) -> Result:
    """`count` is how many ordinary memories the work amounts to."""
    return await asyncio.to_thread(work) if count > MANY else work()
