"""A belief's whole chain, with the evidence and the reasons."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, takewhile, zip_longest

from ebbtide.beliefs.changes import no_such_memory
from ebbtide.core.context import Context
from ebbtide.core.reply_sizes import most_bytes
from ebbtide.limits import PAGE_BYTES
from ebbtide_graph.beliefs.chains import stored_chain
from ebbtide_graph.records import EdgeType, Event, MemoryView, Observation, State

PERIODS_PER_PAGE = 50
ITEMS_PER_PERIOD = 1000


@dataclass(frozen=True, slots=True, kw_only=True)
class Period:
    view: MemoryView
    reason: str
    observations: Sequence[Observation]
    events: Sequence[Event]
    source_ids: Sequence[str]


async def history_page(
    context: Context, namespace: str, memory_id: str, first_period: int, first_item: int
) -> tuple[list[Period], tuple[int, int] | None]:
    """A page, and the period and item at which the next begins, if there is one."""
    store = context.store
    chain = [link.id for link in await stored_chain(store, namespace, [memory_id])]
    if not chain:
        raise no_such_memory(namespace, memory_id)
    views = await store.views(namespace, chain[first_period : first_period + PERIODS_PER_PAGE])
    periods: list[Period] = []
    room, skip = PAGE_BYTES, first_item
    for number, view in enumerate(views.values(), start=first_period):
        ids = [view.memory.id]
        observations = await store.observations(namespace, ids, skip, ITEMS_PER_PERIOD + 1)
        events = await store.events(namespace, ids, skip, ITEMS_PER_PERIOD + 1)
        sources = (await _source_ids(context, view))[skip:]
        room -= most_bytes(view)
        sizes = _running_sizes(observations, events, sources)
        fitting = list(takewhile(room.__ge__, sizes[:ITEMS_PER_PERIOD]))
        taken = len(fitting)
        periods.append(
            Period(
                view=view,
                reason=await _reason_it_ended(context, view),
                observations=observations[:taken],
                events=events[:taken],
                source_ids=sources[:taken],
            )
        )
        if taken < len(sizes):
            return periods, (number, skip + taken)
        room, skip = room - max(fitting, default=0), 0
    following = first_period + PERIODS_PER_PAGE
    return periods, (following, 0) if following < len(chain) else None


def _running_sizes(
    observations: Sequence[Observation], events: Sequence[Event], sources: Sequence[str]
) -> list[int]:
    """The bytes that the first one, two, ... items of all three lists take."""
    columns = zip_longest(
        map(most_bytes, observations),
        map(most_bytes, events),
        map(most_bytes, sources),
        fillvalue=0,
    )
    return list(accumulate(sum(each) for each in columns))


async def _source_ids(context: Context, view: MemoryView) -> list[str]:
    memory = view.memory
    if not memory.is_abstraction:
        return []
    edges = await context.store.edges(memory.namespace, [memory.id], [EdgeType.ABSTRACTS])
    return sorted(edge.end for edge in edges if edge.start == memory.id)


async def _reason_it_ended(context: Context, view: MemoryView) -> str:
    memory = view.memory
    if memory.state_at(context.clock()) is not State.RETIRED:
        return ""
    if memory.ends_at == memory.expires_at:
        return "It expired."
    return await context.store.reason_for_retiring(memory.namespace, memory.id)
