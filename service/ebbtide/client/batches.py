"""Streams of notes."""

from collections import deque
from collections.abc import AsyncIterable, Callable, Iterable, Mapping
from typing import Any

from ebbtide import limits
from ebbtide.client import encoding
from ebbtide.client.decoding import decode
from ebbtide.client.plans import (
    Emit,
    Items,
    Open,
    Pause,
    Plan,
    Stream,
    Take,
    call,
    collect,
    iterate,
)
from ebbtide.client.results import Refusal, RememberResult
from ebbtide.client.transport import RETRY_PAUSES, Outbox, Transport, error_for
from ebbtide.errors import (
    DeadlineExceededError,
    EbbtideError,
    InvalidArgumentError,
    UnavailableError,
)
from ebbtide.v1.memory_pb2 import RememberManyRequest

Note = str | Mapping[str, Any]
Notes = Iterable[Note] | AsyncIterable[Note]
NoteResult = RememberResult | Refusal

# How far the notes sent may run ahead of their results.
WINDOW = 512

_END = object()


def _request(namespace: str, note: object) -> RememberManyRequest | Refusal:
    """Refuses here whatever would break the stream, and with it the other notes."""
    try:
        if not isinstance(note, str | Mapping):
            raise InvalidArgumentError(f"A note is a string or a mapping, not {note!r:.80}.")
        fields = {"text": note} if isinstance(note, str) else dict(note)
        request_id = encoding.request_id_or_new(fields.pop("request_id", None))
        request = RememberManyRequest(namespace=namespace, note=encoding.note(fields))
        try:
            request.request_id = request_id
        except (TypeError, ValueError):
            raise InvalidArgumentError(f"request_id cannot be {request_id!r:.80}.") from None
        if request.ByteSize() > limits.MESSAGE_BYTES:
            raise InvalidArgumentError(
                f"The note is too large: text may take {limits.TEXT_BYTES // limits.KIB} KiB "
                f"and metadata {limits.METADATA_BYTES // limits.KIB} KiB."
            )
    except InvalidArgumentError as error:
        return Refusal(error)
    return request


class _Batch:
    """Keeps each note until it has its result, so that a broken stream can be taken up again."""

    def __init__(self, open_outbox: Callable[[], tuple[Outbox, Stream]]) -> None:
        self._open_outbox = open_outbox
        self._outbox, self._stream = open_outbox()
        self._ended = False
        self._answered_on_stream = False
        self.waiting: deque[RememberManyRequest | Refusal] = deque()

    def open(self) -> Open:
        return Open(self._stream)

    def add(self, entry: RememberManyRequest | Refusal) -> None:
        self.waiting.append(entry)
        if not isinstance(entry, Refusal):
            self._outbox.put_nowait(entry)

    def end(self) -> None:
        self._ended = True
        self._outbox.put_nowait(None)

    def next_result(self) -> Plan[NoteResult]:
        if isinstance(refusal := self.waiting[0], Refusal):
            self.waiting.popleft()
            return refusal
        response = yield from self._next_response()
        self.waiting.popleft()
        if response.HasField("error"):
            error = response.error
            return Refusal(error_for(error.code, error.message, error.reason))
        return decode(RememberResult, response.result)

    def _next_response(self) -> Plan[Any]:
        pauses = iter(RETRY_PAUSES)
        while True:
            try:
                response = yield self._stream
            except UnavailableError:
                if (seconds := next(pauses, None)) is None:
                    raise
                yield Pause(seconds)
            except DeadlineExceededError:
                # The timeout bounds the wait for progress, not the length of a batch.
                if not self._answered_on_stream:
                    raise
            else:
                if response is None:
                    raise EbbtideError("The service ended the stream before the last note.")
                self._answered_on_stream = True
                return response
            self._resend()

    def _resend(self) -> None:
        self._outbox.put_nowait(None)
        self._outbox, self._stream = self._open_outbox()
        self._answered_on_stream = False
        for _ in range(len(self.waiting)):
            self.add(self.waiting.popleft())
        if self._ended:
            self.end()


class BatchCalls(Transport):
    @call
    def remember_many(self, notes: Notes) -> Plan[list[NoteResult]]:
        """Stores strings, or mappings of `remember`'s arguments, and returns a result for each.

        A bad note gets a result whose `error` is set, and the others are stored.
        """
        return collect(self._stream_notes(notes))

    @iterate
    def remember_each(self, notes: Notes) -> Items[NoteResult]:
        """`remember_many` for progress bars and long inputs: yields each result as it comes."""
        return self._stream_notes(notes)

    def _stream_notes(self, notes: Notes) -> Items[NoteResult]:
        if isinstance(notes, str | bytes | Mapping):
            raise InvalidArgumentError("Give a list of notes here, or one note to `remember`.")
        source = aiter(notes) if isinstance(notes, AsyncIterable) else iter(notes)
        batch = _Batch(lambda: self._open_outbox(RememberManyRequest))
        try:
            yield batch.open()
            while (note := (yield Take(source, _END))) is not _END:
                batch.add(_request(self.namespace, note))
                if len(batch.waiting) >= WINDOW:
                    yield Emit((yield from batch.next_result()))
            batch.end()
            while batch.waiting:
                yield Emit((yield from batch.next_result()))
        finally:
            batch.end()
