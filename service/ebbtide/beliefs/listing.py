"""Reads memories by id, by key and by the page."""

from collections.abc import Sequence

from ebbtide.beliefs.changes import no_such_memory
from ebbtide.core.context import Context
from ebbtide.core.reply_sizes import most_bytes
from ebbtide.errors import NotFoundError
from ebbtide.limits import PAGE_BYTES
from ebbtide_graph.ingest import lookups
from ebbtide_graph.records import Condition, MemoryView, State

# How many memories one page may test against conditions, so that its cost is bounded.
MOST_TESTED = 5000


async def get(context: Context, namespace: str, memory_id: str) -> MemoryView:
    for view in (await context.store.views(namespace, [memory_id])).values():
        return view
    raise no_such_memory(namespace, memory_id)


async def get_by_key(context: Context, namespace: str, subject: str, key: str) -> MemoryView:
    holders = await lookups.key_holders(context.store, namespace, [(subject, key, context.clock())])
    for view in (await context.store.views(namespace, holders[0])).values():
        if view.memory.state is not State.RETIRED:
            return view
    about = f" for the subject {subject!r}" if subject else ""
    raise NotFoundError(f"The key {key!r} has no current value{about}.", reason="KEY_NOT_FOUND")


async def list_page(
    context: Context,
    namespace: str,
    *,
    states: Sequence[State],
    subject: str | None,
    where: Sequence[Condition],
    size: int,
    after: int,
) -> tuple[list[MemoryView], int | None]:
    """A page, and the sequence number after which the next begins, if there may be one."""
    store, step = context.store, max(size, 500) if where else size
    page: list[MemoryView] = []
    page_bytes = 0
    for _ in range(0, MOST_TESTED, step):
        sequences = await store.page_of_ids(
            namespace,
            after=after,
            limit=step + 1,
            states=states,
            subject=subject,
            now=context.clock(),
        )
        ids = await store.matching(namespace, [*sequences], where) if where else [*sequences]
        read = await store.fitting(namespace, ids[: size - len(page)], PAGE_BYTES - page_bytes + 1)
        for view in (await store.matching_views(namespace, read, where)).values():
            page_bytes += most_bytes(view)
            if page and page_bytes > PAGE_BYTES:
                return page, page[-1].memory.sequence
            page.append(view)
        if len(read) < len(ids):
            return page, sequences[read[-1]] if read else after
        if len(sequences) <= step:
            return page, None
        after = max(sequences.values())
    return page, after
