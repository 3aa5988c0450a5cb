"""The promises, by name. Those about upkeep settling and thresholds are tested with upkeep."""

import json
import os
import signal
import tarfile
from datetime import timedelta
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

import grpc
import psutil
import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc

from ebbtide import Client, State, errors
from ebbtide_graph.private.watchdog import is_alive
from faults.processes import Replica, free_port

FORMAT_1 = Path(__file__).parent / "fixtures" / "format-1"


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    """`ebbtide serve` with its own Neo4j, on the store that the first release left."""
    home = tmp_path_factory.mktemp("served") / "home"
    home.mkdir(mode=0o755)
    with tarfile.open(FORMAT_1 / "store.tar.xz") as archive:
        archive.extractall(home, filter="data")
    replica = Replica(home, None, upkeep=False, metrics_port=free_port(), log_level="debug")
    try:
        assert replica.start(), replica.log.read_text()
        yield replica
    finally:
        replica.kill()


@pytest.fixture
def client(served):
    with Client("promises", address=served.address, api_key=served.api_key) as opened:
        yield opened


def family(replica):
    parent = psutil.Process(replica.process.pid)
    return [parent, *parent.children(recursive=True)]


def jvm_of(replica):
    return json.loads((replica.home / "neo4j" / "launch.json").read_text())["pid"]


def is_healthy(replica):
    with grpc.insecure_channel(replica.address) as channel:
        answer = health_pb2_grpc.HealthStub(channel).Check(health_pb2.HealthCheckRequest())
    return answer.status == answer.SERVING


def holds_all_of(lines, fixture):
    """Later releases may add fields, but must keep the value of every one that was there."""

    def within(old, new):
        if isinstance(old, dict):
            return all(name in new and within(each, new[name]) for name, each in old.items())
        return old == new

    old, new = ([json.loads(line) for line in each][1:] for each in (fixture, lines))
    return len(old) == len(new) and all(map(within, old, new))


def test_a_store_and_an_export_of_format_1_open(served):
    fixture = (FORMAT_1 / "export.jsonl").read_text(encoding="utf-8").splitlines(keepends=True)
    with Client("fixture", address=served.address, api_key=served.api_key) as client:
        for _ in ("as stored", "as imported"):
            assert holds_all_of(client.export(), fixture)
            [hit] = client.recall("Which host builds?", limit=1, peek=True)
            assert hit.memory.text == "The build host is birch."
            assert not client.check().violations
            client.erase_namespace()
            client.import_export(fixture)


def test_promise_8_the_service_keeps_to_loopback_needs_a_key_and_tells_nothing(served, client):
    client.remember("The zanzibar safe opens with 4417.")
    client.recall("zanzibar")
    with pytest.raises(errors.NotFoundError):
        client.get(key="zanzibar")
    with (
        Client(address=served.address, api_key="a-wrong-guess") as stranger,
        pytest.raises(errors.UnauthenticatedError),
    ):
        stranger.recall("zanzibar")
    url = f"http://127.0.0.1:{served.environment['EBBTIDE_METRICS_PORT']}/metrics"
    with build_opener(ProxyHandler({})).open(url) as response:
        metrics = response.read().decode()

    ends = [
        end.ip
        for process in family(served)
        for each in process.net_connections()
        for end in (each.laddr, each.raddr)
        if end
    ]
    assert {each.removeprefix("::ffff:") for each in ends} == {"127.0.0.1"}
    assert served.home.stat().st_mode & 0o777 == 0o700
    assert 'ebbtide_calls_total{code="UNAUTHENTICATED",method="Recall"} 1.0' in metrics
    log = served.log.read_text()
    assert any(json.loads(line).get("method") == "Remember" for line in log.splitlines())
    visible = log + metrics + str([process.cmdline() for process in family(served)])
    password = (served.home / "neo4j" / "password").read_text()
    for private in ("zanzibar", served.api_key, "a-wrong-guess", password):
        assert private not in visible


def test_a_second_service_names_the_port_or_home_in_use(served, tmp_path):
    same_port = Replica(tmp_path / "other", None, address=served.address)
    same_home = Replica(served.home, None)
    same_home.log = tmp_path / "same-home.log"

    for replica, cause in ((same_port, "Cannot listen"), (same_home, "already in use")):
        assert not replica.start()
        [line] = replica.log.read_text().splitlines()
        assert replica.process.returncode == 1 and cause in line
    assert is_healthy(served) and (served.home / "address").read_text() == served.address


def test_a_dead_neo4j_fails_calls_fast_and_is_started_again(served, client, eventually):
    told = client.remember("The lift code is 9031.", judge=False).memory

    os.kill(jvm_of(served), signal.SIGKILL)

    eventually(lambda: not is_healthy(served))
    assert client.status().outage
    with pytest.raises(errors.UnavailableError):
        client.retract(told.id)
    eventually(lambda: is_healthy(served), seconds=240)
    assert client.recall("lift code")[0].memory.id == told.id


def test_promises_1_and_2_a_write_outlives_a_kill_and_its_retry_applies_once(served, client):
    note = {"text": "The gate code is 5562.", "request_id": "gate"}
    told = client.remember(**note).memory

    os.kill(jvm_of(served), signal.SIGKILL)
    served.kill()
    assert served.start(), served.log.read_text()

    assert client.recall("gate code")[0].memory.id == told.id
    assert client.remember(**note).replayed
    assert client.get(told.id).observation_count == 1


def test_ctrl_c_is_clean_and_leaves_no_process(served):
    processes, logged = family(served), len(served.log.read_text())

    served.process.send_signal(signal.SIGINT)

    assert served.process.wait(120) == 0
    assert len(processes) > 1 and not any(map(is_alive, processes))
    assert served.log.read_text()[logged:] == ""
    assert not (served.home / "address").exists()


def test_promise_3_upkeep_deletes_and_rewrites_nothing_and_can_be_undone(memory, clock):
    def said():
        records = map(json.loads, memory.export())
        return {(r["id"], r["text"]) for r in records if r.get("record") == "observation"}

    memory.remember_many([{"text": f"Scrub took {n} ms.", "judge": False} for n in range(10)])
    memory.remember("Someone left a mug in the kitchen.", importance=0.05)
    told, before = list(memory.list()), said()
    runs = []
    for _ in range(3):
        clock.advance(days=200)
        runs += memory.maintain().runs

    hidden = [each for each in told if memory.get(each.id).state != "active"]
    assert len(hidden) == len(told) and said() >= before
    assert all(event.reason for each in told for event in memory.history(each.id)[0].events)
    for run in reversed(runs):
        memory.undo(run.id)
    assert {each.id for each in memory.list()} == {each.id for each in told}


def test_promise_4_a_fact_told_once_is_found_after_a_year_of_noise(memory, clock):
    fact = memory.remember("The spare key is under the blue pot.").memory
    for month in range(4):
        noise = [f"Key rotation {month}{n} took {n} ms." for n in range(10)]
        memory.remember_many([{"text": each, "judge": False} for each in noise])
        clock.advance(days=92)
        memory.maintain()

    assert memory.recall("Where is the spare key?")[0].memory.id == fact.id


def test_promise_5_nothing_crosses_a_namespace(connect, cypher):
    tenants = connect(), connect()
    for tenant, colour in zip(tenants, ("red", "green"), strict=True):
        tenant.remember(f"The door is {colour}.", thread="hall")
        tenant.remember("The hall is long.", thread="hall", key="hall", request_id="same")
        tenant.dream()

    for tenant, colour in zip(tenants, ("red", "green"), strict=True):
        found = {hit.memory.text: hit.memory for hit in tenant.recall("door", states=list(State))}
        assert found.keys() <= {f"The door is {colour}.", "The hall is long."}
        assert [(each.state, each.observation_count) for each in tenant.list()] == [
            ("active", 1)
        ] * 2
        assert not tenant.check().violations


def test_promise_6_readers_see_the_clock_whether_or_not_upkeep_has_run(memory, clock):
    def seen():
        hits = memory.recall("Is the bridge closed?", peek=True)
        now = memory.get(told.id)
        return [hit.memory.id for hit in hits], [*memory.list()], now.state, now.valid_to

    ends = clock.now + timedelta(days=2)
    told = memory.remember("The bridge is closed.", expires_at=ends).memory
    clock.advance(days=3)

    assert seen() == ([], [], "retired", ends)
    assert memory.maintain().changed
    assert seen() == ([], [], "retired", ends)
