"""What the blocking and the asyncio transport share."""

from abc import ABC, abstractmethod
from collections.abc import AsyncIterable, Callable, Iterable
from typing import Any, ParamSpec, Protocol, Self, TypeVar, cast

import grpc
from google.protobuf.message import Message
from google.protobuf.message_factory import GetMessageClass
from google.rpc.error_details_pb2 import ErrorInfo, RetryInfo
from google.rpc.status_pb2 import Status

from ebbtide.client import encoding
from ebbtide.client.patience import Patience
from ebbtide.client.target import Target, Tls
from ebbtide.errors import EbbtideError, ResourceExhaustedError, UnavailableError
from ebbtide.status_codes import STATUS_CODES

P = ParamSpec("P")
M = TypeVar("M", bound=Message)
Requests = Iterable[Message] | AsyncIterable[Message]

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
        self._kind = kind
        self._requests = requests
        self._patience = Patience(client._timeout, is_repeatable=False)
        self._may_reopen = isinstance(requests, list)
        self._call = self._open(client._timeout)

    def _open(self, timeout: float | None) -> Any:
        start = self._client._channel.stream_stream(*route(self._kind))
        headers = self._client._target.headers()
        return start(self._watch(self._requests), timeout=timeout, metadata=headers)

    @abstractmethod
    def _watch(self, requests: Any) -> Requests: ...

    @abstractmethod
    async def _read(self) -> Message | None: ...

    async def read(self) -> Any:
        """The next response, or None after the last."""
        while True:
            try:
                response = await self._read()
            except grpc.RpcError as failure:
                error = self._client._error(failure)
            else:
                self._may_reopen = False
                return response
            if not self._may_reopen:
                raise error
            await self._client._pause(self._patience.pause_after(error))
            self._call = self._open(self._client._timeout and self._patience.seconds_left)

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
        to EBBTIDE_API_KEY, then to that home's key. `timeout` is in seconds, for each call with its
        retries. `tls` is true, false or an authority's PEM file; it defaults to EBBTIDE_TLS, then
        to true for any other machine.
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
        second time. A call that was refused did nothing, so any is sent again when the service
        says. `long` work has no deadline unless the client was given a timeout.
        """
        patience = Patience(self._timeout, is_repeatable=retry)
        while True:
            timeout = None if long and self._timeout is None else patience.seconds_left
            try:
                return await self._unary(request, timeout=timeout, metadata=self._target.headers())
            except grpc.RpcError as failure:
                error = self._error(failure)
            await self._pause(patience.pause_after(error))

    def _error(self, failure: Any) -> EbbtideError:
        """Translates the `grpc.RpcError` of either transport."""
        info, retry = ErrorInfo(), RetryInfo()
        for name, value in failure.trailing_metadata() or ():
            if name == "grpc-status-details-bin":
                for detail in Status.FromString(value).details:
                    detail.Unpack(info)
                    detail.Unpack(retry)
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
        error = error_for(failure.code().value[0], failure.details(), info.reason)
        if isinstance(error, ResourceExhaustedError) and retry.HasField("retry_delay"):
            error.retry_after = retry.retry_delay.ToTimedelta().total_seconds()
        return error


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
