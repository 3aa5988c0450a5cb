"""The Python clients, against the real service."""

import asyncio
import inspect
import socket
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from datetime import UTC, date, datetime, timedelta

import pytest

from ebbtide import AsyncClient, Client, errors
from ebbtide.api.embedded import running_service
from ebbtide.client import batches
from ebbtide.client.target import Target

MARCH = datetime(2024, 3, 1, 9, 30, tzinfo=UTC)


@pytest.fixture
def dead_address():
    with socket.socket() as unlistened:
        unlistened.bind(("127.0.0.1", 0))
        yield f"127.0.0.1:{unlistened.getsockname()[1]}"


@pytest.mark.parametrize(
    ("module", "heavy"),
    [
        ("ebbtide", {"numpy", "pydantic", "neo4j", "torch", "onnxruntime", "rich"}),
        ("ebbtide.cli.main", {"numpy", "neo4j", "torch", "onnxruntime", "networkx", "mcp"}),
    ],
)
def test_importing_loads_nothing_heavy(module, heavy):
    script = f"import sys, {module}; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not heavy & set(loaded)


def test_values_come_back_as_they_went_in(memory):
    metadata = {"n": 2**53, "ratio": 0.5, "ok": True, "tags": ["a"], "deep": {"x": [1, None]}}
    result = memory.remember("The build host is alder.", observed_at=MARCH, metadata=metadata)
    stored = memory.get(result.memory.id)
    assert (result.outcome, stored.state) == ("created", "active")
    assert (stored.valid_from, stored.valid_to) == (MARCH, None)
    assert stored.metadata == metadata
    assert [type(stored.metadata[key]) for key in ("n", "ratio", "ok")] == [int, float, bool]


def test_a_time_with_no_zone_is_local(memory, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("TZ", "JST-9")
        time.tzset()
        forms = [MARCH.replace(hour=0, minute=0, tzinfo=None), "2024-03-01", date(2024, 3, 1)]
        results = memory.remember_many({"text": "Tea.", "observed_at": form} for form in forms)
    time.tzset()
    assert {result.observation.observed_at for result in results} == {
        datetime(2024, 2, 29, 15, tzinfo=UTC)
    }


@pytest.mark.parametrize(
    ("where", "expected"),
    [
        ({"team": "ops"}, [1, 3]),
        ({"team": ["web", "db"]}, [2]),
        ({"team": "ops", "n": {"gte": 2, "lt": 9}}, [3]),
        ({"observed_at": {"gt": MARCH + timedelta(days=1)}}, [2, 3]),
    ],
)
def test_where(memory, where, expected):
    memory.remember_many(
        {
            "text": f"Rack {n} is full.",
            "metadata": {"team": team, "n": n},
            "observed_at": MARCH + timedelta(days=n),
            "judge": False,
        }
        for n, team in enumerate(["ops", "web", "ops"], 1)
    )
    assert [each.metadata["n"] for each in memory.list(where=where, page_size=1)] == expected


@pytest.mark.parametrize(
    ("mistake", "named"),
    [
        (lambda client: client.remember("x", metadata={"id": 2**53 + 1}), "metadata.id"),
        (lambda client: client.remember("x", observed_at="last week"), "last week"),
        (lambda client: client.recall("x", where={"n": {"near": 3}}), "gte"),
        (lambda client: client.recall("x", states="gone"), "retired"),
        (lambda client: client.recall(7), "cannot be sent"),
        (lambda client: client.recall("x", where={7: "a"}), "cannot be sent"),
        (lambda client: next(client.list(states=7)), "cannot be sent"),
        (lambda client: client.get(key=7), "cannot be sent"),
        (lambda client: client.create_key(7, "read"), "cannot be sent"),
        (lambda client: client.revoke_key(7), "cannot be sent"),
        (lambda client: client.remember_many(7), "cannot be sent"),
        (lambda client: client.get(), "id or a key"),
        (lambda client: client.remember_many("one note"), "list of notes"),
    ],
)
def test_mistakes_are_named_before_anything_is_sent(dead_address, mistake, named):
    with pytest.raises(errors.InvalidArgumentError, match=named):
        mistake(Client(address=dead_address, api_key="key"))


def test_the_services_errors_are_raised_with_their_reasons(memory, connect):
    with pytest.raises(errors.NotFoundError):
        memory.get("mem_missing")
    with pytest.raises(errors.InvalidArgumentError) as refusal:
        memory.recall("x", limit=1001)
    assert refusal.value.reason == "LIMIT_EXCEEDED"
    with pytest.raises(errors.UnauthenticatedError):
        connect(api_key="wrong").remember_many(["x"])


def test_bad_notes_do_not_spoil_a_batch(memory):
    loop = {}
    loop["self"] = loop
    bad = [
        "",
        None,
        "\udc80",
        "x" * 5_000_000,
        {"text": 7},
        {"text": "x", "colour": "red"},
        {"text": "x", "request_id": 7},
        {"text": "x", "importance": 2},
        {"text": "x", "metadata": loop},
        {"text": "x", "metadata": {"n": float("nan")}},
    ]
    first, *refused, last = memory.remember_many(["The van needs tyres.", *bad, "Tea is at four."])
    assert [type(each.error) for each in refused] == [errors.InvalidArgumentError] * len(bad)
    assert (first.error, last.error) == (None, None)
    assert [each.text for each in memory.list()] == ["The van needs tyres.", "Tea is at four."]


def test_a_batch_is_read_lazily_and_on_the_callers_thread(memory, monkeypatch):
    monkeypatch.setattr(batches, "WINDOW", 4)
    endless = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT i FROM n"
    with closing(sqlite3.connect(":memory:")) as database:
        rows = database.execute(endless)
        with closing(memory.remember_each("Ping." for _ in rows)) as results:
            assert [next(results).outcome for _ in range(3)] == ["created", "merged", "merged"]
        assert next(rows) == (7,)


def test_an_error_in_the_callers_iterator_is_raised_as_it_is(memory):
    with pytest.raises(ZeroDivisionError):
        memory.remember_many(str(1 / n) for n in (1, 0))


def test_history_joins_pages_of_over_four_mebibytes(memory, monkeypatch):
    monkeypatch.setattr("ebbtide.beliefs.history.ITEMS_PER_PERIOD", 290)
    note = {"text": "Ping.", "metadata": {"padding": "." * 15_000}}
    results = memory.remember_many([note] * 300)
    [period] = memory.history(results[0].memory.id)
    assert [each.id for each in period.observations] == [each.observation.id for each in results]


def test_a_batch_survives_a_restart_with_no_doubles(make_settings, connect, service, monkeypatch):
    monkeypatch.setattr(batches, "WINDOW", 8)
    first = running_service(make_settings(api_key="key"))
    running = first.__enter__()
    second = running_service(make_settings(api_key="key", address=running.address))
    client = connect(to=running)

    def notes():
        yield from ["Ping."] * 12
        first.__exit__(None, None, None)
        second.__enter__()
        yield from ["Ping."] * 12

    try:
        results = client.remember_many(notes())
        assert [each.error for each in results] == [None] * 24
        assert [each.observation_count for each in client.list()] == [24]
    finally:
        second.__exit__(None, None, None)


def test_the_async_client_has_the_same_calls(service, memory):
    async def notes():
        for host in ("alder", "birch"):
            yield {"text": f"The build host is {host}.", "key": "host"}
        yield {"text": 7}

    async def session():
        options = {"address": service.address, "api_key": service.api_key}
        async with AsyncClient(memory.namespace, **options) as client:
            old, new, refused = await client.remember_many(notes())
            assert (new.outcome, refused.memory) == ("superseded", None)
            hits, periods = await asyncio.gather(
                client.recall("Which host builds?"), client.history(old.memory.id)
            )
            assert [hit.memory.id for hit in hits] == [new.memory.id]
            assert hits.recall_id.startswith("rec_")
            assert [period.memory.state for period in periods] == ["retired", "active"]
            assert [each.id async for each in client.list(states="retired")] == [old.memory.id]
            with pytest.raises(errors.NotFoundError):
                await client.get(key="missing")

    asyncio.run(session())


def test_the_blocking_client_works_inside_an_event_loop_and_outlives_it(memory):
    texts = ["The van needs tyres.", "Tea is at four.", "Rack 3 is full."]

    async def begin():
        results = memory.remember_each(texts)
        return next(results), results

    first, rest = asyncio.run(begin())
    assert [each.memory.text for each in (first, *rest)] == texts


def test_only_the_async_clients_methods_look_like_coroutines():
    assert inspect.iscoroutinefunction(AsyncClient.recall)
    assert not inspect.iscoroutinefunction(Client.recall)
    assert inspect.signature(Client.recall) == inspect.signature(AsyncClient.recall)


def test_with_no_service_the_error_says_how_to_start_one(dead_address):
    with pytest.raises(errors.UnavailableError, match=f"{dead_address}.*ebbtide serve"):
        Client(address=dead_address, api_key="key").recall("anything")


def test_a_local_client_finds_the_service_in_its_home_and_uses_no_proxy(
    service, tmp_path, monkeypatch, dead_address
):
    (tmp_path / "address").write_text(service.address)
    (tmp_path / "api-key").write_text(service.api_key + "\n")
    monkeypatch.setenv("EBBTIDE_HOME", str(tmp_path))
    monkeypatch.setenv("grpc_proxy", f"http://{dead_address}")
    for name in ("no_proxy", "no_grpc_proxy"):
        monkeypatch.delenv(name, raising=False)
    with Client("empty") as client:
        assert list(client.list()) == []


@pytest.mark.parametrize(
    ("address", "sent"),
    [
        ("127.0.0.1:1", True),
        ("[::1]:1", True),
        ("localhost:1", True),
        ("192.0.2.1:1", False),
        ("localhost.example:1", False),
        ("ipv4:127.0.0.1:1,192.0.2.1:1", False),
    ],
)
def test_the_homes_key_is_only_for_this_machine(address, sent, tmp_path, monkeypatch):
    (tmp_path / "api-key").write_text("secret")
    monkeypatch.setenv("EBBTIDE_HOME", str(tmp_path))
    assert bool(Target(address, None).headers()) == sent
