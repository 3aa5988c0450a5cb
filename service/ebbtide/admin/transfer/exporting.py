"""Exports a namespace as it stood at one moment, while writers go on.

Each commit marks what it touches with its revision. Memories are copied to a temporary file, then
those that changed meanwhile, and only the last few with the namespace held still.
"""

from collections.abc import AsyncGenerator, AsyncIterator, Iterator, Sequence
from tempfile import TemporaryFile
from typing import IO

from ebbtide import limits
from ebbtide.admin.transfer.lines import (
    Bundle,
    closing_line,
    header_line,
    record_line,
)
from ebbtide.admin.transfer.schema import Record
from ebbtide.core.context import Context
from ebbtide.errors import UnavailableError
from ebbtide_graph.admin import transfer
from ebbtide_graph.admin.holding import holding
from ebbtide_graph.admin.transfer import Stamp
from ebbtide_graph.database import Row
from ebbtide_graph.records import EdgeType
from ebbtide_graph.store import Store

RECORDS_PER_PAGE = 2000
# Few enough to copy while writers wait.
FEW_MEMORIES = 200
MOST_PASSES = 8
PART_BYTES = 256 * limits.KIB


async def export(context: Context, namespace: str) -> AsyncGenerator[list[str], None]:
    part: list[str] = []
    size = 0
    with TemporaryFile() as file:
        async for line in _lines(context, namespace, _Copy(context.store, namespace, file)):
            part.append(line)
            size += len(line)
            if size > PART_BYTES:
                yield part
                part, size = [], 0
    yield part


async def _lines(context: Context, namespace: str, copy: "_Copy") -> AsyncIterator[str]:
    database = context.store.database
    await context.usage.flush()
    for _ in range(MOST_PASSES):
        if await copy.catch_up(await _settled_properties(context, namespace)) <= FEW_MEMORIES:
            break
    async with context.editor.turn(namespace), holding(database, namespace) as held:
        properties = _open(namespace, held.properties)
        if properties:
            await copy.catch_up(properties)
        runs = await transfer.runs(database, namespace)

    yield header_line(namespace, context.clock().isoformat())
    opening: list[Record] = [transfer.namespace_state(properties), *runs]
    records = len(opening)
    for record in opening:
        yield record_line(record)
    for line in copy.lines() if properties else ():
        records += 1
        yield line
    # Receipts never change, so they can be read afterwards.
    async for receipt in transfer.receipts(database, namespace, properties.get("revision", 0)):
        records += 1
        yield record_line(receipt)
    now = await _settled_properties(context, namespace)
    if now.get("erased_in") != properties.get("erased_in"):
        raise UnavailableError(f"{namespace!r} was erased during the export.")
    yield closing_line(records)


async def _settled_properties(context: Context, namespace: str) -> Row:
    """Every commit up to the revision that this gives can be read whole."""
    async with holding(context.store.database, namespace) as held:
        return _open(namespace, held.properties)


def _open(namespace: str, properties: Row) -> Row:
    if unfinished := properties.get("closed"):
        raise UnavailableError(f"{namespace!r} is still {unfinished}.", reason="NAMESPACE_CLOSED")
    return properties


class _Copy:
    """The lines of each memory, in a file. Where one was copied twice the later copy counts."""

    def __init__(self, store: Store, namespace: str, file: IO[bytes]) -> None:
        self._store = store
        self._namespace = namespace
        self._file = file
        self._places: dict[str, tuple[int, int]] = {}
        self._order: list[str] = []
        self._revision = -1

    async def catch_up(self, properties: Row) -> int:
        """Copies what has changed since the last call, and says how many memories that was."""
        revision = properties.get("revision", 0)
        if revision == self._revision:
            return 0
        stamps = await transfer.stamps(self._store.database, self._namespace)
        changed = [
            each for each in stamps if each.revision > self._revision or each.id not in self._places
        ]
        for ids in _pages(changed):
            for bundle in await self._read(ids):
                lines = "".join(map(record_line, bundle.records())).encode()
                self._places[bundle.memory.id] = self._file.tell(), len(lines)
                self._file.write(lines)
        self._order = [each.id for each in stamps]
        self._revision = revision
        return len(changed)

    def lines(self) -> Iterator[str]:
        for memory_id in self._order:
            offset, length = self._places[memory_id]
            self._file.seek(offset)
            yield from map(bytes.decode, self._file.read(length).splitlines(keepends=True))

    async def _read(self, ids: Sequence[str]) -> list[Bundle]:
        store, namespace = self._store, self._namespace
        bundles = {
            each: Bundle(view.memory) for each, view in (await store.views(namespace, ids)).items()
        }
        # What a commit moved in between belongs to a memory that the next pass copies again.
        for observation in await store.observations(namespace, bundles):
            if observation.memory_id in bundles:
                bundles[observation.memory_id].observations.append(observation)
        for event in await store.events(namespace, bundles):
            bundles[event.memory_id].events.append(event)
        edges = await store.edges(namespace, bundles, list(EdgeType))
        for edge in sorted(edges, key=lambda each: each.key):
            if edge.start in bundles:
                bundles[edge.start].edges.append(edge)
        return list(bundles.values())


def _pages(stamps: Sequence[Stamp]) -> Iterator[list[str]]:
    page: list[str] = []
    records = 0
    for stamp in stamps:
        page.append(stamp.id)
        records += 1 + stamp.size
        if records >= RECORDS_PER_PAGE:
            yield page
            page, records = [], 0
    if page:
        yield page
