"""Reads an event as a change of belief: what happened, with which other note, and who did it."""

from collections.abc import Collection
from enum import StrEnum

from ebbtide_graph.records import EdgeType, Event, State, Undo


class Action(StrEnum):
    RETIRE = "retire"
    MERGE = "merge"
    DISPUTE = "dispute"
    RECONCILE = "reconcile"
    RESTORE = "restore"
    KEEP = "keep"
    CONFIRM = "confirm"


class Maker(StrEnum):
    JUDGE = "judge"
    CALLER = "caller"
    UPKEEP = "upkeep"


# The events that are a change of belief, or that can be one.
_ALWAYS = {each.value: each for each in Action} | {"confirm_merge": Action.CONFIRM}
_BY_THEIR_EFFECT = ("revive", "undo")


def events_for(actions: Collection[Action]) -> list[str]:
    return [*(name for name, action in _ALWAYS.items() if action in actions), *_BY_THEIR_EFFECT]


def action_of(event: Event, undo: Undo) -> Action | None:
    if event.action not in _BY_THEIR_EFFECT:
        return _ALWAYS.get(event.action)
    if (undo.before or {}).get("state") == State.RETIRED:
        return Action.RESTORE
    if undo.after.get("state") == State.RETIRED:
        return Action.RETIRE
    opened, ended = (
        any(edge.type is EdgeType.CONTRADICTS for edge in edges)
        for edges in (undo.added, undo.removed)
    )
    if opened == ended:
        return None
    return Action.DISPUTE if opened else Action.RECONCILE


def other_id(event: Event, undo: Undo) -> str | None:
    """An event that takes a decision back names no evidence, but holds that decision's edge."""
    ends = (
        edge.other_end(event.memory_id)
        for edge in (*undo.added, *undo.removed)
        if event.action in ("restore", "undo")
        and edge.type in (EdgeType.RETIRED_BY, EdgeType.CONTRADICTS)
    )
    return event.evidence_id or next(ends, None)


def maker_of(event: Event, undo: Undo) -> Maker:
    if event.action == "undo":
        return Maker.UPKEEP
    if _ALWAYS.get(event.action) is Action.CONFIRM:
        return Maker.CALLER
    if event.confidence is None and event.action not in ("dispute", "keep"):
        return Maker.UPKEEP if event.run_id else Maker.CALLER
    # The cascade gives a confidence too, which is the weight of the doubt.
    by_judge = any(edge.kind == "judge" for edge in undo.added)
    return Maker.JUDGE if by_judge or event.action != "retire" or not event.run_id else Maker.UPKEEP


def is_a_decision(event: Event) -> bool:
    """Whether the judge had a part in it, on a pair, so that a caller can answer it."""
    is_judged = event.action in ("retire", "merge") and event.confidence is not None
    return event.evidence_id is not None and (is_judged or event.action == "dispute")
