"""The requests of MemoryService, their limits, and what surrounds every call."""

from datetime import UTC, datetime

import grpc
import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection_pb2, reflection_pb2_grpc

from ebbtide import errors
from ebbtide.v1 import memory_pb2, memory_pb2_grpc


@pytest.fixture
def channel(service):
    with grpc.insecure_channel(service.address) as opened:
        yield opened


@pytest.fixture
def key_header(service):
    return [("authorization", f"Bearer {service.api_key}")]


def test_a_note_comes_back_word_for_word(memory):
    text = "  'x' }) DETACH DELETE n // \\ \0 «ü» 仓库\n"
    at = datetime(2024, 2, 29, 1, 2, 3, 456789, tzinfo=UTC)
    metadata = {"n": 3, "tags": ["a", 1], "deep": {"x": None}, "odd `key`": True}
    result = memory.remember(text, observed_at=at, metadata=metadata, source="s", thread="t")

    stored = memory.get(result.memory.id)
    assert (stored.text, stored.valid_from, stored.metadata) == (text, at, metadata)
    assert memory.history(stored.id)[0].observations == [result.observation]


def test_a_bad_item_of_a_batch_is_refused_alone(memory):
    results = memory.remember_many(
        [
            "The van needs tyres.",
            {"text": " "},
            {"text": "x", "supersedes": "mem_0"},
            "It is raining.",
        ]
    )

    assert [type(each.error) for each in results] == [
        type(None),
        errors.InvalidArgumentError,
        errors.NotFoundError,
        type(None),
    ]
    assert len(list(memory.list())) == 2


def test_each_filter_finds_a_sentence_written_under_both(memory):
    for team, size in [("ops", 1), ("web", 9)]:
        memory.remember(
            "Standup is at nine.", metadata={"team": team, "size": size, "tags": [team]}
        )

    for team in ("ops", "web"):
        assert [
            hit.memory.metadata["team"] for hit in memory.recall("standup", where={"team": team})
        ] == [team]
        assert len(list(memory.list(where={"tags": team}))) == 1
    assert len(list(memory.list(where={"team": ["hr", "web"], "size": {"gte": 9}}))) == 1
    assert list(memory.list(where={"team": "ops", "size": {"gt": 5}})) == []


def test_filters_reach_source_and_time(memory):
    for year, source in [(2023, "mail"), (2025, "chat")]:
        memory.remember(source, source=source, observed_at=datetime(year, 1, 1, tzinfo=UTC))

    assert [each.text for each in memory.list(where={"source": "chat"})] == ["chat"]
    before = {"observed_at": {"lt": datetime(2024, 1, 1, tzinfo=UTC)}}
    assert [each.text for each in memory.list(where=before)] == ["mail"]


def test_pages_of_a_list_and_a_history_leave_nothing_out(memory):
    notes = [
        {"text": f"Line {n}", "judge": False, "key": "k", "metadata": {"n": n}} for n in range(620)
    ]
    last = memory.remember_many(notes[:60] + [each | {"key": None} for each in notes[60:]])[
        59
    ].memory
    memory.remember_many([notes[59]] * 1100)

    assert [each.text for each in memory.list()] == [each["text"] for each in notes[59:]]
    assert [each.text for each in memory.list(where={"n": 619})] == ["Line 619"]
    assert [len(each.observations) for each in memory.history(last.id)] == [1] * 59 + [1101]


def test_a_request_id_cannot_be_used_for_another_note(memory):
    memory.remember("One", request_id="a")
    with pytest.raises(errors.AlreadyExistsError):
        memory.remember("Two", request_id="a")

    twice = memory.remember_many([{"text": "Three", "request_id": "b"}] * 2)
    assert [(each.replayed, each.memory.observation_count) for each in twice] == [
        (False, 1),
        (True, 1),
    ]


def test_validate_only_reports_and_stores_nothing(memory, channel, key_header):
    old = memory.remember("One", key="k").memory
    request = memory_pb2.RememberRequest(
        namespace=memory.namespace, note=memory_pb2.Note(text="Two", key="k"), validate_only=True
    )
    response = memory_pb2_grpc.MemoryServiceStub(channel).Remember(request, metadata=key_header)

    assert [each.id for each in response.retired] == [old.id]
    assert [each.text for each in memory.list()] == ["One"]


@pytest.mark.parametrize(
    ("fields", "named"),
    [
        ({"text": "x" * 65537}, "64 KiB"),
        ({"metadata": {str(n): n for n in range(65)}}, "limit is 64"),
        ({"metadata": {"a": "x" * 17000}}, "16 KiB"),
        ({"importance": 1.5}, "importance"),
        ({"importance": float("nan")}, "importance"),
        ({"expires_at": datetime(2001, 1, 1, tzinfo=UTC)}, "expires_at"),
    ],
)
def test_a_note_past_a_limit_is_refused_by_name(memory, fields, named):
    with pytest.raises(errors.InvalidArgumentError, match=named):
        memory.remember(**{"text": "A note."} | fields)
    assert list(memory.list()) == []


def test_update_changes_only_what_is_given(memory):
    note = memory.remember("The fuse box is in the cellar.", importance=0.4).memory

    assert memory.update(note.id, pinned=True).importance == 0.4
    updated = memory.update(note.id, importance=0.9)
    assert (updated.pinned, updated.importance, updated.priority) == (True, 0.9, pytest.approx(0.9))


def test_nothing_crosses_a_namespace(connect):
    first, second = connect(), connect()
    red = first.remember("The door is red.").memory
    green = second.remember("The door is green.").memory

    assert [hit.memory.id for hit in first.recall("door")] == [red.id]
    for crossing in (
        lambda: second.get(red.id),
        lambda: second.link(green.id, red.id),
        lambda: second.remember("The door is blue.", supersedes=red.id),
    ):
        with pytest.raises(errors.NotFoundError):
            crossing()


def test_turns_of_a_thread_and_links_become_associations(memory, cypher):
    ids = [
        each.memory.id
        for each in memory.remember_many([{"text": t, "thread": "t"} for t in ("Hello", "Tea?")])
    ]
    ids.append(memory.remember("Yes please", thread="t").memory.id)
    memory.link(ids[0], ids[2])

    edges = cypher(
        "MATCH (a:Memory {namespace: $namespace})-[e:ASSOCIATED]->(b) "
        "RETURN e.kind AS kind, a.id AS a, b.id AS b",
        namespace=memory.namespace,
    )
    assert {tuple(each.values()) for each in edges} == {
        ("thread", ids[0], ids[1]),
        ("thread", ids[1], ids[2]),
        ("link", *sorted([ids[0], ids[2]])),
    }


def test_calls_need_the_key_but_health_does_not(connect, channel):
    with pytest.raises(errors.UnauthenticatedError):
        connect(api_key="wrong").recall("anything")

    health = health_pb2_grpc.HealthStub(channel).Check(health_pb2.HealthCheckRequest())
    assert health.status == health.SERVING


def test_reflection_lists_the_contract(channel, key_header):
    request = reflection_pb2.ServerReflectionRequest(list_services="")
    stub = reflection_pb2_grpc.ServerReflectionStub(channel)
    [response] = stub.ServerReflectionInfo(iter([request]), metadata=key_header)

    assert "ebbtide.v1.MemoryService" in [
        each.name for each in response.list_services_response.service
    ]
