"""Keys, explicit supersession and expiry: belief time with no model involved."""

import random
from datetime import UTC, datetime, timedelta, timezone
from itertools import groupby

import pytest

from ebbtide.errors import FailedPreconditionError, InvalidArgumentError, NotFoundError
from ebbtide.models.judge.verdicts import Relation, Verdict

START = datetime(2025, 1, 1, tzinfo=UTC)


def day(number):
    return START + timedelta(days=number)


@pytest.mark.parametrize("seed", range(8))
def test_any_order_of_arrival_gives_the_chain_of_observed_order(memory, seed):
    chance = random.Random(seed)
    notes = [
        {"text": f"Colour {chance.choice('ABC')}", "observed_at": day(chance.randrange(12))}
        for _ in range(24)
    ]
    remaining = [note | {"key": "colour", "judge": False} for note in notes]
    while remaining:
        size = chance.choice([1, 1, 3, 12])
        assert not any(each.error for each in memory.remember_many(remaining[:size]))
        del remaining[:size]

    in_order = sorted(notes, key=lambda note: note["observed_at"])
    runs = [list(run) for _, run in groupby(in_order, lambda note: note["text"])]
    periods = memory.history(memory.get(key="colour").id)
    assert [
        (each.memory.text, [seen.observed_at for seen in each.observations]) for each in periods
    ] == [(run[0]["text"], [note["observed_at"] for note in run]) for run in runs]
    assert [each.memory.retired_by for each in periods] == [e.memory.id for e in periods[1:]] + [""]
    assert [each.memory.valid_to for each in periods] == [r[0]["observed_at"] for r in runs[1:]] + [
        None
    ]
    assert len(list(memory.list())) == 1


def test_a_late_note_splits_a_period_and_the_earlier_part_keeps_the_id(memory):
    first = memory.remember("Green", key="light", observed_at=day(0)).memory
    memory.remember("Green", key="light", observed_at=day(10))
    memory.remember("Red", key="light", observed_at=day(5))

    periods = memory.history(first.id)
    assert [each.memory.text for each in periods] == ["Green", "Red", "Green"]
    assert periods[0].memory.id == first.id
    for number, colour in [(2, "Green"), (7, "Red"), (12, "Green")]:
        assert [hit.memory.text for hit in memory.recall(colour, as_of=day(number))] == [colour]


def test_times_are_compared_across_zones(memory):
    tokyo = datetime(2025, 5, 2, 1, tzinfo=timezone(timedelta(hours=9)))
    memory.remember("Second", key="k", observed_at=datetime(2025, 5, 1, 20, tzinfo=UTC))
    memory.remember("First", key="k", observed_at=tokyo)

    assert memory.get(key="k").text == "Second"


def test_keys_are_apart_by_subject_and_from_each_other(memory):
    memory.remember("On", key="lamp", subject="hall")
    memory.remember("Off", key="lamp", subject="porch")
    memory.remember("On", key="fan", subject="hall")

    assert len(list(memory.list())) == 3
    assert memory.get(key="lamp", subject="porch").text == "Off"
    with pytest.raises(NotFoundError):
        memory.get(key="lamp")


def test_supersedes_retires_outright_and_hands_on_the_key(memory):
    old = memory.remember("Ask the front desk for a badge.", key="badges").memory
    new = memory.remember("Gates open by phone.", supersedes=old.id)

    assert [each.id for each in new.retired] == [old.id]
    assert memory.get(key="badges").id == new.memory.id
    with pytest.raises(FailedPreconditionError):
        memory.remember("Gates open by card.", supersedes=old.id)
    with pytest.raises(NotFoundError):
        memory.remember("Gates open by card.", supersedes="mem_missing")


def test_a_belief_expires_by_the_clock_and_can_be_restored(memory, clock):
    ends = clock.now + timedelta(days=1)
    code = memory.remember("The door code is 4417.", key="code", expires_at=ends).memory
    clock.advance(days=2)

    assert list(memory.recall("door code")) == list(memory.list()) == []
    assert (memory.get(code.id).state, memory.get(code.id).valid_to) == ("retired", ends)
    assert [each.id for each in memory.list(states=["retired"])] == [code.id]
    assert memory.history(code.id)[0].reason == "It expired."
    assert memory.restore(code.id).expires_at is None
    assert [hit.memory.id for hit in memory.recall("door code")] == [code.id]


def test_restoring_an_old_value_of_a_key_retires_the_current_one(memory):
    first = memory.remember("One", key="k").memory
    memory.remember("Two", key="k")
    third = memory.remember("Three", key="k").memory
    memory.restore(first.id)

    assert [each.text for each in memory.list()] == ["One"]
    assert memory.get(third.id).retired_by == first.id


def test_a_mistyped_year_is_refused(memory, clock):
    with pytest.raises(InvalidArgumentError, match="in the future"):
        memory.remember("The plan is Gold.", observed_at=clock.now + timedelta(days=3650))


@pytest.mark.parametrize("shuffled", [False, True])
def test_chains_stay_sound_whatever_the_judge_says(memory, service, monkeypatch, shuffled):
    chance = random.Random(5)

    async def compare(pairs, look):
        chances = (random.Random(f"{earlier.text} {later.text}") for earlier, later in pairs)
        return [Verdict(each.choice(list(Relation)), 0.9) for each in chances]

    monkeypatch.setattr(service.context.judge, "compare", compare)
    notes = [
        {"text": f"The speed limit is {chance.randrange(25)}.", "observed_at": day(number // 2)}
        for number in range(60)
    ]
    if shuffled:
        chance.shuffle(notes)

    results = memory.remember_many(notes[:30]) + memory.remember_many(notes[30:])

    assert memory.check().violations == []
    assert sum(each.observation_count for each in memory.list(states=["active", "retired"])) == 60
    retired = [old.id for each in results for old in each.retired]
    assert retired
    assert shuffled or len(retired) == len(set(retired))
