"""Streams of notes."""

from collections import deque
from collections.abc import AsyncGenerator, AsyncIterable, Iterable, Mapping
from contextlib import closing
from typing import Any

from ebbtide import limits
from ebbtide.client import encoding
from ebbtide.client.decoding import decode
from ebbtide.client.methods import call, iterate
from ebbtide.client.patience import Patience
from ebbtide.client.results import Refusal, RememberResult
from ebbtide.client.transport import Transport, error_for
from ebbtide.errors import (
    DeadlineExceededError,
    EbbtideError,
    InvalidArgumentError,
    ResourceExhaustedError,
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

    def __init__(self, client: Transport) -> None:
        self._client = client
        self._ended = False
        self.waiting: deque[RememberManyRequest | Refusal] = deque()
        self._open()

    def _open(self) -> None:
        self._outbox, requests = self._client._outbox()
        self._stream = self._client._stream(RememberManyRequest, requests)
        self._answered_on_stream = False

    def close(self) -> None:
        self._stream.cancel()
        self._outbox.put_nowait(None)

    def add(self, entry: RememberManyRequest | Refusal) -> None:
        self.waiting.append(entry)
        if not isinstance(entry, Refusal):
            self._outbox.put_nowait(entry)

    def end(self) -> None:
        self._ended = True
        self._outbox.put_nowait(None)

    async def next_result(self) -> NoteResult:
        if isinstance(refusal := self.waiting[0], Refusal):
            self.waiting.popleft()
            return refusal
        response = await self._next_response()
        self.waiting.popleft()
        if response.HasField("error"):
            error = response.error
            return Refusal(error_for(error.code, error.message, error.reason))
        return decode(RememberResult, response.result)

    async def _next_response(self) -> Any:
        patience = None
        while True:
            try:
                response = await self._stream.read()
            except (UnavailableError, ResourceExhaustedError) as error:
                patience = patience or Patience(self._client._timeout, is_repeatable=True)
                await self._client._pause(patience.pause_after(error))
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
        self.close()
        self._open()
        for _ in range(len(self.waiting)):
            self.add(self.waiting.popleft())
        if self._ended:
            self.end()


class BatchCalls(Transport):
    @call
    async def remember_many(self, notes: Notes) -> list[NoteResult]:
        """Stores strings, or mappings of `remember`'s arguments, and returns a result for each.

        A bad note gets a result whose `error` is set, and the others are stored.
        """
        return [result async for result in self._stream_notes(notes)]

    @iterate
    def remember_each(self, notes: Notes) -> AsyncGenerator[NoteResult, None]:
        """`remember_many` for progress bars and long inputs: yields each result as it comes."""
        return self._stream_notes(notes)

    async def _stream_notes(self, notes: Notes) -> AsyncGenerator[NoteResult, None]:
        if isinstance(notes, str | bytes | Mapping):
            raise InvalidArgumentError("Give a list of notes here, or one note to `remember`.")
        with encoding.checked():
            source = aiter(notes) if isinstance(notes, AsyncIterable) else iter(notes)
        with closing(_Batch(self)) as batch:
            while (note := await self._take(source, _END)) is not _END:
                batch.add(_request(self.namespace, note))
                if len(batch.waiting) >= WINDOW:
                    yield await batch.next_result()
            batch.end()
            while batch.waiting:
                yield await batch.next_result()
