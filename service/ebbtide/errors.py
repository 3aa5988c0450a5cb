"""What can go wrong, as the service raises it and as the client raises it again."""


class EbbtideError(Exception):
    """`reason` is the stable ErrorInfo reason; the message is for people."""

    default_reason = "INTERNAL"

    def __init__(self, message: str, *, reason: str | None = None) -> None:
        super().__init__(message)
        self.reason = reason or self.default_reason


class InvalidArgumentError(EbbtideError, ValueError):
    default_reason = "INVALID_ARGUMENT"


class NotFoundError(EbbtideError, LookupError):
    default_reason = "NOT_FOUND"


class AlreadyExistsError(EbbtideError):
    default_reason = "ALREADY_EXISTS"


class FailedPreconditionError(EbbtideError):
    default_reason = "FAILED_PRECONDITION"


class UnauthenticatedError(EbbtideError):
    default_reason = "UNAUTHENTICATED"


class PermissionDeniedError(EbbtideError):
    default_reason = "PERMISSION_DENIED"


class ResourceExhaustedError(EbbtideError):
    """`retry_after` is the seconds to wait before another try, or None if waiting cannot help."""

    default_reason = "RESOURCE_EXHAUSTED"

    def __init__(
        self, message: str, *, reason: str | None = None, retry_after: float | None = None
    ) -> None:
        super().__init__(message, reason=reason)
        self.retry_after = retry_after


class UnavailableError(EbbtideError):
    default_reason = "UNAVAILABLE"


class DeadlineExceededError(EbbtideError):
    default_reason = "DEADLINE_EXCEEDED"
