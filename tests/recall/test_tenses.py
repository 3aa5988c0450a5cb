"""Questions that meet retired beliefs, and dates in notes and questions."""

from datetime import UTC, datetime

import pytest


def at(month, day):
    return datetime(2026, month, day, 9, tzinfo=UTC)


def texts(hits):
    return [each.memory.text for each in hits]


@pytest.fixture
def hosts(memory, clock):
    clock.set(at(11, 20))
    memory.remember("The staging database is on port 6432.", observed_at=at(1, 2))
    for month, host in ((1, "alder"), (6, "birch"), (10, "cedar")):
        memory.remember(f"The build host is {host}.", key="host", observed_at=at(month, 5))


def test_a_question_that_matches_a_retired_belief_finds_its_successor(memory):
    memory.remember("We use a shared calendar for leave.")
    old = memory.remember("The courier we use is Swiftpost.").memory
    middle = memory.remember("Dropped Swiftpost for Larkway.", supersedes=old.id).memory
    memory.remember("Larkway is out, Heron is in.", supersedes=middle.id)
    first, *others = memory.recall("Which courier do we use?")
    assert (first.memory.text, first.weak) == ("Larkway is out, Heron is in.", False)
    assert "replaced" in first.why.parts
    assert all(each.memory.state == "active" for each in others)


@pytest.mark.parametrize(
    ("question", "host"),
    [
        ("What was the build host in February?", "alder"),
        ("Which host ran the builds on 3 August?", "birch"),
        ("What was the build host before birch?", "alder"),
        ("What did we have before cedar?", "birch"),
        ("What was the previous build host?", "birch"),
        ("What is the build host this month?", "cedar"),
    ],
)
def test_a_question_about_another_time_gets_the_belief_of_that_time(memory, hosts, question, host):
    first = memory.recall(question)[0]
    assert (first.memory.text, first.weak) == (f"The build host is {host}.", False)


def test_before_something_that_is_no_value_brings_back_nothing(memory, hosts):
    hits = memory.recall("Which build host do I warm up before a release?")
    assert {each.memory.state for each in hits} == {"active"}


def test_a_relative_date_is_that_of_when_it_was_said(memory, clock):
    clock.set(at(3, 4))
    said = [
        {"role": "user", "content": "I see the optician next Tuesday.", "observed_at": at(3, 2)}
    ]
    [claim] = memory.remember_conversation(said).claims
    memory.remember("The boiler is in the cellar.")
    assert claim.memory.occurs_at == datetime(2026, 3, 10, tzinfo=UTC)
    for question in ("What is on 10 March?", "What is on next Tuesday?"):
        first = memory.recall(question)[0]
        assert (first.memory.id, first.weak) == (claim.memory.id, False)
    clock.set(at(7, 15))
    assert all(each.weak for each in memory.recall("What is on next Tuesday?"))
    assert all(each.weak for each in memory.recall("Do I see the optician next Tuesday?"))


def test_the_same_words_about_another_day_are_another_memory(memory):
    said = [memory.remember("Swam 20 lengths today.", observed_at=at(3, x)) for x in (2, 3, 3)]
    assert [each.outcome for each in said] == ["created", "created", "merged"]


@pytest.mark.parametrize(
    "question",
    ["Is night_shift enabled?", "What does the ferry cost?", "How old is the harbourmaster?"],
)
def test_a_note_about_the_same_things_is_no_answer(memory, question):
    memory.remember_many(
        ["night_vision is enabled.", "The ferry leaves at 9:15.", "The harbourmaster is Ove."]
    )
    assert all(each.weak for each in memory.recall(question))
    assert not memory.recall("When does the boat depart?")[0].weak
