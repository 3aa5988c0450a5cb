"""What the loop does with no one asking. No test of a behaviour here calls an upkeep RPC."""

import logging
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import timedelta

import pytest

from ebbtide.core.job import Backlog, Page
from ebbtide.upkeep.jobs import JOBS
from ebbtide.upkeep.loop import TURNS_AT_ONCE
from ebbtide_graph.errors import LeaseLostError
from ebbtide_graph.records import State, new_id
from ebbtide_graph.upkeep import leases, runs

PLANT = "The lobby plant was watered."
UMBRELLA = "Someone left a red umbrella by the lifts."


def write_timeouts(memory, count=12):
    texts = (f"Request {4100 + n} to the billing API timed out after {n} s." for n in range(count))
    results = memory.remember_many({"text": each, "judge": False} for each in texts)
    return [each.memory.id for each in results]


def actions(memory, memory_id):
    return [event.action for event in memory.history(memory_id)[-1].events]


def abstraction_of(memory, memory_id):
    return memory.get(memory_id).abstraction_id


def test_it_consolidates_a_cluster(tended, eventually):
    first, *_ = write_timeouts(tended)
    abstraction_id = eventually(lambda: abstraction_of(tended, first))
    eventually(lambda: [each.id for each in tended.list()] == [abstraction_id])


def test_it_dates_an_unused_memory_and_helping_cancels_the_date(tended, clock, eventually):
    plain = tended.remember("The build host is alder.").memory.id
    plant, umbrella = (
        tended.remember(each, importance=0.3).memory.id for each in (PLANT, UMBRELLA)
    )
    leaves_at = eventually(lambda: tended.get(umbrella).leaves_at)
    assert timedelta(days=45) < leaves_at - clock.now < timedelta(days=55)

    tended.feedback(plant, helpful=True)
    clock.set(leaves_at + timedelta(minutes=1))
    eventually(lambda: tended.get(umbrella).state == "suppressed")
    assert [(each.id, each.leaves_at) for each in tended.list()] == [(plain, None), (plant, None)]


def test_it_raises_the_retention_of_what_keeps_helping(tended, eventually):
    plant = tended.remember(PLANT, importance=0.3).memory.id
    for _ in range(3):
        [rated] = tended.feedback(plant, helpful=True)
    eventually(lambda: "reinforce" in actions(tended, plant))
    assert tended.get(plant).priority > rated.priority


def test_it_clears_what_is_of_little_value_but_never_a_pin(tended, clock, eventually):
    pinned = tended.remember(PLANT, importance=0.05, pinned=True).memory.id
    umbrella = tended.remember(UMBRELLA, importance=0.2).memory.id
    eventually(lambda: tended.get(umbrella).leaves_at)
    clock.advance(days=100)
    eventually(lambda: tended.get(umbrella).state == "archived")
    assert tended.get(pinned).state == "active"


def test_it_breaks_up_an_abstraction_that_keeps_failing(tended, eventually):
    first, *_ = write_timeouts(tended)
    abstraction_id = eventually(lambda: abstraction_of(tended, first))
    for _ in range(4):
        tended.feedback(abstraction_id, helpful=False)
    eventually(lambda: "split" in actions(tended, abstraction_id))
    assert abstraction_of(tended, first) != abstraction_id


def test_it_undoes_a_run_that_lost_an_answer(tended, loop_service, clock, eventually):
    """Thresholds this high hide even a memory that helped, once its 90 days of grace are over."""
    plant = tended.remember(PLANT, importance=0.3).memory.id
    tended.feedback(tended.recall("Was the plant watered?").recall_id, helpful=True)

    async def raise_thresholds(draft):
        [memory] = await draft.load([plant])
        draft.save(memory.with_feedback(helped_at=draft.now - timedelta(days=91)))
        draft.policy = replace(draft.policy, suppress_threshold=0.9, self_tuning=False)

    loop_service.run(loop_service.context.editor.edit(tended.namespace, raise_thresholds))
    eventually(lambda: "undo" in actions(tended, plant))
    assert actions(tended, plant)[-2:] == ["suppress", "undo"]
    assert tended.recall("Was the plant watered?", peek=True)[0].memory.id == plant

    assert eventually(lambda: tended.assess().resting_until) > clock.now
    harmful = tended.assess().recent_runs[0]
    assert (harmful.status, harmful.probes_passed_after) == ("undone", 0)
    clock.advance(days=1)
    tended.maintain()
    assert tended.get(plant).state == "active"


def test_regret_brings_a_memory_back_and_lowers_the_thresholds(tended, clock, eventually):
    long_ago = clock.now - timedelta(days=70)
    plant, umbrella = (
        tended.remember(each, importance=0.3, observed_at=long_ago).memory.id
        for each in (PLANT, UMBRELLA)
    )
    eventually(lambda: tended.get(umbrella).state == "suppressed")
    assert not tended.recall("Where was a red umbrella left?")
    clock.advance(minutes=1)
    eventually(lambda: tended.get(umbrella).state == "active")
    # Nobody asked for the other, which the lower threshold lets back.
    eventually(lambda: tended.get(plant).state == "active")
    [lowering] = eventually(lambda: [run for run in tended.runs() if run.adjustments])
    assert "Regret was 100%" in lowering.summary
    assert 0.15 < tended.policy().suppress_threshold < 0.215


def test_noise_raises_the_thresholds(tended, eventually):
    tended.update_policy(paused=True)
    for rack in (14, 15, 16):
        tended.remember(f"Rack {rack} is full.", pinned=True)
    for _ in range(2):
        tended.maintain()
        for _ in range(10):
            tended.recall("Which rack is full?")
    tended.update_policy(paused=False)
    eventually(lambda: tended.policy().suppress_threshold > 0.28)
    policy = tended.policy()
    assert (policy.suppress_threshold, policy.retire_threshold) == (0.32, 0.45)


def test_a_paused_namespace_is_left_until_it_is_resumed(tended, loop_service, eventually):
    tended.update_policy(paused=True)
    first, *_ = write_timeouts(tended)
    loop_service.catch_up()
    assert list(tended.runs()) == []
    tended.update_policy(paused=False)
    eventually(lambda: abstraction_of(tended, first))


def test_an_idle_namespace_is_not_visited(tended, loop_service, clock, eventually):
    def turns_taken():
        query = "MATCH (n:Namespace {name: $name}) RETURN n.fence AS fence, n.due_at AS due_at"
        driver = loop_service.context.store.database.driver
        return tuple(
            loop_service.run(driver.execute_query(query, name=tended.namespace)).records[0]
        )

    tended.remember("The build host is alder.")
    fence, _ = eventually(lambda: (found := turns_taken())[0] and found[1] is None and found)
    loop_service.catch_up()
    clock.advance(days=400)
    loop_service.catch_up()
    assert turns_taken() == (fence, None)


def test_more_namespaces_than_turns_are_all_tended(connect, loop_service, eventually):
    clients = [connect(to=loop_service) for _ in range(TURNS_AT_ONCE + 2)]
    ids = [each.remember(PLANT, importance=0.05).memory.id for each in clients]
    for client, memory_id in zip(clients, ids, strict=True):
        eventually(lambda c=client, i=memory_id: c.get(i).state != "active")


def test_constant_requests_do_not_starve_it(tended, eventually):
    first, *_ = write_timeouts(tended)
    is_done = False

    def keep_busy():
        while not is_done:
            tended.remember("The heartbeat is steady.", judge=False)

    with ThreadPoolExecutor() as pool:
        writer = pool.submit(keep_busy)
        try:
            eventually(lambda: abstraction_of(tended, first), seconds=200)
        finally:
            is_done = True
        writer.result()


def test_a_dead_workers_lease_and_run_are_taken_over(tended, loop_service, clock, eventually):
    context, name = loop_service.context, tended.namespace
    database = context.store.database
    tended.update_policy(paused=True)
    ids = write_timeouts(tended)
    lease = eventually(
        lambda: loop_service.run(leases.take(database, name, timedelta(hours=1), clock.now))
    )
    run = runs.Run(
        id=new_id("run"),
        namespace=name,
        trigger=runs.Trigger.LOOP,
        started_at=clock.now,
        sizes_before={"active": 12},
    )
    loop_service.run(runs.open_run(database, run, lease.fence))

    async def hide(draft):
        [memory] = await draft.load([ids.pop()])
        draft.record("suppress", replace(memory, state=State.SUPPRESSED), "A page of the run.")

    def commit_a_page():
        loop_service.run(context.editor.edit(name, hide, run_id=run.id, fence=lease.fence))

    commit_a_page()
    tended.update_policy(paused=False)
    loop_service.catch_up()
    assert not abstraction_of(tended, ids[0])

    loop_service.run(leases.renew(database, lease, timedelta(0)))
    eventually(lambda: abstraction_of(tended, ids[0]))
    *_, abandoned = tended.runs()
    assert (abandoned.status, abandoned.actions) == ("interrupted", {"suppress": 1})
    with pytest.raises(LeaseLostError):
        commit_a_page()


def test_a_write_during_a_turn_is_not_forgotten(tended, loop_service, clock, eventually):
    database, name = loop_service.context.store.database, tended.namespace
    tended.remember("The build host is alder.")
    lease = eventually(
        lambda: loop_service.run(leases.take(database, name, timedelta(hours=1), clock.now))
    )
    first, *_ = write_timeouts(tended)
    lease.due_at = None
    loop_service.run(leases.release(database, lease, clock.now))
    eventually(lambda: abstraction_of(tended, first))


def test_a_job_that_fails_makes_it_back_off(tended, monkeypatch, caplog, clock, eventually):
    class Broken:
        name = "broken"
        pages = 0

        async def backlog(self, context, namespace, now):
            return Backlog(int(namespace.name == tended.namespace))

        async def run_page(self, context, draft, cursor) -> Page:
            self.pages += 1
            raise RuntimeError("This job is broken.")

    broken = Broken()
    monkeypatch.setitem(JOBS, "shed", replace(JOBS["shed"], phases=(broken,)))
    with caplog.at_level(logging.ERROR):
        tended.remember(PLANT)
        assert eventually(lambda: tended.assess().resting_until) > clock.now
        tended.remember(UMBRELLA)
        time.sleep(1)
    assert broken.pages == 1
    assert "This job is broken." in caplog.text
    assert next(tended.runs()).status == "interrupted"
