"""Ebbtide's speed against its own floor, and from a small store to a large one."""

import asyncio
import os
import shutil
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import count, cycle, islice, takewhile
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import neo4j

from ebbtide import TurnStatus
from ebbtide.models.embedder import default_encoder
from ebbtide.settings import Settings
from ebbtide_graph.entities.names import key_words
from ebbtide_graph.private import PrivateNeo4j, read_endpoint

from . import memora
from .peers.ebbtide_system import Ebbtide, served
from .peers.measure import (
    WARM_UP_NOTES,
    Figures,
    Plan,
    milliseconds,
    percentiles,
    warmed_questions,
    write_rate,
)
from .recall_data import chatter
from .timing_stores import STORE, TENANTS, add_tenants, prepared

# Upkeep yields to a stream of questions, so without an end to them it would take minutes.
MOST_BUSY = 300
RECALLS_A_WARMING_BRIEF = 5
MANY_NOTES = 1000

BARE_QUERY = """CYPHER 25 MATCH (p:Passage) SEARCH p IN (VECTOR INDEX passage_meaning FOR $vector
  WHERE p.namespace = $namespace AND p.state = 'active' LIMIT 10) SCORE AS score
RETURN p.memory_id, p.text, score"""
NOTES_NAMING = """MATCH (e:Entity {namespace: $namespace})
RETURN e.key, COUNT { (e)<-[:NAMES]-() }"""
# A judge that is newer than the store would otherwise take a second look at all of it.
MARK_AS_SEEN = """MATCH (newest:Memory {namespace: $namespace})
WITH newest.judge_version AS version ORDER BY newest.sequence DESC LIMIT 1
MATCH (m:Memory {namespace: $namespace}) WHERE m.judge_version <> version
CALL (m, version) { SET m.judge_version = version } IN TRANSACTIONS OF 5000 ROWS"""

Ask = Callable[[str], object]


@contextmanager
def serving(plan: Plan, size: int, *, with_tenants: bool = False) -> Iterator[Ebbtide]:
    with _copy_of(prepared(plan, size)) as home:
        if with_tenants:
            asyncio.run(add_tenants(plan, home))
        with served(home) as system:
            system.peek = False
            yield system


def recalls(system: Ebbtide, plan: Plan, size: int) -> Figures:
    """Recall, the floor and a brief."""
    encode, turn = default_encoder(Settings().cache).encode, count()
    with _session(system.home) as session:

        def floor(question: str) -> object:
            vector = encode([question])[0].tolist()
            return session.run(BARE_QUERY, vector=vector, namespace=STORE).values()

        recall, brief = _recall(system), system.client(STORE).brief

        def warm_up(question: str) -> None:
            recall(question)
            floor(question)
            if next(turn) % RECALLS_A_WARMING_BRIEF == 0:
                brief(question)

        questions = warmed_questions(warm_up, plan)
        figures = _in_turn({"": recall, "floor_": floor, "brief_": brief}, questions)
        figures |= {"stored": size, "gigabytes": system.resident_gigabytes()}
        naming = dict(map(tuple, session.run(NOTES_NAMING, namespace=STORE).values()))
    most = [max(naming.get(word, 0) for word in key_words(each)) for each in questions]
    return figures | {
        "entities": len(naming),
        "much_named": sum(each >= MANY_NOTES for each in naming.values()),
        "asked_of_much_named": sum(each >= MANY_NOTES for each in most),
        "median_naming": median(most),
    }


def conversation_rate(system: Ebbtide, plan: Plan) -> Figures:
    """Whole sessions, one at a time and oldest first, as `ebbtide import` sends them."""
    client = system.client("conversations")
    sessions = iter(next(memora.personas(plan.data, "weekly")).sessions.items())

    def tell(least: int) -> int:
        stored = 0
        for thread, messages in sessions:
            turns = [{"role": x.role, "content": x.text, "observed_at": x.at} for x in messages]
            results = client.remember_conversation(turns, thread=thread).turns
            stored += sum(each.status is TurnStatus.STORED for each in results)
            if stored >= least:
                break
        return stored

    tell(WARM_UP_NOTES)
    start = time.perf_counter()
    # Few turns hold a fact, so it takes more of them than of notes to make a sample.
    told = tell(2 * plan.written)
    return {"turns": told / (time.perf_counter() - start), "turns_written": told}


def starts(plan: Plan, times: int) -> Figures:
    bare, whole = [], []
    with _copy_of(prepared(plan, plan.stored)) as home:
        for _ in range(times):
            start = time.perf_counter()
            with PrivateNeo4j(home, Settings().cache), _session(home) as session:
                session.run("MATCH (store:Store) RETURN store.id").consume()
                bare.append(time.perf_counter() - start)
            start = time.perf_counter()
            with served(home) as system:
                system.search(STORE, "What happened at the weekend?", False)
                whole.append(time.perf_counter() - start)
    return {"neo4j": median(bare), "whole": median(whole), "timed": times}


def extras(plan: Plan, large_size: int) -> Figures:
    figures: Figures = {"written": plan.written}
    with serving(plan, plan.stored) as system:
        system.judge = False
        figures |= _upkeep(system, plan, "small", with_recall=True)
        figures["unjudged"] = write_rate(system, plan)["notes"]
    if large_size:
        with serving(plan, large_size, with_tenants=True) as system:
            system.judge, tenants = False, cycle(TENANTS)

            def ask(question: str) -> object:
                return system.search(next(tenants), question, False)

            figures |= _in_turn({"tenant_": ask}, warmed_questions(ask, plan))
            figures |= _upkeep(system, plan, "large", with_recall=False)
    return figures


def _recall(system: Ebbtide) -> Ask:
    return lambda question: system.search(STORE, question, False)


def _in_turn(askers: Mapping[str, Ask], questions: Sequence[str]) -> Figures:
    """Each question goes to one after the other, so that all meet the same machine."""
    times: dict[str, list[float]] = {name: [] for name in askers}
    for question in questions:
        for name, ask in askers.items():
            times[name] += milliseconds(ask, [question])
    return {name + key: each for name in times for key, each in percentiles(times[name]).items()}


def _upkeep(system: Ebbtide, plan: Plan, name: str, *, with_recall: bool) -> Figures:
    """The first batch warms upkeep's statements up, and the second is timed alone."""
    client = system.client(STORE)
    figures: Figures = {}
    # Both stores get the same new notes, which neither holds yet.
    turns = chatter(plan.data, plan.stored + 2 * plan.written)[plan.stored :]
    system.add(STORE, turns[: plan.written])
    with _session(system.home) as session:
        session.run(MARK_AS_SEEN, namespace=STORE).consume()
    if with_recall:
        ask = _recall(system)
        questions = warmed_questions(ask, plan)
        figures |= _in_turn({"idle_": ask}, questions)
        with ThreadPoolExecutor(1) as background:
            running = background.submit(client.maintain)
            meanwhile = takewhile(lambda _: not running.done(), islice(cycle(questions), MOST_BUSY))
            busy = percentiles(milliseconds(ask, meanwhile))
        running.result()
        figures |= {"busy_p95": busy["p95"], "busy_timed": busy["timed"]}
    client.maintain()
    system.add(STORE, turns[plan.written :])
    start = time.perf_counter()
    client.maintain()
    return figures | {f"{name}_upkeep": time.perf_counter() - start}


@contextmanager
def _copy_of(home: Path) -> Iterator[Path]:
    """So that every run starts from the same store."""
    with TemporaryDirectory(dir=home.parent) as scratch:
        copy = shutil.copytree(home, Path(scratch, "home"))
        # Or the copy would go to disk in the middle of a timing.
        os.sync()
        yield copy


@contextmanager
def _session(home: Path) -> Iterator[neo4j.Session]:
    endpoint = read_endpoint(home)
    assert endpoint is not None
    login = endpoint.username, endpoint.password
    with (
        neo4j.GraphDatabase.driver(endpoint.uri, auth=login, telemetry_disabled=True) as driver,
        driver.session(database="neo4j") as session,
    ):
        yield session
