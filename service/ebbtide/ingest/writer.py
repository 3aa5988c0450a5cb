"""Queues notes by namespace, so that those which arrive together share one commit."""

import asyncio
from collections import Counter, deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ebbtide.core.context import Context
from ebbtide.core.notes import Note, Remembered
from ebbtide.core.reading import Prepared, prepare
from ebbtide.errors import EbbtideError, ResourceExhaustedError
from ebbtide.ingest.remember import remember
from ebbtide.limits import KIB
from ebbtide_graph.admin.sizes import SizeLimit, read_limit, size_of
from ebbtide_graph.errors import NamespaceFullError
from ebbtide_graph.tenants import working_for
from ebbtide_graph.turns import Turns

# Notes wait by their size, as a size limit counts it: for one namespace, and for all.
MOST_WAITING = 8 * KIB * KIB
MOST_WAITING_IN_ALL = 64 * KIB * KIB
RETRY_SECONDS = 2.0
# Text is cut up for the models while all other calls wait, so only this much at a time.
READ_TOGETHER = 64 * KIB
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

    def settle(self, result: Remembered | EbbtideError) -> None:
        if not self.answer.done():
            self.answer.set_result(result)


class Writer:
    def __init__(self, context: Context) -> None:
        self._context = context
        self._queues: dict[str, deque[_Waiting]] = {}
        self._workers: set[asyncio.Task[None]] = set()
        self._waiting: Counter[str] = Counter()
        self._reading = Turns(
            total=32 * READ_TOGETHER, alone=4 * READ_TOGETHER, in_company=2 * READ_TOGETHER
        )
        # Those that have met their size limit, where a note is measured before the models read it.
        self._filled: set[str] = set()

    async def submit(self, namespace: str, notes: Sequence[Note]) -> list[Answer]:
        """An answer comes once its note is on disk. Cancelling drops a waiting note."""
        self._check_backlog(namespace)
        size = sum(map(_size, notes))
        self._waiting[namespace] += size
        try:
            with working_for(namespace):
                refusals = (
                    await self._too_big(namespace, notes) if namespace in self._filled else {}
                )
                if not refusals:
                    self._filled.discard(namespace)
                taken = [each for number, each in enumerate(notes) if number not in refusals]
                prepared = iter(await self._prepare(taken))
        finally:
            self._waiting -= Counter({namespace: size})
        answers: list[Answer] = [asyncio.get_running_loop().create_future() for _ in notes]
        for number, answer in enumerate(answers):
            if number in refusals:
                answer.set_result(refusals[number])
            else:
                self._enqueue(namespace, _Waiting(*next(prepared), answer))
        return answers

    async def preview(self, namespace: str, note: Note) -> Remembered | EbbtideError:
        if refusals := await self._too_big(namespace, [note]):
            return refusals[0]
        prepared = await self._prepare([note])
        [result] = await remember(self._context, namespace, prepared, dry_run=True)
        return result

    async def close(self) -> None:
        await asyncio.gather(*self._workers)

    def _check_backlog(self, namespace: str) -> None:
        own = self._waiting[namespace]
        if own >= MOST_WAITING or (own and self._waiting.total() >= MOST_WAITING_IN_ALL):
            raise ResourceExhaustedError(
                f"Too many notes are waiting: the limit is {MOST_WAITING:,} characters for a "
                f"namespace, and {MOST_WAITING_IN_ALL:,} in all. Try again in {RETRY_SECONDS} s.",
                reason="OVERLOADED",
                retry_after=RETRY_SECONDS,
            )

    async def _too_big(self, namespace: str, notes: Sequence[Note]) -> dict[int, EbbtideError]:
        """By position. A retry of a note that is stored needs no room."""
        store = self._context.store
        limit = await read_limit(store.database, namespace)
        if not limit.max_size:
            return {}
        stored = await store.receipts(namespace, [x.request_id for x in notes if x.request_id])
        return {
            number: refusal
            for number, note in enumerate(notes)
            if note.request_id not in stored and (refusal := _refusal(limit, namespace, note))
        }

    async def _prepare(self, notes: Sequence[Note]) -> list[tuple[Note, Prepared]]:
        prepared = []
        for group in _groups(notes):
            async with self._reading.take(sum(map(_size, group))):
                readings = await self._context.reader.read([each.text for each in group])
                prepared += await prepare(self._context, readings)
        return list(zip(notes, prepared, strict=True))

    def _enqueue(self, namespace: str, waiting: _Waiting) -> None:
        if namespace not in self._queues:
            self._queues[namespace] = deque()
            with working_for(namespace):
                worker = asyncio.create_task(self._drain(namespace))
            self._workers.add(worker)
            worker.add_done_callback(self._workers.discard)
        self._queues[namespace].append(waiting)
        self._waiting[namespace] += _size(waiting.note)

    async def _drain(self, namespace: str) -> None:
        while batch := self._take_batch(namespace):
            try:
                await self._store(namespace, batch)
            except Exception as error:
                for waiting in batch:
                    if not waiting.answer.done():
                        waiting.answer.set_exception(error)
                        # A stream that ends on its first failure never reads the rest.
                        waiting.answer.exception()
        del self._queues[namespace]

    async def _store(self, namespace: str, batch: Sequence[_Waiting]) -> None:
        notes = [(each.note, each.prepared) for each in batch]
        try:
            results = await remember(self._context, namespace, notes)
        except NamespaceFullError as error:
            self._filled.add(namespace)
            if len(batch) == 1:
                batch[0].settle(_as_refusal(error))
                return
            # Some may still fit.
            for waiting in batch:
                if refusals := await self._too_big(namespace, [waiting.note]):
                    waiting.settle(refusals[0])
                else:
                    await self._store(namespace, [waiting])
        else:
            for waiting, result in zip(batch, results, strict=True):
                waiting.settle(result)

    def _take_batch(self, namespace: str) -> list[_Waiting]:
        queue = self._queues[namespace]
        batch: list[_Waiting] = []
        cost = 0
        while queue and cost < BATCH_COST:
            waiting = queue.popleft()
            self._waiting -= Counter({namespace: _size(waiting.note)})
            if not waiting.answer.cancelled():
                batch.append(waiting)
                cost += waiting.cost
        return batch


def _size(note: Note) -> int:
    return size_of(note.text, note.metadata_json)


def _groups(notes: Sequence[Note]) -> Iterator[list[Note]]:
    group: list[Note] = []
    size = 0
    for note in notes:
        if group and size + _size(note) > READ_TOGETHER:
            yield group
            group, size = [], 0
        group.append(note)
        size += _size(note)
    if group:
        yield group


def _refusal(limit: SizeLimit, namespace: str, note: Note) -> EbbtideError | None:
    try:
        limit.check(namespace, _size(note))
    except NamespaceFullError as error:
        return _as_refusal(error)
    return None


def _as_refusal(error: NamespaceFullError) -> EbbtideError:
    return ResourceExhaustedError(str(error), reason="NAMESPACE_FULL")
