"""A memory changes state in one module, and only as its table allows."""

import ast
import re
from datetime import UTC, datetime
from pathlib import Path

import pytest

from ebbtide.beliefs.rules import transitions
from ebbtide.beliefs.rules.transitions import Move, moved, moved_back, moved_if_allowed
from ebbtide_graph.records import Memory, State
from ebbtide_graph.rows import from_row

ROOT = Path(__file__).parents[2]
NOW = datetime(2030, 1, 1, tzinfo=UTC)


def memory_in(state):
    row = {"id": "mem_1", "namespace": "test", "sequence": 1, "kind": "judged", "state": state}
    row |= {"text": "A note.", "wording_id": "obs_1", "stability": 1, "difficulty": 5}
    times = ("valid_from", "last_observed_at", "reviewed_at", "leaves_at")
    return from_row(Memory, row | dict.fromkeys(times, NOW))


def sets_a_state(path):
    return any(
        isinstance(node, ast.Call)
        and ast.unparse(node.func) in ("replace", "dataclasses.replace", "Memory")
        and any(each.arg == "state" for each in node.keywords)
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8")))
    )


def test_no_other_module_sets_a_state():
    paths = [path for folder in ("service", "graph") for path in (ROOT / folder).rglob("*.py")]
    assert [each.name for each in paths if sets_a_state(each)] == [Path(transitions.__file__).name]


def test_no_statement_sets_a_state():
    assignment = re.compile(r"(\bSET|,)\s+\w+\.state\s*=(?!.*\bAS\b)")
    texts = {x.name: x.read_text(encoding="utf-8") for x in (ROOT / "graph").rglob("*.cypher")}
    assert texts and not [name for name, text in texts.items() if assignment.search(text)]


@pytest.mark.parametrize(
    ("state", "move"),
    [
        (State.RETIRED, Move.REVIVE),
        (State.RETIRED, Move.SURFACE),
        (State.RETIRED, Move.RELEASE),
        (State.RETIRED, Move.SUPPRESS),
        (State.RETIRED, Move.COMPRESS),
        (State.COMPRESSED, Move.ARCHIVE),
        (State.COMPRESSED, Move.REVIVE),
        (State.SUPPRESSED, Move.COMPRESS),
    ],
)
def test_a_forbidden_move_is_refused(state, move):
    memory = memory_in(state)
    with pytest.raises(RuntimeError, match=f"is {state}, so it cannot"):
        moved(memory, move)
    assert moved_if_allowed(memory, move) == memory


def test_only_a_move_that_could_have_been_made_is_undone():
    assert moved_back(memory_in(State.ARCHIVED), State.SUPPRESSED).state is State.SUPPRESSED
    with pytest.raises(RuntimeError, match="cannot have been retired"):
        moved_back(memory_in(State.ARCHIVED), State.RETIRED)


def test_retiring_ends_the_period_and_restoring_opens_it_again():
    retired = moved(memory_in(State.ACTIVE), Move.RETIRE, NOW)
    assert (retired.state, retired.valid_to, retired.marks.leaves_at) == (State.RETIRED, NOW, None)
    restored = moved(retired, Move.RESTORE)
    assert (restored.state, restored.valid_to) == (State.ACTIVE, None)
