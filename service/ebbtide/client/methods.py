"""How one `async def` serves as a method of both clients.

`AsyncClient` uses it as it stands. The transport of `Client` blocks instead of suspending, so there
the coroutine runs to its end in one step, on the caller's thread and with no event loop.
"""

import sys
from collections.abc import AsyncGenerator, Callable, Coroutine, Generator
from contextlib import AbstractAsyncContextManager as Awaits
from contextlib import AbstractContextManager as Blocks
from functools import wraps
from typing import Any, Concatenate, Generic, ParamSpec, TypeVar, overload

P = ParamSpec("P")
T = TypeVar("T")


class call(Generic[P, T]):
    """A coroutine of `AsyncClient`, and a plain method of `Client`."""

    def __init__(self, method: Callable[Concatenate[Any, P], Coroutine[Any, Any, T]]) -> None:
        self._awaiting = method
        self._blocking = wraps(method)(lambda *args, **kwargs: _finish(method(*args, **kwargs)))

    @overload
    def __get__(self, client: Blocks[Any], owner: type) -> Callable[P, T]: ...
    @overload
    def __get__(self, client: Awaits[Any], owner: type) -> Callable[P, Coroutine[Any, Any, T]]: ...
    def __get__(self, client: Any, owner: type) -> Any:
        method = self._awaiting if issubclass(owner, Awaits) else self._blocking
        return method.__get__(client, owner)


class iterate(Generic[P, T]):
    """An asynchronous generator of `AsyncClient`, and a plain generator of `Client`."""

    def __init__(self, method: Callable[Concatenate[Any, P], AsyncGenerator[T, None]]) -> None:
        self._awaiting = method
        self._blocking = wraps(method)(lambda *args, **kwargs: _drain(method(*args, **kwargs)))

    @overload
    def __get__(
        self, client: Blocks[Any], owner: type
    ) -> Callable[P, Generator[T, None, None]]: ...
    @overload
    def __get__(self, client: Awaits[Any], owner: type) -> Callable[P, AsyncGenerator[T, None]]: ...
    def __get__(self, client: Any, owner: type) -> Any:
        method = self._awaiting if issubclass(owner, Awaits) else self._blocking
        return method.__get__(client, owner)


def _finish(work: Coroutine[Any, Any, T]) -> T:
    # A running event loop would adopt our generators by these hooks, and close them as it ends.
    hooks = sys.get_asyncgen_hooks()
    try:
        sys.set_asyncgen_hooks(None, None)
        work.send(None)
    except StopIteration as finished:
        result: T = finished.value
        return result
    finally:
        sys.set_asyncgen_hooks(*hooks)
    raise RuntimeError("A method of Client may await only its own transport.")


def _drain(items: AsyncGenerator[T, None]) -> Generator[T, None, None]:
    async def take() -> T:
        return await anext(items)

    try:
        while True:
            yield _finish(take())
    except StopAsyncIteration:
        return
    finally:
        _finish(items.aclose())
