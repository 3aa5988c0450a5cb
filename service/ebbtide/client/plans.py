"""How a client method is written once for both clients.

A plan is a generator that does no I/O. It yields a step, such as `Rpc(request)`, and is sent the
response or has the error raised in it. `@call` makes a method of a plan that returns a result, and
`@iterate` of one that hands out items with `Emit`. The request's type says which RPC is meant.
"""

from collections.abc import (
    AsyncGenerator,
    AsyncIterable,
    AsyncIterator,
    Callable,
    Coroutine,
    Generator,
    Iterable,
    Iterator,
)
from contextlib import closing, suppress
from dataclasses import dataclass
from functools import wraps
from typing import Any, Concatenate, Generic, ParamSpec, Protocol, TypeVar, overload

from google.protobuf.message import Message

from ebbtide.errors import EbbtideError

P = ParamSpec("P")
T = TypeVar("T")


@dataclass(frozen=True)
class Rpc:
    """One request, for one response."""

    request: Message
    # Only for reads, writes with a request id, and writes that change nothing the second time.
    retry: bool = False
    # Long work has no deadline unless the client was given a timeout.
    long: bool = False


@dataclass(frozen=True, eq=False)
class Stream:
    """An RPC that streams either way. Each time it is yielded it gives a response, then None."""

    request_type: type[Message]
    requests: Iterable[Message] | AsyncIterable[Message]

    @classmethod
    def of(cls, request: Message) -> "Stream":
        return cls(type(request), [request])


@dataclass(frozen=True)
class Open:
    """Starts sending a stream's requests without waiting for a response."""

    stream: Stream


@dataclass(frozen=True)
class Take:
    """Gives the next item of a caller's iterator, or `default` at its end."""

    source: Iterator[Any] | AsyncIterator[Any]
    default: object


@dataclass(frozen=True)
class Pause:
    seconds: float


@dataclass(frozen=True)
class Emit(Generic[T]):
    """Hands an item to the caller of an `@iterate` method."""

    item: T


Step = Rpc | Stream | Open | Take | Pause
Plan = Generator[Step, Any, T]
Items = Generator[Step | Emit[T], Any, None]


class Blocks(Protocol):
    def _drive(self, plan: Items[T]) -> Generator[T, None, None]: ...


class Awaits(Protocol):
    def _drive(self, plan: Items[T]) -> AsyncGenerator[T, None]: ...


def collect(plan: Items[T]) -> Plan[list[T]]:
    """Makes a plan that returns a list of one that hands out items."""
    items: list[T] = []
    with closing(plan), suppress(StopIteration):
        step = next(plan)
        while True:
            if isinstance(step, Emit):
                items.append(step.item)
                step = next(plan)
                continue
            try:
                response = yield step
            except EbbtideError as error:
                step = plan.throw(error)
            else:
                step = plan.send(response)
    return items


def _emit_result(plan: Plan[T]) -> Items[T]:
    yield Emit((yield from plan))


class call(Generic[P, T]):
    """Makes a plan a plain method of `Client` and a coroutine of `AsyncClient`."""

    def __init__(self, plan: Callable[Concatenate[Any, P], Plan[T]]) -> None:
        self._plan = plan

    @overload
    def __get__(self, client: Blocks, owner: type) -> Callable[P, T]: ...
    @overload
    def __get__(self, client: Awaits, owner: type) -> Callable[P, Coroutine[Any, Any, T]]: ...
    def __get__(self, client: Any, owner: type) -> Any:
        if client is None:
            return self._plan
        plan = self._plan.__get__(client)

        def blocking(*args: P.args, **kwargs: P.kwargs) -> Any:
            [result] = client._drive(_emit_result(plan(*args, **kwargs)))
            return result

        async def awaiting(*args: P.args, **kwargs: P.kwargs) -> Any:
            [result] = [item async for item in client._drive(_emit_result(plan(*args, **kwargs)))]
            return result

        return wraps(plan)(awaiting if hasattr(client, "__aenter__") else blocking)


class iterate(Generic[P, T]):
    """Makes a plan a generator of `Client` and an asynchronous generator of `AsyncClient`."""

    def __init__(self, plan: Callable[Concatenate[Any, P], Items[T]]) -> None:
        self._plan = plan

    @overload
    def __get__(self, client: Blocks, owner: type) -> Callable[P, Generator[T, None, None]]: ...
    @overload
    def __get__(self, client: Awaits, owner: type) -> Callable[P, AsyncGenerator[T, None]]: ...
    def __get__(self, client: Any, owner: type) -> Any:
        if client is None:
            return self._plan
        plan = self._plan.__get__(client)
        return wraps(plan)(lambda *args, **kwargs: client._drive(plan(*args, **kwargs)))
