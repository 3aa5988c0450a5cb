"""Upkeep on request: assess, maintain, dream, undo and policy."""

from datetime import timedelta

import pytest

from ebbtide.errors import InvalidArgumentError, NotFoundError, UnavailableError
from ebbtide_graph.upkeep import runs

TRIVIA = [
    "The lobby plant was watered.",
    "Someone left a red umbrella by the lifts.",
    "The canteen served lentil soup.",
]


def timeouts(count, start=0):
    return [
        {
            "text": f"Request {4100 + n} to the billing API timed out after {n + 30} s.",
            "judge": False,
        }
        for n in range(start, start + count)
    ]


def states(memory, *ids):
    return [memory.get(each).state for each in ids]


def faded_trivia(memory, clock):
    long_ago = clock.now - timedelta(days=70)
    return [
        memory.remember(each, importance=0.3, observed_at=long_ago).memory.id for each in TRIVIA
    ]


@pytest.fixture
def revision(cypher, memory):
    query = "MATCH (n:Namespace {name: $name}) RETURN n.revision AS revision"
    return lambda: cypher(query, name=memory.namespace)


def test_an_unknown_namespace_is_empty_and_stays_unknown(memory, revision):
    assert memory.assess().plan == []
    assert memory.maintain().summary == memory.dream().summary == "Nothing was due."
    assert list(memory.runs()) == revision() == []


def test_assess_shows_each_step_with_its_measurement_and_changes_nothing(memory, revision):
    memory.remember_many(timeouts(40))
    before = revision()
    found = memory.assess()
    dream = found.plan[0]
    assert (dream.job, dream.measured, dream.threshold) == ("dream", 40, 22)
    assert dream.cost > 0 and dream.due_at <= found.at
    assert found.signals[0].name == "unconsolidated"
    assert found.signal("regret").measured is None
    assert revision() == before


@pytest.mark.parametrize("verb", ["maintain", "dream"])
def test_promise_7_upkeep_settles(memory, clock, revision, verb):
    memory.remember_many(timeouts(40))
    faded_trivia(memory, clock)
    memory.recall("billing timeouts")
    first = getattr(memory, verb)()
    assert first.actions["compress"] == 40
    assert "folded 40 memories" in first.summary
    settled, stored = revision(), list(memory.runs())
    second = getattr(memory, verb)()
    assert (second.runs, second.changed) == ([], 0)
    assert (revision(), list(memory.runs())) == (settled, stored)


@pytest.mark.parametrize("verb", ["maintain", "dream"])
def test_a_preview_tells_what_would_change_and_stores_nothing(memory, revision, verb):
    memory.remember_many(timeouts(30))
    before = revision()
    preview = getattr(memory, verb)(dry_run=True)
    assert [run.status for run in preview.runs] == ["preview"]
    assert any("billing API" in each.text for each in preview.runs[0].examples)
    assert (revision(), list(memory.runs())) == (before, [])
    assert getattr(memory, verb)().actions["compress"] == preview.actions["compress"] == 30


def test_a_dream_streams_its_seven_phases_and_stores_a_report_without_text(memory, cypher):
    memory.remember_many(timeouts(12))
    seen = []
    report = memory.dream(on_progress=seen.append)
    assert sorted({each.phase_number for each in seen}) == [1, 2, 3, 4, 5, 6, 7]
    assert (seen[-1].phase, seen[-1].changed) == ("report", report.changed)
    [run] = memory.runs()
    assert run == report.runs[0]
    assert (run.sizes_before["active"], run.sizes["active"], run.sizes["compressed"]) == (12, 1, 12)
    assert any("billing" in each.text for each in run.examples)
    assert "billing" not in str(cypher("MATCH (run:Run {id: $id}) RETURN run", id=run.id))


def test_one_run_changes_a_bounded_share(memory):
    memory.update_policy(max_active=10)
    memory.remember_many(
        {"text": f"Zone {n}", "subject": f"s{n}", "judge": False} for n in range(170)
    )
    report = memory.maintain()
    assert report.actions["shed"] == 160
    assert len(report.runs) > 2
    assert max(run.changed for run in report.runs) <= 50


def test_undo_puts_back_skips_what_changed_and_does_not_recur(memory, clock):
    folded = [each.memory.id for each in memory.remember_many(timeouts(10))]
    plant, umbrella, soup = faded_trivia(memory, clock)
    [run] = memory.maintain().runs
    assert states(memory, folded[0], plant) == ["compressed", "suppressed"]
    memory.retract(umbrella)

    undone = memory.undo(run.id)
    assert undone.run.status == "undone"
    assert [(each.memory_id, each.text) for each in undone.skipped] == [(umbrella, TRIVIA[1])]
    memory.maintain()
    assert {each.id for each in memory.list()} == {*folded, plant, soup}
    assert run.id in memory.history(plant)[0].events[-1].reason
    assert memory.undo(run.id).restored == 0


def test_undoing_an_absorption_gives_the_abstraction_its_earlier_words(memory):
    memory.remember_many(timeouts(10))
    memory.maintain()
    [abstraction] = memory.list()
    later = {each.memory.id for each in memory.remember_many(timeouts(5, start=10))}
    [run] = memory.maintain().runs
    assert memory.get(abstraction.id).text != abstraction.text
    memory.undo(run.id)
    assert {each.id for each in memory.list()} == later | {abstraction.id}
    assert memory.get(abstraction.id).text == abstraction.text
    assert abstraction.id in [hit.memory.id for hit in memory.recall("billing API timeouts")]


def test_a_run_cannot_be_undone_from_another_namespace(memory, connect):
    memory.remember_many(timeouts(10))
    [run] = memory.maintain().runs
    stranger = connect()
    stranger.remember("The door is green.")
    with pytest.raises(NotFoundError):
        stranger.undo(run.id)


def test_a_cap_sheds_the_least_valuable_and_easing_it_gives_them_back(memory):
    pinned = memory.remember("The gate code is 4471.", importance=0.45, pinned=True).memory.id
    vital = memory.remember("Backups go to the north vault.", importance=0.9).memory.id
    plain, minor, least = (
        memory.remember(text, importance=importance).memory.id
        for text, importance in zip(TRIVIA, (0.7, 0.6, 0.5), strict=True)
    )
    for cap, wanted in [(3, {plain}), (1, None), (4, {plain, minor}), (0, {plain, minor, least})]:
        memory.update_policy(max_active=cap)
        memory.maintain()
        active = {each.id for each in memory.list()}
        assert active == ({pinned} if wanted is None else {pinned, vital} | wanted)
        assert memory.assess().plan == []


@pytest.mark.parametrize(
    "change",
    [
        {"suppress_threshold": 1.2},
        {"edge_threshold": float("nan")},
        {"max_active": -1},
        {"prune_threshold": 0.3},
    ],
)
def test_a_bad_policy_is_refused_whole(memory, change):
    before = memory.policy()
    with pytest.raises(InvalidArgumentError, match=next(iter(change))):
        memory.update_policy(paused=True, **change)
    assert memory.policy() == before


def test_old_recalls_and_idle_runs_lapse(memory, clock, cypher):
    memory.remember("The build host is alder.")
    memory.recall("Which host builds?")
    helpful = memory.recall("Where do builds run?").recall_id
    memory.feedback(helpful, helpful=True)
    [first, *_] = memory.maintain().runs

    def kept(days):
        clock.advance(days=days)
        memory.maintain()
        rows = cypher(
            "MATCH (r:Recall {namespace: $name}) RETURN r.id AS id", name=memory.namespace
        )
        return [row["id"] for row in rows], first.id in [run.id for run in memory.runs()]

    assert kept(days=40) == ([helpful], True)
    assert kept(days=60) == ([], False)


def test_the_commands_read_like_a_report(ebbtide, memory, clock):
    memory.remember_many(timeouts(30))
    memory.remember(TRIVIA[0], importance=0.3)
    assert "Needs attention: unconsolidated." in ebbtide("assess").out
    assert "A preview; nothing was stored." in ebbtide("maintain", "--dry-run").out
    assert "folded 30 memories into abstractions" in ebbtide("dream").out
    assert "a date to leave recall" in ebbtide("maintain").out
    health = ebbtide("assess").out
    print(health)
    assert health.startswith("Healthy.") and TRIVIA[0] in health and "from 31 to 2" in health
    assert "put back" in ebbtide("undo", ebbtide("runs", "--json").json[0]["id"]).out
    assert ebbtide("policy", "--pause", "--max-active", 9, "--json").json["max_active"] == 9
    assert "paused" in ebbtide("assess").out.splitlines()[0]


def test_a_dream_whose_lease_is_taken_over_may_be_tried_again(memory, monkeypatch):
    open_run = runs.open_run
    memory.remember(TRIVIA[0])

    with monkeypatch.context() as patched, pytest.raises(UnavailableError, match="taken over"):
        patched.setattr(runs, "open_run", lambda db, run, fence: open_run(db, run, fence - 1))
        memory.dream()

    assert memory.dream().runs
