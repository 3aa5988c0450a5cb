"""Folds the notes that fill one template. An index on their shape finds them, with no search."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import partial

from ebbtide.abstraction.editing import Abstractor
from ebbtide.abstraction.rules import membership
from ebbtide.abstraction.rules.membership import Traits
from ebbtide_graph.abstraction import families
from ebbtide_graph.abstraction.dreaming import DreamReader
from ebbtide_graph.draft import Draft
from ebbtide_graph.records import Memory

MOST_LOOSE = 20


async def foldable(draft: Draft, ids: Iterable[str]) -> list[Memory]:
    return [
        view.memory
        for view in await draft.views(ids)
        if not view.disputed_by and membership.can_be_folded(view.memory, draft.policy, draft.now)
    ]


async def fold_by_template(draft: Draft, abstractor: Abstractor, page: Sequence[Memory]) -> None:
    notes = [
        each for each in await foldable(draft, (x.id for x in page)) if not each.is_abstraction
    ]
    states = await _fold(draft, abstractor, notes, are_states=False)
    await _fold(draft, abstractor, [each for each in states if each.reading], are_states=True)


async def _fold(
    draft: Draft, abstractor: Abstractor, notes: Sequence[Memory], *, are_states: bool
) -> list[Memory]:
    """Returns those that are no events, which may fold only with notes about the same thing."""
    shape_of = partial(membership.shape_of, is_a_state=are_states)
    groups: defaultdict[str, list[str]] = defaultdict(list)
    for memory in notes:
        if shape := shape_of(memory):
            groups[shape].append(memory.id)
    stored = await DreamReader(draft.store, draft.namespace).same_shape(groups, MOST_LOOSE)
    await draft.load(i for each in stored.values() for i in each.abstraction_ids + each.loose_ids)
    # One round trip now, in place of one for each abstraction below.
    await families.stored_leaves(
        draft, [i for each in stored.values() for i in each.abstraction_ids]
    )
    states: list[Memory] = []
    for shape, ids in groups.items():
        candidates = await foldable(draft, ids + stored[shape].loose_ids)
        waiting = [each for each in candidates if shape_of(each) == shape]
        abstractions = await draft.load(stored[shape].abstraction_ids)
        if not (are_states or abstractions or membership.are_events(waiting)):
            states += waiting
            continue
        for abstraction in sorted(abstractions, key=lambda each: -each.summary.support):
            if waiting:
                waiting = await _absorb(draft, abstractor, abstraction, waiting)
        while waiting:
            alike, waiting = _without_exceptions(waiting, [])
            if len(alike) >= membership.least_group(alike, draft.policy, draft.now):
                reason = f"{len(alike)} notes fill one template with different values."
                abstractor.form(alike, reason, shape=shape, cohesion=1.0)
            elif not alike:
                break
    return states


async def _absorb(
    draft: Draft, abstractor: Abstractor, abstraction: Memory, waiting: list[Memory]
) -> list[Memory]:
    """Returns those that it would not take."""
    leaves = (await families.stored_leaves(draft, [abstraction.id]))[abstraction.id]
    members = [Traits(each.text, each.metadata_json, each.importance) for each in leaves]
    alike, others = _without_exceptions(waiting, members)
    if alike:
        abstractor.fold(abstraction.id, alike)
    return others


def _without_exceptions(
    memories: Sequence[Memory], members: Sequence[Traits]
) -> tuple[list[Memory], list[Memory]]:
    odd = membership.exceptions([Traits.of(each) for each in memories], members)
    alike = [each for at, each in enumerate(memories) if at not in odd]
    return alike, [memories[at] for at in sorted(odd)]
