"""What every call passes through: its key is checked, and its errors become statuses."""

import hmac
import logging
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import aclosing, asynccontextmanager
from typing import Any

import grpc
from google.protobuf.any_pb2 import Any as AnyMessage
from google.rpc import error_details_pb2, status_pb2
from grpc.aio import ServerInterceptor, ServicerContext
from grpc_status import rpc_status

from ebbtide.errors import EbbtideError, UnauthenticatedError, UnavailableError
from ebbtide.status_codes import STATUS_CODES
from ebbtide_graph.errors import StoreUnavailableError

Call = ServicerContext[Any, Any]

OPEN_TO_ALL = "/grpc.health.v1.Health/"

log = logging.getLogger(__name__)


class Gate(ServerInterceptor):
    def __init__(self, api_key: str) -> None:
        self._expected = f"Bearer {api_key}".encode()

    async def intercept_service(
        self,
        continuation: Callable[[grpc.HandlerCallDetails], Awaitable[Any]],
        handler_call_details: grpc.HandlerCallDetails,
    ) -> Any:
        handler = await continuation(handler_call_details)
        if handler is None or handler_call_details.method.startswith(OPEN_TO_ALL):
            return handler
        shape = "_".join(
            "stream" if each else "unary"
            for each in (handler.request_streaming, handler.response_streaming)
        )
        behaviour = getattr(handler, shape)

        async def answer_once(request: Any, call: Call) -> Any:
            async with self._guard(call):
                return await behaviour(request, call)

        async def answer_many(request: Any, call: Call) -> AsyncIterator[Any]:
            async with self._guard(call), aclosing(behaviour(request, call)) as responses:
                async for response in responses:
                    yield response

        return handler._replace(
            **{shape: answer_many if handler.response_streaming else answer_once}
        )

    @asynccontextmanager
    async def _guard(self, call: Call) -> AsyncIterator[None]:
        try:
            self._check_key(call)
            yield
        except Exception as error:
            status = rpc_status.to_status(_status(_as_ours(error)))
            await call.abort(status.code, status.details, status.trailing_metadata)

    def _check_key(self, call: Call) -> None:
        given = dict(call.invocation_metadata() or ()).get("authorization", "")
        if not hmac.compare_digest(str(given).encode(), self._expected):
            raise UnauthenticatedError(
                'The call needs a valid key, in the header "authorization: Bearer KEY".'
            )


def _as_ours(error: Exception) -> EbbtideError:
    if isinstance(error, EbbtideError):
        return error
    if isinstance(error, StoreUnavailableError):
        return UnavailableError(str(error), reason="STORE_UNAVAILABLE")
    log.error("A call failed unexpectedly.", exc_info=error)
    return EbbtideError("The service failed unexpectedly. Its log has the cause.")


def _status(error: EbbtideError) -> status_pb2.Status:
    detail = AnyMessage()
    detail.Pack(error_details_pb2.ErrorInfo(reason=error.reason, domain="ebbtide"))
    code, _ = STATUS_CODES[type(error)].value
    return status_pb2.Status(code=code, message=str(error), details=[detail])
