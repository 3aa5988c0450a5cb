"""Loads an export into an empty namespace, which takes no other writes until that is done."""

import asyncio
from collections.abc import AsyncGenerator, Awaitable, Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import IO, TypeVar

from ebbtide.admin.transfer.lines import Bundle
from ebbtide.admin.transfer.parsing import Contents, Item, read_contents, read_items
from ebbtide.core.context import Context
from ebbtide.core.notes import Wording, embed_wordings, led_by
from ebbtide.errors import FailedPreconditionError
from ebbtide.reading.turns import label_for
from ebbtide_graph.admin import transfer
from ebbtide_graph.admin.sizes import read_limit
from ebbtide_graph.admin.transfer import ImportMark, NamespaceState, RunState
from ebbtide_graph.draft import Draft
from ebbtide_graph.records import Kind, Observation, Receipt

Result = TypeVar("Result")

# A page is one commit. A passage costs far more than any other record.
PAGE_COST = 2500
COST_OF_A_PASSAGE = 10
CHARACTERS_PER_PASSAGE = 400


@dataclass(frozen=True, slots=True, kw_only=True)
class Progress:
    memories: int
    stored: int = 0
    skipped: int = 0
    new_ids: bool = False


async def import_export(
    context: Context, namespace: str, file: IO[bytes]
) -> AsyncGenerator[Progress, None]:
    found = await asyncio.to_thread(read_contents, file, namespace)
    mark = await _claim(context, namespace, found)
    progress = Progress(memories=len(found.memory_ids), new_ids=mark.new_ids)
    if mark.is_finished:
        yield replace(progress, skipped=progress.memories)
        return

    def pages() -> Iterator[list[Item]]:
        return _pages(item for _, item in read_items(file, namespace, new_ids=mark.new_ids))

    async def commit(change: Callable[[Draft], Awaitable[Result]]) -> Result:
        async def as_the_importer(draft: Draft) -> Result:
            await transfer.continue_import(draft, mark)
            return await change(draft)

        return await context.editor.edit(namespace, as_the_importer)

    for page in pages():
        bundles = [each for each in page if isinstance(each, Bundle)]
        present = await context.store.views(namespace, (each.memory.id for each in bundles))
        missing = [each for each in bundles if each.memory.id not in present]
        texts = [_searched(bundle, each) for bundle in missing for each in _searchable(bundle)]
        texts += [each.memory.summary.gist for each in missing if each.memory.summary.gist]
        wordings = await embed_wordings(context.embedder, texts)
        await commit(partial(_put_state, page))
        await commit(partial(_put_memories, missing, wordings))
        progress = replace(
            progress, stored=progress.stored + len(missing), skipped=progress.skipped + len(present)
        )
        yield progress
    # Only now do both ends of every edge exist.
    for page in pages():
        await commit(partial(_put_edges, page))

    async def finish(draft: Draft) -> None:
        transfer.finish_import(draft, mark)

    await commit(finish)
    yield progress


async def _claim(context: Context, namespace: str, found: Contents) -> ImportMark:
    database = context.store.database
    owners = await transfer.owners(database, found.ids)

    async def claim(draft: Draft) -> ImportMark:
        earlier = await transfer.import_mark(database, namespace)
        if earlier and earlier.digest == found.digest:
            return earlier
        held = await transfer.held_ids(database, namespace)
        is_half_imported = earlier is not None and not earlier.is_finished
        if held and held >= found.memory_ids and not is_half_imported:
            return ImportMark(digest=found.digest, new_ids=False, is_finished=True)
        if held or is_half_imported:
            raise FailedPreconditionError(
                f"The namespace {namespace!r} holds other memories. Import into a new namespace, "
                "or erase this one first.",
                reason="NAMESPACE_NOT_EMPTY",
            )
        (await read_limit(database, namespace)).check(namespace, found.size)
        mark = ImportMark(digest=found.digest, new_ids=bool(owners - {namespace}))
        draft.sequence = max(draft.sequence, found.last_sequence)
        transfer.begin_import(draft, mark)
        return mark

    return await context.editor.edit(namespace, claim)


def _searchable(bundle: Bundle) -> Iterable[Observation]:
    """One observation for each wording. An abstraction is found by its present version alone."""
    memory = bundle.memory
    return {
        each.fingerprint: each
        for each in reversed(bundle.observations)
        if not memory.is_abstraction or each.id == memory.wording_id
    }.values()


def _searched(bundle: Bundle, observation: Observation) -> str:
    is_a_turn = bundle.memory.kind is Kind.TURN
    return (label_for(observation.source) if is_a_turn else "") + observation.text


def _pages(items: Iterable[Item]) -> Iterator[list[Item]]:
    page: list[Item] = []
    cost = 0
    for item in items:
        page.append(item)
        cost += 1
        if isinstance(item, Bundle):
            passages = sum(
                1 + len(each.text) // CHARACTERS_PER_PASSAGE for each in _searchable(item)
            )
            cost += len(item.records()) + COST_OF_A_PASSAGE * passages
        if cost >= PAGE_COST:
            yield page
            page, cost = [], 0
    yield page


async def _put_state(page: Sequence[Item], draft: Draft) -> None:
    """Runs come before the events that they made."""
    transfer.put_runs(draft, [each for each in page if isinstance(each, RunState)])
    transfer.put_receipts(draft, [each for each in page if isinstance(each, Receipt)])
    for item in page:
        if isinstance(item, NamespaceState):
            draft.policy = item.policy


async def _put_memories(
    bundles: Sequence[Bundle], wordings: dict[str, Wording], draft: Draft
) -> None:
    present = {each.id for each in await draft.load(each.memory.id for each in bundles)}
    for bundle in bundles:
        if (memory := bundle.memory).id in present:
            continue
        # Not through `save`, which would change when upkeep next looks at it.
        draft.memories[memory.id] = memory
        draft.events += bundle.events
        for observation in bundle.observations:
            draft.observe(observation)
        for each in _searchable(bundle):
            wording = led_by(memory.summary.gist, _searched(bundle, each), wordings)
            draft.add_passages(wording.passages(memory.id, each.fingerprint))


async def _put_edges(page: Sequence[Item], draft: Draft) -> None:
    for item in page:
        for edge in item.edges if isinstance(item, Bundle) else ():
            draft.put_edge(edge)
