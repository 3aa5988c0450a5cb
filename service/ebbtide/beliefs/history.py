"""A belief's whole chain, with the evidence and the reasons."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, takewhile, zip_longest

from ebbtide.beliefs.changes import no_such_memory
from ebbtide.core.context import Context
from ebbtide.core.reply_sizes import most_bytes
from ebbtide.limits import PAGE_BYTES
from ebbtide_graph.beliefs.chains import Outline, outline
from ebbtide_graph.records import Edge, EdgeType, Event, MemoryView, Observation, State
from ebbtide_graph.store import UNLIMITED

PERIODS_PER_PAGE = 250
ITEMS_PER_PERIOD = 1000
# Small periods are read together, up to this much. A record counts as some characters more.
READ_TOGETHER = PAGE_BYTES // 3
CHARACTERS_OF_A_RECORD = 1000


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
    chain = await outline(store, namespace, memory_id, first_period, PERIODS_PER_PAGE + 1)
    if not (chain or await store.views(namespace, [memory_id])):
        raise no_such_memory(namespace, memory_id)
    numbers = {each.id: number for number, each in enumerate(chain, start=first_period)}
    periods: list[Period] = []
    room, skip = PAGE_BYTES, first_item
    for group in _groups(chain[:PERIODS_PER_PAGE], first_is_alone=skip > 0):
        most = min(ITEMS_PER_PERIOD, PAGE_BYTES // max(each.characters for each in group))
        limit = most + 1 if len(group) == 1 else UNLIMITED
        for period in await _read(context, namespace, [x.id for x in group], skip, limit):
            room -= most_bytes(period.view)
            sizes = _running_sizes(period.observations, period.events, period.source_ids)
            fitting = list(takewhile(room.__ge__, sizes[:most]))
            taken = len(fitting)
            periods.append(
                replace(
                    period,
                    observations=period.observations[:taken],
                    events=period.events[:taken],
                    source_ids=period.source_ids[:taken],
                )
            )
            if taken < len(sizes):
                return periods, (numbers[period.view.memory.id], skip + taken)
            room -= max(fitting, default=0)
        skip = 0
    return periods, (first_period + PERIODS_PER_PAGE, 0) if len(chain) > PERIODS_PER_PAGE else None


def _groups(chain: Sequence[Outline], *, first_is_alone: bool) -> Iterator[list[Outline]]:
    group: list[Outline] = []
    size = READ_TOGETHER if first_is_alone else 0
    for each in chain:
        own = (1 + each.observations) * each.characters
        own += (1 + each.observations + each.events) * CHARACTERS_OF_A_RECORD
        if group and size + own > READ_TOGETHER:
            yield group
            group, size = [], 0
        group.append(each)
        size += own
    if group:
        yield group


async def _read(
    context: Context, namespace: str, ids: Sequence[str], skip: int, limit: int
) -> list[Period]:
    """`skip` and `limit` count over all of them, so they are for a period that is read alone."""
    store = context.store
    views = await store.views(namespace, ids)
    observations: defaultdict[str, list[Observation]] = defaultdict(list)
    for observation in await store.observations(namespace, ids, skip, limit):
        observations[observation.memory_id].append(observation)
    events: defaultdict[str, list[Event]] = defaultdict(list)
    for event in await store.events(namespace, ids, skip, limit):
        events[event.memory_id].append(event)
    edges: defaultdict[tuple[str, EdgeType], list[Edge]] = defaultdict(list)
    for edge in await store.edges(namespace, ids, [EdgeType.ABSTRACTS, EdgeType.RETIRED_BY]):
        edges[edge.start, edge.type].append(edge)
    return [
        Period(
            view=view,
            reason=await _reason_it_ended(context, view, edges[name, EdgeType.RETIRED_BY]),
            observations=observations[name],
            events=events[name],
            source_ids=sorted(each.end for each in edges[name, EdgeType.ABSTRACTS])[skip:],
        )
        for name, view in views.items()
    ]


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


async def _reason_it_ended(context: Context, view: MemoryView, pointers: Sequence[Edge]) -> str:
    memory = view.memory
    if memory.state_at(context.clock()) is not State.RETIRED:
        return ""
    if memory.ends_at == memory.expires_at:
        return "It expired."
    if pointers and pointers[0].reason is not None:
        return pointers[0].reason
    return await context.store.reason_for_retiring(memory.namespace, memory.id)
