"""Neo4j's reads take no locks, so one can see part of a node that an erasure is deleting."""

import asyncio
from collections.abc import Awaitable, Callable, Coroutine
from functools import wraps
from typing import Any, ParamSpec, TypeVar

from pydantic import ValidationError

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

PAUSES_SECONDS = (0.01, 0.05, 0.2)
# What a missing property raises, or a node that was there for one statement and not the next.
_SIGNS_OF_A_TORN_READ = (ValidationError, KeyError, IndexError, TypeError, AttributeError)


def rereads(
    read: Callable[Arguments, Awaitable[Result]],
) -> Callable[Arguments, Coroutine[Any, Any, Result]]:
    """Starts `read` over, so it must be safe to repeat. An error with another cause comes back."""

    @wraps(read)
    async def until_whole(*arguments: Arguments.args, **named: Arguments.kwargs) -> Result:
        for pause in PAUSES_SECONDS:
            try:
                return await read(*arguments, **named)
            except _SIGNS_OF_A_TORN_READ:
                await asyncio.sleep(pause)
        return await read(*arguments, **named)

    return until_whole
