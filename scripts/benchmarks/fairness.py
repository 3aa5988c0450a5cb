"""A small tenant's recall beside another's flood of heavy reads, and of long writes.

From the repository root: python -m scripts.benchmarks.fairness [--work FOLDER] [--seconds N]
The flood comes from a process of its own. Its store is kept in FOLDER for the next run.
"""

import argparse
import asyncio
import multiprocessing
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

import neo4j
import numpy as np

from ebbtide import AsyncClient, Client, EbbtideError, limits
from ebbtide_graph.private import read_endpoint

from .peers.ebbtide_system import Ebbtide, served
from .peers.measure import Figures

SMALL_NOTES = 200
LONG_NOTES = 150
# The models take seconds over a long note, so the others are copies of this many.
ORIGINALS = 3
LONG_CHARACTERS = 60_000
CALLERS = 100
WARM_UP = 150
# Between two of the small tenant's recalls, so that they do not bunch where the flood pauses.
PAUSE_SECONDS = 0.03
FLOODS = {"reads": "heavy reads", "writes": "long writes"}

_THINGS = "boiler pump ledger gate kiln ferry printer crane hive valve".split()  # noqa: SIM905
_DEEDS = "checked painted moved repaired counted cleaned ordered sealed".split()  # noqa: SIM905
_PLACES = "harbour cellar yard orchard depot studio tower market".split()  # noqa: SIM905


# A copy's vectors differ a little, since an index of equal ones is not like a real one.
_COPY = """
MATCH (n:Namespace {name: 'reads'})
MATCH (m:Memory {namespace: 'reads'})<-[:SUPPORTS]-(o)
WITH n, m, o ORDER BY m.sequence SKIP $number % $originals LIMIT 1
SET n.sequence = n.sequence + 1
LET memory_id = 'mem_' + $suffix, observation_id = 'obs_' + $suffix
CREATE (copy:Memory:Active)<-[:SUPPORTS]-(told:Observation)
SET copy = m {.*, id: memory_id, wording_id: observation_id, sequence: n.sequence},
  told = o {.*, id: observation_id, memory_id: memory_id, sequence: n.sequence}
WITH m, copy
MATCH (m)<-[:OF]-(p)
CREATE (passage:Passage)-[:OF]->(copy)
SET passage = p {.*, memory_id: copy.id, embedding: null}
WITH passage, p.embedding AS numbers
CALL db.create.setNodeVectorProperty(passage, 'embedding',
  [place IN range(0, size(numbers) - 1) | numbers[place] + sin(place * $number) / 200])
"""


def _sentence(random: Random) -> str:
    thing, deed, place = map(random.choice, (_THINGS, _DEEDS, _PLACES))
    return (
        f"The morning crew {deed} the {thing} number {random.randrange(1000)} in the {place} and "
        f"then walked back to the {random.choice(_PLACES)} before the weather turned."
    )


def _long_note(random: Random) -> str:
    return " ".join(_sentence(random) for _ in range(LONG_CHARACTERS // 100))[:LONG_CHARACTERS]


def _question(random: Random) -> str:
    return f"Who {random.choice(_DEEDS)} the {random.choice(_THINGS)}?"


def _fill(client: Client, count: int, write: Callable[[Random], str], seed: int) -> None:
    if sum(each.observations for each in client.status().namespaces) < count:
        random = Random(seed)
        client.remember_many(
            {"text": write(random), "judge": False, "request_id": f"{seed}-{number}"}
            for number in range(count)
        )


def _fill_by_copying(system: Ebbtide, count: int, seed: int) -> None:
    client = system.client("reads")
    _fill(client, ORIGINALS, _long_note, seed)
    [held] = client.status().namespaces
    endpoint = read_endpoint(system.home)
    assert endpoint
    login = endpoint.username, endpoint.password
    with neo4j.GraphDatabase.driver(endpoint.uri, auth=login, telemetry_disabled=True) as driver:
        for number in range(held.observations, count):
            driver.execute_query(_COPY, number=number, originals=ORIGINALS, suffix=f"{number:020x}")


def _flood(kind: str, address: str, key: str, seconds: float, seed: int) -> Counter[str]:
    """Every caller asks again as soon as it is answered, and waits out refusals as clients do."""
    outcomes: Counter[str] = Counter()

    async def keep_calling(client: AsyncClient, random: Random) -> None:
        while True:
            try:
                if kind == "reads":
                    await client.recall(_question(random), limit=limits.RESULTS)
                else:
                    await client.remember(_long_note(random))
                outcomes["answered"] += 1
            except EbbtideError:
                outcomes["failed"] += 1

    async def run() -> None:
        async with AsyncClient(kind, address=address, api_key=key) as client:
            callers = (keep_calling(client, Random(f"{seed} {x}")) for x in range(CALLERS))
            done, running = await asyncio.wait(map(asyncio.create_task, callers), timeout=seconds)
            for each in running:
                each.cancel()
            await asyncio.gather(*done)

    asyncio.run(run())
    return outcomes


def _timed(client: Client, random: Random, is_over: Callable[[], bool]) -> Figures:
    times, failed = [], 0
    while not is_over():
        began = time.perf_counter()
        try:
            client.recall(_question(random))
        except EbbtideError:
            failed += 1
        times.append(1000 * (time.perf_counter() - began))
        time.sleep(PAUSE_SECONDS)
    p50, p95 = np.percentile(times, [50, 95]).tolist()
    return {"p50": p50, "p95": p95, "timed": len(times), "failed": failed}


@contextmanager
def _watching_memory(system: Ebbtide) -> Iterator[list[float]]:
    samples, ended = [system.resident_gigabytes()], threading.Event()

    def watch() -> None:
        while not ended.wait(0.25):
            samples.append(system.resident_gigabytes())

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        yield samples
    finally:
        ended.set()
        watcher.join()


def measure(
    work: Path, seed: int = 0, seconds: float = 15, long_notes: int = LONG_NOTES
) -> Figures:
    """`seconds` is the length of each of the three measurements."""
    random, phases = Random(seed), dict[str, Figures]()
    spawning = multiprocessing.get_context("spawn")
    with served(work) as system, ProcessPoolExecutor(1, spawning) as flooder:
        # Has the other process load its modules now.
        flooder.submit(_question, random)
        admin = system.client("small")
        system.client("writes").erase_namespace()
        _fill(admin, SMALL_NOTES, _sentence, seed)
        _fill_by_copying(system, long_notes, seed)
        keys = {
            name: admin.create_key(name, "write" if name == "writes" else "read", namespaces=name)
            for name in ("small", *FLOODS)
        }
        with (
            Client("small", address=admin.address, api_key=keys["small"].secret) as small,
            _watching_memory(system) as gigabytes,
        ):
            for _ in range(WARM_UP):
                small.recall(_question(random))
            ends_at = time.monotonic() + seconds
            phases["alone"] = _timed(small, random, lambda: time.monotonic() > ends_at)
            for kind in FLOODS:
                flood = flooder.submit(
                    _flood, kind, admin.address, keys[kind].secret, seconds, seed
                )
                phases[kind] = _timed(small, random, flood.done)
                phases[kind] |= {f"flood_{x}": flood.result()[x] for x in ("answered", "failed")}
    figures = {f"{name}_{x}": value for name, each in phases.items() for x, value in each.items()}
    return figures | {
        "gigabytes": max(gigabytes),
        "memory_samples": len(gigabytes),
        "long_notes": long_notes,
    }


def show(figures: Figures) -> None:
    print("| A small tenant's recall | p50, ms | p95, ms | To p95 alone | Timed | Failed | Flood |")
    print("|", "--- | " * 7)
    for name, title in {"alone": "Alone", **{x: f"Beside {y}" for x, y in FLOODS.items()}}.items():
        own = {x.removeprefix(f"{name}_"): value for x, value in figures.items()}
        flood = ""
        if name in FLOODS:
            flood = f"{own['flood_answered']:.0f} answered, {own['flood_failed']:.0f} failed"
        print(
            f"| {title} | {own['p50']:.1f} | {own['p95']:.1f} | "
            f"{own['p95'] / figures['alone_p95']:.2f} | {own['timed']:.0f} | {own['failed']:.0f} | "
            f"{flood} |"
        )
    print(
        f"\nEach flood has {CALLERS} callers. The reads ask for {limits.RESULTS:,} hits among "
        f"{figures['long_notes']:.0f} notes of {LONG_CHARACTERS:,} characters.\n"
        f"Peak resident memory of the service and Neo4j: {figures['gigabytes']:.2f} GB, in "
        f"{figures['memory_samples']:.0f} samples.\n"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--work", type=Path, help="a folder to keep the store in")
    parser.add_argument("--seconds", type=float, default=15, help="of each measurement")
    parser.add_argument("--long-notes", type=int, default=LONG_NOTES, help="that the flood reads")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    with TemporaryDirectory() as scratch:
        work = (options.work or Path(scratch)).resolve()
        show(measure(work, options.seed, options.seconds, options.long_notes))


if __name__ == "__main__":
    main()
