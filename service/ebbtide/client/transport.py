"""What the blocking and the asyncio transport share."""

from abc import ABC, abstractmethod
from typing import Any, Protocol

import grpc
from google.protobuf.message import Message
from google.protobuf.message_factory import GetMessageClass
from google.rpc.error_details_pb2 import ErrorInfo
from google.rpc.status_pb2 import Status

from ebbtide.client.plans import Emit, Items, Pause, Rpc, Step, Stream
from ebbtide.client.target import Target, Tls
from ebbtide.errors import EbbtideError, InvalidArgumentError, UnavailableError
from ebbtide.status_codes import STATUS_CODES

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
    """The requests of a `Stream`, for a plan that adds them as it goes. None ends them."""

    def put_nowait(self, request: Message | None, /) -> None: ...


class Transport(ABC):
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
    def _open_outbox(self, request_type: type[Message]) -> tuple[Outbox, Stream]: ...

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


class Walk:
    """Steps through a plan, and repeats an RPC that may be retried while the service is away."""

    def __init__(self, plan: Items[Any]) -> None:
        self._plan = plan
        self._pauses = iter(RETRY_PAUSES)
        self._again: Rpc | None = None
        self.step: Step | Emit[Any] | None
        try:
            self.step = next(plan, None)
        except EbbtideError:
            raise
        except (TypeError, ValueError, OverflowError) as error:
            raise InvalidArgumentError(f"The request cannot be sent: {error}") from error

    def answer(self, value: object) -> None:
        if self._again:
            self.step, self._again = self._again, None
        else:
            self._resume(self._plan.send, value)

    def fail(self, error: EbbtideError) -> None:
        step = self.step
        seconds = next(self._pauses, None) if isinstance(error, UnavailableError) else None
        if seconds and isinstance(step, Rpc) and step.retry:
            self.step, self._again = Pause(seconds), step
        else:
            # The gRPC error adds nothing to a traceback but length.
            error.__suppress_context__ = True
            self._resume(self._plan.throw, error)

    def close(self) -> None:
        self._plan.close()

    def _resume(self, resume: Any, value: object) -> None:
        self._pauses = iter(RETRY_PAUSES)
        try:
            self.step = resume(value)
        except StopIteration:
            self.step = None
