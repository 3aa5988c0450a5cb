"""The planner, the tuner and the pacer, which need no store."""

import asyncio
import time
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ebbtide.core.job import Job
from ebbtide.core.traffic import Traffic
from ebbtide.upkeep.pacing import Pacer
from ebbtide.upkeep.rules import planning, tuning
from ebbtide_graph.records import Policy, RecallQuality
from ebbtide_graph.upkeep.leases import Pace

NOW = datetime(2026, 3, 1, tzinfo=UTC)
NOISY = RecallQuality(recalls=25, hits=100, noisy_hits=60)
QUIET = RecallQuality(recalls=25, hits=100)
REGRETTED = RecallQuality(recalls=5, hits=20, regrets=1)


def job(name, stage=1, **values):
    return Job(
        name=name,
        phases=(),
        signal=name,
        purpose="work",
        backlog_of="things",
        stage=stage,
        **values,
    )


def test_a_plan_ranks_by_stage_and_then_pressure_and_leaves_out_what_is_clear():
    backlogs = {
        job("mild", base=10): 15,
        job("clear"): 0,
        job("bad", base=10, reads_per_item=3): 50,
        job("first", stage=0, base=10): 1,
    }
    steps = planning.plan(backlogs, 100, Pace(), NOW)
    assert [(each.job, each.pressure, each.cost) for each in steps] == [
        ("first", 0.1, 1),
        ("bad", 5, 150),
        ("mild", 1.5, 15),
    ]


def test_a_threshold_grows_with_size_up_to_a_ceiling():
    dream = job("dream", base=20, fraction=0.05)
    assert [dream.threshold(size) for size in (0, 1000, 10**6)] == [20, 70, 500]


def test_a_trickle_is_served_ever_less_often_but_always_in_the_end():
    dream, pace, served = job("dream", base=10_000, ceiling=10_000), Pace(), []
    for minute in range(24 * 60):
        now = NOW + timedelta(minutes=minute)
        [step] = planning.plan({dream: 1}, 0, pace, now)
        if step.due_at <= now:
            served.append(now)
            pace = planning.after_serving(pace, dream, step, now)
    assert served[0] == NOW
    assert len(served) < 40
    assert max(later - earlier for earlier, later in pairwise(served)) == dream.longest_wait


def test_an_idle_namespace_is_visited_only_when_that_is_worth_it():
    dream = job("dream", base=20)
    cascade = job("cascade", stage=2, base=20, idle_wait=timedelta(days=7))

    def days_to_visit(backlogs, growth, can_wait=()):
        visit = planning.next_visit(backlogs, growth, 0, Pace(), NOW, can_wait)
        return visit and (visit - NOW).days

    assert days_to_visit({dream: 0}, {}) is None
    assert days_to_visit({}, {cascade: NOW + timedelta(days=40)}) == 40
    assert days_to_visit({}, {cascade: NOW + timedelta(days=1)}) == 7
    left_over = planning.handed_back({dream: 0, cascade: 3}, [cascade])
    assert [days_to_visit({dream: size}, {}, left_over) for size in (1, 20)] == [7, 0]
    assert days_to_visit({dream: 1}, {}) == 0


def test_setbacks_hold_back_even_a_large_backlog_for_ever_longer():
    once = planning.after_setback(Pace(), NOW)
    rests = [
        planning.plan({job("dream"): 999}, 0, pace, NOW)[0].due_at - NOW
        for pace in (once, planning.after_setback(once, NOW), planning.after_success(once))
    ]
    assert rests == [timedelta(minutes=15), timedelta(minutes=30), timedelta(0)]


@pytest.mark.parametrize("start", [0.0, 0.28, 0.9])
def test_thresholds_settle_just_under_what_is_wanted(start):
    """Noise never lets up, and memories with a retention of 0.215 are asked for."""
    policy, levels = Policy(prune_threshold=0.0, suppress_threshold=start), []
    for day in range(150):
        found, wanted = (REGRETTED, 0.215) if policy.suppress_threshold >= 0.215 else (NOISY, None)
        policy = tuning.tuned(policy, [found], wanted, NOW + timedelta(days=day))
        levels.append(policy.suppress_threshold)
    assert set(levels[60:]) == {0.195}


@pytest.mark.parametrize(("wanted", "level"), [(None, 0.28), (0.215, 0.195)])
def test_without_regret_low_thresholds_return_as_far_as_is_safe(wanted, level):
    policy = Policy(prune_threshold=0.0, suppress_threshold=0.0)
    for week in range(20):
        policy = tuning.tuned(policy, [QUIET], wanted, NOW + timedelta(weeks=week))
    assert policy.suppress_threshold == level
    assert policy.prune_threshold == pytest.approx(level - 0.06)


def test_noise_never_raises_them_over_what_callers_keep_relying_on():
    policy = Policy(prune_threshold=0.0, suppress_threshold=0.1)
    for week in range(100):
        policy = tuning.tuned(policy, [NOISY], 0.215, NOW + timedelta(weeks=week))
        assert policy.suppress_threshold <= 0.195
    assert policy.suppress_threshold == 0.195


@settings(derandomize=True, max_examples=60, deadline=None)
@given(
    start=st.floats(0, 1),
    history=st.lists(
        st.tuples(st.sampled_from([NOISY, REGRETTED]), st.floats(0, 1), st.integers(0, 20))
    ),
)
def test_steps_are_bounded_keep_their_order_and_never_touch_retirement(start, history):
    policy, now = Policy(prune_threshold=start / 2, suppress_threshold=start), NOW
    for found, wanted, days in history:
        now += timedelta(days=days)
        before, policy = policy, tuning.tuned(policy, [found], wanted, now)
        assert abs(policy.suppress_threshold - before.suppress_threshold) <= 0.1505
        assert 0 <= policy.prune_threshold <= policy.suppress_threshold <= 1
        assert (policy.retire_threshold, policy.retire_contradiction) == (0.45, 0.8)


def test_with_self_tuning_off_findings_are_kept_and_nothing_moves():
    fixed = Policy(self_tuning=False)
    policy = tuning.tuned(fixed, [REGRETTED], 0.1, NOW)
    assert tuning.regret(policy.tuning.recent) == 0.2
    assert replace(policy, tuning=fixed.tuning) == fixed


def test_the_interval_between_boosts_follows_the_gap():
    policy, intervals = Policy(), []
    for day, gap in enumerate([0.0, 0.0, 0.0, 0.14, 0.14, 0.14, 0.14, 0.13]):
        policy = tuning.with_interval_for(policy, gap, 0.15, NOW + timedelta(days=day))
        intervals.append(policy.reconsolidate_days)
    assert intervals == [1.5, 0.75, 0.5, 1, 2, 4, 6.53, 6.53]


def test_upkeep_rests_behind_a_request_but_does_not_wait_for_ever():
    async def rest_between_pieces():
        traffic = Traffic()
        pacer = Pacer(traffic, share=0.1)
        with traffic.request():
            async with pacer.piece("a"):
                await asyncio.sleep(0.01)
                ended = time.monotonic()
            async with pacer.piece("a"):
                return time.monotonic() - ended

    assert asyncio.run(rest_between_pieces()) >= 0.08


def test_a_waiting_caller_frees_its_own_namespace_from_the_budget_and_no_other():
    async def finishing_order():
        traffic, done = Traffic(), []
        pacer = Pacer(traffic, share=0.0001)

        async def work(namespace):
            async with pacer.piece(namespace):
                done.append(namespace)

        with traffic.request():
            async with pacer.piece("other"):
                await asyncio.sleep(0.01)
            other = asyncio.create_task(work("other"))
            queued = asyncio.create_task(work("asked"))
            await asyncio.sleep(0)
            with pacer.caller_waiting("asked"):
                await work("asked")
                await queued
        await other
        return done

    assert asyncio.run(finishing_order()) == ["asked", "asked", "other"]
