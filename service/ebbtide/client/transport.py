"""What the blocking and the asyncio transport share."""

from abc import ABC, abstractmethod
from collections.abc import AsyncIterable, Callable, Iterable
from typing import Any, ParamSpec, Protocol, Self, TypeVar, cast

import grpc
from google.protobuf.message import Message
from google.protobuf.message_factory import GetMessageClass
from google.rpc.error_details_pb2 import ErrorInfo
from google.rpc.status_pb2 import Status

from ebbtide.client import encoding
from ebbtide.client.target import Target, Tls
from ebbtide.errors import EbbtideError, UnavailableError
from ebbtide.status_codes import STATUS_CODES

P = ParamSpec("P")
M = TypeVar("M", bound=Message)
Requests = Iterable[Message] | AsyncIterable[Message]

DEFAULT_TIMEOUT = 120.0
RETRY_PAUSES = (0.1, 0.3, 0.8)

_ERRORS = {code.value[0]: error for error, code in STATUS_CODES.items()}


def error_for(code: int, message: str, reason: str | None) -> EbbtideError:
    return _ERRORS.get(code, EbbtideError)(message, reason=reason)


def route(request_type: type[Message]) -> tuple[str, Any, Any]:
    """The path, serializer and deserializer of the one RPC that takes this type of request."""
    descriptor: Any = request_type.DESCRIPTOR
    [method] = (
        method
        for service in descriptor.file.services_by_name.values()
        for method in service.methods
        if method.input_type is descriptor
    )
    path = f"/{method.containing_service.full_name}/{method.name}"
    return path, request_type.SerializeToString, GetMessageClass(method.output_type).FromString


class Outbox(Protocol):
    """The requests of a stream, for a caller that adds them as it goes. None ends them."""

    def put_nowait(self, request: Message | None, /) -> None: ...


class Stream(ABC):
    """The responses of an RPC that streams either way. Leaving its `with` block cancels it."""

    def __init__(self, client: "Transport", kind: type[Message], requests: Requests) -> None:
        self._client = client
        # gRPC reads requests in a thread or task of its own, and would hide what goes wrong there.
        self._source_error: Exception | None = None
        start = client._channel.stream_stream(*route(kind))
        self._call = start(self._watch(requests), **client._call_options(long=True))

    @abstractmethod
    def _watch(self, requests: Any) -> Requests: ...

    @abstractmethod
    async def _read(self) -> Message | None: ...

    async def read(self) -> Any:
        """The next response, or None after the last."""
        try:
            return await self._read()
        except grpc.RpcError as failure:
            raise self._client._error(failure) from None

    def cancel(self) -> None:
        self._call.cancel()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.cancel()


class Transport(ABC):
    """Sends requests. The type of a request says which RPC is meant."""

    _channel: Any

    def __init__(
        self,
        namespace: str = "default",
        *,
        address: str | None = None,
        api_key: str | None = None,
        timeout: float | None = None,
        tls: Tls = None,
    ) -> None:
        """Connects on first use.

        `address` defaults to EBBTIDE_ADDRESS, then to the service of the local home, and `api_key`
        to EBBTIDE_API_KEY, then to that home's key. `timeout` is in seconds, for each call. `tls`
        is true, false or an authority's PEM file; it defaults to EBBTIDE_TLS, then to true for any
        other machine.
        """
        self.namespace = namespace
        self._target = Target(address, api_key, tls)
        self._timeout = timeout

    @property
    def address(self) -> str:
        return self._target.address

    def __repr__(self) -> str:
        return f"{type(self).__name__}(namespace={self.namespace!r}, address={self.address!r})"

    @abstractmethod
    async def _unary(self, request: Message, **options: Any) -> Any: ...

    @abstractmethod
    def _stream(self, kind: type[Message], requests: Requests) -> Stream: ...

    @abstractmethod
    def _outbox(self) -> tuple[Outbox, Requests]: ...

    @abstractmethod
    async def _take(self, source: Any, default: object) -> object:
        """The next item of a caller's iterator, or `default` at its end."""

    @abstractmethod
    async def _pause(self, seconds: float) -> None: ...

    def _request(self, kind: Callable[P, M], /, *_: P.args, **fields: P.kwargs) -> M:
        """Builds a request about this client's namespace."""
        with encoding.checked():
            return cast("Callable[..., M]", kind)(namespace=self.namespace, **fields)

    async def _send(self, request: Message, *, retry: bool = False, long: bool = False) -> Any:
        """One request, for one response.

        `retry` is only for reads, writes with a request id, and writes that change nothing the
        second time. `long` work has no deadline unless the client was given a timeout.
        """
        pauses = list(RETRY_PAUSES) if retry else []
        while True:
            try:
                return await self._unary(request, **self._call_options(long=long))
            except grpc.RpcError as failure:
                error = self._error(failure)
                if not (pauses and isinstance(error, UnavailableError)):
                    raise error from None
            await self._pause(pauses.pop(0))

    def _call_options(self, *, long: bool) -> dict[str, Any]:
        timeout = DEFAULT_TIMEOUT if self._timeout is None and not long else self._timeout
        return {"timeout": timeout, "metadata": self._target.headers()}

    def _error(self, failure: Any) -> EbbtideError:
        """Translates the `grpc.RpcError` of either transport."""
        info = ErrorInfo()
        for name, value in failure.trailing_metadata() or ():
            if name == "grpc-status-details-bin":
                for detail in Status.FromString(value).details:
                    detail.Unpack(info)
        if failure.code() is grpc.StatusCode.UNAVAILABLE and not info.reason:
            security = "with" if self._target.credentials else "without"
            unreachable = UnavailableError(
                f"No Ebbtide service answers at {self.address}. Start one with `ebbtide serve`, "
                "or set EBBTIDE_ADDRESS to where yours listens. "
                f"It was tried {security} TLS, which EBBTIDE_TLS sets.",
                reason="UNREACHABLE",
            )
            unreachable.add_note(failure.details())
            return unreachable
        return error_for(failure.code().value[0], failure.details(), info.reason)


class Pages:
    """The responses to a request that takes a page token, each fetched when it is wanted."""

    def __init__(self, client: Transport, request: Any) -> None:
        self._client = client
        self._request = request
        self._has_more = True

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> Any:
        if not self._has_more:
            raise StopAsyncIteration
        page = await self._client._send(self._request, retry=True)
        self._request.page_token = page.next_page_token
        self._has_more = bool(page.next_page_token)
        return page
