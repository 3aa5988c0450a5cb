"""A service with a language model, which a mock on loopback plays."""

import asyncio
import json
import logging
import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from mock_endpoint import completion, fails, mock_endpoint, says

from ebbtide.api.embedded import running_service
from ebbtide.models.judge.verdicts import Relation, Verdict
from ebbtide.models.language_model.exam import KNOWN_PAIRS
from ebbtide.upkeep.consulting import Consultant

KEY = "key-of-the-endpoint"
KIEL, ULM, BONN = (f"Unser Lager befindet sich jetzt in {x}." for x in ("Kiel", "Ulm", "Bonn"))
CASH, TERMS = "Harlow Ltd pays cash on delivery.", "Harlow Ltd has 14-day payment terms."
EXAM = len(KNOWN_PAIRS)


@pytest.fixture(scope="module")
def shared_mock():
    with mock_endpoint() as server:
        yield server


@pytest.fixture(scope="module")
def settings(make_settings, shared_mock):
    return make_settings(llm_url=shared_mock.url, llm_model="tiny", llm_api_key=KEY)


@pytest.fixture(scope="module")
def asking_service(settings, shared_clock):
    """A replica of the shared service, which has no language model."""
    with running_service(settings, shared_clock) as running:
        yield running


@pytest.fixture
def model(shared_mock, cypher):
    shared_mock.reset()
    shared_mock.on_notes = lambda earlier, later: says("replaces")
    cypher("MATCH (store:Store) REMOVE store.llm_day")
    cypher("MATCH ()-[question:REFERRED {kind: 'waiting'}]->() DELETE question")
    return shared_mock


@pytest.fixture
def memory(connect, asking_service, model):
    return connect(to=asking_service)


@pytest.fixture
def restart(asking_service, settings):
    """Gives a consultant as a new process would have it."""
    made = []

    def start(**changes):
        made.append(Consultant(asking_service.context, settings.model_copy(update=changes)))
        return made[-1]

    yield start
    for each in made:
        asking_service.run(each.endpoint.close())


@pytest.fixture
def consult(asking_service, restart):
    first = restart()

    def run(*clients, by=first):
        for client in clients:
            client.maintain()
        asking_service.run(by.catch_up())
        for client in clients:
            client.maintain()
        return asking_service.run(by.standing(None))

    return run


@pytest.fixture
def doubting(service, asking_service, monkeypatch):
    async def compare(pairs, look):
        return [Verdict(Relation.DISPUTES, 0.7) for _ in pairs]

    for each in (service, asking_service):
        monkeypatch.setattr(each.context.judge, "compare", compare)


def write(client, *notes, **options):
    return [client.remember(each, **options).memory.id for each in notes]


def beliefs(client):
    return {each.text: len(each.disputed_by) for each in client.list()}


def last_reason(client, memory_id):
    [period] = [each for each in client.history(memory_id) if each.memory.id == memory_id]
    return period.events[-1].reason


def test_notes_in_another_language_form_a_chain_and_no_call_waits_for_it(memory, model, consult):
    kiel, ulm, bonn = write(memory, KIEL, ULM, BONN)
    memory.maintain(dry_run=True)
    memory.maintain()
    assert (model.requests, memory.status().language_model.waiting) == ([], 3)

    consult(memory)
    assert [memory.get(each).retired_by for each in (kiel, ulm, bonn)] == [ulm, bonn, ""]
    assert "language model tiny" in last_reason(memory, kiel)
    status = memory.status().language_model
    assert (status.model, status.requests_today, status.waiting) == ("tiny", EXAM + 3, 0)
    assert not memory.maintain().runs
    assert not memory.check().violations


def test_a_span_takes_one_fact_and_no_word_of_the_reply_is_kept(memory, model, consult):
    reply = {"verdict": "partly", "outdated": KIEL, "reason": "PLANTED", "text": "PLANTED"}
    partly = completion(f"PLANTED {json.dumps(reply)}")
    model.on_notes = lambda earlier, later: partly if KIEL in earlier else says("compatible")
    rest = "Die Lieferungen kommen immer am Freitag."
    write(memory, f"{KIEL} {rest}", ULM)
    consult(memory)

    assert beliefs(memory) == {rest: 0, ULM: 0}
    exported = "".join(memory.export())
    assert f'"span":[0,{len(KIEL)}]' in exported
    assert "PLANTED" not in exported


@pytest.mark.parametrize(
    ("verdict", "left"),
    [("replaces", {TERMS: 0}), ("compatible", {CASH: 0, TERMS: 0}), ("hm", {CASH: 1, TERMS: 1})],
)
def test_turning_it_on_takes_up_old_disputes_and_turning_it_off_changes_nothing(
    memory, connect, model, consult, doubting, verdict, left
):
    model.on_notes = lambda earlier, later: says(verdict)
    without = connect(memory.namespace)
    write(without, CASH, TERMS)
    without.maintain()
    assert beliefs(without) == {CASH: 1, TERMS: 1}
    assert without.status().language_model is None

    consult(memory)
    assert (beliefs(memory), model.notes) == (left, [(CASH, TERMS)])
    assert not without.maintain().runs


def test_answers_outlast_an_export_and_a_new_judge(
    memory, connect, model, consult, asking_service, monkeypatch
):
    again = "Unser Lager ist jetzt in Ulm."
    model.on_notes = lambda earlier, later: says("replaces" if earlier == KIEL else "same")
    *_, repeat = write(memory, KIEL, ULM, again)
    consult(memory)
    assert beliefs(memory) == {ULM: 0}
    assert "language model" in last_reason(memory, repeat)
    copy = connect(to=asking_service)
    copy.import_export(memory.export())
    model.notes.clear()

    monkeypatch.setattr(asking_service.context.judge, "version", "later")
    consult(copy)
    assert (beliefs(copy), model.notes) == ({ULM: 0}, [])


@pytest.mark.parametrize(
    ("options", "policy"),
    [
        ({"pinned": True}, {}),
        ({"key": "site"}, {}),
        ({}, {"judge_retires": False}),
        ({}, {"retire_bar": 0.95}),
    ],
)
def test_what_binds_the_judge_binds_it(memory, consult, options, policy):
    [kiel] = write(memory, KIEL, **options)
    write(memory, ULM)
    memory.update_policy(**policy)
    consult(memory)
    assert beliefs(memory) == {KIEL: 1, ULM: 1}
    assert "language model" in last_reason(memory, kiel)


def test_an_undone_decision_is_not_made_again(memory, model, consult, cypher):
    kiel, _ = write(memory, KIEL, ULM)
    consult(memory)
    memory.restore(kiel)
    cypher("MATCH (m:Memory {namespace: $name}) SET m.judge_version = ''", name=memory.namespace)
    consult(memory)
    assert (beliefs(memory), len(model.notes)) == ({KIEL: 0, ULM: 0}, 1)


def test_notes_that_are_out_of_scope_or_withdrawn_are_never_sent(memory, model, consult):
    write(memory, KIEL, ULM, subject="unjudged", judge=False)
    for text in (KIEL, ULM):
        write(memory, text, subject="keys", key=text)
        write(memory, text, subject="speakers", source=text)
        write(memory, text, subject=text)
    erased, _ = write(memory, KIEL, ULM, subject="erased")
    retracted, _ = write(memory, KIEL, ULM, subject="retracted")
    memory.maintain()
    assert memory.status().language_model.waiting == 2
    memory.erase(erased)
    memory.retract(retracted)

    assert (consult(memory).waiting, model.notes) == (0, [])


def test_a_paused_namespace_sends_nothing(memory, model, consult):
    write(memory, KIEL, ULM)
    memory.maintain()
    memory.update_policy(paused=True)
    assert (consult().waiting, model.requests) == (1, [])


def test_a_slow_answer_holds_up_nothing_and_may_come_too_late(
    memory, model, consult, restart, eventually
):
    released = threading.Event()
    model.on_notes = lambda earlier, later: released.wait(100) and says("replaces")
    _, ulm = write(memory, KIEL, ULM)
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(consult, memory)
        eventually(lambda: model.notes)
        write(memory, CASH, subject="other")
        assert memory.maintain().runs
        consult(by=restart())
        memory.erase(ulm)
        assert not waiting.done()
        released.set()
        waiting.result()
    assert (beliefs(memory), len(model.notes)) == ({KIEL: 0, CASH: 0}, 1)


def test_a_model_that_errs_on_known_pairs_sees_no_note(memory, model, consult, clock):
    rightly, model.on_known = model.on_known, lambda pair: says("replaces")
    write(memory, KIEL, ULM)
    assert "not believed" in consult(memory).summary
    model.on_known = rightly
    consult(memory)
    assert (len(model.requests), beliefs(memory)) == (1, {KIEL: 0, ULM: 0})

    clock.advance(days=1)
    consult(memory)
    assert beliefs(memory) == {ULM: 0}


def test_the_budget_is_shared_in_turns_and_the_rest_waits_for_tomorrow(
    memory, connect, asking_service, model, consult, restart, clock
):
    clock.set(clock.now.replace(hour=12) + timedelta(days=1))
    other, budget = connect(to=asking_service), EXAM + 2
    for client in (memory, other):
        write(client, KIEL, ULM, subject="one")
        write(client, KIEL, ULM, subject="two")
    consultant = restart(llm_daily_requests=budget)
    standing = consult(memory, other, by=consultant)
    assert (standing.requests_today, standing.waiting) == (budget, 2)
    assert [len([*each.list()]) for each in (memory, other)] == [3, 3]

    consult(by=restart(llm_daily_requests=budget))
    assert len(model.requests) == budget
    assert not memory.maintain().runs

    clock.advance(hours=13)
    assert consult(memory, other, by=consultant).requests_today == 2
    assert [len([*each.list()]) for each in (memory, other)] == [2, 2]


def test_replicas_that_race_keep_to_the_budget(memory, model, asking_service, restart, clock):
    clock.set(clock.now.replace(hour=12) + timedelta(days=1))
    write(memory, KIEL, ULM)
    memory.maintain()
    replicas = [restart(llm_daily_requests=9) for _ in range(4)]

    async def race():
        await asyncio.gather(*(each.catch_up() for each in replicas))

    asking_service.run(race())
    assert len(model.requests) == 9


def test_errors_bring_longer_rests_and_lose_no_question(memory, model, consult, clock, caplog):
    caplog.set_level(logging.DEBUG, "ebbtide")
    rightly, model.on_notes = model.on_notes, lambda *pair: fails(500, f"{KEY} {pair}".encode())
    write(memory, KIEL, ULM)
    memory.maintain()
    rests = []
    for _ in range(3):
        rests.append(consult().resting_until - clock.now)
        consult()
        clock.advance(minutes=16)
    assert len(model.notes) == 3
    assert rests[2] > 1.5 * rests[1] > 2.25 * rests[0]
    assert "HTTP 500" in caplog.text
    assert KEY not in caplog.text and "Kiel" not in caplog.text

    model.on_notes = rightly
    consult(memory)
    assert beliefs(memory) == {ULM: 0}


@pytest.mark.parametrize("refuses_all", [False, True])
def test_a_refused_pair_is_given_up_unless_all_are_refused(memory, model, consult, refuses_all):
    def refuse(earlier, later):
        if refuses_all:
            model.on_known = lambda pair: fails(400)
        return fails(400)

    model.on_notes = refuse
    write(memory, KIEL, ULM)
    standing = consult(memory)
    assert (standing.waiting, bool(standing.resting_until)) == (refuses_all, refuses_all)
    assert beliefs(memory) == {KIEL: 0, ULM: 0}


def test_it_all_happens_unasked(own_service, loop_neo4j, connect, model, eventually):
    running = own_service(
        neo4j=loop_neo4j, upkeep=True, upkeep_tick_seconds=0.05, llm_url=model.url, llm_model="tiny"
    )
    client = connect(to=running)
    kiel, ulm = write(client, KIEL, ULM)
    # A replica with no language model may share this store, and take the first turn.
    client.maintain()
    assert eventually(lambda: client.get(kiel).retired_by) == ulm
    client.update_policy(paused=True)


def test_the_terminal_shows_how_it_is_doing(ebbtide, asking_service, monkeypatch):
    monkeypatch.setenv("EBBTIDE_ADDRESS", asking_service.address)
    monkeypatch.setenv("EBBTIDE_API_KEY", asking_service.api_key)
    assert "tiny: 0 of 500 requests today" in ebbtide("status").out
