"""What a tenant meets when it asks for too much, and what the others do not."""

import asyncio
import threading
import time
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from contextlib import AsyncExitStack
from queue import SimpleQueue

import grpc
import pytest
from google.rpc.error_details_pb2 import RetryInfo
from grpc_status import rpc_status

from ebbtide import AsyncClient, errors, limits
from ebbtide.api import memory_service, rates
from ebbtide.api.admission import Places
from ebbtide.api.opening import _serve_metrics
from ebbtide.ingest import writer
from ebbtide.v1 import memory_pb2 as pb
from ebbtide.v1.memory_pb2_grpc import MemoryServiceStub
from ebbtide_graph.database import Database
from ebbtide_graph.tenants import tenant, working_for


def header(secret):
    return [("authorization", f"Bearer {secret}")]


def retry_delay(failure):
    retry = RetryInfo()
    assert any(each.Unpack(retry) for each in rpc_status.from_call(failure).details)
    return retry.retry_delay.ToTimedelta().total_seconds()


def awaited(service, namespace, api_key, work):
    async def session():
        async with AsyncClient(namespace, address=service.address, api_key=api_key) as client:
            return await work(client)

    return asyncio.run(session())


@pytest.fixture
def stub(service):
    with grpc.insecure_channel(service.address) as channel:
        yield MemoryServiceStub(channel)


def test_a_flood_of_dear_calls_is_cut_short_while_cheap_ones_are_answered(
    service, stub, memory, connect, monkeypatch, eventually
):
    recall, begun, go_on = memory_service.recall, [], threading.Event()

    async def held(context, question):
        if question.limit == limits.RESULTS:
            begun.append(question)
            await asyncio.to_thread(go_on.wait)
        return await recall(context, question)

    monkeypatch.setattr(memory_service, "recall", held)
    request = pb.RecallRequest(namespace=memory.namespace, query="x", limit=limits.RESULTS)
    flood = [stub.Recall.future(request, metadata=header(service.api_key)) for _ in range(30)]
    try:
        eventually(lambda: sum(each.done() for each in flood) >= 15)
        refusals = [each.exception() for each in flood if each.done()]
        assert connect().recall("x") == []
        assert memory.remember("Its own write.").outcome == "created"
        assert 1 <= len(begun) <= 4
    finally:
        go_on.set()

    for each in refusals:
        assert each.code() is grpc.StatusCode.RESOURCE_EXHAUSTED
        assert "32 MiB" in each.details() and retry_delay(each) > 0
    assert sum(each.exception() is None for each in flood) >= 11


def test_a_full_house_still_has_a_place_for_a_tenant_with_nothing_open():
    places = Places(2, "calls")
    with working_for("flood"), places.take("admin"), places.take("admin"):
        with pytest.raises(errors.ResourceExhaustedError, match="limit is 2"), places.take("admin"):
            pass
        with working_for("small"), places.take("admin"):
            pass


def test_open_streams_leave_a_key_its_calls(service, stub, memory, connect, monkeypatch):
    used, take = [], Places.take
    monkeypatch.setattr(Places, "take", lambda self, key: used.append(self) or take(self, key))
    requests = SimpleQueue()
    responses = stub.RememberMany(iter(requests.get, None), metadata=header(service.api_key))
    requests.put(pb.RememberManyRequest(namespace=memory.namespace, note=pb.Note(text="Open.")))
    next(responses)
    memory.policy()
    streams, calls = used

    assert (streams._by_key.total(), calls._by_key.total()) == (1, 0)
    requests.put(None)
    assert list(responses) == []


def test_all_work_belongs_to_its_namespace(memory, service, monkeypatch):
    mistaken, seen, run = [], set(), Database._run_alone

    async def watched(self, access, name, parameters):
        if parameters.get("namespace") == memory.namespace:
            seen.add(name)
            mistaken.extend([name] if tenant.get() != memory.namespace else [])
        return await run(self, access, name, parameters)

    monkeypatch.setattr(Database, "_run_alone", watched)
    memory.remember_many(["The van needs tyres.", "Tea is at four."])
    memory.recall("When is tea?")
    service.run(service.context.usage.flush())
    memory.dream()
    list(memory.export())

    assert {"store/namespace", "commit/log_recalls"} <= seen and not mistaken


def test_a_key_past_its_rate_is_told_when_to_come_back(stub, memory, connect, ebbtide):
    made = ebbtide("keys", "create", "slow", "-n", memory.namespace, "--rate", 0.001, "--json").json
    slow = connect(memory.namespace, api_key=made["secret"])
    assert "0.001 calls a second" in " ".join(ebbtide("keys", "list").out.split())
    slow.policy()

    with pytest.raises(grpc.RpcError, match=r"rate of 0\.001") as failure:
        stub.Recall(pb.RecallRequest(query="x"), metadata=header(made["secret"]))
    assert 900 < retry_delay(failure.value) <= 1000
    # That is longer than the client's timeout, so it does not wait.
    for call in (slow.policy, lambda: slow.remember_many(["x"]), slow.dream):
        with pytest.raises(errors.ResourceExhaustedError) as refusal:
            call()
        assert refusal.value.reason == "RATE_LIMITED" and refusal.value.retry_after > 800
    assert list(memory.list()) == []


@pytest.mark.parametrize("rate", [-1, float("nan"), float("inf"), 1e-300])
def test_a_senseless_rate_is_refused(memory, rate):
    with pytest.raises(errors.InvalidArgumentError, match="rate must be"):
        memory.create_key("A test", "read", namespaces=memory.namespace, rate=rate)


def test_both_clients_wait_out_a_refusal(service, memory, connect, monkeypatch):
    spend, asked = rates.Rates.spend, []

    async def every_other(self, key, patience=0):
        asked.append(key)
        if len(asked) % 2:
            raise errors.ResourceExhaustedError("Not now.", retry_after=0.01)
        await spend(self, key, patience)

    async def work(client):
        await client.remember("Three.", judge=False)
        await client.remember_many([{"text": "Four.", "judge": False}])
        return [line async for line in client.export()]

    monkeypatch.setattr(rates.Rates, "spend", every_other)
    memory.remember("One.", judge=False)
    memory.remember_many([{"text": "Two.", "judge": False}])
    assert list(memory.export())
    assert awaited(service, memory.namespace, service.api_key, work)

    assert len(asked) == 12
    assert [each.text for each in memory.list()] == ["One.", "Two.", "Three.", "Four."]


def test_a_stream_is_slowed_to_its_keys_rate_and_loses_nothing(memory, connect, monkeypatch):
    monkeypatch.setattr(rates, "SAVED_SECONDS", 0)
    made = memory.create_key("A test", "write", namespaces=memory.namespace, rate=50)
    paced = connect(memory.namespace, api_key=made.secret)

    assert [each.error for each in paced.remember_many(["Ping."] * 8)] == [None] * 8
    assert [each.observation_count for each in paced.list()] == [8]


def test_one_namespaces_waiting_notes_do_not_shut_out_anothers(
    service, stub, memory, connect, monkeypatch
):
    read, begun, go_on = service.context.reader.read, threading.Event(), threading.Event()

    async def held(texts):
        if texts == ["Slow."]:
            begun.set()
            await asyncio.to_thread(go_on.wait)
        return await read(texts)

    monkeypatch.setattr(writer, "MOST_WAITING", 1)
    monkeypatch.setattr(service.context.reader, "read", held)
    request = pb.RememberRequest(namespace=memory.namespace, note=pb.Note(text="Next."))
    with ThreadPoolExecutor(1) as pool:
        try:
            slow = pool.submit(memory.remember, "Slow.")
            assert begun.wait(60)
            refusal = stub.Remember.future(request, metadata=header(service.api_key)).exception()
            assert connect().remember("Another's.").outcome == "created"
        finally:
            go_on.set()

    assert "notes are waiting" in refusal.details() and retry_delay(refusal) > 0
    assert slow.result().outcome == memory.remember("Next.").outcome == "created"


@pytest.mark.parametrize(
    "where",
    [
        {"n": {"in": list(range(1001))}},
        {f"n{field}": {"in": list(range(100))} for field in range(11)},
        {"n": "x" * 200_000},
    ],
)
def test_a_filter_has_limits_wherever_it_is_given(memory, where):
    for call in (
        lambda: memory.recall("x", where=where),
        lambda: list(memory.list(where=where)),
        lambda: memory.erase(where=where),
    ):
        with pytest.raises(errors.InvalidArgumentError, match="the limit is") as refusal:
            call()
        assert refusal.value.reason == "LIMIT_EXCEEDED"
    assert memory.recall("x", where={"n": {"in": list(range(1000))}}) == []


def test_other_huge_lists_are_refused_unread(service, stub, monkeypatch):
    monkeypatch.setattr("ebbtide.api.validation._depth", None)
    key, note = header(service.api_key), pb.Note(text="x")
    note.metadata["readings"] = [0] * 20_000

    with pytest.raises(grpc.RpcError, match="states has 5,000 items"):
        stub.Recall(pb.RecallRequest(query="x", states=[1] * 5000), metadata=key)
    with pytest.raises(grpc.RpcError, match="limit is 16 KiB"):
        stub.Remember(pb.RememberRequest(note=note), metadata=key)


def test_the_async_client_gives_the_services_reason_for_ending_a_stream(service, memory, connect):
    strangers = memory.create_key("A test", "write", namespaces=connect().namespace).secret

    async def reasons(client):
        found = set()
        for number in range(40):
            with pytest.raises(errors.EbbtideError) as refusal:
                await client.remember_many(["x" * 2000] * (1 + 5 * number))
            found.add(refusal.value.reason)
        return found

    assert awaited(service, memory.namespace, "wrong", reasons) == {"UNAUTHENTICATED"}
    assert awaited(service, memory.namespace, strangers, reasons) == {"NAMESPACE_FORBIDDEN"}


def test_a_quiet_stream_outlives_a_client_that_pings_often(service, memory):
    options = [("grpc.keepalive_time_ms", 300), ("grpc.http2.max_pings_without_data", 0)]
    requests = SimpleQueue()
    with grpc.insecure_channel(service.address, options) as channel:
        responses = MemoryServiceStub(channel).RememberMany(
            iter(requests.get, None), metadata=header(service.api_key)
        )
        # Left to its defaults, gRPC hangs up after four or five seconds of this.
        time.sleep(5.5)
        requests.put(pb.RememberManyRequest(namespace=memory.namespace, note=pb.Note(text="Hi.")))
        requests.put(None)
        assert [each.result.memory.text for each in responses] == ["Hi."]


def test_metrics_listen_where_they_are_told(unused_address):
    port = int(unused_address.rpartition(":")[2])
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))

    async def scrape():
        async with AsyncExitStack() as resources:
            _serve_metrics("127.0.0.2", port, resources)
            return direct.open(f"http://127.0.0.2:{port}/metrics", timeout=60).read()

    assert b"ebbtide_refusals" in asyncio.run(scrape())
