"""Lists open disputes with both their sides."""

from collections.abc import Sequence
from dataclasses import dataclass

from ebbtide.core.context import Context
from ebbtide.core.reply_sizes import most_bytes
from ebbtide.limits import PAGE_BYTES
from ebbtide_graph import review
from ebbtide_graph.records import Edge, MemoryView

LARGEST_PAGE = 200


@dataclass(frozen=True, slots=True)
class Dispute:
    edge: Edge
    older: MemoryView
    newer: MemoryView


async def page_of_disputes(
    context: Context, namespace: str, subject: str | None, after: Sequence[int], size: int
) -> tuple[list[Dispute], Sequence[int]]:
    """A page, and the position after which the next begins, which is empty after the last."""
    store, size = context.store, min(size, LARGEST_PAGE)
    edges = await review.disputes(
        store.database, namespace, subject=subject, after=after, limit=size + 1, now=context.clock()
    )
    ids = [x for each in edges.values() for x in (each.start, each.end)]
    size = min(size, max(1, len(await store.fitting(namespace, ids, PAGE_BYTES)) // 2))
    views = await store.views(namespace, ids[: 2 * size])
    page: list[Dispute] = []
    room = PAGE_BYTES
    for number, (position, edge) in enumerate(edges.items()):
        sides = [views[each] for each in (edge.start, edge.end) if each in views]
        room -= sum(map(most_bytes, sides))
        if number == size or (page and room < 0):
            return page, after
        if len(sides) == 2:
            page.append(Dispute(edge, *sides))
        after = position
    return page, ()
