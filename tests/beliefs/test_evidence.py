"""What a repeat or a correction carries over, and what it must leave alone."""

from datetime import timedelta

import pytest

from ebbtide.beliefs.changes import open_dispute
from ebbtide.errors import InvalidArgumentError
from ebbtide.models.judge.verdicts import Relation, Verdict

FERRY = "The ferry runs."


@pytest.fixture
def disputed(memory, service):
    def write(confidence):
        texts = "Norvik has a depot in Turku.", "Norvik has a depot in Ghent."
        older, newer = (memory.remember(each, judge=False).memory.id for each in texts)

        async def dispute(draft):
            await draft.load([older, newer])
            verdict = Verdict(Relation.DISPUTES, confidence)
            open_dispute(draft, older, newer, verdict, service.context.judge.version)

        service.run(service.context.editor.edit(memory.namespace, dispute))
        return older, newer

    return write


def test_a_weak_dispute_hides_nothing_however_well_the_other_side_does(memory, disputed, clock):
    older, newer = disputed(0.55)
    for _ in range(4):
        memory.remember(memory.get(newer).text)
        memory.feedback(newer, helpful=True)
    clock.advance(days=365)
    memory.maintain()

    assert memory.get(older).state == "active"


@pytest.mark.parametrize("side", [0, 1])
def test_restoring_either_side_ends_a_dispute(memory, disputed, clock, side):
    sides = disputed(0.8)
    assert memory.restore(sides[side]).disputed_by == []
    memory.feedback(sides[1], helpful=True)
    clock.advance(days=365)
    memory.maintain()

    assert [(each.id, each.disputed_by) for each in memory.list()] == [(x, []) for x in sides]


@pytest.mark.parametrize("days", [(None, 2), (2, None), (2, 5), (5, 2)])
def test_a_belief_lasts_as_long_as_any_telling_says(memory, clock, days):
    ends = [each and clock.now + timedelta(days=each) for each in days]
    *_, told = (memory.remember(FERRY, expires_at=each) for each in ends)

    assert told.outcome == "merged"
    assert told.memory.expires_at == (None if None in ends else max(ends))


@pytest.mark.parametrize("tidied", [False, True])
def test_a_late_repeat_outlasts_an_expiry_but_not_the_next_value(memory, clock, tidied):
    def ago(days):
        return clock.now - timedelta(days=days)

    told = memory.remember("4417", key="door", observed_at=ago(9), expires_at=ago(7)).memory
    following = memory.remember("9052", key="door", observed_at=ago(3)).memory
    if tidied:
        memory.maintain()
    memory.remember("4417", key="door", observed_at=ago(8))

    assert memory.get(told.id).valid_to == following.valid_from
    assert not memory.check().violations


@pytest.mark.parametrize("forgotten", [False, True])
def test_a_repeat_with_defaults_counts_as_a_first_telling(memory, clock, forgotten):
    told = memory.remember(FERRY, **({} if forgotten else {"importance": 0.1})).memory
    if forgotten:
        memory.forget(told.id)
    assert memory.remember(FERRY).memory.importance == 0.5
    clock.advance(days=365)
    memory.maintain()

    assert memory.get(told.id).state == "active"


def test_a_fact_stays_its_speakers_whoever_repeats_it(memory):
    told = memory.remember("I live in Oslo.", source="ines").memory
    echo = memory.remember("The user lives in Oslo.", source="assistant")
    assert (echo.memory.id, echo.memory.source) == (told.id, "ines")

    assert [each.id for each in memory.remember("I live in Lima.", source="ines").retired] == [
        told.id
    ]


def test_a_correction_inherits_what_it_does_not_set(memory):
    labels = {"desk": "north", "floor": 2}
    old = memory.remember(FERRY, metadata=labels, subject="port", importance=0.9, pinned=True)
    memory.remember("A bridge is open.", supersedes=old.memory.id, metadata={"floor": 3})

    [new] = memory.list(where={"desk": "north"}, subject="port")
    assert (new.metadata, new.importance, new.pinned) == (labels | {"floor": 3}, 0.9, True)


def test_inheriting_cannot_take_metadata_past_its_limit(memory):
    old = memory.remember(FERRY, metadata={"one": "x" * 10_000}).memory
    with pytest.raises(InvalidArgumentError, match="inherits"):
        memory.remember("A bridge is open.", supersedes=old.id, metadata={"two": "x" * 10_000})

    assert memory.get(old.id).state == "active"
