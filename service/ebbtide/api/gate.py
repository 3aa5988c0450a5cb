"""What every call passes through: it is admitted, authorised and counted, and errors get codes."""

import asyncio
import logging
import math
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import aclosing, asynccontextmanager
from functools import partial
from typing import Any

import grpc
from google.protobuf.any_pb2 import Any as AnyMessage
from google.protobuf.message import DecodeError, Message
from google.rpc import error_details_pb2, status_pb2
from grpc.aio import ServerInterceptor, ServicerContext
from grpc_status import rpc_status

from ebbtide import limits, metrics
from ebbtide.api import access
from ebbtide.api.admission import Admission, Places
from ebbtide.api.keyring import Keyring
from ebbtide.api.rates import Rates
from ebbtide.api.validation import DEFAULT_NAMESPACE
from ebbtide.errors import (
    EbbtideError,
    InvalidArgumentError,
    ResourceExhaustedError,
    UnavailableError,
)
from ebbtide.status_codes import STATUS_CODES
from ebbtide_graph.admin.keys import Access, ApiKey
from ebbtide_graph.errors import (
    LeaseLostError,
    NamespaceClosedError,
    NamespaceFullError,
    OutOfMemoryError,
    RevisionMovedError,
    StoreUnavailableError,
)
from ebbtide_graph.rereading import rereads
from ebbtide_graph.tenants import tenant, working_for
from ebbtide_graph.turns import Turns

Call = ServicerContext[Any, Any]

STREAMS_PER_CALL = 4
# Decoding holds up every call, so requests past this size share a fifth of the time.
LARGE_REQUEST_BYTES = 128 * limits.KIB
REST_AFTER_DECODING = 4

log = logging.getLogger(__name__)


class _Pass:
    """One call's right to go on. It is asked again for each message, in either direction."""

    def __init__(self, keyring: Keyring, method: str, call: Call) -> None:
        self._keyring = keyring
        self._header = str(dict(call.invocation_metadata() or ()).get("authorization", ""))
        self.method = method
        self.key_id = ""
        self.namespace: str | None = None

    async def check(self, request: Message | None = None) -> ApiKey:
        """From here on, the running task works for the request's namespace."""
        key = await self._keyring.identify(self._header)
        self.key_id = key.id
        access.check_call(key, self.method)
        if request is not None:
            access.check_request(key, self.method, request)
            self.namespace = getattr(request, "namespace", None)
            if self.namespace is not None and not getattr(request, "all_namespaces", False):
                tenant.set(self.namespace[: limits.NAMESPACE_CHARACTERS] or DEFAULT_NAMESPACE)
        return key


class Gate(ServerInterceptor):
    def __init__(self, keyring: Keyring, most_calls: int) -> None:
        self._keyring = keyring
        self._rates = Rates()
        self._admission = Admission()
        self._calls = Places(most_calls, "calls")
        # A stream may be quiet for days. It takes turns only where it works.
        self._streams = Places(STREAMS_PER_CALL * most_calls, "streams")
        self._decoding = Turns(total=1, alone=1, in_company=1)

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

        # Written to the call, not yielded, so that a cancelled call unwinds here and at once.
        async def stream(permit: _Pass, request: Any, call: Call) -> Any:
            if not handler.response_streaming:
                return await behaviour(request, call)
            async with aclosing(behaviour(request, call)) as responses:
                async for response in responses:
                    await permit.check()
                    await _send(call, response)
            return None

        async def answer(given: Any, call: Call) -> Any:
            async with self._guard(method, call) as permit:
                receive = partial(self._receive, permit, handler.request_deserializer)
                request: Any
                if handler.request_streaming:
                    request = (await receive(each, _patience(call)) async for each in given)
                else:
                    request = await receive(given)
                if shape != "unary_unary":
                    with self._streams.take(permit.key_id):
                        return await stream(permit, request, call)
                with self._calls.take(permit.key_id):
                    work = partial(behaviour, request, call)
                    return await self._admission.run(method, request, work)

        # Requests come as bytes, so that none is decoded for a caller with no key.
        return handler._replace(request_deserializer=None, **{shape: answer})

    async def _receive(
        self, permit: _Pass, decode: Callable[[bytes], Message], data: bytes, patience: float = 0
    ) -> Any:
        await self._rates.spend(await permit.check(), patience)
        try:
            if len(data) > LARGE_REQUEST_BYTES:
                request = await self._decode_in_turn(permit, partial(decode, data))
            else:
                request = decode(data)
        except DecodeError:
            raise InvalidArgumentError(
                "The request cannot be decoded. Text must be valid UTF-8, with no lone surrogate, "
                f"and metadata nests at most {limits.METADATA_DEPTH} levels deep."
            ) from None
        await permit.check(request)
        return request

    async def _decode_in_turn(self, permit: _Pass, decode: Callable[[], Message]) -> Message:
        """Its namespace is not known yet, so its key stands in."""
        with working_for(permit.key_id), self._calls.take(permit.key_id):
            async with self._decoding.take():
                began = time.perf_counter()
                try:
                    return decode()
                finally:
                    await asyncio.sleep(REST_AFTER_DECODING * (time.perf_counter() - began))

    @asynccontextmanager
    async def _guard(self, method: str, call: Call) -> AsyncIterator[_Pass]:
        permit = _Pass(self._keyring, method, call)
        started, code = time.perf_counter(), grpc.StatusCode.CANCELLED
        try:
            await permit.check()
            with metrics.CALLS_IN_FLIGHT.track_inprogress():
                yield permit
            code = grpc.StatusCode.OK
        except Exception as error:
            ours = _as_ours(error)
            if isinstance(ours, ResourceExhaustedError):
                metrics.REFUSALS.labels(ours.reason).inc()
            status = rpc_status.to_status(_status(ours))
            code = status.code
            await call.abort(status.code, status.details, status.trailing_metadata)
        finally:
            _observe(permit, code, time.perf_counter() - started)


def _patience(call: Call) -> float:
    """A stream of requests is slowed to its key's rate, for as long as its deadline allows."""
    seconds_left = call.time_remaining()
    return math.inf if seconds_left is None else max(0, seconds_left)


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
    if isinstance(error, NamespaceFullError):
        return ResourceExhaustedError(str(error), reason="NAMESPACE_FULL")
    if isinstance(error, OutOfMemoryError):
        return UnavailableError(str(error), reason="STORE_OUT_OF_MEMORY")
    if isinstance(error, LeaseLostError | RevisionMovedError):
        return UnavailableError(f"{error} Try again.", reason="OVERTAKEN")
    if isinstance(error, StoreUnavailableError):
        return UnavailableError(str(error), reason="STORE_UNAVAILABLE")
    log.error("A call failed unexpectedly.", exc_info=error)
    return EbbtideError("The service failed unexpectedly. Its log has the cause.")


def _status(error: EbbtideError) -> status_pb2.Status:
    details = [_packed(error_details_pb2.ErrorInfo(reason=error.reason, domain="ebbtide"))]
    if isinstance(error, ResourceExhaustedError) and error.retry_after is not None:
        retry = error_details_pb2.RetryInfo()
        retry.retry_delay.FromMilliseconds(math.ceil(1000 * error.retry_after))
        details.append(_packed(retry))
    code, _ = STATUS_CODES[type(error)].value
    # A client drops a status whose trailers pass 8 KiB, and the message is in them twice.
    return status_pb2.Status(code=code, message=str(error)[:500], details=details)


def _packed(detail: Message) -> AnyMessage:
    packed = AnyMessage()
    packed.Pack(detail)
    return packed
