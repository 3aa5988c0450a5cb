"""Feeds a stream of notes to the writer, and answers each in order."""

import asyncio
from collections import deque
from collections.abc import AsyncGenerator, AsyncIterator
from datetime import datetime
from itertools import groupby

from ebbtide.api import messages, validation
from ebbtide.core.context import Clock
from ebbtide.core.notes import Note, Remembered
from ebbtide.errors import EbbtideError
from ebbtide.ingest.writer import Answer, Writer
from ebbtide.v1 import memory_pb2

# How far reading may run ahead of embedding, and embedding ahead of the commits.
WINDOW = 128
# However few notes that is, reading rests while this much has no answer yet.
WINDOW_BYTES = 512 * 1024

Checked = tuple[str, Note] | EbbtideError


class NoteStream:
    """Three stages joined by bounded queues. None in a queue marks its end."""

    def __init__(self, writer: Writer, clock: Clock) -> None:
        self._writer = writer
        self._clock = clock
        self._checked: asyncio.Queue[Checked | None] = asyncio.Queue(WINDOW)
        self._answers: asyncio.Queue[Answer | EbbtideError | None] = asyncio.Queue()
        self._has_room = asyncio.Event()
        self._unanswered_sizes: deque[int] = deque()
        self._unanswered_bytes = 0
        self._has_answered = asyncio.Event()
        self._failure: Exception | None = None

    async def answer(
        self, requests: AsyncIterator[memory_pb2.RememberManyRequest]
    ) -> AsyncGenerator[memory_pb2.RememberManyResponse, None]:
        stages = [asyncio.create_task(self._read(requests)), asyncio.create_task(self._submit())]
        try:
            index = 0
            while (answer := await self._answers.get()) is not None:
                self._has_room.set()
                result = answer if isinstance(answer, EbbtideError) else await answer
                yield _response(index, result, self._clock())
                index += 1
                self._unanswered_bytes -= self._unanswered_sizes.popleft()
                self._has_answered.set()
            if self._failure:
                raise self._failure
        finally:
            for stage in stages:
                stage.cancel()
            while not self._answers.empty():
                if isinstance(unanswered := self._answers.get_nowait(), asyncio.Future):
                    unanswered.cancel()

    async def _read(self, requests: AsyncIterator[memory_pb2.RememberManyRequest]) -> None:
        try:
            async for request in requests:
                self._unanswered_sizes.append(request.ByteSize())
                self._unanswered_bytes += self._unanswered_sizes[-1]
                await self._checked.put(_check(request))
                while self._unanswered_bytes > WINDOW_BYTES:
                    self._has_answered.clear()
                    await self._has_answered.wait()
        except Exception as error:
            self._failure = error
        await self._checked.put(None)

    async def _submit(self) -> None:
        try:
            while True:
                while self._answers.qsize() > 2 * WINDOW:
                    self._has_room.clear()
                    await self._has_room.wait()
                ready = [await self._checked.get()]
                ready += [self._checked.get_nowait() for _ in range(self._checked.qsize())]
                await self._submit_in_order([each for each in ready if each is not None])
                if ready[-1] is None:
                    break
        except Exception as error:
            self._failure = error
        self._answers.put_nowait(None)

    async def _submit_in_order(self, ready: list[Checked]) -> None:
        for namespace, group in groupby(
            ready, lambda each: each[0] if isinstance(each, tuple) else None
        ):
            items = list(group)
            answers: list[Answer | EbbtideError] = [
                each for each in items if isinstance(each, EbbtideError)
            ]
            if namespace is not None:
                notes = [each[1] for each in items if isinstance(each, tuple)]
                answers.extend(await self._writer.submit(namespace, notes))
            for answer in answers:
                self._answers.put_nowait(answer)


def _check(request: memory_pb2.RememberManyRequest) -> Checked:
    try:
        return validation.namespace(request.namespace), validation.note(
            request.note, request.request_id
        )
    except EbbtideError as refusal:
        return refusal


def _response(
    index: int, result: Remembered | EbbtideError, now: datetime
) -> memory_pb2.RememberManyResponse:
    if isinstance(result, Remembered):
        return memory_pb2.RememberManyResponse(index=index, result=messages.remembered(result, now))
    return memory_pb2.RememberManyResponse(index=index, error=messages.note_error(result))
