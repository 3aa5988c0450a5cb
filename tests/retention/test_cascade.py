"""The retention cascade, edge pruning and re-consolidation."""

from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ebbtide.beliefs.changes import open_dispute
from ebbtide.models.judge.verdicts import Relation, Verdict
from ebbtide.retention.reconsolidate import PaceBoosts
from ebbtide.retention.rules.scoring import HIDING, Action, fate, retention, verdict
from ebbtide.upkeep.jobs import JOBS
from ebbtide_graph.records import Kind, Memory, Policy, Usage

START = datetime(2030, 1, 1, tzinfo=UTC)
NOTE = Memory(
    id="mem_1",
    namespace="test",
    sequence=1,
    kind=Kind.JUDGED,
    text="A note.",
    wording_id="obs_1",
    valid_from=START,
    last_observed_at=START,
    usage=Usage(stability=1, difficulty=5, reviewed_at=START),
)
UMBRELLA = "Someone left a red umbrella by the lifts."
PLANT = "The lobby plant was watered."


def note(memory, text, **options):
    return memory.remember(text, judge=False, **options).memory.id


def events(memory, memory_id):
    [period] = [each for each in memory.history(memory_id) if each.memory.id == memory_id]
    return {each.action: each for each in period.events}


@pytest.mark.parametrize(
    ("importance", "uses", "contradiction", "days", "score", "action"),
    [
        (0.5, 0, 0.8, 0, 0.195, Action.RETIRE),
        (0.9, 20, 1.0, 0, 0.545, Action.RETAIN),
        (0.2, 0, 0.0, 54, 0.22, Action.PRUNE),
        (0.2, 0, 0.0, 18, 0.28, Action.SUPPRESS),
        (0.5, 0, 0.0, 30, 0.425, Action.RETAIN),
        (0.5, 0, 0.0, 36, 0.415, Action.COMPRESS),
        (0.92, 0, 0.35, 0, 0.5835, Action.RETAIN),
    ],
)
def test_the_first_matching_row_wins(importance, uses, contradiction, days, score, action):
    usage = replace(NOTE.usage, use_count=uses)
    memory = replace(NOTE, importance=importance, priority=importance, usage=usage)
    now = START + timedelta(days=days)
    assert retention(memory, contradiction, now) == pytest.approx(score)
    assert verdict(memory, contradiction, Policy(), now) is action


@settings(derandomize=True, max_examples=200, deadline=None, database=None)
@given(*[st.integers(0, 100).map(lambda each: each / 100)] * 4, st.booleans(), st.booleans())
def test_nothing_changes_before_it_is_due(
    importance, priority, contradiction, share, has_helped, is_answered_for
):
    memory = replace(NOTE, importance=importance, priority=priority, shape="shape")
    memory = memory.with_feedback(helped_at=START if has_helped else None)

    def at(moment):
        return fate(memory, contradiction, Policy(), moment, is_answered_for=is_answered_for)

    first = at(START)
    if first.action is Action.RETIRE:
        return
    quiet = (first.changes_at or START + timedelta(days=1000)) - START - timedelta(seconds=2)
    assert at(START + share * quiet).action is first.action
    if first.leaves_at:
        assert at(first.leaves_at).action in {*HIDING, Action.RETIRE}


def test_a_note_of_little_value_is_dated_then_suppressed_then_archived(memory, clock, cypher):
    umbrella, plant = note(memory, UMBRELLA, importance=0.2), note(memory, PLANT)
    memory.link(umbrella, plant)
    memory.maintain()
    leaves_at = memory.get(umbrella).leaves_at
    assert abs(leaves_at - clock.now - timedelta(days=18)) < timedelta(hours=1)

    clock.set(leaves_at)
    memory.maintain()
    assert memory.get(umbrella).state == "suppressed"
    assert umbrella not in [each.memory.id for each in memory.recall(UMBRELLA, peek=True)]

    clock.advance(days=40)
    memory.maintain()
    assert memory.get(umbrella).state == "archived"
    assert "pruning threshold of 0.22" in events(memory, umbrella)["archive"].reason
    assert not cypher("MATCH (:Memory {id: $id})-[e:ASSOCIATED]-() RETURN e", id=umbrella)


def test_promise_4_no_threshold_hides_a_pin_a_restore_or_a_default_fact(memory, clock):
    fact = note(memory, "The spare key is under the blue pot.")
    pinned = note(memory, PLANT, importance=0, pinned=True, contradiction=1)
    restored = note(memory, UMBRELLA, importance=0)
    memory.maintain()
    assert memory.get(restored).state == "archived"
    memory.restore(restored)
    memory.update_policy(prune_threshold=0.9, suppress_threshold=0.95, self_tuning=False)
    clock.advance(days=365)
    memory.maintain()
    assert {each.id: each.leaves_at for each in memory.list()} == dict.fromkeys(
        (fact, pinned, restored)
    )
    assert memory.recall("Where is the spare key?")[0].memory.id == fact


def test_other_thresholds_apply_at_once_and_bring_back_what_they_allow(memory):
    umbrella = note(memory, UMBRELLA, importance=0.4)
    states = []
    for prune, suppress in ((0.2, 0.3), (0.2, 0.5), (0.5, 0.5), (0.2, 0.3)):
        memory.update_policy(prune_threshold=prune, suppress_threshold=suppress, self_tuning=False)
        memory.maintain()
        states.append(memory.get(umbrella).state)
    assert states == ["active", "suppressed", "archived", "active"]


def test_helping_cancels_the_date_to_leave(memory, clock):
    umbrella = note(memory, UMBRELLA, importance=0.2)
    memory.maintain()
    memory.feedback(umbrella, helpful=True)
    clock.advance(days=50)
    memory.maintain()
    assert (memory.get(umbrella).state, memory.get(umbrella).leaves_at) == ("active", None)


def test_a_distrusted_fact_leaves_only_if_another_answers_for_it(memory, clock):
    alone = note(memory, "The spare key is under the blue pot.")
    failing = note(memory, "Restart the mail server from its console.")
    helping = note(memory, "Restart the mail server with the restart script.")
    memory.feedback(helping, helpful=True)
    for _ in range(4):
        memory.feedback(alone, helpful=False)
        memory.feedback(failing, helpful=False)
    memory.maintain()
    assert memory.get(alone).leaves_at is None
    clock.set(memory.get(failing).leaves_at)
    memory.maintain()
    assert [each.id for each in memory.list()] == [alone, helping]


def test_a_dispute_is_settled_only_once_the_newer_side_is_backed(memory, service, clock):
    older, newer = note(memory, "The office is in Leeds."), note(memory, "We work from York.")

    async def dispute(draft):
        await draft.load([older, newer])
        open_dispute(
            draft, older, newer, Verdict(Relation.DISPUTES, 0.7), service.context.judge.version
        )

    service.run(service.context.editor.edit(memory.namespace, dispute))
    clock.advance(days=200)
    memory.maintain()
    assert (memory.get(older).state, memory.get(older).disputed_by) == ("active", [newer])

    note(memory, "We work from York.")
    memory.maintain()
    assert memory.get(older).state == "active"

    memory.feedback(newer, helpful=True)
    memory.maintain()
    assert (memory.get(older).state, memory.get(older).retired_by) == ("retired", newer)


def test_a_callers_contradiction_retires_and_an_expiry_is_tidied(memory, clock, cypher):
    doubted = note(memory, PLANT, contradiction=0.9)
    expires_at = clock.now + timedelta(days=2)
    expiring = note(memory, UMBRELLA, expires_at=expires_at)
    assert memory.maintain().actions["retire"] == 1
    assert "contradiction reached 0.90" in events(memory, doubted)["retire"].reason
    clock.advance(days=3)
    memory.maintain()
    assert cypher("MATCH (m:Retired {id: $id}) RETURN m.id", id=expiring)
    assert memory.get(expiring).valid_to == expires_at


def test_an_old_pair_is_compressed_and_an_old_note_without_its_like_stays(memory, clock):
    pair = [note(memory, f"Backup {number} finished in {number} s.") for number in (71, 85)]
    alone = note(memory, "Invoice 17 was paid.")
    memory.maintain()
    assert len(list(memory.list())) == 3
    clock.advance(days=31)
    memory.maintain()
    assert [memory.get(each).state for each in (*pair, alone)] == ["compressed"] * 2 + ["active"]


def test_edges_under_the_threshold_go_and_no_memory_does(memory, cypher):
    hub = note(memory, "The hub.", subject="hub")
    for strength in (0.05, 0.10, 0.15, 0.40, 0.80):
        memory.link(hub, note(memory, "A spoke.", subject=str(strength)), strength=strength)

    def strengths():
        memory.maintain()
        query = "MATCH (:Memory {id: $id})-[e:ASSOCIATED]-() RETURN e.strength AS it ORDER BY it"
        return [row["it"] for row in cypher(query, id=hub)]

    assert strengths() == pytest.approx([0.15, 0.40, 0.80])
    memory.update_policy(edge_threshold=0.5)
    assert strengths() == pytest.approx([0.80])
    assert len(list(memory.list())) == 6


def test_an_unused_association_wears_away(memory, clock):
    note(memory, "Billing uses Postgres.")
    note(memory, "Billing uses Redis.")
    assert "edges pruned" not in memory.maintain().tally
    clock.advance(days=5 * 365)
    assert memory.maintain().tally["edges pruned"] == 1


def test_use_strengthens_and_upkeep_is_never_use(memory, clock):
    used = note(memory, "The staging database is restored from a snapshot.")
    idle = note(memory, "The training database is restored from a snapshot.")
    for _ in range(13):
        clock.advance(days=7)
        assert memory.recall("staging", limit=1)[0].memory.id == used
        memory.maintain()
    hits = memory.recall("Which database is restored from a snapshot?", peek=True)
    assert [each.memory.id for each in hits] == [used, idle]
    clock.advance(days=60)
    assert memory.get(used).retrievability > 0.9 > 0.75 > memory.get(idle).retrievability


def mean_priority(client, ids):
    return sum(client.get(each).priority for each in ids) / len(ids)


def write_sides(client, trusted, doubtful):
    """The doubtful are contradicted, but not enough for the cascade to retire them."""
    return (
        [
            note(client, "The pump is primed.", subject=f"a{at}", importance=x)
            for at, x in enumerate(trusted)
        ],
        [
            note(client, "The pump is dry.", subject=f"c{at}", importance=x, contradiction=0.6)
            for at, x in enumerate(doubtful)
        ],
    )


def test_trusted_memories_lead_contradictory_ones_for_1000_idle_epochs(tended, loop_service, clock):
    trusted, doubtful = write_sides(tended, (0.85, 0.80, 0.75, 0.70), (0.55, 0.50))
    for _ in range(20):
        clock.advance(days=50)
        loop_service.catch_up()
        # Copies may take half of the list, so it is long enough for all four.
        ranked = [each.memory.id for each in tended.recall("the pump", limit=8, peek=True)]
        assert set(ranked[:4]) == set(trusted) and set(ranked[4:]) == set(doubtful)
    assert "boost" not in events(tended, trusted[0])


@pytest.mark.parametrize("is_on", [True, False])
def test_the_loop_reopens_a_narrow_gap_only_with_the_job_on(
    tended, loop_service, clock, monkeypatch, is_on
):
    if not is_on:
        off = replace(JOBS["reconsolidate"], phases=(PaceBoosts(),))
        monkeypatch.setitem(JOBS, "reconsolidate", off)
    trusted, doubtful = write_sides(tended, (0.85, 0.80, 0.75, 0.70), (0.80, 0.78))
    for _ in range(12):
        clock.advance(days=4)
        loop_service.catch_up()
    assert (mean_priority(tended, trusted) - mean_priority(tended, doubtful) >= 0.15) is is_on
    # A boost is no review.
    first, second = tended.get(trusted[0]), tended.get(doubtful[0])
    assert first.retrievability == pytest.approx(second.retrievability, abs=1e-4)
