"""What every call passes through: it is admitted, authorised and counted, and errors get codes."""

import asyncio
import logging
import time
from collections import Counter
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from contextlib import aclosing, asynccontextmanager, contextmanager
from typing import Any

import grpc
from google.protobuf.any_pb2 import Any as AnyMessage
from google.protobuf.message import DecodeError, Message
from google.rpc import error_details_pb2, status_pb2
from grpc.aio import ServerInterceptor, ServicerContext
from grpc_status import rpc_status

from ebbtide import limits, metrics
from ebbtide.api import access
from ebbtide.api.keyring import ADMIN_KEY_ID, Keyring
from ebbtide.errors import (
    EbbtideError,
    InvalidArgumentError,
    ResourceExhaustedError,
    UnavailableError,
)
from ebbtide.status_codes import STATUS_CODES
from ebbtide_graph.admin.keys import Access
from ebbtide_graph.errors import (
    LeaseLostError,
    NamespaceClosedError,
    RevisionMovedError,
    StoreUnavailableError,
)
from ebbtide_graph.rereading import rereads

Call = ServicerContext[Any, Any]

log = logging.getLogger(__name__)


class _Pass:
    """One call's right to go on. It is asked again for each message, in either direction."""

    def __init__(self, keyring: Keyring, method: str, call: Call) -> None:
        self._keyring = keyring
        self._header = str(dict(call.invocation_metadata() or ()).get("authorization", ""))
        self.method = method
        self.key_id = ""
        self.namespace: str | None = None

    async def check(self, request: Message | None = None) -> None:
        key = await self._keyring.identify(self._header)
        self.key_id = key.id
        access.check_call(key, self.method)
        if request is not None:
            access.check_request(key, self.method, request)
            self.namespace = getattr(request, "namespace", None)

    async def checked(self, request: Any) -> Any:
        if isinstance(request, DecodeError):
            raise InvalidArgumentError(
                "The request cannot be decoded. Text must be valid UTF-8, with no lone surrogate, "
                f"and metadata nests at most {limits.METADATA_DEPTH} levels deep."
            )
        if isinstance(request, Message):
            await self.check(request)
            return request
        return self._each_checked(request)

    async def _each_checked(self, requests: AsyncIterator[Message]) -> AsyncIterator[Message]:
        async for request in requests:
            yield await self.checked(request)


class Gate(ServerInterceptor):
    def __init__(self, keyring: Keyring, most_calls: int) -> None:
        self._keyring = keyring
        self._most_calls = most_calls
        self._in_flight: Counter[str] = Counter()

    async def intercept_service(
        self,
        continuation: Callable[[grpc.HandlerCallDetails], Awaitable[Any]],
        handler_call_details: grpc.HandlerCallDetails,
    ) -> Any:
        method = handler_call_details.method
        handler = await continuation(handler_call_details)
        if handler is None or method.startswith(access.OPEN_TO_ALL):
            return handler
        shape = "_".join(
            "stream" if each else "unary"
            for each in (handler.request_streaming, handler.response_streaming)
        )
        behaviour = getattr(handler, shape)
        if access.NEEDS.get(method) is Access.READ and shape == "unary_unary":
            behaviour = rereads(behaviour)

        # gRPC answers an error raised here with UNKNOWN, so it is passed on as the request.
        def decode(data: bytes) -> Any:
            try:
                return handler.request_deserializer(data)
            except DecodeError as error:
                return error

        async def answer_once(request: Any, call: Call) -> Any:
            async with self._guard(method, call) as permit:
                return await behaviour(await permit.checked(request), call)

        # Written to the call, not yielded, so that a cancelled call unwinds here and at once.
        async def answer_many(request: Any, call: Call) -> None:
            async with (
                self._guard(method, call) as permit,
                aclosing(behaviour(await permit.checked(request), call)) as responses,
            ):
                async for response in responses:
                    await permit.check()
                    await _send(call, response)

        return handler._replace(
            request_deserializer=decode,
            **{shape: answer_many if handler.response_streaming else answer_once},
        )

    @asynccontextmanager
    async def _guard(self, method: str, call: Call) -> AsyncIterator[_Pass]:
        permit = _Pass(self._keyring, method, call)
        started, code = time.perf_counter(), grpc.StatusCode.CANCELLED
        try:
            await permit.check()
            with self._place_for(permit.key_id):
                yield permit
            code = grpc.StatusCode.OK
        except Exception as error:
            status = rpc_status.to_status(_status(_as_ours(error)))
            code = status.code
            await call.abort(status.code, status.details, status.trailing_metadata)
        finally:
            _observe(permit, code, time.perf_counter() - started)

    @contextmanager
    def _place_for(self, key_id: str) -> Iterator[None]:
        # No tenant can take more than half, so one that floods the service does not shut out all.
        share = self._most_calls if key_id == ADMIN_KEY_ID else max(1, self._most_calls // 2)
        if self._in_flight.total() >= self._most_calls or self._in_flight[key_id] >= share:
            raise ResourceExhaustedError(
                f"Too many calls are in flight: the limit is {self._most_calls} in all, and "
                f"{share} for this key. Try again shortly.",
                reason="OVERLOADED",
            )
        self._in_flight[key_id] += 1
        try:
            with metrics.CALLS_IN_FLIGHT.track_inprogress():
                yield
        finally:
            self._in_flight -= Counter([key_id])


async def _send(call: Call, response: Message) -> None:
    try:
        await call.write(response)
    except (grpc.aio.BaseError, asyncio.InvalidStateError):
        # The caller has gone, and gRPC has yet to cancel the handler.
        raise asyncio.CancelledError from None


def _observe(permit: _Pass, code: grpc.StatusCode, seconds: float) -> None:
    method = permit.method.rpartition("/")[2]
    metrics.CALLS.labels(method, code.name).inc()
    metrics.CALL_SECONDS.labels(method).observe(seconds)
    is_notable = access.NEEDS.get(permit.method) is Access.ADMIN or code in (
        grpc.StatusCode.UNAUTHENTICATED,
        grpc.StatusCode.PERMISSION_DENIED,
    )
    log.log(
        logging.INFO if is_notable else logging.DEBUG,
        "A call ended.",
        extra={
            "method": method,
            "code": code.name,
            "key": permit.key_id,
            "namespace": permit.namespace and permit.namespace[:128],
            "seconds": round(seconds, 4),
        },
    )


def _as_ours(error: Exception) -> EbbtideError:
    if isinstance(error, EbbtideError):
        return error
    if isinstance(error, NamespaceClosedError):
        return UnavailableError(str(error), reason="NAMESPACE_CLOSED")
    if isinstance(error, LeaseLostError | RevisionMovedError):
        return UnavailableError(f"{error} Try again.", reason="OVERTAKEN")
    if isinstance(error, StoreUnavailableError):
        return UnavailableError(str(error), reason="STORE_UNAVAILABLE")
    log.error("A call failed unexpectedly.", exc_info=error)
    return EbbtideError("The service failed unexpectedly. Its log has the cause.")


def _status(error: EbbtideError) -> status_pb2.Status:
    detail = AnyMessage()
    detail.Pack(error_details_pb2.ErrorInfo(reason=error.reason, domain="ebbtide"))
    code, _ = STATUS_CODES[type(error)].value
    # A client drops a status whose trailers pass 8 KiB, and the message is in them twice.
    return status_pb2.Status(code=code, message=str(error)[:500], details=[detail])
