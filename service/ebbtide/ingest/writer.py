"""Queues notes by namespace, so that those which arrive together share one commit."""

import asyncio
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass

from ebbtide.core.context import Context
from ebbtide.core.notes import Note, Remembered
from ebbtide.core.reading import Prepared, prepare
from ebbtide.errors import EbbtideError, ResourceExhaustedError
from ebbtide.ingest.remember import remember

MOST_WAITING_NOTES = 8192
# A batch holds its namespace's turn, so its cost is capped. A passage costs 1.
BATCH_COST = 256
COST_OF_JUDGING = 8

Answer = asyncio.Future[Remembered | EbbtideError]


@dataclass(frozen=True, slots=True)
class _Waiting:
    note: Note
    prepared: Prepared
    answer: Answer

    @property
    def cost(self) -> int:
        is_judged = self.note.judge and self.prepared.reading.facts
        return len(self.prepared.wording.windows) * (COST_OF_JUDGING if is_judged else 1)


class Writer:
    def __init__(self, context: Context) -> None:
        self._context = context
        self._queues: dict[str, deque[_Waiting]] = {}
        self._workers: set[asyncio.Task[None]] = set()
        self.waiting = 0

    async def submit(self, namespace: str, notes: Sequence[Note]) -> list[Answer]:
        """An answer comes once its note is on disk. Cancelling drops a waiting note."""
        if self.waiting + len(notes) > MOST_WAITING_NOTES:
            raise ResourceExhaustedError(
                f"More than {MOST_WAITING_NOTES} notes are waiting. Try again shortly.",
                reason="OVERLOADED",
            )
        self.waiting += len(notes)
        try:
            prepared = await self._prepare(notes)
        except BaseException:
            self.waiting -= len(notes)
            raise
        loop = asyncio.get_running_loop()
        queued = [_Waiting(*each, loop.create_future()) for each in prepared]
        if namespace not in self._queues:
            self._queues[namespace] = deque()
            worker = asyncio.create_task(self._drain(namespace))
            self._workers.add(worker)
            worker.add_done_callback(self._workers.discard)
        self._queues[namespace].extend(queued)
        return [each.answer for each in queued]

    async def preview(self, namespace: str, note: Note) -> Remembered | EbbtideError:
        prepared = await self._prepare([note])
        [result] = await remember(self._context, namespace, prepared, dry_run=True)
        return result

    async def close(self) -> None:
        await asyncio.gather(*self._workers)

    async def _prepare(self, notes: Sequence[Note]) -> list[tuple[Note, Prepared]]:
        readings = await self._context.reader.read([each.text for each in notes])
        return list(zip(notes, await prepare(self._context, readings), strict=True))

    async def _drain(self, namespace: str) -> None:
        while batch := self._take_batch(self._queues[namespace]):
            try:
                results = await remember(
                    self._context, namespace, [(each.note, each.prepared) for each in batch]
                )
            except Exception as error:
                for waiting in batch:
                    if not waiting.answer.done():
                        waiting.answer.set_exception(error)
                        # A stream that ends on its first failure never reads the rest.
                        waiting.answer.exception()
            else:
                for waiting, result in zip(batch, results, strict=True):
                    if not waiting.answer.done():
                        waiting.answer.set_result(result)
        del self._queues[namespace]

    def _take_batch(self, queue: deque[_Waiting]) -> list[_Waiting]:
        batch: list[_Waiting] = []
        cost = 0
        while queue and cost < BATCH_COST:
            waiting = queue.popleft()
            self.waiting -= 1
            if not waiting.answer.cancelled():
                batch.append(waiting)
                cost += waiting.cost
        return batch
