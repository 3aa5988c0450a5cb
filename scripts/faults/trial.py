"""One run: the processes, the clients, the killers and the verdict."""

import os
import random
import signal
import sys
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path

import neo4j
from neo4j.exceptions import DriverError, Neo4jError

from ebbtide import Client, errors
from ebbtide.settings import Settings
from ebbtide_graph.private import PrivateNeo4j
from faults.ledger import Ledger, Snapshot, disagreements
from faults.processes import Replica
from faults.workload import Tally, Workload

CLIENTS_PER_NAMESPACE = 4
REPLICAS = 2
MOST_FAILED_STARTS = 10
_EAGER_LOOP = {"upkeep_tick_seconds": 0.25, "upkeep_lease_seconds": 5, "upkeep_share": 1}


@dataclass(frozen=True, kw_only=True)
class Plan:
    seed: int
    clients: int
    service_kills: int
    neo4j_kills: int
    # The mean number of calls that a replica answers before it is killed.
    calls_per_life: int
    # The mean pause between a client's operations, in seconds.
    pause: float
    minutes: float


class Trial:
    def __init__(self, plan: Plan, folder: Path, resources: ExitStack) -> None:
        self._plan = plan
        self.tally = Tally()
        self._calm = threading.Event()
        self._deadline = time.monotonic() + 60 * plan.minutes
        defaults = Settings()
        self._neo4j = PrivateNeo4j(folder / "graph", defaults.cache, mirror=defaults.maven_mirror)
        resources.callback(self._neo4j.stop)
        endpoint = self._neo4j.start()
        self._driver = resources.enter_context(
            neo4j.GraphDatabase.driver(
                endpoint.uri,
                auth=(endpoint.username, endpoint.password),
                telemetry_disabled=True,
                notifications_min_severity="OFF",
            )
        )
        self._replicas = [
            Replica(folder / f"replica-{number}", endpoint, **_EAGER_LOOP)
            for number in range(REPLICAS)
        ]
        for replica in self._replicas:
            resources.callback(replica.kill)
        namespaces = range(-(-plan.clients // CLIENTS_PER_NAMESPACE))
        self._ledgers = {f"tenant-{number}": Ledger() for number in namespaces}

    def run(self) -> None:
        plan, done = self._plan, threading.Event()
        with ThreadPoolExecutor(plan.clients + REPLICAS + 1) as threads:
            list(threads.map(self._start, self._replicas))
            for namespace in self._ledgers:
                with self._client(namespace) as client:
                    self._patiently(lambda: client.update_policy(compress_after_days=0))
            for number in range(plan.clients):
                namespace = f"tenant-{number // CLIENTS_PER_NAMESPACE}"
                name, ledger = f"client-{plan.seed}-{number}", self._ledgers[namespace]
                workload = Workload(name, namespace, self._replicas, ledger, self.tally)
                threads.submit(workload.run, done, plan.pause)
            killers = [threads.submit(self._kill_replica, each) for each in self._replicas]
            killers.append(threads.submit(self._kill_neo4j))
            try:
                for killer in killers:
                    killer.result()
            finally:
                self._calm.set()
                done.set()
        self._judge()

    def _kill_replica(self, replica: Replica) -> None:
        chance = random.Random(f"{self._plan.seed} {replica.home.name}")
        while self._await_load(replica.address, self._plan.calls_per_life, chance):
            with self.tally.lock:
                if self.tally.counts["service kills"] >= self._plan.service_kills:
                    return
                self.tally.counts["service kills"] += 1
            replica.kill()
            self._say_how_far()
            self._start(replica)

    def _kill_neo4j(self) -> None:
        plan, chance = self._plan, random.Random(self._plan.seed)
        for number in range(1, plan.neo4j_kills + 1):
            # So that its kills are spread among the replicas'.
            turn = number * plan.service_kills // (plan.neo4j_kills + 1)
            if not self._await_count("service kills", turn):
                return
            if not self._await_load("calls answered", plan.calls_per_life, chance):
                return
            assert self._neo4j.pid is not None
            os.kill(self._neo4j.pid, signal.SIGKILL)
            self.tally.count("Neo4j kills")
            self._say_how_far()
            while self._neo4j.running:
                time.sleep(0.05)
            self._neo4j.start()

    def _say_how_far(self) -> None:
        names = ("service kills", "Neo4j kills", "notes acknowledged")
        counts = ", ".join(f"{self.tally.counts[each]} {each}" for each in names)
        print(f"{time.strftime('%X')} {counts}", *self.tally.problems[-1:], file=sys.stderr)

    def _await_count(self, counter: str, enough: int) -> bool:
        """False if the time for kills has run out first."""
        while self.tally.counts[counter] < enough:
            if self._calm.wait(0.1) or time.monotonic() > self._deadline:
                return False
        return True

    def _await_load(self, counter: str, mean: int, chance: random.Random) -> bool:
        """Waits for the moment to kill. Every other time, that is while upkeep is at work."""
        if not self._await_count(counter, self.tally.counts[counter] + chance.randint(1, 2 * mean)):
            return False
        time.sleep(chance.uniform(0, 0.3))
        for _ in range(chance.choice((0, 20))):
            if self._is_between_batches():
                break
            time.sleep(0.15)
        return True

    def _is_between_batches(self) -> bool:
        with suppress(DriverError, Neo4jError), self._driver.session(database="neo4j") as session:
            query = "MATCH (:Run {status: 'running'})-[:MADE]->() RETURN 1 LIMIT 1"
            return bool(session.run(query).data())
        return False

    def _start(self, replica: Replica) -> None:
        for _ in range(MOST_FAILED_STARTS):
            # A service refuses to start while Neo4j is away, so this waits for it.
            self._neo4j.start()
            if replica.start():
                return
        raise RuntimeError(f"A replica does not start. See {replica.log}.")

    def _client(self, namespace: str) -> Client:
        return Client(namespace, address=self._replicas[0].address, api_key=Replica.api_key)

    def _patiently(self, send: Callable[[], object]) -> None:
        for _ in range(60):
            with suppress(errors.UnavailableError):
                send()
                return
            time.sleep(1)
        send()

    def _judge(self) -> None:
        problems = self.tally.problems
        for namespace, ledger in self._ledgers.items():
            with self._client(namespace) as client:
                # It takes the lease, and with that closes any run whose worker died.
                self._patiently(client.maintain)
                snapshot = Snapshot(client.export())
            problems += disagreements(ledger, snapshot)
            self.tally.count("memories", len(snapshot.memories))
            self.tally.count("upkeep changes", sum(bool(e["run_id"]) for e in snapshot.events))
            for run in snapshot.runs:
                self.tally.count(f"upkeep runs {run['status']}")
                self.tally.count("second looks", run["tally"].get("memories judged again", 0))
        with self._client("") as client:
            report = client.check(all_namespaces=True)
        self.tally.count("invariants checked", len(report.invariants))
        problems += [f"broken: {each.invariant} {each.ids}" for each in report.violations]
        for replica in self._replicas:
            del self.tally.counts[replica.address]
            lines = replica.log.read_text().splitlines()
            problems += [f"logged: {line}" for line in lines if '"level": "error"' in line]
