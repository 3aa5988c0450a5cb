"""The one place where a memory changes state."""

from dataclasses import replace
from datetime import datetime
from enum import Enum

from ebbtide_graph.records import Kind, Memory, State

HIDDEN_BY_DISUSE = (State.SUPPRESSED, State.ARCHIVED)
OF_A_BELIEF = tuple(each for each in State if each is not State.TRANSCRIPT)


class Move(Enum):
    """The states that each move may start from, and the one that it ends in."""

    SUPPRESS = (State.ACTIVE, State.ARCHIVED), State.SUPPRESSED
    ARCHIVE = (State.ACTIVE, State.SUPPRESSED), State.ARCHIVED
    REVIVE = HIDDEN_BY_DISUSE, State.ACTIVE
    COMPRESS = (State.ACTIVE,), State.COMPRESSED
    RELEASE = (State.COMPRESSED,), State.ACTIVE
    SURFACE = (State.COMPRESSED, *HIDDEN_BY_DISUSE), State.ACTIVE
    RETIRE = OF_A_BELIEF, State.RETIRED
    RESTORE = OF_A_BELIEF, State.ACTIVE

    def __init__(self, starts: tuple[State, ...], end: State) -> None:
        self.starts, self.end = (*starts, end), end


def moved(memory: Memory, move: Move, valid_to: datetime | None = None) -> Memory:
    """Only a retired memory has a `valid_to`, and only an active one a date to leave recall."""
    if memory.state not in move.starts:
        raise RuntimeError(f"{memory.id} is {memory.state}, so it cannot {move.name.lower()}.")
    memory = replace(memory, state=move.end, valid_to=valid_to)
    return memory if move.end is State.ACTIVE else memory.with_marks(leaves_at=None)


def as_a_turn(new: Memory) -> Memory:
    """No move leads to this state or from it."""
    return replace(new, kind=Kind.TURN, state=State.TRANSCRIPT)


def moved_if_allowed(memory: Memory, move: Move) -> Memory:
    return moved(memory, move) if memory.state in move.starts else memory


def moved_back(memory: Memory, earlier: State) -> Memory:
    if not any(earlier in move.starts and move.end is memory.state for move in Move):
        raise RuntimeError(f"{memory.id} is {memory.state}, so it cannot have been {earlier}.")
    return replace(memory, state=earlier)
