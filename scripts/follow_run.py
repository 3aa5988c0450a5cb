"""Kills the replica that a follower of changes is on, again and again, while another takes writes.

It starts a Neo4j of its own, and exits with 1 unless each change was seen exactly once, in order.
"""

import json
import random
import time
from collections import Counter
from contextlib import ExitStack
from itertools import count
from pathlib import Path
from queue import SimpleQueue
from tempfile import TemporaryDirectory
from threading import Event, Thread

import typer

from ebbtide import Client
from ebbtide.settings import Settings
from ebbtide_graph.private import PrivateNeo4j
from faults.processes import Replica

WRITERS = 2
PATIENCE_SECONDS = 60


def write(replica: Replica, key: str, retired: list[str], stop: Event) -> None:
    """Each value retires the one before, as the reply says."""
    with Client(address=replica.address, api_key=replica.api_key) as memory:
        for value in count():
            result = memory.remember(f"Level {value}", key=key, judge=False)
            retired.extend(each.id for each in result.retired)
            if stop.wait(0.4):
                return


def follow(replica: Replica, arriving: SimpleQueue[tuple[int, str]]) -> None:
    with Client(address=replica.address, api_key=replica.api_key) as memory:
        for change in memory.changes(follow=True):
            arriving.put((int(change.cursor), change.memory_id))


def main(kills: int = 20, seed: int = 1) -> None:
    chance, stop, defaults = random.Random(seed), Event(), Settings()
    retired: list[str] = []
    arriving = SimpleQueue[tuple[int, str]]()
    seen = []
    with ExitStack() as resources:
        folder = Path(resources.enter_context(TemporaryDirectory()))
        graph = PrivateNeo4j(folder / "graph", defaults.cache, mirror=defaults.maven_mirror)
        endpoint = resources.enter_context(graph).start()
        steady, victim = (Replica(folder / x, endpoint, upkeep=False) for x in ("steady", "victim"))
        for replica in (steady, victim):
            resources.callback(replica.kill)
            assert replica.start()
        resources.callback(stop.set)
        writers = [
            Thread(target=write, args=(steady, f"level {n}", retired, stop)) for n in range(WRITERS)
        ]
        for thread in (*writers, Thread(target=follow, args=(victim, arriving), daemon=True)):
            thread.start()
        for _ in range(kills):
            # Only a follower that is connected can be cut off.
            while not arriving.empty():
                seen.append(arriving.get())
            seen.append(arriving.get(timeout=PATIENCE_SECONDS))
            time.sleep(chance.choice([0, chance.random()]))
            victim.kill()
            assert victim.start()
        stop.set()
        for thread in writers:
            thread.join()
        deadline = time.monotonic() + PATIENCE_SECONDS
        while len(seen) + arriving.qsize() < len(retired) and time.monotonic() < deadline:
            time.sleep(0.1)
        time.sleep(1)
        seen += [arriving.get() for _ in range(arriving.qsize())]

    made, got = Counter(retired), Counter(memory_id for _, memory_id in seen)
    faults = {
        "missed": (made - got).total(),
        "repeated": (got - made).total(),
        "out of order": int(seen != sorted(seen)),
    }
    print(json.dumps({"kills": kills, "changes": len(retired), "seen": len(seen), **faults}))
    raise typer.Exit(1 if any(faults.values()) else 0)


if __name__ == "__main__":
    typer.run(main)
