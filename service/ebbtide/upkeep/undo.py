"""Reverses a run from its events, newest first. What has changed since is left, and reported."""

from collections.abc import Collection, Sequence
from copy import deepcopy
from dataclasses import dataclass, field, replace
from functools import partial

from ebbtide.abstraction.editing import Abstractor
from ebbtide.beliefs import answers
from ebbtide.beliefs.rules.transitions import moved_back
from ebbtide.core.context import Context
from ebbtide.upkeep.rules import reporting
from ebbtide_graph.draft import Draft
from ebbtide_graph.records import Edge, EdgeType, Event, Memory, Policy, State, Undo
from ebbtide_graph.rows import from_json, from_row, to_row
from ebbtide_graph.upkeep import runs
from ebbtide_graph.upkeep.runs import LONGEST_TEXT_SHOWN, Change, Run, RunStatus

EVENTS_IN_A_PAGE = 200
ABSTRACTIONS_IN_A_PAGE = 20
# If one of these is not as the run left it, the memory has changed since.
_TELLING = ("state", "valid_to", "wording_id", "importance", "priority", "strategic")
# The jobs work these out again.
_BOOKKEEPING = {"due_at", "judge_version", "provisional", "placing", "spared", "stale", "unswept"}
_POINTERS = (EdgeType.ABSTRACTS, EdgeType.RETIRED_BY)
_VERDICTS = (EdgeType.RETIRED_BY, EdgeType.CONTRADICTS)


@dataclass(frozen=True, slots=True, kw_only=True)
class Undoing:
    run: Run
    restored: int
    skipped: list[Change]


@dataclass(slots=True)
class _Outcome:
    restored: set[str] = field(default_factory=set)
    skipped: dict[str, Change] = field(default_factory=dict)
    # Their words follow from their sources, so they are worded again once those are back.
    abstractions: dict[str, None] = field(default_factory=dict)


async def undo_run(
    context: Context, run: Run, fence: int, *, why: str, spare: Collection[str] | None = None
) -> Undoing:
    """Spares every memory, unless told which. If it is cut short it can be called again."""
    if run.status is RunStatus.UNDONE:
        return Undoing(run=run, restored=0, skipped=[])
    database = context.store.database
    outcome = _Outcome()
    before = runs.NO_BOUND
    # These drafts name no run, so that their events are not taken for part of the one undone.
    while events := await runs.events_of(database, run, before=before, limit=EVENTS_IN_A_PAGE):
        page = partial(_undo_page, events, outcome, spare, f"The run {run.id} was undone.")
        outcome = await context.editor.edit(run.namespace, page, fence=fence)
        before = events[-1].sequence
    ids = list(outcome.abstractions)
    for start in range(0, len(ids), ABSTRACTIONS_IN_A_PAGE):
        rewording = partial(_reword, context, ids[start : start + ABSTRACTIONS_IN_A_PAGE])
        await context.editor.edit(run.namespace, rewording, fence=fence)
    await context.editor.edit(run.namespace, partial(_undo_adjustments, run), fence=fence)

    restored = len(outcome.restored - outcome.skipped.keys())
    summary = f"{run.summary} {reporting.of_undoing(why, restored, len(outcome.skipped))}"
    run = replace(run, status=RunStatus.UNDONE, summary=summary)
    await runs.save_run(database, run)
    return Undoing(run=run, restored=restored, skipped=list(outcome.skipped.values()))


async def _undo_page(
    events: Sequence[Event],
    so_far: _Outcome,
    spare: Collection[str] | None,
    reason: str,
    draft: Draft,
) -> _Outcome:
    outcome = deepcopy(so_far)
    undos = [from_json(Undo, each.undo_json) for each in events]
    ends = [end for undo in undos for edge in undo.added + undo.removed for end in _ends(edge)]
    await draft.edges(
        [each.id for each in await draft.load(e.memory_id for e in events)], *_POINTERS
    )
    await draft.load(ends)
    for event, undo in zip(events, undos, strict=True):
        memory = draft.memories.get(event.memory_id)
        if memory is None or memory.id in outcome.skipped:
            continue
        follows_sources = undo.before is None or "wording_id" in undo.after
        if memory.is_abstraction and follows_sources:
            outcome.abstractions[memory.id] = None
        elif objection := await _objection(draft, memory, event, undo):
            text = memory.text[:LONGEST_TEXT_SHOWN]
            outcome.skipped[memory.id] = Change(
                memory_id=memory.id, text=text, action=event.action, reason=objection
            )
            continue
        else:
            await _put_back(draft, memory, undo, reason, spared=spare is None or memory.id in spare)
            edges = undo.added + undo.removed
            outcome.abstractions |= {e.start: None for e in edges if e.type is EdgeType.ABSTRACTS}
        outcome.restored.add(memory.id)
    return outcome


async def _objection(draft: Draft, memory: Memory, event: Event, undo: Undo) -> str | None:
    if event.action == "keep" and event.evidence_id:
        wholes = await draft.load([event.evidence_id])
        if any(each.state is State.RETIRED for each in wholes):
            return "The note that it was part of stays retired."
    left = _with_values(memory, undo.after)
    for name in _TELLING:
        if getattr(left, name) != getattr(memory, name):
            return f"Its {name.removesuffix('_id').replace('_', ' ')} has changed since."
    if memory.state is State.RETIRED and "state" not in undo.after:
        return "It has been retired since."
    earlier = _with_values(memory, undo.before or {})
    if memory.pinned and earlier.state is not State.ACTIVE:
        return "It has been pinned since."
    pointers = {each.key for each in await draft.edges([memory.id], *_POINTERS)}
    if any(each.type in _POINTERS and each.key not in pointers for each in undo.added):
        return "What stands for it, or replaced it, has changed since."
    for edge in undo.removed:
        parent = draft.memories.get(edge.start)
        if edge.type is EdgeType.ABSTRACTS and (parent is None or parent.state is State.RETIRED):
            return "The abstraction that stood for it is gone."
    if earlier.wording_id != memory.wording_id and await _wording(draft, earlier) is None:
        return "Its earlier wording is gone."
    return None


async def _put_back(draft: Draft, memory: Memory, undo: Undo, reason: str, *, spared: bool) -> None:
    before = undo.before or {}
    values = {name: before[name] for name in before.keys() - _BOOKKEEPING}
    earlier = _with_values(moved_back(memory, State(values.pop("state", memory.state))), values)
    if earlier.wording_id != memory.wording_id and (text := await _wording(draft, earlier)):
        first = None if memory.first_wording == text else memory.first_wording
        earlier = replace(earlier, text=text, first_wording=first)
    was_leaving = earlier.marks.leaves_at != memory.marks.leaves_at
    if earlier.state is State.ACTIVE and (was_leaving or memory.state is not State.ACTIVE):
        if spared:
            earlier = earlier.with_marks(spared=True, leaves_at=None)
        else:
            earlier = earlier.with_marks(provisional=True)
    returning = [each for each in undo.removed if _can_return(draft, each, memory.id)]
    decided = _pairs_decided(undo)
    if spared:
        answers.overrule(draft, (each for each in decided if each in undo.added))
    parted = [
        Edge(type=EdgeType.KEPT_APART, start=each.start, end=each.end, at=draft.now)
        for each in decided
        if spared
    ]
    if decided and not spared:
        earlier = earlier.with_marks(judge_version="")
    leaving = list(undo.added)
    if earlier.state is State.RETIRED:
        leaving += await draft.edges([memory.id], EdgeType.CONTRADICTS)
    draft.record("undo", earlier, reason, add=returning + parted, remove=leaving)


def _pairs_decided(undo: Undo) -> list[Edge]:
    """The verdicts that an event gave or took back. One that it only renewed decided nothing."""
    if not undo.added and undo.after.get("state") != State.RETIRED:
        return [each for each in undo.removed if each.type in _VERDICTS]
    renewed = {each.key for each in undo.removed}
    return [each for each in undo.added if each.type in _VERDICTS and each.key not in renewed]


def _can_return(draft: Draft, edge: Edge, memory_id: str) -> bool:
    """An archived memory has no associations, and a retired one is in no dispute."""
    other = draft.memories.get(edge.other_end(memory_id))
    barred = {EdgeType.ASSOCIATED: State.ARCHIVED, EdgeType.CONTRADICTS: State.RETIRED}
    return other is not None and other.state is not barred.get(edge.type)


async def _wording(draft: Draft, memory: Memory) -> str | None:
    found = await draft.store.observations_by_id(draft.namespace, [memory.wording_id])
    return next((each.text for each in found.values() if each.memory_id == memory.id), None)


async def _reword(context: Context, ids: Sequence[str], draft: Draft) -> None:
    """One that is left with no sources is dissolved."""
    abstractor = Abstractor(context, draft)
    for abstraction in await draft.load(ids):
        abstractor.touch(abstraction.id)
    await abstractor.finish()


async def _undo_adjustments(run: Run, draft: Draft) -> None:
    """The thresholds go back together or not at all, so that they keep their order."""
    left = {each.setting: each.after for each in run.adjustments}
    found = {each.setting: each.before for each in reversed(run.adjustments)}
    if all(getattr(draft.policy, name) == value for name, value in left.items()):
        earlier = from_row(Policy, to_row(draft.policy) | found)
        if earlier.prune_threshold <= earlier.suppress_threshold:
            draft.policy = earlier


def _with_values(memory: Memory, values: dict[str, object]) -> Memory:
    """Events hold values as JSON has them."""
    return from_row(Memory, to_row(memory) | values)


def _ends(edge: Edge) -> tuple[str, str]:
    return edge.start, edge.end
