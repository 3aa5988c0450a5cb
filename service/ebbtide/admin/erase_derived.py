"""Removes observations from a namespace, with all that was derived from their text."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from ebbtide.abstraction.editing import rebuild
from ebbtide.admin.erase_quotations import unquote
from ebbtide.admin.erase_quoters import Quoters
from ebbtide.beliefs.changes import Cause, pointers_from
from ebbtide.beliefs.evidence import resting_on
from ebbtide.beliefs.rules.transitions import Move, moved, moved_if_allowed
from ebbtide.core.context import Context
from ebbtide.reading.wording import telling_words
from ebbtide_graph.admin import erasing
from ebbtide_graph.beliefs.chains import stored_chain
from ebbtide_graph.draft import Draft
from ebbtide_graph.records import Edge, EdgeType, Event, Kind, Memory, Observation, State, Undo
from ebbtide_graph.rows import from_json, to_json

ERASED_REASON = "The reason was erased, with a note that it concerned."
_WITH_A_CALLERS_REASON = ("retire", "restore", "unmerge", "reconcile", "confirm", "confirm_merge")


async def remove_observations(
    context: Context, draft: Draft, leaving: Sequence[Observation], quoters: Quoters
) -> tuple[int, int]:
    """A memory goes with its last observation. Gives how many of each went."""
    leaving = await _with_excerpts(draft, leaving)
    leaving_ids = {each.id for each in leaving}
    unquoted = await unquote(context, draft, leaving)
    touched = {x.id for x in await draft.load(each.memory_id for each in (*leaving, *unquoted))}
    staying: dict[str, list[Observation]] = {}
    for observation in await draft.store.observations(draft.namespace, touched):
        if observation.id not in leaving_ids:
            as_it_stays = unquoted.get(observation, observation)
            staying.setdefault(observation.memory_id, []).append(as_it_stays)
    gone = touched - staying.keys()
    kept = {(each.memory_id, each.fingerprint) for rest in staying.values() for each in rest}
    unindexed = [x for x in (*leaving, *unquoted) if (x.memory_id, x.fingerprint) not in kept]
    for observation in unindexed:
        draft.drop_passages(observation.memory_id, observation.fingerprint)

    events = await erasing.events_about(draft, touched)
    await quoters.catch_up()
    words = _words(each.text for each in unindexed)
    reasons = _words(each.reason for each in events if each.memory_id in staying)
    quoted = quoters.quoted(words) | (words & reasons)
    vanishing = quoted - await erasing.words_still_held(draft, quoted, unindexed)

    def gives_away(text: str) -> bool:
        return not vanishing.isdisjoint(telling_words(text))

    quoting = quoters.abstractions_with(vanishing)
    above = await _abstractions_above(draft, touched, quoting | _former_parents(events, touched))
    misquoted = await _losing_their_wording(draft, events, unindexed)
    if others := misquoted - touched:
        events += await erasing.events_about(draft, others)
    for pointer in await draft.edges(misquoted - gone, EdgeType.RETIRED_BY):
        if pointer.kind == Cause.JUDGE and not gone & {pointer.start, pointer.end}:
            draft.put_edge(replace(pointer, reason=ERASED_REASON))
    for memory_id, rest in staying.items():
        await _rest_on(draft, draft.memories[memory_id], rest)
    old_versions = await _reword(context, draft, above, gone, touched)
    if dissolved := gone - touched:
        events += await erasing.events_about(draft, dissolved)
    await _release_sources(draft, gone)
    await _close_gaps(draft, gone)
    erasing.delete(
        draft,
        memory_ids=gone,
        observation_ids=[each.id for each in leaving if each.memory_id in staying] + old_versions,
        recall_ids=quoters.questions_with(vanishing, touched | gone),
        rewritten_events=[
            _without_reasons(each)
            for each in events
            if each.memory_id not in gone
            and (
                _may_quote(each, gone | misquoted)
                or (each.memory_id in staying and gives_away(each.reason))
            )
        ],
    )
    return len(touched) - len(staying), len(leaving)


async def _with_excerpts(draft: Draft, leaving: Sequence[Observation]) -> list[Observation]:
    """A note and what was kept of it hold the same words, so neither outlives the other.

    A claim takes its turn with it, but not that turn's other claims.
    """
    found = {each.id: each for each in leaving}
    turns: list[Observation] = []
    latest = list(leaving)
    while latest:
        origins = [each.excerpt_of for each in latest if each.excerpt_of]
        related = await draft.store.excerpts_of(draft.namespace, [each.id for each in latest])
        wholes = (await draft.store.observations_by_id(draft.namespace, origins)).values()
        await draft.load(each.memory_id for each in wholes)
        for whole in wholes:
            (turns if draft.memories[whole.memory_id].kind is Kind.TURN else related).append(whole)
        latest = [each for each in related if each.id not in found]
        found |= {each.id: each for each in latest}
    return list((found | {each.id: each for each in turns}).values())


async def _losing_their_wording(
    draft: Draft, events: Iterable[Event], unindexed: Sequence[Observation]
) -> set[str]:
    """The memories whose pointers may quote an erased text, as the judge's reasons do."""
    quoted = {each.memory_id for each in unindexed}
    # A memory that came apart left its wordings on one side and its pointers on either.
    parted = (
        {each.memory_id, each.evidence_id}
        for each in events
        if each.action in ("restore", "split") and each.evidence_id
    )
    others = await draft.load(each for pair in parted if pair & quoted for each in pair)
    return quoted | {each.id for each in others}


def _words(texts: Iterable[str]) -> set[str]:
    return {word for text in set(texts) for word in telling_words(text)}


async def _rest_on(draft: Draft, memory: Memory, observations: Sequence[Observation]) -> None:
    """It leaves its abstraction, which is worded from what is stored. A dream folds it in again."""
    rested = moved_if_allowed(resting_on(memory, observations), Move.RELEASE)
    draft.record(
        "erase",
        replace(rested, valid_from=min(rested.valid_from, memory.ends_at)),
        "Some of its observations were erased.",
        remove=await draft.edges([memory.id], EdgeType.ABSTRACTS),
    )


def _edges_in(event: Event) -> list[Edge]:
    undo = from_json(Undo, event.undo_json)
    return [*undo.added, *undo.removed]


def _former_parents(events: Iterable[Event], memory_ids: set[str]) -> set[str]:
    """An abstraction that has let a source go still has the versions that it wrote from it."""
    return {
        edge.start
        for event in events
        for edge in _edges_in(event)
        if edge.type is EdgeType.ABSTRACTS and edge.end in memory_ids
    }


async def _abstractions_above(draft: Draft, memory_ids: set[str], known: set[str]) -> list[str]:
    """`known`, and all that draw on them or on the memories. Each comes after its sources."""
    found = dict.fromkeys(each.id for each in await draft.load(sorted(known)))
    level = memory_ids | found.keys()
    visited = 0
    # No path is longer than the number of abstractions, unless a damaged graph has a circle.
    while level and visited <= len(found):
        edges = await draft.edges(level, EdgeType.ABSTRACTS, EdgeType.MENTIONS)
        parents = await draft.load(sorted(edge.start for edge in edges if edge.end in level))
        level = {each.id for each in parents}
        for parent in parents:
            found.pop(parent.id, None)
            found[parent.id] = None
        visited += 1
    return list(found)


async def _reword(
    context: Context,
    draft: Draft,
    abstraction_ids: Sequence[str],
    gone: set[str],
    touched: set[str],
) -> list[str]:
    """Gives the earlier versions of those that live on, and adds the others to `gone`."""
    old_versions = []
    for abstraction_id in abstraction_ids:
        if abstraction_id in gone:
            continue
        abstraction = draft.memories[abstraction_id]
        if abstraction.state is not State.RETIRED:
            abstraction = await rebuild(context, draft, abstraction_id, without=gone | touched)
        if abstraction.state is State.RETIRED:
            gone.add(abstraction_id)
            continue
        draft.save(replace(abstraction, observation_count=1))
        versions = await draft.observations(abstraction_id)
        [current] = (each for each in versions if each.id == abstraction.wording_id)
        for version in versions:
            if version is not current:
                old_versions.append(version.id)
            if version.fingerprint != current.fingerprint:
                draft.drop_passages(abstraction_id, version.fingerprint)
    return old_versions


async def _release_sources(draft: Draft, gone: set[str]) -> None:
    abstractions = [each for each in gone if draft.memories[each].is_abstraction]
    edges = await draft.edges(abstractions, EdgeType.ABSTRACTS)
    for source in await draft.load(edge.end for edge in edges if edge.end not in gone):
        parents = await draft.edges([source.id], EdgeType.ABSTRACTS)
        others = await draft.load(each.start for each in parents if each.start != source.id)
        is_stood_for = any(each.id not in gone and not each.valid_to for each in others)
        if source.state is State.COMPRESSED and not is_stood_for:
            released = moved(source, Move.RELEASE).with_marks(provisional=True)
            draft.record("release", released, "The abstraction that stood for it was erased.")


async def _close_gaps(draft: Draft, gone: set[str]) -> None:
    """A belief stays retired when its successor goes, and points to the next that remains."""
    pointers = await draft.edges(gone, EdgeType.RETIRED_BY)
    orphaned = await draft.load(edge.start for edge in pointers if edge.start not in gone)
    if not orphaned:
        return
    chain = await stored_chain(draft.store, draft.namespace, [each.id for each in orphaned])
    successors = {link.id: link.successor_id for link in chain}
    reason = "The belief that replaced it was erased."
    for memory in orphaned:
        following, unvisited = successors.get(memory.id), set(gone)
        while following in unvisited:
            unvisited.remove(following)
            following = successors[following]
        bridges = [
            replace(pointer, end=following, reason=reason)
            for pointer in await pointers_from(draft, memory.id)
            if following
        ]
        draft.record("retire", memory, reason, evidence_id=following, add=bridges)


def _may_quote(event: Event, gone: set[str]) -> bool:
    """Whether a caller could have given its reason, and with an erased memory in mind."""
    pointers = [edge for edge in _edges_in(event) if edge.type is EdgeType.RETIRED_BY]
    return any({edge.start, edge.end} & gone for edge in pointers) or (
        event.evidence_id in gone and event.action in _WITH_A_CALLERS_REASON
    )


def _without_reasons(event: Event) -> Event:
    def silenced(edges: Iterable[Edge]) -> tuple[Edge, ...]:
        return tuple(replace(each, reason=each.reason and ERASED_REASON) for each in edges)

    undo = from_json(Undo, event.undo_json)
    undo = replace(undo, added=silenced(undo.added), removed=silenced(undo.removed))
    return replace(event, reason=ERASED_REASON, undo_json=to_json(undo))
