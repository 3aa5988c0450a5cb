"""Ebbtide's speed against its own floor, and from a small store to a large one."""

import shutil
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import cycle, islice, takewhile
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import neo4j

from ebbtide.models.embedder import default_encoder
from ebbtide.settings import Settings
from ebbtide_graph.private import PrivateNeo4j, read_endpoint

from .peers.ebbtide_system import Ebbtide, served
from .peers.measure import (
    Figures,
    Plan,
    milliseconds,
    percentiles,
    warmed_questions,
    write_rate,
)
from .recall_data import Turn, chatter

NAMESPACES = 1000
NOTES_A_TENANT = 10
STARTS = 3
SLICE = 2500
STORE = "timing"
# Upkeep yields to a stream of questions, so without an end to them it would take minutes.
MOST_BUSY = 1000

BARE_QUERY = """CYPHER 25 MATCH (p:Passage) SEARCH p IN (VECTOR INDEX passage_meaning FOR $vector
  WHERE p.namespace = $namespace AND p.state = 'active' LIMIT 10) SCORE AS score
RETURN p.memory_id, p.text, score"""
# The first dream of a large import is long, and would leave fewer active memories to search.
MARK_SETTLED = """MATCH (m:Memory {provisional: true})
CALL (m) { SET m.provisional = false, m.due_at = null } IN TRANSACTIONS OF 5000 ROWS"""


def prepare(plan: Plan, *, tenants: bool) -> None:
    """Loads a store without the judge. It goes on where it was stopped."""
    progress, done = plan.work / "progress", plan.work / f"{plan.stored}.prepared"
    if done.exists():
        return
    turns = chatter(plan.data, plan.stored)
    with served(plan.work) as system:
        system.judge = False
        for start in range(
            int(progress.read_text()) if progress.exists() else 0, len(turns), SLICE
        ):
            system.add(STORE, turns[start : start + SLICE])
            progress.write_text(str(min(start + SLICE, len(turns))))
        for number in range(1, NAMESPACES) if tenants else ():
            if not any(system.client(f"tenant-{number}").list()):
                system.add(f"tenant-{number}", turns[number::NAMESPACES][:NOTES_A_TENANT])
        with _session(plan.work) as session:
            session.run(MARK_SETTLED).consume()
    done.touch()


def measure(plan: Plan, new_turns: Sequence[Turn], *, large: bool) -> Figures:
    """On a copy of the prepared store, so that every run starts from the same one."""
    with TemporaryDirectory(dir=plan.work.parent) as scratch:
        home = shutil.copytree(plan.work, Path(scratch, "home"))
        figures: Figures = {"stored": plan.stored} | ({} if large else _starts(home))
        with served(home) as system:
            system.judge = system.peek = False
            figures |= _recall_and_floor(system, plan, tenants=large)
            figures |= _upkeep(system, plan, new_turns, with_recall=not large)
            figures["gigabytes"] = system.resident_gigabytes()
            if not large:
                figures["writes"] = write_rate(system, plan)
                system.judge = True
                figures["judged_writes"] = write_rate(system, plan)
    return figures


def _starts(home: Path) -> Figures:
    bare, whole = [], []
    for _ in range(STARTS):
        start = time.perf_counter()
        with PrivateNeo4j(home, Settings().cache), _session(home) as session:
            session.run("MATCH (store:Store) RETURN store.id").consume()
            bare.append(time.perf_counter() - start)
        start = time.perf_counter()
        with served(home) as system:
            system.search(STORE, "What happened at the weekend?", False)
            whole.append(time.perf_counter() - start)
    return {"neo4j_start": median(bare), "start": median(whole)}


def _recall_and_floor(system: Ebbtide, plan: Plan, *, tenants: bool) -> Figures:
    """Each question goes to one and then the other, so that both meet the same machine."""
    encode = default_encoder(Settings().cache).encode
    others = cycle(range(1, NAMESPACES))
    with _session(system.home) as session:
        askers: dict[str, Callable[[str], object]] = {
            "": lambda question: system.search(STORE, question, False),
            "floor_": lambda question: session.run(
                BARE_QUERY, vector=encode([question])[0].tolist(), namespace=STORE
            ).values(),
        }
        if tenants:
            askers["tenant_"] = lambda text: system.search(f"tenant-{next(others)}", text, False)
        questions = warmed_questions(lambda text: [ask(text) for ask in askers.values()], plan)
        times: dict[str, list[float]] = {name: [] for name in askers}
        for question in questions:
            for name, ask in askers.items():
                times[name] += milliseconds(ask, [question])
    return {name + key: each for name in times for key, each in percentiles(times[name]).items()}


def _upkeep(system: Ebbtide, plan: Plan, turns: Sequence[Turn], *, with_recall: bool) -> Figures:
    """The first batch warms upkeep's statements up, and the second is timed alone."""
    client, figures = system.client(STORE), {}
    system.add(STORE, turns[: plan.written])
    if with_recall:

        def ask(question: str) -> object:
            return system.search(STORE, question, False)

        questions = warmed_questions(ask, plan)
        figures["idle_p95"] = percentiles(milliseconds(ask, questions))["p95"]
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
    return figures | {"upkeep": time.perf_counter() - start}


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
