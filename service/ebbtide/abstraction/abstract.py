"""A dream's sixth phase: folds redundant memories, first by template and then by meaning."""

from collections import Counter
from dataclasses import dataclass, replace
from datetime import datetime

from ebbtide.abstraction.by_meaning import fold_by_meaning
from ebbtide.abstraction.by_template import fold_by_template, foldable
from ebbtide.abstraction.create import ESTABLISHED
from ebbtide.abstraction.editing import (
    LEAST_FOR_A_LONE_RHYTHM,
    Abstractor,
    has_a_lone_rhythm,
    settled,
)
from ebbtide.abstraction.rules.membership import must_stand_alone
from ebbtide.core.context import Context
from ebbtide.core.job import Backlog, Page
from ebbtide.core.paging import MOST_COUNTED
from ebbtide_graph.abstraction import families, waiting
from ebbtide_graph.abstraction.dreaming import DreamReader
from ebbtide_graph.backlogs import Backlogs
from ebbtide_graph.draft import Draft
from ebbtide_graph.records import EdgeType, Memory, Namespace, Placing, State

TEMPLATE_PAGE = 250
MEANING_PAGE = 100


@dataclass(frozen=True, slots=True)
class _Position:
    # None once every template has had its turn.
    shape: str | None = ""
    sequence: int = 0
    # What earlier pages folded and is still provisional, as it is when no page is committed.
    folded: frozenset[str] = frozenset()


class Abstract:
    name = "abstract"

    async def backlog(self, context: Context, namespace: Namespace, now: datetime) -> Backlog:
        backlogs = Backlogs(context.store, namespace.name, MOST_COUNTED)
        return Backlog(len((await waiting.provisional(backlogs, list(Placing))).ids))

    async def run_page(self, context: Context, draft: Draft, cursor: object | None) -> Page:
        position = cursor if isinstance(cursor, _Position) else _Position()
        abstractor = Abstractor(context, draft)
        tally: Counter[str] = Counter()
        following: _Position | None
        if position.shape is not None:
            following = await _template_page(draft, abstractor, position)
        else:
            following = await _meaning_page(context, draft, abstractor, position, tally)
        await abstractor.finish()
        if following:
            edges = draft.put_edges.values()
            folded = {edge.end for edge in edges if edge.type is EdgeType.ABSTRACTS}
            following = replace(following, folded=position.folded | folded)
        return Page(examined=len(draft.stored), cursor=following, tally=+tally)


async def _template_page(draft: Draft, abstractor: Abstractor, position: _Position) -> _Position:
    reader = DreamReader(draft.store, draft.namespace)
    ids = await reader.by_shape(position.shape or "", position.sequence, TEMPLATE_PAGE)
    page = await draft.load(ids)
    if len(ids) < TEMPLATE_PAGE:
        await fold_by_template(draft, abstractor, page)
        return _Position(shape=None)
    # A template that the page cuts short waits for the next, unless it fills this one.
    page = [each for each in page if each.shape != page[-1].shape] or page
    await fold_by_template(draft, abstractor, page)
    return _Position(page[-1].shape, page[-1].sequence)


async def _meaning_page(
    context: Context, draft: Draft, abstractor: Abstractor, position: _Position, tally: Counter[str]
) -> _Position | None:
    ids = await DreamReader(draft.store, draft.namespace).by_sequence(
        position.sequence, MEANING_PAGE
    )
    views = await draft.views(ids)
    page = [view.memory for view in views if view.memory.id not in position.folded]
    for view in views:
        memory = view.memory
        if memory.is_abstraction and memory.summary.stale:
            abstractor.touch(memory.id)
        elif view.abstraction_id and memory.state is not State.RETIRED:
            await _count_again(draft, abstractor, view.abstraction_id, memory)
    await fold_by_meaning(context, draft, abstractor, page)
    await _fold_lone_rhythms(draft, abstractor, page)
    for memory in await draft.load(each.id for each in page):
        if memory.marks.provisional:
            draft.save(settled(memory))
            tally[ESTABLISHED] += memory.state is State.ACTIVE and not memory.is_abstraction
    for memory_id in draft.memories.keys() - draft.stored.keys():
        draft.save(settled(draft.memories[memory_id]))
    return _Position(None, views[-1].memory.sequence) if len(ids) == MEANING_PAGE else None


async def _count_again(
    draft: Draft, abstractor: Abstractor, abstraction_id: str, source: Memory
) -> None:
    """A source was observed again, perhaps with a pin, an expiry or more importance."""
    [abstraction] = await draft.load([abstraction_id])
    if source.state is not State.COMPRESSED or must_stand_alone(source):
        abstractor.release(
            abstraction_id, source, "New evidence sets it apart from the other sources."
        )
        return
    # A large family's sample may not hold it.
    latest = max(abstraction.last_observed_at, source.last_observed_at)
    draft.save(replace(abstraction, last_observed_at=latest))
    abstractor.touch(abstraction_id)


async def _fold_lone_rhythms(draft: Draft, abstractor: Abstractor, page: list[Memory]) -> None:
    """Repeats that all merged into one memory may still have a pattern to tell."""
    repeated = [
        each.id
        for each in page
        if not each.is_abstraction and each.observation_count >= LEAST_FOR_A_LONE_RHYTHM
    ]
    ids = [each.id for each in await foldable(draft, repeated)]
    for memory_id, leaves in (await families.stored_leaves(draft, ids)).items():
        if has_a_lone_rhythm(leaves[0].times):
            memory = draft.memories[memory_id]
            reason = "One note keeps coming back at the same time of the week."
            abstractor.form([memory], reason, shape=memory.shape, cohesion=1.0)
