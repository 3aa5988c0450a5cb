"""Answering the judge, and what stays mended afterwards."""

import io

import pytest

from ebbtide import errors
from ebbtide.models.judge.verdicts import Relation, Verdict

ALDER, BIRCH, CEDAR = (f"The build host is {each}." for each in ("alder", "birch", "cedar"))
LOGS = "Logs are kept for a month."
OPENS, OPENS_AGAIN = "The office opens at eight in the morning.", "The office opens at 8 am."


def believed(memory):
    return sorted(each.text for each in memory.list(states=["active", "compressed"]))


def write(memory, *texts):
    return [each.memory.id for each in memory.remember_many(texts)]


@pytest.mark.parametrize("judge_retires", [True, False])
@pytest.mark.parametrize(
    ("answer", "left"), [("right", [BIRCH]), ("both", [ALDER, BIRCH]), ("reversed", [ALDER])]
)
def test_an_answer_is_final_and_safe_to_repeat(memory, literal_judge, judge_retires, answer, left):
    memory.update_policy(judge_retires=judge_retires)
    write(memory, ALDER, BIRCH)
    [decision] = memory.changes(unreviewed=True)
    sides = memory.review(decision.id, answer)
    changes = list(memory.changes())
    memory.review(decision.id, answer)
    memory.maintain()

    assert [each.text for each in sides if each.state == "active"] == believed(memory) == left
    assert list(memory.changes()) == changes
    assert not [*memory.changes(unreviewed=True), *memory.disputes(), *memory.check().violations]


def test_a_later_answer_takes_the_place_of_a_slip(memory, literal_judge):
    write(memory, ALDER, BIRCH)
    [decision] = memory.changes()
    for answer, left in [("reversed", [ALDER]), ("right", [BIRCH]), ("both", [ALDER, BIRCH])]:
        memory.review(decision.id, answer)
        assert believed(memory) == left


def test_a_confirmed_retirement_outlives_another_judge_and_a_backup(
    memory, literal_judge, connect, monkeypatch
):
    async def sees_nothing(pairs, look):
        return [Verdict(Relation.COMPATIBLE, 0.99) for _ in pairs]

    write(memory, ALDER, BIRCH)
    memory.review(next(memory.changes()).id, "right")
    copy = connect()
    copy.import_export(list(memory.export()))
    monkeypatch.setattr(literal_judge.judge, "compare", sees_nothing)
    copy.maintain()

    assert believed(copy) == [BIRCH]
    assert [(x.action, x.unreviewed) for x in copy.changes()] == [
        ("retire", False),
        ("confirm", False),
    ]


def test_settling_a_dispute_keeps_the_other_facts_of_the_loser(memory, literal_judge):
    memory.update_policy(judge_retires=False)
    write(memory, f"{ALDER} {LOGS}", BIRCH)
    memory.review(next(memory.changes()).id, "right")

    assert believed(memory) == [LOGS, BIRCH]


def test_keeping_both_ends_only_the_dispute_between_them(memory, literal_judge):
    memory.update_policy(judge_retires=False)
    alder, birch, cedar = write(memory, ALDER, BIRCH, CEDAR)
    memory.maintain()
    kept = memory.keep_both(birch, alder)

    assert [(each.id, each.disputed_by) for each in kept] == [(birch, [cedar]), (alder, [cedar])]


@pytest.mark.parametrize("answer", ["right", "both"])
def test_a_merge_is_confirmed_or_taken_apart(memory, answer):
    write(memory, OPENS, OPENS_AGAIN)
    [merge] = memory.changes(unreviewed=True)
    assert (merge.action, merge.text, merge.other_text) == ("merge", OPENS, OPENS_AGAIN)
    with pytest.raises(errors.InvalidArgumentError):
        memory.review(merge.id, "reversed")
    for _ in range(2):
        sides = memory.review(merge.id, answer)
    write(memory, OPENS_AGAIN)
    memory.maintain()

    assert [each.text for each in sides] == [OPENS, OPENS_AGAIN][: 1 + (answer == "both")]
    assert len(believed(memory)) == len(sides)
    assert not list(memory.changes(unreviewed=True))
    assert memory.assess().signal("undone_merges").measured == (answer == "both")


def test_what_cannot_be_answered_is_refused_and_changes_nothing(memory):
    one, two = (memory.remember(each, key="host", judge=False) for each in (ALDER, BIRCH))
    [by_key] = memory.changes()
    for error, refused in [
        (errors.FailedPreconditionError, lambda: memory.keep_both(one.memory.id, two.memory.id)),
        (errors.InvalidArgumentError, lambda: memory.keep_both(two.memory.id, two.observation.id)),
        (errors.NotFoundError, lambda: memory.keep_both(one.memory.id, "mem_missing")),
        (errors.FailedPreconditionError, lambda: memory.review(by_key.id, "both")),
        (errors.InvalidArgumentError, lambda: memory.review(by_key.id, "maybe")),
        (errors.NotFoundError, lambda: memory.review("evt_missing", "right")),
    ]:
        with pytest.raises(error):
            refused()
    assert list(memory.changes()) == [by_key]


@pytest.mark.parametrize("is_quick", [True, False])
def test_a_mended_pair_outlasts_a_rewording_that_is_not_merged_but_not_a_change(
    memory, literal_judge, is_quick
):
    alder, birch = write(memory, ALDER, BIRCH)
    memory.keep_both(alder, birch)
    literal_judge.is_quick = is_quick
    reworded = "The build host is Birch!!"
    write(memory, ALDER, f"{LOGS} {BIRCH}", reworded)
    memory.maintain()
    assert memory.get(alder).state == "active"

    write(memory, CEDAR)
    memory.maintain()
    assert memory.get(alder).state == "retired"


@pytest.mark.parametrize("is_quick", [True, False])
def test_a_judge_that_may_not_retire_only_disputes(memory, literal_judge, clock, is_quick):
    literal_judge.is_quick = is_quick
    assert not memory.update_policy(judge_retires=False).judge_retires
    alder, birch = write(memory, ALDER, BIRCH)
    memory.remember(CEDAR, observed_at="2020-01-01")
    memory.maintain()
    for _ in range(4):
        memory.feedback(birch, helpful=True)
    clock.advance(days=60)
    memory.maintain()
    assert list(memory.list(states="retired")) == []
    assert birch in memory.get(alder).disputed_by

    memory.update_policy(judge_retires=True)
    memory.feedback(birch, helpful=True)
    memory.maintain()
    assert memory.get(alder).retired_by == birch


def test_the_terminal_asks_about_the_least_sure_first(memory, literal_judge, ebbtide, monkeypatch):
    sureness = {"gate": 0.97, "lamp": 0.94, "roof": 0.96, "door": 0.95, "shed": 0.98}

    async def compare(pairs, look):
        return [Verdict(Relation.SUPERSEDES, sureness[each.text.split()[1]]) for each, _ in pairs]

    monkeypatch.setattr(literal_judge.judge, "compare", compare)
    colours = "red", "\x1b[2Jtan"
    write(memory, *({"text": f"The {x} is {y}.", "subject": x} for x in sureness for y in colours))
    monkeypatch.setattr("sys.stdin", io.StringIO("r?b\noSq"))
    ran = ebbtide("review")

    assert ran.code == 0 and "Answered 3 of 5 decisions." in ran.out and "\x1b" not in ran.out
    assert [x for x in believed(memory) if "red" in x] == ["The door is red.", "The roof is red."]
    assert "The roof is \x1b[2Jtan." not in believed(memory)
    waiting = ebbtide("review", "--json").json
    assert [each["text"] for each in waiting] == ["The gate is red.", "The shed is red."]
    assert ebbtide("review", waiting[0]["id"], "right").code == 0
    assert ebbtide("review", waiting[1]["id"]).code == 2
    assert "The shed is red." in ebbtide("changes", "--unreviewed").out


def test_the_terminal_lists_disputes_and_subjects(memory, literal_judge, ebbtide):
    assert ebbtide("policy", "--no-judge-retires", "--json").json["judge_retires"] is False
    write(memory, *({"text": each, "subject": "ci"} for each in (ALDER, BIRCH)))

    assert all(each in ebbtide("disputes").out for each in (ALDER, BIRCH, "may only dispute"))
    assert ebbtide("subjects").out.startswith("ci  2 memories, 2 active")
    assert "may only dispute" in ebbtide("assess").out


PLANTED = [
    (
        "The contact at {} is Priya Nair.",
        "The contact at {} is Tom Ashdown.",
        "Tom Ashdown is the contact at {}.",
    ),
    (
        "{} is run by Helen Marsh.",
        "{} is run by Yusuf Demir.",
        "Yusuf Demir runs {}, the owner says.",
    ),
]
SHOPS = ["Alcove", "Bay", "Cobalt", "Dune", "Ember", "Fern", "Garnet", "Heron", "Ivy", "Juniper"]
HABITS = [
    *("sells sourdough", "has a terrace", "roasts on site", "allows dogs", "hosts a book club"),
    *("closes for Easter", "composts its grounds", "trains apprentices", "offers free wifi"),
]


def test_ten_wrong_retirements_among_200_notes_are_found_at_once_and_stay_mended(
    memory, ebbtide, clock
):
    def note(text, shop):
        return {"text": text.format(f"{shop} Cafe"), "subject": shop}

    stories = [[note(each, shop) for each in PLANTED[n % 2]] for n, shop in enumerate(SHOPS)]
    others = [
        note(f"{{}} {habit}.", f"{shop}{town}") | {"judge": False}
        for shop in SHOPS
        for town in ("", " Quay")
        for habit in HABITS
    ]
    memory.update_policy(self_tuning=False)
    write(memory, *(each[0] for each in stories), *others, *(each[1] for each in stories))
    assert len(others) + 2 * len(stories) == 200

    found = list(memory.changes(actions="retire"))
    assert [(x.text, x.other_text) for x in found] == [
        (a["text"], b["text"]) for a, b, _ in stories
    ]
    assert [x["id"] for x in ebbtide("changes", "--action", "retire", "--json").json] == [
        each.id for each in found
    ]
    for each in found[:5]:
        memory.keep_both(each.memory_id, each.other_id)
    for each in found[5:]:
        assert ebbtide("keep-both", each.memory_id, each.other_id).code == 0
    assert "Needs attention" in (said := ebbtide("assess").out) and "undid 10 of" in said

    write(memory, *(story[at] for story in stories for at in (1, 0, 2, 1)))
    clock.advance(days=7)
    memory.maintain()
    sides = [memory.get(side) for each in found for side in (each.memory_id, each.other_id)]
    assert {each.state for each in sides} <= {"active", "compressed"}
    assert [each.id for each in memory.changes(actions="retire")] == [each.id for each in found]
    assert not memory.check().violations
