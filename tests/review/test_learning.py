"""What the loop learns from answers, and from a belief that comes straight back."""

import pytest

from ebbtide.models.judge.verdicts import Relation, Verdict
from ebbtide.upkeep.rules import bars
from ebbtide_graph.records import Policy
from ebbtide_graph.review import Decision

HELEN, YUSUF = (f"Copper Kettle is run by {each}." for each in ("Helen Marsh", "Yusuf Demir"))


def believed(memory):
    return sorted(each.text for each in memory.list())


def change_colours(memory, things):
    """Gives the judge's decisions."""
    notes = [{"text": f"It is {x}.", "subject": f"{n}"} for n in things for x in ("red", "tan")]
    memory.remember_many(notes)
    return list(memory.changes(unreviewed=True))


def after(*batches):
    """The policy once each batch of (action, confidence) has been weighed."""
    policy, decisions = Policy(), []
    for batch in batches:
        for action, confidence in batch:
            number = len(decisions) + 1
            pair = {"memory_id": f"{number}", "evidence_id": "other"}
            decisions.append(
                Decision(sequence=number, action=action, confidence=confidence, **pair)
            )
        policy = bars.tuned(policy, decisions, len(decisions))
    return policy


def test_a_few_mistakes_move_nothing():
    assert after([("overrule", 0.99)] * 2).retire_bar == 0
    assert after([("retire", 0.97)] * 90 + [("overrule", 0.94)] * 9).retire_bar == 0


def test_a_bar_clears_the_mistakes_but_not_one_stray_among_sure_decisions():
    sure = [("retire", 0.99)] * 20 + [("overrule", 0.995)]
    policy = after([*sure, ("overrule", 0.91), ("overrule", 0.93), ("overrule", 0.94)])
    assert (policy.retire_bar, policy.merge_bar) == (0.97, 0)


def test_only_confirmations_in_a_row_bring_a_bar_down_and_each_counts_once():
    wrong, right = [("overrule", 0.98)], [("confirm", 0.98)]
    assert after(wrong * 3, [("retire", 0.999)] * 200).retire_bar == 0.99
    assert after(wrong * 3, right * 9 + wrong + right * 9).retire_bar == 0.99
    assert after(wrong * 3, right * 10, right, right).retire_bar == 0.945
    assert after(wrong * 3, right * 10, right * 10).retire_bar == 0


def test_undone_retirements_raise_the_bar_and_confirmations_let_it_return(
    memory, literal_judge, connect
):
    for each in change_colours(memory, range(3)):
        memory.restore(each.memory_id)
    assert memory.assess().signal("undone_retirements").pressure >= 1
    [moved] = (each for run in memory.maintain().runs for each in run.adjustments)
    assert (moved.setting, moved.after) == ("retire_bar", 0.995) and "undid 3 of" in moved.reason
    assert [each.action for each in change_colours(connect(), [0])] == ["retire"]

    held = change_colours(memory, range(3, 23))
    memory.maintain()
    assert [each.action for each in held] == ["dispute"] * len(list(memory.disputes()))
    for each in held:
        memory.resolve(each.other_id, each.memory_id)
    memory.maintain()
    assert memory.policy().retire_bar == 0
    assert [each.action for each in change_colours(memory, [23])] == ["retire"]


def test_with_tuning_off_mistakes_show_but_move_nothing(memory, literal_judge):
    memory.update_policy(self_tuning=False)
    for each in change_colours(memory, range(3)):
        memory.review(each.id, "both")
    memory.maintain()

    found = memory.assess()
    assert found.signal("undone_retirements").measured == 1
    assert found.policy.retire_bar == found.signal("unweighed_answers").measured == 0


def test_undone_merges_raise_their_own_bar(memory, literal_judge, monkeypatch):
    async def all_the_same(pairs, look):
        return [Verdict(Relation.SAME, 0.95) for _ in pairs]

    monkeypatch.setattr(literal_judge.judge, "compare", all_the_same)
    for each in change_colours(memory, range(3)):
        memory.keep_both(each.memory_id, each.other_id)
    memory.maintain()
    assert change_colours(memory, [3]) == []
    memory.maintain()

    assert (memory.policy().merge_bar, memory.policy().retire_bar) == (0.975, 0)
    assert len(believed(memory)) == 8


@pytest.mark.parametrize("again", [HELEN, "Helen Marsh runs Copper Kettle."])
def test_a_belief_that_comes_straight_back_stands_beside_its_rival(memory, again):
    for text in (HELEN, YUSUF, again):
        memory.remember(text)
    memory.maintain()
    [dispute] = memory.disputes()
    assert "straight back" in dispute.reason

    for text in (YUSUF, again, YUSUF):
        memory.remember(text)
        memory.maintain()
    assert believed(memory) == sorted([again, YUSUF])


@pytest.mark.parametrize(
    ("one", "other", "days"),
    [
        (HELEN, YUSUF, 10),
        ("I drink coffee.", "I don't drink coffee.", 0),
        ("The retry limit is 3.", "The retry limit is 5.", 0),
    ],
)
def test_a_value_can_still_change_back(memory, clock, one, other, days):
    for text in (one, other, one):
        clock.advance(days=days)
        memory.remember(text)
    memory.maintain()

    assert believed(memory) == [one]


def test_values_that_a_caller_says_take_turns_go_on_replacing_each_other(memory):
    memory.remember_many([HELEN, YUSUF, HELEN])
    [dispute] = memory.disputes()
    memory.resolve(dispute.newer.id, dispute.older.id)

    for text in (YUSUF, HELEN, YUSUF):
        memory.remember(text)
        assert believed(memory) == [text]
