import asyncio
import random
from itertools import chain
from typing import TypedDict

import pytest
from langgraph.graph import START, StateGraph
from langgraph.store.base import BaseStore, GetOp, InvalidNamespaceError, PutOp
from langgraph.store.memory import InMemoryStore

from ebbtide.errors import InvalidArgumentError
from ebbtide.integrations.langgraph import EbbtideStore


@pytest.fixture
def store(memory):
    return EbbtideStore(memory)


def contents(items):
    return sorted((item.namespace, item.key, repr(item.value)) for item in items)


class Turn(TypedDict, total=False):
    user: str
    said: str
    known: list[str]


def test_a_graph_remembers_for_each_user(store):
    def listen(turn: Turn, *, store: BaseStore):
        shelf = ("users", turn["user"])
        if turn["said"].endswith("?"):
            return {"known": [hit.value["text"] for hit in store.search(shelf, query=turn["said"])]}
        store.put(shelf, turn["said"].split()[1], {"text": turn["said"]})
        return {}

    graph = StateGraph(Turn).add_node(listen).add_edge(START, "listen").compile(store=store)
    for said in ("I drive a van.", "I live in Porto.", "I live in Graz."):
        graph.invoke({"user": "u1", "said": said})
    graph.invoke({"user": "u10", "said": "I live in Lyon."})

    answer = asyncio.run(graph.ainvoke({"user": "u1", "said": "Which city do I live in?"}))
    assert answer["known"] == ["I live in Graz.", "I drive a van."]


def test_random_operations_agree_with_langgraphs_own_store(store):
    chance, reference = random.Random(7), InMemoryStore()
    paths = [("a",), ("a", "b"), ("a", "b", "c"), ("ab",), ("z", "b")]
    for _ in range(70):
        path, key = chance.choice(paths), chance.choice(["k", "K", ""])
        value = {
            "text": chance.choice(["Same words", "Same  words", "Other words"]),
            "n": chance.choice([1, 1.0, 3, 2**60]),
            "more": {"tags": chance.choice([["x"], ["x", "y"]]), "none": None},
        }
        index = chance.choice([None, ["text"], False])
        deleting = chance.random() < 0.25
        for each in (store, reference):
            each.delete(path, key) if deleting else each.put(path, key, value, index=index)
        found = store.get(path, key)
        assert repr(found and found.value) == repr(None if deleting else value)
    for path in paths:
        for each in (store, reference):
            each.put(path, "last", value)

    tests = [None, {"n": 1}, {"n": {"$gt": 1, "$lte": 3}}, {"more": {"tags": ["x"]}}]
    for prefix in [(), ("a",), ("a", "b"), ("b",)]:
        for test in tests:
            expected = contents(reference.search(prefix, filter=test, limit=99))
            assert contents(store.search(prefix, filter=test, limit=99)) == expected
            assert contents(store.search(prefix, filter=test, limit=99, query="words")) == expected
    for options in ({}, {"prefix": ("a",)}, {"suffix": ("*", "b")}, {"max_depth": 1, "offset": 1}):
        assert store.list_namespaces(**options) == reference.list_namespaces(**options)
    for query in (None, "same words"):
        pages = [store.search((), query=query, limit=4, offset=at) for at in range(0, 24, 4)]
        assert contents(chain(*pages)) == contents(reference.search((), limit=99))


def test_only_indexed_fields_are_searched(store):
    store.put(("docs",), "hidden", {"text": "Tomatoes need sun."}, index=False)
    store.put(("docs",), "empty", {})
    store.put(("docs",), "tax", {"title": "Tax returns", "note": "Tomatoes"}, index=["title"])
    store.put(("docs",), "garden", {"title": "Growing tomatoes"})
    hits = store.search(("docs",), query="tomatoes")
    assert [hit.key for hit in hits] == ["garden", "tax", "hidden", "empty"]
    assert hits[0].score > 0
    assert hits[2].score is None
    assert [hit.key for hit in store.search(("docs",), filter={"title": {"$gt": "H"}})] == ["tax"]


def test_a_batch_reads_first_and_its_last_write_wins(store):
    ops = [PutOp(("a",), "k", {"n": 1}), GetOp(("a",), "k"), PutOp(("a",), "k", {"n": 2})]
    assert store.batch(ops) == [None, None, None]
    assert store.get(("a",), "k").value == {"n": 2}


def test_items_expire_unless_written_again_without_a_ttl(store, memory, clock):
    for key in ("brief", "kept"):
        store.put(("a",), key, {"n": 1}, ttl=10)
    store.put(("a",), "kept", {"n": 1})
    first_end = memory.get(key="langgraph:brief", subject="a").expires_at
    store.get(("a",), "brief")
    assert memory.get(key="langgraph:brief", subject="a").expires_at > first_end
    clock.advance(minutes=11)
    assert store.get(("a",), "brief") is None
    assert [item.key for item in store.search(("a",))] == ["kept"]


def test_upkeep_and_other_notes_leave_items_alone(store, memory, clock):
    for number in range(12):
        store.put(("jobs",), str(number), {"text": f"Job {number // 2} finished on web-1."})
    before = contents(store.search((), limit=99))
    memory.remember("text: Job 1 finished on web-1.", subject="jobs", source="langgraph")
    clock.advance(days=400)
    memory.maintain()
    assert contents(store.search((), limit=99)) == before
    assert contents(store.search((), query="finished jobs", limit=99)) == before
    assert store.get(("jobs",), "2").value == {"text": "Job 1 finished on web-1."}


def test_bad_input_is_refused_and_loses_nothing(store):
    store.put(("a",), "k", {"n": 1})
    with pytest.raises(InvalidArgumentError, match="16 KiB"):
        store.put(("a",), "k", {"text": "long " * 4000})
    with pytest.raises(InvalidNamespaceError):
        store.batch([PutOp(("a.b",), "k", {})])
    with pytest.raises(ValueError, match=r"\$like"):
        store.search(("a",), filter={"n": {"$like": 1}})
    assert store.get(("a",), "k").value == {"n": 1}
